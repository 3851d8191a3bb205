// Eight-lane SIMD types that replace float, uint32_t and bool in the renderer's generic functions.
// In every lane, each operation is bitwise identical to the scalar one.
#pragma once

#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <bit>

#include "renderer/math/scalar.h"

namespace tiletrace {

constexpr uint32_t kLaneCount = 8;

using RawFloats = float __attribute__((vector_size(32)));
using RawWords = uint32_t __attribute__((vector_size(32)));
using RawInts = int32_t __attribute__((vector_size(32)));

// The operations that the compilers' vector types lack.
namespace raw {

#ifdef __AVX2__
inline RawFloats fma(RawFloats a, RawFloats b, RawFloats c) { return _mm256_fmadd_ps(a, b, c); }
inline RawFloats sqrt(RawFloats a) { return _mm256_sqrt_ps(a); }
inline RawFloats floor(RawFloats a) { return _mm256_floor_ps(a); }
inline RawFloats min(RawFloats a, RawFloats b) { return _mm256_min_ps(a, b); }
inline RawFloats max(RawFloats a, RawFloats b) { return _mm256_max_ps(a, b); }
inline uint32_t get_sign_bits(RawInts a) { return _mm256_movemask_ps(RawFloats(a)); }

inline RawInts blend(RawInts mask, RawInts if_true, RawInts if_false) {
  return RawInts(_mm256_blendv_ps(RawFloats(if_false), RawFloats(if_true), RawFloats(mask)));
}

inline RawInts permute(RawInts a, RawWords indices) {
  return RawInts(_mm256_permutevar8x32_epi32(__m256i(a), __m256i(indices)));
}

// Loads the same 16 bytes into both halves.
inline RawFloats load_duplicated(const void* row) {
  return RawFloats(_mm256_broadcastsi128_si256(_mm_loadu_si128(static_cast<const __m128i*>(row))));
}

// Each byte of `byte_indices` selects a byte of the same half of `a`, or is 0x80 to select 0.
inline RawWords shuffle_bytes(RawWords a, RawWords byte_indices) {
  return RawWords(_mm256_shuffle_epi8(__m256i(a), __m256i(byte_indices)));
}

// Loads 16 bytes from each of two addresses.
inline RawFloats load_halves(const void* low, const void* high) {
  return _mm256_loadu2_m128(static_cast<const float*>(high), static_cast<const float*>(low));
}

inline void store_halves(RawFloats a, void* low, void* high) {
  _mm256_storeu2_m128(static_cast<float*>(high), static_cast<float*>(low), a);
}
#else
template <class Raw, class Function>
Raw generate_lanes(Function function) {
  Raw result;
  for (uint32_t i = 0; i < kLaneCount; ++i) result[i] = function(i);
  return result;
}

inline RawFloats fma(RawFloats a, RawFloats b, RawFloats c) {
  return generate_lanes<RawFloats>([&](uint32_t i) { return fmaf(a[i], b[i], c[i]); });
}
inline RawFloats sqrt(RawFloats a) {
  return generate_lanes<RawFloats>([&](uint32_t i) { return sqrtf(a[i]); });
}
inline RawFloats floor(RawFloats a) {
  return generate_lanes<RawFloats>([&](uint32_t i) { return floorf(a[i]); });
}
inline RawFloats min(RawFloats a, RawFloats b) { return a < b ? a : b; }
inline RawFloats max(RawFloats a, RawFloats b) { return a > b ? a : b; }

inline uint32_t get_sign_bits(RawInts a) {
  uint32_t bits = 0;
  for (uint32_t i = 0; i < kLaneCount; ++i) bits |= (a[i] < 0 ? 1U : 0U) << i;
  return bits;
}

inline RawInts blend(RawInts mask, RawInts if_true, RawInts if_false) {
  return mask < 0 ? if_true : if_false;
}

inline RawInts permute(RawInts a, RawWords indices) {
  return generate_lanes<RawInts>([&](uint32_t i) { return a[indices[i] % kLaneCount]; });
}

inline RawWords shuffle_bytes(RawWords a, RawWords byte_indices) {
  using Bytes = uint8_t __attribute__((vector_size(32)));
  Bytes result = Bytes(byte_indices);
  for (uint32_t i = 0; i < sizeof result; ++i) {
    result[i] = result[i] < 16 ? Bytes(a)[(i & 16) + result[i]] : 0;
  }
  return RawWords(result);
}

inline RawFloats load_halves(const void* low, const void* high) {
  RawFloats a;
  memcpy(&a, low, 16);
  memcpy(reinterpret_cast<char*>(&a) + 16, high, 16);
  return a;
}

inline void store_halves(RawFloats a, void* low, void* high) {
  memcpy(low, &a, 16);
  memcpy(high, reinterpret_cast<const char*>(&a) + 16, 16);
}

inline RawFloats load_duplicated(const void* row) { return load_halves(row, row); }
#endif

}  // namespace raw

// The functions are friends, so that they do not hide the scalar ones of the same names.

struct Mask {
  RawInts raw;  // only the sign bits are significant

