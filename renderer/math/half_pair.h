// Two half-precision numbers in one word. The slow host versions let tests emulate the GPU's box
// test with bitwise identical results.
#pragma once

#include "renderer/math/scalar.h"

namespace tiletrace {

using HalfPair = uint32_t;

#ifdef __CUDA_ARCH__

#define TT_HALF_FUNC __device__ __forceinline__

TT_HALF_FUNC HalfPair make_half_pair(float low, float high) {
  HalfPair pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

// The assembler folds these two into the operands of the instruction that uses them.
TT_HALF_FUNC HalfPair broadcast_low(HalfPair pair) {
  asm("{.reg .f16 l, h; mov.b32 {l, h}, %0; mov.b32 %0, {l, l};}" : "+r"(pair));
  return pair;
}

TT_HALF_FUNC HalfPair broadcast_high(HalfPair pair) {
  asm("{.reg .f16 l, h; mov.b32 {l, h}, %0; mov.b32 %0, {h, h};}" : "+r"(pair));
  return pair;
}

TT_HALF_FUNC HalfPair fma_halves(HalfPair a, HalfPair b, HalfPair c) {
  asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  return a;
}

TT_HALF_FUNC HalfPair subtract_halves(HalfPair a, HalfPair b) {
  asm("sub.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

// Non-negative halves have the same order as integers, and Hopper has a three-input integer max.
TT_HALF_FUNC HalfPair max_halves_or_zero(HalfPair a, HalfPair b, HalfPair c) {
#if __CUDA_ARCH__ >= 900
  return __vimax3_s16x2_relu(a, b, c);
#else
  asm("max.f16x2 %0, %0, %1; max.f16x2 %0, %0, %2; max.f16x2 %0, %0, %3;"
      : "+&r"(a)
      : "r"(b), "r"(c), "r"(0));
  return a;
#endif
}

// If several inputs are negative, the result may be any of them.
TT_HALF_FUNC HalfPair min_halves(HalfPair a, HalfPair b, HalfPair c, HalfPair d) {
#if __CUDA_ARCH__ >= 900
  return __vmins2(__vimin3_s16x2(a, b, c), d);
#else
  asm("min.f16x2 %0, %0, %1; min.f16x2 %0, %0, %2; min.f16x2 %0, %0, %3;"
      : "+&r"(a)
      : "r"(b), "r"(c), "r"(d));
  return a;
#endif
}

#else

inline double half_to_double(uint32_t half) {
  const int exponent = static_cast<int>(half >> 10) & 31;
  const double fraction = half & 1023;
  double magnitude =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? INFINITY : NAN;
  return (half & 0x8000) != 0 ? -magnitude : magnitude;
}

inline uint32_t round_to_half(double value) {
  if (std::isnan(value)) return 0x7FFF;
  const uint32_t sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (magnitude >= 65520) return sign | 0x7C00;
  const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
  const auto significand =
      static_cast<uint32_t>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return sign | ((static_cast<uint32_t>(exponent + 14) << 10) + significand);
}

template <class Operation, class... Pairs>
HalfPair map_halves(Operation operation, Pairs... pairs) {
  return round_to_half(operation(half_to_double(pairs & 0xFFFF)...)) |
         (round_to_half(operation(half_to_double(pairs >> 16)...)) << 16);
}

inline HalfPair make_half_pair(float low, float high) {
  return round_to_half(low) | (round_to_half(high) << 16);
}

inline HalfPair broadcast_low(HalfPair pair) { return (pair & 0xFFFF) * 0x10001U; }
inline HalfPair broadcast_high(HalfPair pair) { return (pair >> 16) * 0x10001U; }

inline HalfPair fma_halves(HalfPair a, HalfPair b, HalfPair c) {
  return map_halves([](double x, double y, double z) { return x * y + z; }, a, b, c);
}

inline HalfPair subtract_halves(HalfPair a, HalfPair b) {
  return map_halves([](double x, double y) { return x - y; }, a, b);
}

inline HalfPair max_halves_or_zero(HalfPair a, HalfPair b, HalfPair c) {
  const auto maximum = [](double x, double y) { return std::fmax(x, y); };
  return map_halves(maximum, map_halves(maximum, a, b), map_halves(maximum, c, HalfPair{0}));
}

inline HalfPair min_halves(HalfPair a, HalfPair b, HalfPair c, HalfPair d) {
  const auto minimum = [](double x, double y) { return std::fmin(x, y); };
  return map_halves(minimum, map_halves(minimum, a, b), map_halves(minimum, c, d));
}

#endif

}  // namespace tiletrace
