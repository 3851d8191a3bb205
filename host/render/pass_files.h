// Writes an image with its passes: as layers of an EXR file, and otherwise as PNG files beside it.
#pragma once

#include <optional>
#include <span>

#include "host/image/write.h"
#include "host/render/pass_pixels.h"
#include "host/support/hash.h"

namespace tiletrace {

// "a/b_depth.png" for "a/b.jpg". An EXR file contains its passes as layers.
std::filesystem::path get_pass_path(const std::filesystem::path& image_file, const Pass& pass);

// The image's file, and those of its passes.
std::vector<std::filesystem::path> list_output_files(const std::filesystem::path& image_file,
                                                     std::span<const Pass> passes);

// The quantization step of a 16-bit depth PNG that dataset loaders assume: one millimeter.
constexpr double kDefaultDepthUnit = 0.001;

struct PassOutput {
  std::span<const Pass> passes;
  const PassPixels& pixels;
  std::optional<double> depth_unit;  // default: kDefaultDepthUnit; larger depths saturate
};

// Refers to a linear image, or to its conversion by find_display_transform.
struct ColorImage {
  ColorImage(const Image& image) : width(image.width), height(image.height), linear(&image) {}
  ColorImage(const SrgbImage& image) : width(image.width), height(image.height), srgb(&image) {}

  uint32_t width;
  uint32_t height;
  const Image* linear = nullptr;
  const SrgbImage* srgb = nullptr;
};

// Returns a digest for each of the list_output_files.
std::vector<FileDigest> write_with_passes(const std::filesystem::path& path,
                                          const ColorImage& image, ImageWriteOptions options,
                                          const PassOutput& pass_output);

}  // namespace tiletrace