  Mask() = default;
  Mask(RawInts signs) : raw(signs) {}
  Mask(bool value) : raw(RawInts{} - (value ? 1 : 0)) {}

  uint32_t get_bits() const { return raw::get_sign_bits(raw); }
  friend Mask operator!(Mask a) { return ~a.raw; }
  friend Mask operator&&(Mask a, Mask b) { return a.raw & b.raw; }
  friend Mask operator||(Mask a, Mask b) { return a.raw | b.raw; }
  friend Mask operator!=(Mask a, Mask b) { return a.raw ^ b.raw; }
  friend bool any(Mask a) { return a.get_bits() != 0; }
};

struct Words {
  RawWords raw;

  Words() = default;
  Words(RawWords values) : raw(values) {}
  Words(uint32_t value) : raw(RawWords{} + value) {}

  friend Words operator+(Words a, Words b) { return a.raw + b.raw; }
  friend Words operator-(Words a, Words b) { return a.raw - b.raw; }
  friend Words operator*(Words a, Words b) { return a.raw * b.raw; }
  friend Words operator&(Words a, Words b) { return a.raw & b.raw; }
  friend Words operator|(Words a, Words b) { return a.raw | b.raw; }
  friend Words operator^(Words a, Words b) { return a.raw ^ b.raw; }
  friend Words operator<<(Words a, Words b) { return a.raw << b.raw; }
  friend Words operator>>(Words a, Words b) { return a.raw >> b.raw; }
  friend Words& operator^=(Words& a, Words b) { return a = a ^ b; }
  friend Mask operator==(Words a, Words b) { return a.raw == b.raw; }
  friend Mask operator!=(Words a, Words b) { return a.raw != b.raw; }
  friend Mask operator<(Words a, Words b) { return a.raw < b.raw; }
  template <class Enum, class = std::enable_if_t<std::is_enum_v<Enum>>>
  friend Mask operator==(Words a, Enum b) {
    return a == static_cast<uint32_t>(b);
  }

  friend Words count_bits(Words a) {
    constexpr RawWords kCounts{0x02010100, 0x03020201, 0x03020201, 0x04030302,
                               0x02010100, 0x03020201, 0x03020201, 0x04030302};
    const RawWords bytes = raw::shuffle_bytes(kCounts, a.raw & 0x0F0F0F0FU) +
                           raw::shuffle_bytes(kCounts, a.raw >> 4 & 0x0F0F0F0FU);
    return bytes * 0x01010101U >> 24;
  }

