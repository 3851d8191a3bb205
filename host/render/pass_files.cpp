#include "host/render/pass_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "host/image/output_policy.h"
#include "host/support/files.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kMaxUint16 = 0xFFFF;

bool supports_layers(const fs::path& path) { return get_lowercase_extension(path) == ".exr"; }

std::span<const PassPixel> get_pixels(const PassOutput& data, const Pass& pass) {
  return data.pixels[static_cast<size_t>(pass.group)];
}

// Gathers `count` consecutive values from each pixel, and converts them.
template <class Stored, class Convert>
auto gather_channels(std::span<const PassPixel> pixels, size_t offset, size_t count,
                     Convert convert) {
  std::vector<decltype(convert(Stored{}))> values(pixels.size() * count);
  auto next = values.begin();
  for (const PassPixel& pixel : pixels) {
    const auto* stored =
        reinterpret_cast<const Stored*>(reinterpret_cast<const char*>(&pixel) + offset);
    next = std::transform(stored, stored + count, next, convert);
  }
  return values;
}

std::string encode_layers(const fs::path& path, const Image& image, ImageWriteOptions options,
                          const PassOutput& data) {
  std::deque<std::vector<float>> floats;
  std::deque<std::vector<uint32_t>> ids;
  std::vector<ExrChannel> layers;
  const auto identity = [](auto value) { return value; };
  for (const Pass& pass : data.passes) {
    for (size_t i = 0; i < pass.channels.size(); ++i) {
      const size_t offset = pass.offset + i * sizeof(float);
      ExrChannel& layer =
          layers.emplace_back(ExrChannel{fmt::format("{}.{}", pass.name, pass.channels[i])});
      if (pass.kind == Pass::Kind::Id) {
        layer.values = ids.emplace_back(
            gather_channels<uint32_t>(get_pixels(data, pass), offset, 1, identity));
      } else {
        layer.values = floats.emplace_back(
            gather_channels<float>(get_pixels(data, pass), offset, 1, identity));
      }
    }
  }
  options.layers = layers;
  return encode_image(path, image, options);
}

// The least power of two that is not below `value`, or 0 if `value` is not positive.
double round_up_to_power_of_two(float value) {
  return value > 0 ? std::exp2(std::ceil(std::log2(double{value}))) : 0;
}

// The PNG's range ends at 0 or at powers of two, so most UVs get the range from 0 to 1. A missing
// third channel is 0.
std::string encode_coordinates(const ColorImage& image, const Pass& pass, const PassOutput& data) {
  const size_t channel_count = pass.channels.size();
  const std::vector<float> values =
      gather_channels<float>(get_pixels(data, pass), pass.offset, channel_count,
                             [](float value) { return std::isfinite(value) ? value : 0; });
  const auto [min_value, max_value] = std::ranges::minmax(values);
  const double low = 0 - round_up_to_power_of_two(-min_value);
  const double high = round_up_to_power_of_two(max_value > 0 || low < 0 ? max_value : 1);
  std::vector<uint16_t> samples(size_t{image.width} * image.height * 3);
  for (size_t i = 0; i < values.size(); ++i) {
    samples[i / channel_count * 3 + i % channel_count] =
        lrint((values[i] - low) / (high - low) * kMaxUint16);
  }
  return insert_png_text(encode_png(samples, image.width, image.height, 3), "range",
                         fmt::format("{} {}", low, high));
}

// KITTI's encoding. The third channel is 1 where both components are within the range.
std::string encode_flow(const ColorImage& image, const Pass& pass, const PassOutput& data) {
  constexpr float kLevelsPerPixel = 64;
  constexpr float kZeroLevel = 32768;
  const std::vector<float> levels = gather_channels<float>(
      get_pixels(data, pass), pass.offset, 2,
      [](float flow) { return std::round(flow * kLevelsPerPixel) + kZeroLevel; });
  std::vector<uint16_t> samples(levels.size() / 2 * 3, 1);
  for (size_t i = 0; i < levels.size(); ++i) {
    const float clamped = std::clamp<float>(levels[i], 0, kMaxUint16);
    samples[i / 2 * 3 + i % 2] = static_cast<uint16_t>(clamped);
    if (clamped != levels[i]) samples[i / 2 * 3 + 2] = 0;
  }
  return encode_png(samples, image.width, image.height, 3);
}

std::string encode_pass(const fs::path& path, const ColorImage& image, const Pass& pass,
                        const PassOutput& data) {
  const size_t channel_count = pass.channels.size();
  const auto encode = [&]<class Stored>(Stored /*type*/, auto convert) {
    return encode_png(
        gather_channels<Stored>(get_pixels(data, pass), pass.offset, channel_count, convert),
        image.width, image.height, channel_count);
  };
  switch (pass.kind) {
    case Pass::Kind::Length: {
      const double unit = data.depth_unit.value_or(kDefaultDepthUnit);
      // The value 0 is reserved for the background.
      const std::string png = encode(0.0F, [scale = 1 / unit](float length) -> uint16_t {
        return length > 0 ? lrint(std::clamp<double>(length * scale, 1, kMaxUint16)) : 0;
      });
      return insert_png_text(png, "depth_unit", fmt::format("{}", unit));
    }
    case Pass::Kind::Direction:
      return encode(0.0F, [](float value) -> uint16_t {
        return lrintf(saturate(0.5F * value + 0.5F) * kMaxUint16);
      });
    case Pass::Kind::Color: {
      Image albedo(image.width, image.height);
      std::ranges::transform(get_pixels(data, pass), albedo.pixels.begin(),
                             [](const PassPixel& pixel) { return with_w(pixel.albedo, 1); });
      return encode_image(path, albedo, {});
    }
    case Pass::Kind::Fraction:
      return encode(0.0F, [](float fraction) -> uint8_t { return lrintf(fraction * 255); });
    case Pass::Kind::Coordinate: return encode_coordinates(image, pass, data);
    case Pass::Kind::Flow: return encode_flow(image, pass, data);
    case Pass::Kind::Id: break;
  }
  return encode(0U, [&path](uint32_t id) -> uint16_t {
    if (id > kMaxUint16) throw Error({path}, fmt::format("id {} exceeds PNG's 65535; use EXR", id));
    return id;
  });
}

}  // namespace

fs::path get_pass_path(const fs::path& image_file, const Pass& pass) {
  if (supports_layers(image_file)) return image_file;
  return image_file.parent_path() / fmt::format("{}_{}.png", image_file.stem().string(), pass.name);
}

std::vector<fs::path> list_output_files(const fs::path& image_file, std::span<const Pass> passes) {
  std::vector<fs::path> files{image_file};
  if (supports_layers(image_file)) return files;
  for (const Pass& pass : passes) files.push_back(get_pass_path(image_file, pass));
  return files;
}

std::vector<FileDigest> write_with_passes(const fs::path& path, const ColorImage& image,
                                          ImageWriteOptions options, const PassOutput& data) {
  const std::vector<fs::path> files = list_output_files(path, data.passes);
  std::vector<FileDigest> digests(files.size());
  const auto write = [&](size_t index, const std::string& bytes) {
    write_file(files[index], bytes);
    digests[index] = compute_digest(bytes);
  };
  if (image.srgb != nullptr) {
    write(0, encode_image(path, *image.srgb));
  } else {
    write(0, supports_layers(path) ? encode_layers(path, *image.linear, options, data)
                                   : encode_image(path, *image.linear, options));
  }
  for_each_index(files.size() - 1, 1, [&](size_t i) {
    write(i + 1, sign_png(encode_pass(files[i + 1], image, data.passes[i], data)));
  });
  return digests;
}

}  // namespace tiletrace
