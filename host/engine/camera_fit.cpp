#include "host/engine/camera_fit.h"

#include <array>

#include "host/scene/extreme_points.h"

namespace tiletrace {
namespace {

// The points at which the sides of a frustum touch the geometry, in camera space.
struct TangentPoints {
  std::array<Vec3, 2> high;  // right and top
  std::array<Vec3, 2> low;   // left and bottom
  Vec3 nearest;
};

// `slopes` are the tangents of the frustum's half angles.
TangentPoints find_tangent_points(const ExtremePointSearch& search, const Transform& pose,
                                  std::array<float, 2> slopes) {
  std::array directions{Vec3{1, 0, slopes[0]}, Vec3{0, 1, slopes[1]}, Vec3{-1, 0, slopes[0]},
                        Vec3{0, -1, slopes[1]}, Vec3{0, 0, 1}};
  for (Vec3& direction : directions) direction = transform_vector(pose, normalize(direction));
  std::vector<Vec3> points = search.find_points(directions);
  for (Vec3& point : points) point = transform_transposed(pose, point - pose.origin);
  return {{points[0], points[1]}, {points[2], points[3]}, points[4]};
}

}  // namespace

float compute_box_distance(const Box& box, const Transform& pose, Vec2 window) {
  constexpr float kFillFraction = 0.92F;
  float distance = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const Vec3 point{(corner & 1) != 0 ? box.high.x : box.low.x,
                     (corner & 2) != 0 ? box.high.y : box.low.y,
                     (corner & 4) != 0 ? box.high.z : box.low.z};
    const Vec3 local = transform_transposed(pose, point - pose.origin);
    distance = max(distance, local.z + max(fabsf(local.x) / window.x, fabsf(local.y) / window.y) /
                                           kFillFraction);
  }
  return distance > 0 ? distance : 1.0F;
}

Vec3 fit_silhouette(const Scene& scene, const Box& bounds, const Transform& pose, Vec2 window,
                    bool should_center) {
  constexpr float kFillFraction = 0.86F;
  constexpr float kMinClearance = 0.1F;  // relative to the longest side
  constexpr int kRefinementCount = 2;
  const ExtremePointSearch search(scene, bounds);
  std::array slopes{window.x * kFillFraction, window.y * kFillFraction};
  TangentPoints points = find_tangent_points(search, pose, slopes);
  float distance =
      max(points.nearest.z, 0.0F) + kMinClearance * max_component(bounds.high - bounds.low);
  for (int axis = 0; axis < 2; ++axis) {
    // Where each side of the frustum crosses the z axis.
    const float high = points.high[axis].z + points.high[axis][axis] / slopes[axis];
    const float low = points.low[axis].z - points.low[axis][axis] / slopes[axis];
    distance = max(distance, should_center ? (high + low) / 2 : max(high, low));
  }
  if (!(distance > 0)) return {0, 0, 1};
  if (!should_center) return {0, 0, distance};

  // On the axis that has room to spare, a narrower frustum touches the geometry, at other points.
  std::array<float, 2> center{};
  for (int step = 0;; ++step) {
    for (int axis = 0; axis < 2; ++axis) {
      const Vec3 high = points.high[axis];
      const Vec3 low = points.low[axis];
      slopes[axis] = (high[axis] - low[axis]) / (2 * distance - high.z - low.z);
      center[axis] = high[axis] - slopes[axis] * (distance - high.z);
    }
    if (step == kRefinementCount) return {center[0], center[1], distance};
    points = find_tangent_points(search, pose, slopes);
  }
}

Vec2 find_silhouette_center(const Scene& scene, const Box& bounds, const Transform& pose) {
  const auto [high, low, nearest] = find_tangent_points({scene, bounds}, pose, {0, 0});
  return {(high[0].x + low[0].x) / 2, (high[1].y + low[1].y) / 2};
}

}  // namespace tiletrace