  // Reverses the bytes, and looks up each nibble's reverse.
  friend Words reverse_bits(Words a) {
    constexpr RawWords kReversedByteIndices{0x00010203, 0x04050607, 0x08090A0B, 0x0C0D0E0F,
                                            0x00010203, 0x04050607, 0x08090A0B, 0x0C0D0E0F};
    constexpr RawWords kReversedNibbles{0x0C040800, 0x0E060A02, 0x0D050901, 0x0F070B03,
                                        0x0C040800, 0x0E060A02, 0x0D050901, 0x0F070B03};
    const RawWords bytes = raw::shuffle_bytes(a.raw, kReversedByteIndices);
    return raw::shuffle_bytes(kReversedNibbles << 4, bytes & 0x0F0F0F0FU) |
           raw::shuffle_bytes(kReversedNibbles, bytes >> 4 & 0x0F0F0F0FU);
  }
};

constexpr RawWords kLaneIndices{0, 1, 2, 3, 4, 5, 6, 7};

struct Floats {
  RawFloats raw;

  Floats() = default;
  Floats(RawFloats values) : raw(values) {}
  Floats(float value) : raw(value - RawFloats{}) {}

  friend Floats operator-(Floats a) { return -a.raw; }
  friend Floats operator+(Floats a, Floats b) { return a.raw + b.raw; }
  friend Floats operator-(Floats a, Floats b) { return a.raw - b.raw; }
  friend Floats operator*(Floats a, Floats b) { return a.raw * b.raw; }
  friend Floats operator/(Floats a, Floats b) { return a.raw / b.raw; }
  friend Floats& operator*=(Floats& a, Floats b) { return a = a * b; }
  friend Mask operator==(Floats a, Floats b) { return a.raw == b.raw; }
  friend Mask operator<(Floats a, Floats b) { return a.raw < b.raw; }
  friend Mask operator>(Floats a, Floats b) { return a.raw > b.raw; }
  friend Mask operator<=(Floats a, Floats b) { return a.raw <= b.raw; }
  friend Mask operator>=(Floats a, Floats b) { return a.raw >= b.raw; }

  friend Floats min(Floats a, Floats b) { return raw::min(a.raw, b.raw); }
  friend Floats max(Floats a, Floats b) { return raw::max(a.raw, b.raw); }
  friend Floats fmaf(Floats a, Floats b, Floats c) { return raw::fma(a.raw, b.raw, c.raw); }
  friend Floats sqrtf(Floats a) { return raw::sqrt(a.raw); }
  friend Floats inverse_sqrt(Floats a) { return 1.0F / sqrtf(a); }
  friend Floats floorf(Floats a) { return raw::floor(a.raw); }
  friend Floats logf(Floats a) {
    for (uint32_t i = 0; i < kLaneCount; ++i) a.raw[i] = logf(a.raw[i]);
    return a;
  }
  friend Floats fabsf(Floats a) { return RawFloats(RawWords(a.raw) & 0x7FFFFFFFU); }
  friend Floats copysignf(Floats a, Floats sign) {
    return RawFloats(RawWords(fabsf(a).raw) | (RawWords(sign.raw) & 0x80000000U));
  }
};

template <>
struct LaneTypes<Floats> {
  using Bool = Mask;
  using Word = Words;
};

inline Words float_as_uint(Floats a) { return RawWords(a.raw); }
inline Floats uint_as_float(Words a) { return RawFloats(a.raw); }
inline uint32_t get_first_lane(Words x) { return x.raw[0]; }
inline Mask mask_first_lanes(uint32_t count) { return RawInts(kLaneIndices - count); }
inline Mask make_sign_mask(Words a) { return RawInts(a.raw); }

// Both conversions are valid for values below 2^31.
inline Floats to_float(Words a) { return __builtin_convertvector(RawInts(a.raw), RawFloats); }
inline Words to_word(Floats a) { return RawWords(__builtin_convertvector(a.raw, RawInts)); }

// Calls `function` with the index of each lane whose bit is set.
template <class Function>
void for_each_lane(uint32_t bits, Function function) {
  for (; bits != 0; bits &= bits - 1) function(static_cast<uint32_t>(std::countr_zero(bits)));
}

}  // namespace tiletrace
