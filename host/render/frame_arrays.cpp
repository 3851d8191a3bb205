#include "host/render/frame_arrays.h"

#include <algorithm>

#include "host/image/srgb.h"
#include "host/support/memory.h"
#include "renderer/integrator/pass_arrays.h"
#include "renderer/integrator/pixel_output.h"

namespace tiletrace {
namespace {

// Bounds the time between two polls of should_stop.
constexpr size_t kPassSamplesPerCall = size_t{1} << 22;

size_t get_frame_bytes(const ResultArray& array) {
  const size_t element_bytes = array.element_type == ElementType::Uint8 ? 1 : sizeof(float);
  return size_t{array.height} * array.width * array.channel_count * element_bytes;
}

// Those of `passes` that belong to `group`, starting at frame `first_frame` of their arrays.
std::vector<PassArray> list_pass_arrays(const FrameArrays& arrays, std::span<const Pass> passes,
                                        PassGroup group, size_t first_frame) {
  std::vector<PassArray> selected;
  for (size_t i = 0; i < passes.size(); ++i) {
    if (passes[i].group != group) continue;
    const ResultArray& array = arrays.passes[i];
    std::byte* address = array.buffer->get_address() + first_frame * get_frame_bytes(array);
    selected.push_back({reinterpret_cast<uint32_t*>(address),
                        static_cast<uint32_t>(passes[i].offset / sizeof(uint32_t)),
                        array.channel_count});
  }
  return selected;
}

}  // namespace

FrameArrays allocate_frame_arrays(Device& device, std::span<const FrameSettings> frames,
                                  const std::optional<DisplayTransform>& display,
                                  std::span<const Pass> passes) {
  size_t total_bytes = 0;
  const auto allocate_array = [&](std::string_view name, ElementType type, uint32_t channel_count) {
    const Region& region = frames.front().region;
    ResultArray array{
        name,          nullptr,      type,         static_cast<uint32_t>(frames.size()),
        region.height, region.width, channel_count};
    const size_t size_bytes = frames.size() * get_frame_bytes(array);
    total_bytes += size_bytes;
    if (!device.get_info().is_gpu)
      check_allocation_size("the size of the rendered arrays", total_bytes, UINT64_MAX, {});
    array.buffer = device.allocate_result(size_bytes);
    return array;
  };
  FrameArrays arrays{display
                         ? allocate_array("color", ElementType::Uint8, display->get_channel_count())
                         : allocate_array("color", ElementType::Float32, 4)};
  for (const Pass& pass : passes) {
    const auto type = pass.kind == Pass::Kind::Id ? ElementType::Uint32 : ElementType::Float32;
    arrays.passes.push_back(allocate_array(pass.name, type, pass.channels.size()));
  }
  return arrays;
}

void store_color(const ArrayTarget& target, uint32_t frame_index, const Image& image) {
  const ResultArray& color = target.arrays.color;
  const size_t offset = (target.first_frame + frame_index) * get_frame_bytes(color);
  if (target.display) {
    const std::vector<uint8_t> samples = convert_to_srgb(image, *target.display);
    color.buffer->copy_from_host(offset, std::as_bytes(std::span(samples)));
  } else {
    color.buffer->copy_from_host(offset, std::as_bytes(std::span(image.pixels)));
  }
}

void store_pass_group(const ArrayTarget& target, uint32_t frame_index, std::span<const Pass> passes,
                      PassGroup group, std::span<const PassPixel> pixels) {
  for (size_t i = 0; i < passes.size(); ++i) {
    if (passes[i].group != group) continue;
    const ResultArray& array = target.arrays.passes[i];
    const size_t value_size = array.channel_count * sizeof(float);
    std::vector<std::byte> bytes;
    bytes.reserve(pixels.size() * value_size);
    for (const PassPixel& pixel : pixels) {
      const auto value = std::as_bytes(std::span(&pixel, 1)).subspan(passes[i].offset, value_size);
      bytes.insert(bytes.end(), value.begin(), value.end());
    }
    array.buffer->copy_from_host((target.first_frame + frame_index) * bytes.size(), bytes);
  }
}

void submit_color_array(TileScheduler& scheduler, std::shared_ptr<const DeviceScene> scene,
                        std::span<const FrameSettings> frames, const ArrayTarget& target,
                        std::function<bool()> should_stop) {
  const ResultArray& color = target.arrays.color;
  const auto [x, y, width, height] = frames.front().region;
  const PixelOutput output{
      color.buffer->get_address() + target.first_frame * get_frame_bytes(color),
      x,
      y,
      width,
      height,
      target.display.has_value(),
      target.display.value_or(DisplayTransform{})};
  const auto on_frame = [target](uint32_t index, const FramePixels& pixels,
                                 uint64_t /*path_count*/) {
    store_color(target, index, std::get<Image>(pixels));
  };
  submit_frames(scheduler, std::move(scene), frames, on_frame, std::move(should_stop), &output);
}

void trace_pass_arrays(Device& device, const DeviceScene& scene,
                       std::span<const FrameSettings> frames, std::span<const Pass> passes,
                       const ArrayTarget& target, const std::function<bool()>& should_stop) {
  for (const PassGroup group : {PassGroup::Surface, PassGroup::Coordinates, PassGroup::Filtered}) {
    if (!has_pass_group(passes, group)) continue;
    std::vector<PassView> views;
    views.reserve(frames.size());
    for (const FrameSettings& frame : frames) views.push_back(make_pass_view(frame, group));
    const size_t sample_count = get_pixel_count(views[0]) * max(views[0].feature_sample_count, 1U);
    const size_t views_per_call = std::max<size_t>(kPassSamplesPerCall / sample_count, 1);
    for (size_t first = 0; first < views.size() && !should_stop(); first += views_per_call) {
      device.trace_pass_arrays(
          scene, {&views[first], std::min(views_per_call, views.size() - first)},
          list_pass_arrays(target.arrays, passes, group, target.first_frame + first));
    }
  }
}

}  // namespace tiletrace
