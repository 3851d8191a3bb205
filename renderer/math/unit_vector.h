// Octahedral encoding of unit vectors (Cigolle et al. 2014), with kBitCount bits per coordinate.
#pragma once

#include "renderer/math/vector.h"

namespace tiletrace {

// The interval count is even, so the axes are exact. No vector is encoded as all ones.
template <uint32_t kBitCount>
constexpr float kOctahedronScale = static_cast<float>((1U << (kBitCount - 1)) - 1);

template <uint32_t kBitCount, class Real = float>
TT_FUNC Word<Real> pack_unit_vector(Vector3<Real> v) {
  v = v / (fabsf(v.x) + fabsf(v.y) + fabsf(v.z));
  const Real fold = max(-v.z, 0.0F);
  const auto quantize = [fold](Real x) {
    constexpr float kScale = kOctahedronScale<kBitCount>;
    return to_word(fmaf(x + copysignf(fold, x), kScale, kScale + 0.5F));
  };
  return quantize(v.x) | (quantize(v.y) << kBitCount);
}

template <uint32_t kBitCount, class Real = float>
TT_FUNC Vector3<Real> unpack_unit_vector(Word<Real> packed) {
  const auto dequantize = [](Word<Real> bits) {
    constexpr float kScale = kOctahedronScale<kBitCount>;
    return (to_float(bits & ((1U << kBitCount) - 1)) - kScale) * (1.0F / kScale);
  };
  const Real x = dequantize(packed);
  const Real y = dequantize(packed >> kBitCount);
  const Real z = 1.0F - fabsf(x) - fabsf(y);
  const Real fold = max(-z, 0.0F);
  return normalize<Real>({x - copysignf(fold, x), y - copysignf(fold, y), z});
}

}  // namespace tiletrace
