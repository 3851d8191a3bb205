// Dual quaternion blending of transforms (Kavan et al. 2008), which preserves volume at joints.
#pragma once

#include "renderer/math/transform.h"

namespace tiletrace {

// The unit quaternion of a rotation matrix. The largest component is computed first, for precision.
TT_FUNC Vec4 convert_to_quaternion(Vec3 x, Vec3 y, Vec3 z) {
  Vec4 q{y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z};
  if (z.z < 0) {
    q = x.x > y.y ? Vec4{1 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y}
                  : Vec4{x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z};
  } else if (x.x < -y.y) {
    q = {z.x + x.z, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x};
  }
  return q * (1 / sqrtf(length_squared(xyz(q)) + square(q.w)));
}

// A weighted average of transforms. Their scales are averaged separately, and shear is lost.
class DualQuaternionBlend {
 public:
  TT_FUNC void add_transform(const Transform& t, float weight) {
    const float sign = determinant(t) < 0 ? -1.0F : 1.0F;
    const Vec4 q =
        convert_to_quaternion(normalize_or(t.x * sign, {1, 0, 0}), normalize_or(t.y, {0, 1, 0}),
                              normalize_or(t.z, {0, 0, 1}));
    // Of the two quaternions of a rotation, the nearer one gives the shorter path.
    const float factor = dot(xyz(q), xyz(real_)) + q.w * real_.w < 0 ? -weight : weight;
    real_ = real_ + q * factor;
    dual_ =
        dual_ + with_w(t.origin * q.w + cross(t.origin, xyz(q)), -dot(t.origin, xyz(q))) * factor;
    scale_ += Vec3{sign * length(t.x), length(t.y), length(t.z)} * weight;
    weight_sum_ += weight;
  }

  // Requires a positive sum of weights.
  TT_FUNC Transform get_average() const {
    const Vec3 axis = xyz(real_);
    const float factor = 1 / (length_squared(axis) + square(real_.w));
    const auto rotate_vector = [&](Vec3 v) {
      return v + cross(axis, cross(axis, v) + v * real_.w) * (2 * factor);
    };
    const Vec3 scale = scale_ / weight_sum_;
    return {rotate_vector({scale.x, 0, 0}), rotate_vector({0, scale.y, 0}),
            rotate_vector({0, 0, scale.z}),
            (xyz(dual_) * real_.w - axis * dual_.w + cross(axis, xyz(dual_))) * factor};
  }

 private:
  Vec4 real_{0, 0, 0, 0};
  Vec4 dual_{0, 0, 0, 0};  // doubled
  Vec3 scale_{0, 0, 0};
  float weight_sum_ = 0;
};

}  // namespace tiletrace
