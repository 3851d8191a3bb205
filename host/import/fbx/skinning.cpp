#include "host/import/fbx/skinning.h"

#include <algorithm>
#include <cmath>

namespace tiletrace::fbx {
namespace {

struct ControlPoint {
  double key;
  Vec3 position;
  float weight = 0;
};

// A projection along which the points of a regular mesh are distinct.
double compute_sort_key(Vec3 p) { return 0.5772 * p.x + 0.6931 * p.y + 0.4343 * p.z; }

Vec3 read_point(const std::vector<double>& numbers, size_t offset) {
  const auto get_axis = [&](size_t axis) {
    return static_cast<float>(std::clamp(numbers[offset + axis], -1e30, 1e30));
  };
  return {get_axis(0), get_axis(1), get_axis(2)};
}

std::vector<ControlPoint> read_control_points(const Document& document, const Object& geometry,
                                              const Object& skin) {
  const std::vector<double> coordinates = document.read_array(geometry, "Vertices");
  std::vector<ControlPoint> points;
  for (size_t i = 0; i + 2 < coordinates.size(); i += 3) {
    const Vec3 position = read_point(coordinates, i);
    points.push_back({compute_sort_key(position), position});
  }
  const std::vector<double> indices = document.read_array(skin, "Indexes");
  const std::vector<double> weights = document.read_array(skin, "BlendWeights");
  for (size_t i = 0; i < std::min(indices.size(), weights.size()); ++i) {
    if (indices[i] >= 0 && indices[i] < static_cast<double>(points.size()))
      points[static_cast<size_t>(indices[i])].weight =
          static_cast<float>(std::clamp(weights[i], 0.0, 1.0));
  }
  std::ranges::sort(points, {}, &ControlPoint::key);
  return points;
}

// The array is in column-major order.
Transform read_matrix(const Document& document, const Object& object, std::string_view name) {
  const std::vector<double> entries = document.read_array(object, name);
  if (entries.size() != 16) return {};
  return {read_point(entries, 0), read_point(entries, 4), read_point(entries, 8),
          read_point(entries, 12)};
}

}  // namespace

Transform read_bind_pose(const Document& document, const Object& cluster) {
  return read_matrix(document, cluster, "TransformLink") *
         read_matrix(document, cluster, "Transform");
}

std::vector<float> read_dual_quaternion_weights(const Document& document, const Object& geometry,
                                                std::span<const Vec3> positions) {
  const std::vector<const Object*> skins = geometry.find_sources("Deformer", "Skin");
  if (skins.empty()) return {};
  const std::string_view method =
      skins.back()->record->find_child("SkinningType").get_value(0).bytes;
  if (method != "DualQuaternion" && method != "Blend") return {};
  std::vector<float> weights(positions.size(), 1);
  if (method == "DualQuaternion") return weights;
  // assimp loses the control points' indices, and rounds text differently, so each vertex takes the
  // weight of the nearest point among those with a similar key.
  constexpr ptrdiff_t kSearchRadius = 8;
  const std::vector<ControlPoint> points = read_control_points(document, geometry, *skins.back());
  if (points.empty()) return {};
  std::ranges::transform(positions, weights.begin(), [&](Vec3 position) {
    const auto middle =
        std::ranges::lower_bound(points, compute_sort_key(position), {}, &ControlPoint::key);
    const auto get_distance = [&](const ControlPoint& point) {
      return length_squared(point.position - position);
    };
    return std::ranges::min_element(middle - std::min(kSearchRadius, middle - points.begin()),
                                    middle + std::min(kSearchRadius, points.end() - middle), {},
                                    get_distance)
        ->weight;
  });
  return weights;
}

}  // namespace tiletrace::fbx
