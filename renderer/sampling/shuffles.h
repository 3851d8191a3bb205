// Index permutations for a path's first pairs of Sobol dimensions. Random permutations stratify
// each pair only. These also stratify pairs jointly, such as a bounce's direction and the next
// bounce's light sample.
#pragma once

#include "renderer/math/bits.h"

namespace tiletrace {

constexpr uint32_t kShuffledPairCount = 18;
constexpr uint32_t kShuffledBitCount = 12;

// For each pair, the columns of a triangular matrix over GF(2), from tools/search_shuffles.py.
constexpr uint16_t kShuffleColumns[kShuffledPairCount][kShuffledBitCount] = {
    {1, 2, 4, 8, 16, 32, 109, 128, 256, 512, 1024, 2592},    // filter
    {1, 2, 5, 13, 16, 51, 115, 191, 292, 765, 1444, 2279},   // lens
    {1, 2, 5, 12, 22, 34, 77, 208, 287, 879, 1897, 3147},    // bounce 0: light
    {1, 2, 5, 12, 22, 34, 77, 208, 287, 879, 1897, 3147},    // direction
    {1, 2, 6, 15, 25, 44, 99, 160, 269, 809, 1546, 3059},    // lobe and roulette
    {1, 3, 5, 13, 28, 54, 117, 216, 391, 1020, 1698, 2318},  // layers
    {1, 2, 7, 15, 29, 38, 125, 151, 291, 991, 1217, 4055},   // bounce 1: light
    {1, 2, 7, 15, 29, 38, 125, 151, 291, 991, 1217, 4055},   // direction
    {1, 3, 6, 13, 28, 60, 88, 155, 469, 614, 1221, 3542},    // lobe and roulette
    {1, 3, 6, 8, 28, 45, 110, 235, 493, 519, 1759, 2596},    // layers
    {1, 2, 7, 13, 29, 35, 96, 128, 492, 523, 1741, 3608},    // bounce 2: light
    {1, 2, 7, 13, 29, 35, 96, 128, 492, 523, 1741, 3608},    // direction
    {1, 3, 7, 8, 30, 62, 125, 150, 476, 799, 1601, 2664},    // lobe and roulette
    {1, 3, 5, 11, 20, 61, 125, 246, 275, 594, 1331, 3351},   // layers
    {1, 2, 5, 8, 31, 49, 106, 148, 277, 803, 1874, 4042},    // bounce 3: light
    {1, 2, 5, 8, 31, 49, 106, 148, 277, 803, 1874, 4042},    // direction
    {1, 3, 4, 12, 26, 39, 71, 150, 449, 601, 1399, 2227},    // lobe and roulette
    {1, 3, 5, 13, 20, 59, 77, 190, 296, 745, 1444, 3352},    // layers
};

// Lookup tables: each matrix times every value of an index's low half, and of its high half.
struct ShuffleProducts {
  static constexpr uint32_t kHalfBitCount = kShuffledBitCount / 2;
  static constexpr uint32_t kHalfValueCount = 1U << kHalfBitCount;
  uint16_t entries[kShuffledPairCount * 2 * kHalfValueCount];
};

constexpr ShuffleProducts kShuffleProducts = [] {
  constexpr uint32_t kHalfBitCount = ShuffleProducts::kHalfBitCount;
  ShuffleProducts products{};
  for (uint32_t pair = 0; pair < kShuffledPairCount; ++pair) {
    for (uint32_t bit = 0; bit < kShuffledBitCount; ++bit) {
      uint16_t* half = products.entries + ((2 * pair + bit / kHalfBitCount) << kHalfBitCount);
      const uint32_t size = 1U << (bit % kHalfBitCount);
      for (uint32_t i = 0; i < size; ++i) half[size + i] = half[i] ^ kShuffleColumns[pair][bit];
    }
  }
  return products;
}();

// `index` has at most kShuffledBitCount bits.
TT_GENERIC Word<Real> shuffle_index(uint32_t pair, Word<Real> index) {
  static constexpr ShuffleProducts kDeviceProducts = kShuffleProducts;
  constexpr uint32_t kHalfValueCount = ShuffleProducts::kHalfValueCount;
  const uint16_t* table = kDeviceProducts.entries + pair * 2 * kHalfValueCount;
  return load_table_entry(table, index & (kHalfValueCount - 1)) ^
         load_table_entry(table + kHalfValueCount, index >> ShuffleProducts::kHalfBitCount);
}

}  // namespace tiletrace
