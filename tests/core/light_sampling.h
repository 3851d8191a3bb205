// Compares light samples with the pdf that MIS evaluates.
#pragma once

#include <optional>

#include "host/device/cpu/simd_box_test.h"
#include "renderer/geometry/traversal.h"
#include "renderer/lights/sample_lights.h"
#include "tests/support/test_scenes.h"

namespace tiletrace {

inline LightSample draw_sample(const SceneView& scene, const LightSampleContext& context,
                               TestRandom& random) {
  const Vec2 u = random.get_2d();
  return sample_lights<kAllFeatures>(scene, context, u, random.get_1d());
}

// The pdf that MIS evaluates for a path that hits a light in `direction`.
inline float evaluate_light_pdf(const SceneView& scene, const LightSampleContext& context,
                                Vec3 direction) {
  const Ray ray{context.position, direction};
  const Hit hit =
      trace_ray<kFeatureSpheres | kFeatureInstances, Query::Closest, SimdBoxTest>(scene, ray);
  if (hit.primitive == kInvalidIndex)
    return evaluate_environment<kAllFeatures>(scene, direction).pdf *
           scene.lights.environment_probability;
  return area_light_pdf(scene, context, compute_surface_interaction<kAllFeatures>(scene, ray, hit),
                        direction);
}

// Samples from the origin, where no light may occlude another.
inline double compute_p_value(Scene scene, float half_angle, float pdf_scale = 1,
                              uint32_t flags = 0) {
  const SceneData scene_data = build_scene_data(std::move(scene));
  const SceneView view = scene_data.get_host_view();
  const LightSampleContext context =
      unpack_light_context({0, 0, 0}, pack_unit_vector<8>(normalize({0.2F, 0.1F, 1})) | flags);
  return run_chi_square_spherical(
      [&](TestRandom& random) {
        return std::optional(draw_sample(view, context, random).direction);
      },
      [&](Vec3 direction) { return pdf_scale * evaluate_light_pdf(view, context, direction); },
      half_angle);
}

}  // namespace tiletrace
