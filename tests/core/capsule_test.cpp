// Tests the traversal and the surfaces of points and lines against their distance function.

#include <gtest/gtest.h>

#include "host/scene/capsules.h"
#include "host/scene/names.h"
#include "host/scene/scene_editor.h"
#include "renderer/geometry/surface.h"
#include "tests/support/test_scenes.h"
#include "tests/support/tracers.h"

namespace tiletrace {
namespace {

// Negative inside a capsule.
float compute_distance(const Mesh& mesh, Vec3 point) {
  float distance = INFINITY;
  for (const auto& [first, second] : mesh.capsules) {
    const Vec3 offset = point - mesh.positions[first];
    const Vec3 axis = mesh.positions[second] - mesh.positions[first];
    const float fraction = first == second ? 0 : saturate(dot(offset, axis) / length_squared(axis));
    distance = min(distance, length(offset - axis * fraction) - mesh.radii[first]);
  }
  return distance;
}

// Sphere tracing. Returns infinity for a miss. The ray's direction is normalized.
float march_ray(const Mesh& mesh, const Ray& ray) {
  for (float t = 0; t < 10;) {
    const float distance = compute_distance(mesh, madd(ray.direction, t, ray.origin));
    if (distance < 2e-6F) return t;
    t += distance;
  }
  return INFINITY;
}

// Points, oblique lines, and lines along the z axis.
Mesh make_random_capsules(TestRandom& random) {
  Mesh mesh;
  for (uint32_t i = 0; i < 18; ++i) {
    const Vec3 start = sample_cube_point(random);
    mesh.positions.insert(mesh.positions.end(), {start, i % 3 == 2 ? start + Vec3{0, 0, 0.5F}
                                                                   : sample_cube_point(random)});
    mesh.radii.resize(mesh.positions.size(), 0.03F + 0.2F * random.get_1d());
    mesh.capsules.push_back({2 * i, 2 * i + (i % 3 == 0 ? 0 : 1)});
  }
  return mesh;
}

SceneData build_capsules(const Mesh& mesh) {
  Scene scene;
  add_mesh(scene, mesh, {});
  return build_scene_data(std::move(scene));
}

// Every other ray is parallel to the z axis.
Ray sample_outside_ray(TestRandom& random, int index) {
  const Vec3 direction = index % 2 == 0 ? normalize(sample_cube_point(random))
                                        : Vec3{0, 0, index % 4 == 1 ? 1.0F : -1.0F};
  return {madd(direction, -4, sample_cube_point(random)), direction};
}

TEST(Capsules, HitsMatchSphereTracing) {
  TestRandom random(1);
  const Mesh mesh = make_random_capsules(random);
  const SceneData scene_data = build_capsules(mesh);
  const SceneView view = scene_data.get_host_view();
  int hit_count = 0;
  for (int i = 0; i < 600; ++i) {
    const Ray ray = sample_outside_ray(random, i);
    const float expected_t = march_ray(mesh, ray);
    hit_count += std::isfinite(expected_t) ? 1 : 0;
    for (const Tracer& tracer : kTracers) {
      const Hit hit = tracer.closest(view, ray);
      ASSERT_EQ(hit.primitive != kInvalidIndex, std::isfinite(expected_t)) << tracer.name << i;
      ASSERT_EQ(tracer.any(view, ray).primitive != kInvalidIndex, std::isfinite(expected_t));
      if (std::isfinite(expected_t)) {
        ASSERT_NEAR(hit.u, expected_t, 2e-4F) << tracer.name << i;
      }
    }
  }
  EXPECT_GT(hit_count, 200);
}

TEST(Capsules, NormalsAreGradientsAndReflectedRaysLeaveTheSurface) {
  TestRandom random(2);
  for (const float radius : {0.1F, 1e-3F}) {
    const Mesh mesh{.positions = {{-1, 0.3F, 2}, {1, -0.4F, 3}},
                    .capsules = {{0, 1}},
                    .radii = {radius, radius}};
    const SceneData scene_data = build_capsules(mesh);
    const SceneView view = scene_data.get_host_view();
    for (int i = 0; i < 1000; ++i) {
      const Vec3 target = mix(mesh.positions[0], mesh.positions[1], random.get_1d()) +
                          sample_cube_point(random) * (radius / 2);
      const Vec3 direction = normalize(sample_cube_point(random));
      const Ray ray{madd(direction, -4, target), direction};
      const Hit hit = kTracers[0].closest(view, ray);
      ASSERT_NE(hit.primitive, kInvalidIndex);
      const auto surface = compute_surface_interaction<kTraversalFeatures>(view, ray, hit);
      ASSERT_NEAR(compute_distance(mesh, madd(surface.normal, radius, surface.position)), radius,
                  0.01F * radius);
      Vec3 outgoing = normalize(sample_cube_point(random));
      if (dot(outgoing, surface.normal) < 0) outgoing = -outgoing;
      const Vec3 origin = offset_ray_origin<float>(surface, direction, outgoing, false);
      ASSERT_EQ(kTracers[0].any(view, {origin, outgoing}).primitive, kInvalidIndex);
    }
  }
}

TEST(Capsules, EditedVerticesGiveTheHitsOfANewScene) {
  TestRandom random(3);
  Scene scene;
  add_mesh(scene, make_random_capsules(random), {});
  complete_names(scene);
  SceneBuilder builder(scene);
  SceneEditor editor(scene);
  for (int edit = 0; edit < 2;
       ++edit) {  // the first makes the shape dynamic, and the second refits
    editor.set_vertices(0, make_random_capsules(random).positions, {});
    builder.update(editor.take_changes());
    ASSERT_NE(builder.get_data()->features & kFeatureCapsules, 0U);
    const SceneData expected = build_capsules(scene.shapes[0].meshes[0]);
    for (int i = 0; i < 200; ++i) {
      const Ray ray = sample_outside_ray(random, i);
      ASSERT_EQ(kTracers[0].closest(builder.get_data()->get_host_view(), ray).u,
                kTracers[0].closest(expected.get_host_view(), ray).u);
    }
  }
}

TEST(Capsules, DefaultRadiusFollowsTheSpacingDespiteDuplicates) {
  std::vector<Vec3> grid(size_t{2} * 100 * 100);
  for (uint32_t i = 0; i < grid.size(); ++i)
    grid[i] = Vec3{to_float(i % 100), to_float(i / 100 % 100), 0} * 0.25F;
  // Each of the four neighbors is stored twice.
  EXPECT_FLOAT_EQ(choose_point_radius(grid), 0.6F * 0.25F);
  EXPECT_GT(choose_point_radius(std::span(grid).first(1)), 0);
}

}  // namespace
}  // namespace tiletrace
