// Owen-scrambled Sobol points, after Burley 2020, "Practical Hash-based Owen Scrambling". Every
// pair of dimensions uses the first two Sobol dimensions, with its own shuffle and scramble.
#pragma once

#include "renderer/math/bits.h"
#include "renderer/math/vector.h"
#include "renderer/sampling/shuffles.h"

namespace tiletrace {

// Each bit is flipped by a hash of the bits below it. The constants are Vegdahl's.
template <class Bits>
TT_FUNC Bits permute_laine_karras(Bits x, Bits seed) {
  x ^= x * 0x3D20ADEAU;
  x = (x + seed) * ((seed >> 16) | 1);
  x ^= x * 0x05526C56U;
  return x ^ (x * 0x53A22864U);
}

// Sobol's second generator matrix is Pascal's triangle modulo 2, which factors into five steps.
template <class Bits>
TT_FUNC Bits multiply_by_pascal(Bits x) {
  x ^= (x >> 1) & 0x55555555U;
  x ^= (x >> 2) & 0x33333333U;
  x ^= (x >> 4) & 0x0F0F0F0FU;
  x ^= (x >> 8) & 0x00FF00FFU;
  return x ^ (x >> 16);
}

TT_FUNC uint32_t get_pixel_seed(uint32_t seed, uint32_t x, uint32_t y) {
  return hash(hash(seed) ^ (x | (y << 16)));
}

// The random numbers of one sample of one pixel.
template <class Real>
struct SamplerOf {
  Word<Real> seed;
  Word<Real> index;

  TT_FUNC Vector2<Real> get_2d(uint32_t dimension) const {
    const Word<Real> key = hash<Real>(seed, dimension + 1U);
    const Word<Real> shuffled = get_shuffled_index(dimension, key);
    const Word<Real> x = permute_laine_karras(shuffled, key * 0x2C1B3C6DU + seed);
    const Word<Real> y =
        permute_laine_karras(multiply_by_pascal(shuffled), key * 0x297A2D39U - seed);
    return {to_unit_float<Real>(reverse_bits(x)), to_unit_float<Real>(reverse_bits(y))};
  }

  // Index bits and dimensions that the tables do not cover are shuffled pseudorandomly.
  TT_FUNC Word<Real> get_shuffled_index(uint32_t dimension, Word<Real> key) const {
    const bool has_table = dimension < kShuffledPairCount;
    const Word<Real> table_bits = index & (has_table ? (1U << kShuffledBitCount) - 1 : 0U);
    return reverse_bits(permute_laine_karras(reverse_bits(index ^ table_bits), key)) ^
           shuffle_index<Real>(has_table ? dimension : 0U, table_bits);
  }

  // An unstratified sample, independent of get_2d and cheaper.
  TT_FUNC Real get_independent_1d(uint32_t dimension) const {
    return to_unit_float<Real>(hash<Real>(hash<Real>(seed, dimension ^ ~0U), index));
  }
};
using Sampler = SamplerOf<float>;

// A sampler that returns `u` for every dimension.
struct ConstantSampler {
  float u;
  TT_FUNC Vec2 get_2d(uint32_t /*dimension*/) const { return {u, u}; }
};

}  // namespace tiletrace
