#include "host/engine/light_meter.h"

#include <algorithm>
#include <cmath>

#include "host/render/render_frame.h"

namespace tiletrace {
namespace {

constexpr size_t kMaxFrameCount = 12;
constexpr uint32_t kResolution = 12;
constexpr uint32_t kCenterResolution = 8;
constexpr uint32_t kSampleCount = 16;

// Added to the filled radiance in front of a background, where a black subject would be invisible.
constexpr float kSilhouetteRadiance = 0.02F;
// Counted as lit, so that a few pixels cannot decide for an otherwise self-luminous subject.
constexpr float kPriorWeight = 0.004F;

// Farthest-point sampling. A position difference across all cameras equals a reversed direction.
std::vector<size_t> select_distinct_frames(std::span<const FrameSettings> frames) {
  Box box;
  for (const FrameSettings& frame : frames) box = merge(box, frame.camera.to_world.origin);
  const float position_scale = 2 / max(length(box.high - box.low), 1e-20F);
  std::vector<float> distances(frames.size(), kLargeFloat);
  std::vector<size_t> indices;
  while (indices.size() < std::min(frames.size(), kMaxFrameCount)) {
    const size_t farthest = std::ranges::max_element(distances) - distances.begin();
    indices.push_back(farthest);
    const Transform& selected = frames[farthest].camera.to_world;
    for (size_t i = 0; i < frames.size(); ++i) {
      const Transform& pose = frames[i].camera.to_world;
      distances[i] = min(distances[i], length(pose.origin - selected.origin) * position_scale +
                                           length(pose.z - selected.z));
    }
    distances[farthest] = -1;
  }
  return indices;
}

struct PixelDeficit {
  float deficit;
  float weight;
};

// The mean deficit between two quantiles of the weight, counted from the darkest pixel.
float average_quantiles(std::vector<PixelDeficit> pixels, const DarknessCriterion& criterion) {
  std::ranges::stable_sort(pixels, std::greater(), &PixelDeficit::deficit);
  double total_weight = 0;
  for (const PixelDeficit& pixel : pixels) total_weight += pixel.weight;
  const auto clamp_to_range = [&](double weight) {
    return std::clamp<double>(weight / total_weight, criterion.min_fraction,
                              criterion.max_fraction);
  };
  double sum = 0;
  double start = 0;
  for (const PixelDeficit& pixel : pixels) {
    sum += pixel.deficit * (clamp_to_range(start + pixel.weight) - clamp_to_range(start));
    start += pixel.weight;
  }
  return saturate(
      static_cast<float>(sum / (double{criterion.max_fraction} - criterion.min_fraction)));
}

// `radiance_offset` is added to the filled radiance of the covered part of the pixel.
PixelDeficit compute_pixel_deficit(const MeterReading& reading, size_t index,
                                   const DarknessCriterion& criterion, float radiance_offset) {
  const Vec4 original = reading.original.pixels[index];
  const float filled = average(xyz(reading.filled.pixels[index])) + radiance_offset * original.w;
  if (!(filled > 0)) return {0, 0};
  // Unlit and emissive surfaces look the same under any lighting, so they have little weight.
  const float reflected_share = saturate(1 - average(xyz(reading.emitted.pixels[index])) / filled);
  const float original_share = average(xyz(original)) / filled;
  return {saturate((criterion.lit_share - original_share) /
                   (criterion.lit_share - criterion.dark_share)),
          original.w * reflected_share};
}

// A Gaussian around the middle of a center frame.
float compute_center_weight(size_t pixel_index) {
  constexpr float kStandardDeviation = 0.3F * kCenterResolution;
  constexpr float kCenter = 0.5F * (kCenterResolution - 1);
  const size_t row = pixel_index / kCenterResolution;
  const size_t column = pixel_index % kCenterResolution;
  return std::exp(
      -(square(static_cast<float>(row) - kCenter) + square(static_cast<float>(column) - kCenter)) /
      (2 * square(kStandardDeviation)));
}

}  // namespace

std::vector<FrameSettings> make_meter_frames(std::span<const FrameSettings> frames) {
  std::vector<FrameSettings> meter_frames;
  for (const size_t index : select_distinct_frames(frames)) {
    meter_frames.push_back({.width = kResolution,
                            .height = kResolution,
                            .region = {0, 0, kResolution, kResolution},
                            .sample_count = kSampleCount,
                            .path_settings = {.transparent = true},
                            .camera = frames[index].camera});
  }
  return meter_frames;
}

FrameSettings make_center_frame(FrameSettings meter_frame) {
  constexpr uint32_t kFullResolution = 4 * kCenterResolution;
  constexpr uint32_t kOffset = (kFullResolution - kCenterResolution) / 2;
  meter_frame.width = meter_frame.height = kFullResolution;
  meter_frame.region = {kOffset, kOffset, kCenterResolution, kCenterResolution};
  return meter_frame;
}

LightMeter::LightMeter(std::shared_ptr<const SceneData> scene_data)
    : scene_data_(std::move(scene_data)), device_(open_cpu_device()) {
  device_->configure({});
}

Image LightMeter::render_image(const FrameSettings& frame) {
  Film film(frame.region, frame.sample_count);
  return render_to_film(*device_, {}, device_->upload(scene_data_), frame, film, {}, {}).image;
}

MeterReading LightMeter::start_reading(const FrameSettings& frame) {
  FrameSettings emission_frame = frame;
  emission_frame.path_settings.max_bounces = 0;
  return {render_image(emission_frame), render_image(frame), {}};
}

float compute_light_deficit(const MeterReading& reading, const DarknessCriterion& criterion) {
  const size_t pixel_count = reading.original.pixels.size();
  float covered_count = 0;
  for (const Vec4& pixel : reading.original.pixels) covered_count += pixel.w;
  if (covered_count == 0) return 1;
  const float background_fraction = 1 - covered_count / static_cast<float>(pixel_count);
  const float silhouette_radiance = kSilhouetteRadiance * saturate(2 * background_fraction);

  std::vector<PixelDeficit> pixels{{0, kPriorWeight * covered_count}};
  for (size_t i = 0; i < pixel_count; ++i) {
    pixels.push_back(compute_pixel_deficit(reading, i, criterion, silhouette_radiance));
  }
  return average_quantiles(std::move(pixels), criterion);
}

float compute_center_deficit(const MeterReading& reading, const DarknessCriterion& criterion) {
  // Counted as lit, so that a few peripheral pixels cannot decide if the others have no weight.
  constexpr float kCenterPriorWeight = 1.5F;
  std::vector<PixelDeficit> pixels{{0, kCenterPriorWeight}};
  for (size_t i = 0; i < reading.original.pixels.size(); ++i) {
    pixels.push_back(compute_pixel_deficit(reading, i, criterion, 0));
    pixels.back().weight *= compute_center_weight(i);
  }
  return average_quantiles(std::move(pixels), criterion);
}

float compute_upper_share(const MeterReading& reading) {
  // With these shares, a pixel's deficit is 1 minus its share.
  return 1 - compute_light_deficit(reading, {0, 1, 0.75F, 1});
}

}  // namespace tiletrace
