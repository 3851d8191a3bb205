// Encodes raw samples as PNG.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tiletrace {

// The signature and the IHDR chunk, after which insert_png_text inserts its chunk.
constexpr size_t kPngHeaderSize = 33;

// Throws Error if the image is too large for encode_png.
void check_png_size(uint32_t width, uint32_t height, uint32_t bytes_per_pixel);

// Samples are interleaved, top row first. One to four channels mean gray, gray and alpha, RGB and
// RGBA.
std::string encode_png(std::span<const uint8_t> samples, uint32_t width, uint32_t height,
                       uint32_t channel_count);
std::string encode_png(std::span<const uint16_t> samples, uint32_t width, uint32_t height,
                       uint32_t channel_count);

// Adds a text chunk. Both strings are plain ASCII.
std::string insert_png_text(std::string png, std::string_view keyword, std::string_view text);

}  // namespace tiletrace
