// Writes image files. The output is bitwise identical for the same image and options.
#pragma once

#include <filesystem>
#include <optional>

#include "host/image/exr.h"
#include "host/image/image.h"
#include "host/image/png.h"
#include "host/image/srgb.h"
#include "host/image/tonemap.h"

namespace tiletrace {

struct ImageWriteOptions {
  float exposure = 0;               // stops
  Tonemap tonemap = Tonemap::None;  // for PNG, JPEG and WebP
  // PNG and WebP store straight alpha, and EXR premultiplied alpha. If false, and in the other
  // formats, the image is composited over `background`.
  bool alpha = false;
  // Linear, and unaffected by `exposure` and `tonemap`. The default is white for a JPEG file with
  // `alpha`, and otherwise black.
  std::optional<Vec3> background;
  std::span<const ExrChannel> layers;  // for EXR
};

// The conversion for a PNG file.
DisplayTransform make_display_transform(const ImageWriteOptions& options);

// The extension selects the format: .png, .jpg, .jpeg, .webp, .exr, .hdr or .pfm.
std::string encode_image(const std::filesystem::path& path, const Image& image,
                         const ImageWriteOptions& options);
void write_image(const std::filesystem::path& path, const Image& image,
                 const ImageWriteOptions& options);

// The conversion that encode_image applies for this extension. Empty for a linear format.
std::optional<DisplayTransform> find_display_transform(const std::filesystem::path& path,
                                                       ImageWriteOptions options);
// `image` is the result of that conversion.
std::string encode_image(const std::filesystem::path& path, const SrgbImage& image);

// Throws UsageError if write_image does not support the extension.
void check_image_format(const std::filesystem::path& path);

}  // namespace tiletrace
