// A texture: an image or a checkerboard, with its sampler state and UV transform.
#pragma once

#include "renderer/math/vector.h"

namespace tiletrace {

enum class Wrap : uint8_t { Repeat, Clamp, Mirror };

// The channel that a scalar input reads. Color inputs read red, green and blue.
enum class Channel : uint8_t { Red, Green, Blue, Alpha, Luminance };

// (0, 0) is the image's top left corner and (1, 1) its bottom right.
struct Texture {
  // Index of the image; kInvalidIndex makes a checkerboard of 2x2 cells in the unit square.
  uint32_t image = kInvalidIndex;
  Wrap wrap_u = Wrap::Repeat;
  Wrap wrap_v = Wrap::Repeat;
  bool nearest = false;
  bool srgb = false;  // decode red, green and blue from sRGB
  Channel channel = Channel::Luminance;
  bool invert = false;  // scalar inputs read 1 - value
  uint8_t uv_set = 0;   // 0 or 1

  // The lookup is at u_axis * u + v_axis * v + offset.
  Vec2 u_axis{1, 0};
  Vec2 v_axis{0, 1};
  Vec2 offset{0, 0};

  Vec3 even_color{0.4F, 0.4F, 0.4F};  // the checkerboard's cells at (0, 0) and (1, 1)
  Vec3 odd_color{0.2F, 0.2F, 0.2F};

  bool operator==(const Texture&) const = default;
};

// A texture together with its image in one device's memory.
struct alignas(16) BoundTexture {
  Texture texture;
  bool floats = false;  // otherwise RGBA8
  uint32_t width = 0;
  uint32_t height = 0;
  uint64_t handle = 0;           // the GPU's texture object
  const void* texels = nullptr;  // the CPU's image
};

// A material parameter: `value`, times the texture if there is one.
struct alignas(16) ColorInput {
  Vec3 value{0, 0, 0};
  uint32_t texture = kInvalidIndex;
};

struct alignas(8) ScalarInput {
  float value = 0;
  uint32_t texture = kInvalidIndex;
};

}  // namespace tiletrace
