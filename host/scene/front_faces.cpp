#include "host/scene/front_faces.h"

#include <algorithm>
#include <cmath>

#include "host/scene/surface_samples.h"
#include "host/scene/transform_scene.h"
#include "host/scene/visibility.h"

namespace tiletrace {
namespace {

struct ProjectedArea {
  double total = 0;
  double visible = 0;         // half of `total` for a closed single-sided model
  Vec3 area_vector{0, 0, 0};  // the sum over the single-sided triangles
};

// Reads about `max_triangle_count` triangles in all, and at least one of each instanced mesh.
ProjectedArea measure_projected_area(const Scene& scene, const Box& subject, Vec3 direction,
                                     size_t max_triangle_count) {
  size_t mesh_count = 1;
  for (const Instance& instance : scene.instances)
    mesh_count += scene.shapes[instance.shape].meshes.size();
  const size_t max_count_per_mesh = std::max<size_t>(max_triangle_count / mesh_count, 1);
  const Vec3 center = get_center(subject);
  const float size = max_component(subject.high - subject.low);

  ProjectedArea area;
  const auto add_mesh = [&](const Mesh& mesh, const Transform& to_world) {
    const bool is_single_sided = scene.materials[mesh.material].culls_back_faces;
    const size_t stride = mesh.triangles.size() / max_count_per_mesh + 1;
    const float weight = static_cast<float>(stride) * (swaps_handedness(to_world) ? -1.0F : 1.0F);
    for (size_t i = 0; i < mesh.triangles.size(); i += stride) {
      const TrianglePoints points = get_points(mesh, i, to_world);
      const auto is_outside = [&](Vec3 point) { return max_component(abs(point - center)) > size; };
      if (std::ranges::any_of(points, is_outside)) continue;
      const Vec3 area_vector = compute_area_vector(points) * weight;
      const float projection = dot(area_vector, direction);
      area.total += fabsf(projection);
      if (projection > 0 || !is_single_sided) area.visible += fabsf(projection);
      if (is_single_sided) area.area_vector += area_vector;
    }
  };
  const auto shape_instances = group_instances_by_shape(scene);
  for (size_t shape = 0; shape < scene.shapes.size(); ++shape) {
    for (const Mesh& mesh : scene.shapes[shape].meshes) {
      if (!is_visible(scene, mesh)) continue;
      for (const uint32_t index : shape_instances[shape]) {
        if (scene.instances[index].is_visible) add_mesh(mesh, scene.instances[index].to_world);
      }
    }
  }
  return area;
}

}  // namespace

Vec3 orient_toward_front_faces(const Scene& scene, const Box& subject, Vec3 direction) {
  constexpr double kMinVisibleFraction = 0.12;
  // A coarse estimate accepts most models, and a precise one decides for the others.
  constexpr size_t kTriangleCounts[] = {size_t{1} << 11, size_t{1} << 24};
  // A component that contributes less to the culled area keeps its sign.
  constexpr float kMinContribution = 0.1F;

  if (std::ranges::none_of(scene.materials, &Material::culls_back_faces)) return direction;
  ProjectedArea area;
  for (const size_t triangle_count : kTriangleCounts) {
    area = measure_projected_area(scene, subject, direction, triangle_count);
    if (!(area.visible < kMinVisibleFraction * area.total)) return direction;
  }
  const float threshold = kMinContribution * dot(area.area_vector, direction);
  const auto orient_component = [&](int axis) {
    return area.area_vector[axis] * direction[axis] < threshold ? -direction[axis]
                                                                : direction[axis];
  };
  return {orient_component(0), orient_component(1), orient_component(2)};
}

}  // namespace tiletrace
