// Mesh::raw_normals and Material::tangent_space apply to single objects of a scene.

#include <gtest/gtest.h>

#include "renderer/geometry/half_box_test.h"
#include "renderer/geometry/traversal.h"
#include "renderer/materials/shading_frame.h"
#include "tests/support/test_scenes.h"

namespace tiletrace {
namespace {

constexpr Features F = kAllFeatures;

// Two triangles with a winding normal of +z and vertex normals near -z. Only the one at x = 2 uses
// Mitsuba's conventions.
SceneData make_mixed_scene() {
  Scene scene;
  for (const bool mitsuba : {false, true}) {
    const float x = mitsuba ? 2.0F : 0.0F;
    Mesh mesh{.raw_normals = mitsuba};
    add_triangle(mesh, {x - 1, -1, 0}, {x + 1, -1, 0}, {x, 1, 0});
    mesh.normals.assign(3, normalize({0.3F, 0, -1}));
    mesh.uvs[0] = {{0, 0}, {1, 0}, {0.5F, mitsuba ? -1.0F : 1.0F}};
    add_mesh(scene, mesh,
             {.kind = MaterialKind::Conductor,
              .roughness_v = {0.5F},
              .tangent_space = mitsuba ? TangentSpace::Mitsuba : TangentSpace::Gltf});
  }
  return build_scene_data(std::move(scene));
}

TEST(Conventions, ApplyPerMeshAndPerMaterial) {
  const SceneData scene_data = make_mixed_scene();
  const SceneView scene = scene_data.get_host_view();
  for (const bool mitsuba : {false, true}) {
    SCOPED_TRACE(mitsuba);
    const float front_z = mitsuba ? -1.0F : 1.0F;
    const Ray ray{{mitsuba ? 2.0F : 0.0F, 0, front_z}, {0, 0, -front_z}};
    const Hit hit = trace_ray<0, Query::Closest, HalfBoxTest>(scene, ray);
    ASSERT_NE(hit.primitive, kInvalidIndex);
    const auto surface = compute_surface_interaction<F>(scene, ray, hit);
    EXPECT_FLOAT_EQ(surface.normal.z, front_z);

    // A reflection that points below the triangle starts below it only with raw normals.
    const Vec3 origin = offset_ray_origin(surface, ray.direction, ray.direction, false);
    EXPECT_EQ(origin.z * front_z < 0, mitsuba);

    // On both triangles, the right-handed bitangent points down the image.
    const Material& material = scene.materials[surface.material];
    const Frame frame = compute_shading_frame(scene, hit, surface, material, -ray.direction).frame;
    EXPECT_EQ(dot(cross(frame.normal, frame.tangent), frame.bitangent) > 0, mitsuba);
  }
}

}  // namespace
}  // namespace tiletrace
