// Scalar constants and functions.
//
// Both compilers run with floating-point contraction disabled, so that launch settings cannot
// change an image. Hot code calls fmaf explicitly.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "renderer/math/generic.h"

namespace tiletrace {

constexpr float kPi = 3.14159265358979323846F;
constexpr float kInvPi = 1.0F / kPi;
constexpr float kLargeFloat = 1e30F;
constexpr float kOneMinusEpsilon = 0x1.fffffep-1F;
// The maximum relative error of one rounded operation.
constexpr float kMachineEpsilon = 0x1p-24F;
// The value of an optional index that is absent.
constexpr uint32_t kInvalidIndex = 0xFFFFFFFFU;

// Unlike fminf and fmaxf on x86, these are one instruction. If `a` is NaN, they return `b`.
TT_FUNC float min(float a, float b) {
#ifdef __CUDA_ARCH__
  return fminf(a, b);
#else
  return a < b ? a : b;
#endif
}

TT_FUNC float max(float a, float b) {
#ifdef __CUDA_ARCH__
  return fmaxf(a, b);
#else
  return a > b ? a : b;
#endif
}

TT_FUNC uint32_t min(uint32_t a, uint32_t b) { return a < b ? a : b; }
TT_FUNC uint32_t max(uint32_t a, uint32_t b) { return a > b ? a : b; }
TT_GENERIC Real clamp(Real x, NonDeduced<Real> low, NonDeduced<Real> high) {
  return min(max(x, low), high);
}
TT_GENERIC Real saturate(Real x) { return clamp(x, 0.0F, 1.0F); }
TT_GENERIC Real square(Real x) { return x * x; }
TT_GENERIC Real safe_sqrt(Real x) { return sqrtf(max(x, 0.0F)); }
TT_FUNC float mix(float a, float b, float t) { return fmaf(t, b - a, a); }
TT_FUNC float radians(float degrees) { return degrees * (kPi / 180.0F); }

TT_FUNC float inverse_sqrt(float x) {
#ifdef __CUDA_ARCH__
  return rsqrtf(x);
#else
  return 1.0F / sqrtf(x);
#endif
}

// a * b - c * d to within 1.5 ulp, without catastrophic cancellation (Kahan).
TT_GENERIC Real difference_of_products(Real a, Real b, Real c, Real d) {
  const Real product = c * d;
  return fmaf(a, b, -product) + fmaf(-c, d, product);
}

TT_FUNC float srgb_to_linear(float x) {
  return x <= 0.04045F ? x * (1.0F / 12.92F) : powf((x + 0.055F) * (1.0F / 1.055F), 2.4F);
}

TT_FUNC uint32_t float_as_uint(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

TT_FUNC float uint_as_float(uint32_t bits) {
  float x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

}  // namespace tiletrace
