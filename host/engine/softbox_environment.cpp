#include "host/engine/softbox_environment.h"

#include <tbb/task_arena.h>

#include <cmath>
#include <vector>

#include "host/engine/orbit.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// A rectangular light that faces the origin. Angles are in degrees, as for --azimuth.
struct Softbox {
  float azimuth;
  float elevation;
  Vec2 half_size;  // at distance 1
  float radiance;
};

// The automatic camera has an azimuth of 30. A white surface that faces the key light stays below
// the white of the background. The other lights are high, which keeps shadows short.
constexpr Softbox kSoftboxes[] = {{-14, 45, {0.42F, 0.34F}, 5.8F},   // key
                                  {110, 25, {0.2F, 0.45F}, 1.5F},    // fill
                                  {200, 68, {0.55F, 0.25F}, 1.8F}};  // top

float evaluate_smoothstep(float x) { return square(saturate(x)) * (3 - 2 * saturate(x)); }

// The walls are darker behind the subject, so that their reflections outline it.
float evaluate_wall_radiance(Vec3 direction) {
  constexpr Vec3 kFront{0.5F, 0, 0.866F};
  return mix(0.14F, 0.48F, evaluate_smoothstep(0.5F + 0.6F * dot(direction, kFront)));
}

float evaluate_softbox(const Softbox& softbox, const Transform& pose, Vec3 direction) {
  constexpr float kEdgeWidth = 0.15F;
  constexpr float kCornerFalloff = 0.2F;
  const Vec3 local = transform_transposed(pose, direction);
  if (local.z <= 0) return 0;
  const float x = fabsf(local.x) / (local.z * softbox.half_size.x);
  const float y = fabsf(local.y) / (local.z * softbox.half_size.y);
  return softbox.radiance * evaluate_smoothstep((1 - x) / kEdgeWidth) *
         evaluate_smoothstep((1 - y) / kEdgeWidth) * saturate(1 - kCornerFalloff * (x * x + y * y));
}

Bitmap make_softbox_image() {
  std::vector<Transform> poses;
  for (const Softbox& softbox : kSoftboxes) {
    const OrbitAngles angles{radians(softbox.azimuth), radians(softbox.elevation)};
    poses.push_back(make_orbit_pose(splat(0), {0, 1, 0}, angles, 0));
  }
  Bitmap image{.width = 512, .height = 256, .is_linear = true};
  image.floats.resize(size_t{image.width} * image.height);
  for_each_index(image.floats.size(), 8192, [&](size_t index) {
    const auto texel = static_cast<uint32_t>(index);
    const float polar = kPi * (to_float(texel / image.width) + 0.5F) / to_float(image.height);
    const float azimuth = 2 * kPi * (to_float(texel % image.width) + 0.5F) / to_float(image.width);
    const Vec3 direction{sinf(polar) * sinf(azimuth), cosf(polar), -sinf(polar) * cosf(azimuth)};
    float radiance = evaluate_wall_radiance(direction);
    for (size_t i = 0; i < poses.size(); ++i)
      radiance += evaluate_softbox(kSoftboxes[i], poses[i], direction);
    image.floats[index] = with_w(splat(radiance), 1);
  });
  return image;
}

}  // namespace

std::shared_ptr<const Bitmap> get_softbox_image() {
  // Isolation keeps this thread from taking another scene's task, which could call this function.
  static const auto image = tbb::this_task_arena::isolate(
      [] { return std::make_shared<const Bitmap>(make_softbox_image()); });
  return image;
}

}  // namespace tiletrace
