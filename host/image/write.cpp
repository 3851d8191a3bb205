#include "host/image/write.h"

#include <algorithm>

#include "host/image/codecs.h"
#include "host/image/webp_encoder.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

std::string encode_as_png(const SrgbImage& image) {
  return encode_png(image.samples, image.width, image.height, image.channel_count);
}

std::string encode_as_jpeg(const SrgbImage& image) {
  return encode_jpeg(image.samples, image.width, image.height);
}

std::string encode_as_webp(const SrgbImage& image) {
  WebpEncoder encoder(image.width, image.height, 1);
  encoder.add_frame(image.samples);
  return encoder.finish_file();
}

std::string encode_as_exr(const Image& image, const ImageWriteOptions& options) {
  return encode_exr(image, options.alpha, options.layers);
}

// A format has one of the two functions.
struct Format {
  std::string_view extension;
  bool supports_alpha;
  std::string (*encode_srgb)(const SrgbImage&);
  // Expects the exposure and the background to be applied already.
  std::string (*encode_linear)(const Image&, const ImageWriteOptions&) = nullptr;
};

constexpr Format kFormats[] = {
    {".png", true, encode_as_png},
    {".jpg", false, encode_as_jpeg},
    {".jpeg", false, encode_as_jpeg},
    {".webp", true, encode_as_webp},
    {".exr", true, nullptr, encode_as_exr},
    {".hdr", false, nullptr,
     [](const Image& image, const ImageWriteOptions&) { return encode_hdr(image); }},
    {".pfm", false, nullptr,
     [](const Image& image, const ImageWriteOptions&) { return encode_pfm(image); }}};

const Format& find_format(const std::filesystem::path& path) {
  const auto found = std::ranges::find(kFormats, get_lowercase_extension(path), &Format::extension);
  if (found != std::end(kFormats)) return *found;
  throw UsageError(format_location({path}, "unknown image format; the supported ones are " +
                                               join_names(kFormats, &Format::extension)));
}

}  // namespace

DisplayTransform make_display_transform(const ImageWriteOptions& options) {
  return {exp2f(options.exposure),
          options.tonemap,
          options.alpha,
          options.background.has_value(),
          options.background.value_or(splat(0)),
          get_srgb_table()};
}

void check_image_format(const std::filesystem::path& path) { find_format(path); }

std::optional<DisplayTransform> find_display_transform(const std::filesystem::path& path,
                                                       ImageWriteOptions options) {
  const Format& format = find_format(path);
  if (format.encode_srgb == nullptr) return {};
  if (options.alpha && !format.supports_alpha) {
    options.alpha = false;
    options.background = options.background.value_or(splat(1));
  }
  return make_display_transform(options);
}

std::string encode_image(const std::filesystem::path& path, const SrgbImage& image) {
  return find_format(path).encode_srgb(image);
}

std::string encode_image(const std::filesystem::path& path, const Image& image,
                         const ImageWriteOptions& options) {
  if (const auto display = find_display_transform(path, options)) {
    return encode_image(path, {image.width, image.height, display->get_channel_count(),
                               convert_to_srgb(image, *display)});
  }
  const Format& format = find_format(path);
  const bool is_composited = options.background && !(options.alpha && format.supports_alpha);
  if (options.exposure == 0 && !is_composited) return format.encode_linear(image, options);
  Image exposed = image;
  const float gain = exp2f(options.exposure);
  for (Vec4& pixel : exposed.pixels) {
    pixel = with_w(xyz(pixel) * gain, pixel.w);
    if (is_composited)
      pixel = with_w(xyz(pixel) + *options.background * (1 - saturate(pixel.w)), 1);
  }
  return format.encode_linear(exposed, options);
}

void write_image(const std::filesystem::path& path, const Image& image,
                 const ImageWriteOptions& options) {
  write_file(path, encode_image(path, image, options));
}

}  // namespace tiletrace
