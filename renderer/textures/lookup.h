// Texture lookups: by the texture unit on the GPU, and with the same rules in software on the CPU.
#pragma once

#include "renderer/scene/texture.h"

namespace tiletrace {

#ifndef __CUDA_ARCH__

inline uint32_t wrap_texel(float position, uint32_t size, Wrap wrap) {
  const auto extent = static_cast<int64_t>(size);
  int64_t i = static_cast<int64_t>(clamp(position, -1e15F, 1e15F));
  if (i >= 0 && i < extent) return i;
  if (wrap == Wrap::Clamp) return i < 0 ? 0 : extent - 1;
  const int64_t period = wrap == Wrap::Mirror ? 2 * extent : extent;
  i %= period;
  if (i < 0) i += period;
  return i < extent ? i : period - 1 - i;
}

struct ByteDecodeTable {
  float values[2][256];  // linear, and decoded from sRGB
  ByteDecodeTable() {
    for (int i = 0; i < 256; ++i) {
      values[0][i] = static_cast<float>(i) / 255;
      values[1][i] = srgb_to_linear(values[0][i]);
    }
  }
};
inline const ByteDecodeTable kByteDecodeTable;

inline Vec4 read_texel(const BoundTexture& bound, uint32_t x, uint32_t y) {
  const size_t index = size_t{y} * bound.width + x;
  if (bound.floats) return static_cast<const Vec4*>(bound.texels)[index];
  const uint8_t* texel = static_cast<const uint8_t*>(bound.texels) + 4 * index;
  const float* color = kByteDecodeTable.values[bound.texture.srgb ? 1 : 0];
  return {color[texel[0]], color[texel[1]], color[texel[2]], kByteDecodeTable.values[0][texel[3]]};
}

#endif

// A filtered and wrapped lookup at `position`, in normalized image coordinates.
TT_FUNC Vec4 read_image(const BoundTexture& bound, Vec2 position) {
#ifdef __CUDA_ARCH__
  const float4 value = tex2D<float4>(bound.handle, position.x, position.y);
  return {value.x, value.y, value.z, value.w};
#else
  const Texture& texture = bound.texture;
  const float shift = texture.nearest ? 0.0F : 0.5F;
  const float x = position.x * static_cast<float>(bound.width) - shift;
  const float y = position.y * static_cast<float>(bound.height) - shift;
  const uint32_t left = wrap_texel(floorf(x), bound.width, texture.wrap_u);
  const uint32_t top = wrap_texel(floorf(y), bound.height, texture.wrap_v);
  if (texture.nearest) return read_texel(bound, left, top);
  const uint32_t right = wrap_texel(floorf(x) + 1, bound.width, texture.wrap_u);
  const uint32_t bottom = wrap_texel(floorf(y) + 1, bound.height, texture.wrap_v);
  const auto lerp = [](Vec4 a, Vec4 b, float t) { return a * (1 - t) + b * t; };
  const auto read_row = [&](uint32_t row_index) {
    return lerp(read_texel(bound, left, row_index), read_texel(bound, right, row_index),
                x - floorf(x));
  };
  return lerp(read_row(top), read_row(bottom), y - floorf(y));
#endif
}

TT_FUNC Vec2 transform_uv(const Texture& texture, Vec2 uv) {
  return {fmaf(texture.u_axis.x, uv.x, fmaf(texture.v_axis.x, uv.y, texture.offset.x)),
          fmaf(texture.u_axis.y, uv.x, fmaf(texture.v_axis.y, uv.y, texture.offset.y))};
}

// A lookup at a surface's UV coordinates, after the texture's transform.
TT_FUNC Vec4 read_texture(const BoundTexture& bound, Vec2 uv) {
  const Texture& texture = bound.texture;
  const Vec2 position = transform_uv(texture, uv);
  if (texture.image != kInvalidIndex) return read_image(bound, position);
  const bool even =
      (position.x - floorf(position.x) > 0.5F) == (position.y - floorf(position.y) > 0.5F);
  return with_w(even ? texture.even_color : texture.odd_color, 1.0F);
}

TT_FUNC float extract_scalar(const Texture& texture, Vec4 texel) {
  float value = luminance(xyz(texel));
  if (texture.channel == Channel::Red) value = texel.x;
  if (texture.channel == Channel::Green) value = texel.y;
  if (texture.channel == Channel::Blue) value = texel.z;
  if (texture.channel == Channel::Alpha) value = texel.w;
  return texture.invert ? 1.0F - value : value;
}

}  // namespace tiletrace
