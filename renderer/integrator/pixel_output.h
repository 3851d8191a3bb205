// Resolves pixels on the device, in launches that take all of their samples.
#pragma once

#include <cstddef>

#include "renderer/camera/display.h"
#include "renderer/integrator/film.h"

namespace tiletrace {

struct PixelOutput {
  // An array of views x height x width pixels in the device's memory, which holds each view's
  // rectangle at (x, y). If it is null, the pixels return to the host in place of the sums.
  std::byte* array = nullptr;
  uint32_t x = 0, y = 0, width = 0, height = 0;
  bool is_srgb = false;      // otherwise, a pixel is a Vec4
  DisplayTransform display;  // with is_srgb; its tone map must be rational

  TT_FUNC uint32_t get_pixel_bytes() const {
    return is_srgb ? display.get_channel_count() : sizeof(Vec4);
  }
};

// The size of the pixels that a launch returns to the host.
TT_FUNC size_t get_staged_bytes(const PixelOutput& output, uint32_t pixel_count) {
  return output.array != nullptr ? 0 : size_t{pixel_count} * output.get_pixel_bytes();
}

// `position` is x | y << 16.
TT_FUNC size_t get_array_index(const PixelOutput& output, uint32_t view, uint32_t position) {
  const size_t row = size_t{view} * output.height + ((position >> 16) - output.y);
  return row * output.width + ((position & 0xFFFF) - output.x);
}

TT_FUNC void write_output_pixel(const PixelOutput& output, const PixelSum& sum, std::byte* pixels,
                                size_t index) {
  const Vec4 pixel = resolve_pixel(sum);
  std::byte* destination = pixels + index * output.get_pixel_bytes();
  if (output.is_srgb) {
    const auto apply = [](Tonemap tonemap, Vec3 c) { return apply_rational_tonemap(tonemap, c); };
    write_srgb_pixel(pixel, output.display, apply, reinterpret_cast<uint8_t*>(destination));
  } else {
    *reinterpret_cast<Vec4*>(destination) = pixel;
  }
}

}  // namespace tiletrace
