#include "host/scene/closest_hit.h"

#include "host/scene/bounds.h"
#include "renderer/geometry/intersect.h"
#include "renderer/geometry/surface.h"

namespace tiletrace {

float find_closest_hit_t(const Scene& scene, const Ray& ray) {
  float closest_t = ray.t_max;
  const auto prepare_ray = [](Vec3 origin, Vec3 direction) {
    const Vec3 nonzero_direction = clamp_ray_direction(direction);
    return make_sheared_ray(origin, nonzero_direction, splat(1) / nonzero_direction);
  };
  const auto test_primitive = [&](const ShearedRay& r, const Triangle& points, auto intersect) {
    const Primitive primitive = make_primitive(PrimitiveKind::Triangle, points, 0, 0, 0);
    const Vec4* rows = primitive.rows;
    const Intersection hit = intersect(r, rows[r.row_x], rows[r.row_y], rows[r.row_z]);
    if (hit.found && hit.t > 0) closest_t = min(hit.t, closest_t);
  };
  const auto test_spheres = [&](const ShearedRay& r, const std::vector<Sphere>& spheres) {
    for (const Sphere& sphere : spheres) {
      test_primitive(r, {sphere.center, splat(sphere.radius), splat(0)}, intersect_sphere<>);
    }
  };

  const ShearedRay world_ray = prepare_ray(ray.origin, ray.direction);
  test_spheres(world_ray, scene.spheres);
  std::vector<Box> boxes;
  boxes.reserve(scene.shapes.size());
  for (const Shape& shape : scene.shapes) boxes.push_back(compute_bounds(shape));
  for (const auto& [shape, to_world, node, is_visible, is_dynamic] : scene.instances) {
    if (!is_visible || !may_intersect(transform_box(to_world, boxes[shape]), ray)) continue;
    // The ray parameter is the same in world space and object space.
    const Transform to_object = inverse(to_world);
    const ShearedRay local_ray = prepare_ray(transform_point(to_object, ray.origin),
                                             transform_vector(to_object, ray.direction));
    test_spheres(local_ray, scene.shapes[shape].spheres);
    for (const Mesh& mesh : scene.shapes[shape].meshes) {
      const std::vector<Vec3>& points = mesh.positions;
      for (const auto& [a, b] : mesh.capsules) {
        test_primitive(local_ray, {points[a], points[b], splat(mesh.radii[a])},
                       intersect_capsule<>);
      }
      for (const auto& [a, b, c] : mesh.triangles) {
        test_primitive(world_ray, transform_triangle(to_world, {points[a], points[b], points[c]}),
                       intersect_triangle<>);
      }
    }
  }
  return closest_t;
}

}  // namespace tiletrace
