#include "host/image/srgb.h"

#include <array>

#include "host/image/tonemap.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

std::array<uint8_t, kSrgbTableSize> make_srgb_table() {
  std::array<uint8_t, kSrgbTableSize> levels{};
  uint8_t level = 0;
  for (uint32_t i = 0; i < levels.size(); ++i) {
    const float midpoint = uint_as_float(float_as_uint(kMinSrgbTableValue) +
                                         (i << kSrgbTableShift) + (1U << kSrgbTableShift) / 2);
    while (midpoint > srgb_to_linear((static_cast<float>(level) + 0.5F) / 255)) ++level;
    levels[i] = level;
  }
  return levels;
}

}  // namespace

const uint8_t* get_srgb_table() {
  static const auto kTable = make_srgb_table();
  return kTable.data();
}

std::vector<uint8_t> convert_to_srgb(const Image& image, const DisplayTransform& display) {
  constexpr size_t kPixelsPerTask = 16384;
  const uint32_t channel_count = display.get_channel_count();
  std::vector<uint8_t> samples;
  resize_prefaulted(samples, image.pixels.size() * channel_count);
  for_each_index(image.pixels.size(), kPixelsPerTask, [&](size_t i) {
    write_srgb_pixel(image.pixels[i], display, apply_tonemap, &samples[i * channel_count]);
  });
  return samples;
}

}  // namespace tiletrace
