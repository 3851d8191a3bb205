#include "host/scene/backdrop.h"

#include <cmath>

#include "host/scene/bounds.h"
#include "host/scene/surface_samples.h"
#include "host/scene/transform_scene.h"

namespace tiletrace {
namespace {

// The scene's size, relative to the subject's.
constexpr float kMinSizeRatio = 10;
// From the subject's center, relative to its size. The automatic camera fits into this distance.
constexpr float kMinClearance = 3;
// A reflective surface that faces outward may be a solid object with a hidden part.
constexpr float kMinOutwardClearance = 8;
// Somewhat less than a hemisphere.
constexpr double kMinSolidAngle = 1.6 * kPi;

bool is_ground(const Box& box, Vec3 subject_center) {
  constexpr float kMaxHeightRatio = 0.1F;
  const Vec3 size = box.high - box.low;
  return size.y <= kMaxHeightRatio * min(size.x, size.z) && box.low.y <= subject_center.y;
}

bool is_light_source(const Scene& scene, const ScenePart& part) {
  if (part.mesh == nullptr) return false;
  const ColorInput& emission = scene.materials[part.mesh->material].emission;
  return emission.texture == kInvalidIndex && max_component(emission.value) > 1;
}

bool is_translucent(const Material& material) {
  return material.kind == MaterialKind::Dielectric ||
         material.kind == MaterialKind::ThinDielectric || material.transmission.value > 0 ||
         (material.alpha_mode != AlphaMode::Opaque && material.opacity.value < 1);
}

// Van Oosterom and Strackee, "The Solid Angle of a Plane Triangle", 1983.
float compute_solid_angle(const TrianglePoints& points, Vec3 origin) {
  const Vec3 a = normalize_or(points[0] - origin, {});
  const Vec3 b = normalize_or(points[1] - origin, {});
  const Vec3 c = normalize_or(points[2] - origin, {});
  return 2 * std::atan2(fabsf(dot(a, cross(b, c))), 1 + dot(a, b) + dot(b, c) + dot(c, a));
}

// The solid angle of `part` from the subject's center. It has no value unless all triangles show
// their inner side to the center, which excludes furniture, and those above the center are distant.
std::optional<double> measure_enclosing_angle(const Scene& scene, const ScenePart& part,
                                              const Box& subject) {
  constexpr float kMinRelativeArea = 1e-4F;  // below it, a triangle's normal is unreliable
  const Material& material = scene.materials[part.mesh->material];
  if (is_translucent(material)) return std::nullopt;
  const bool is_luminous =
      material.kind == MaterialKind::Unlit || max_component(material.emission.value) > 0;
  const Vec3 center = get_center(subject);
  const float handedness = swaps_handedness(*part.to_world) ? -1 : 1;
  float orientation = material.culls_back_faces ? 1 : 0;  // 1: inward; -1: outward; 0: unknown
  double solid_angle = 0;
  for (size_t i = 0; i < part.mesh->triangles.size(); ++i) {
    const TrianglePoints points = get_points(*part.mesh, i, *part.to_world);
    const Box box = merge(merge(Box{points[0], points[0]}, points[1]), points[2]);
    const Vec3 area_vector = compute_area_vector(points) * handedness;
    const float area = length(area_vector);
    if (!(area > kMinRelativeArea * square(get_longest_side(box)))) continue;
    const float distance = dot(center - points[0], area_vector) / area;
    if (orientation == 0) orientation = std::copysign(1.0F, distance);
    const bool is_floor = box.high.y <= center.y;
    const float clearance = orientation < 0 && !is_luminous ? kMinOutwardClearance : kMinClearance;
    const float min_distance = (is_floor ? -0.5F : clearance) * get_longest_side(subject);
    if (!(distance * orientation >= min_distance)) return std::nullopt;
    if (!is_floor) solid_angle += compute_solid_angle(points, center);
  }
  return solid_angle;
}

}  // namespace

std::optional<Box> find_enclosed_bounds(const Scene& scene, std::span<const ScenePart> parts) {
  Box bounds;
  for (const ScenePart& part : parts) bounds = merge(bounds, part.box);
  const float max_subject_size = get_longest_side(bounds) / kMinSizeRatio;
  Box subject;
  bool has_model = false;
  for (const ScenePart& part : parts) {
    if (get_longest_side(part.box) > max_subject_size) continue;
    subject = merge(subject, part.box);
    has_model = has_model || !is_light_source(scene, part);
  }
  if (!has_model || get_longest_side(subject) > max_subject_size) return std::nullopt;

  double total_angle = 0;
  for (const ScenePart& part : parts) {
    if (get_longest_side(part.box) <= max_subject_size || is_ground(part.box, get_center(subject)))
      continue;
    if (part.mesh == nullptr) return std::nullopt;
    const std::optional<double> solid_angle = measure_enclosing_angle(scene, part, subject);
    if (!solid_angle) return std::nullopt;
    total_angle += *solid_angle;
  }
  if (total_angle < kMinSolidAngle) return std::nullopt;
  return subject;
}

}  // namespace tiletrace
