// The data passes: depth, normal, material parameters and ids.
#pragma once

#include <cstring>

#include "renderer/geometry/traversal.h"
#include "renderer/integrator/bounce.h"
#include "renderer/integrator/pass_group.h"
#include "renderer/materials/specular_glossiness.h"

namespace tiletrace {

// All zero for a pixel whose ray hits nothing.
struct alignas(16) PassPixel {
  Vec3 normal;  // shading normal in world space, facing the camera
  float depth;  // along the camera's axis
  Vec3 albedo;
  float distance;   // from the camera
  float roughness;  // as in glTF: sqrt(alpha)
  float metallic;
  uint32_t object;    // from 1
  uint32_t material;  // from 1
};

// The layout of a PassPixel in PassGroup::Coordinates. Also all zero for a miss.
struct alignas(16) CoordinatePixel {
  Vec3 position;
  Vec3 object_position;  // in the space of the node that the object's id names
  Vec2 uv;
};
static_assert(sizeof(CoordinatePixel) <= sizeof(PassPixel));

// The layout of a PassPixel in PassGroup::Flow. Devices write the hit, and the host adds the flow.
struct alignas(16) FlowPixel {
  Vec3 position;
  uint32_t object;  // the index of the Scene instance or sphere, plus 1; 0 for a miss
  Vec2 barycentrics;
  uint32_t triangle;  // within the shape of a dynamic instance; kInvalidIndex for other primitives
  // The displacement to the next and to the previous frame, in pixels, with x right and y down.
  Vec2 forward, backward;
};
static_assert(sizeof(FlowPixel) <= sizeof(PassPixel));

// A rectangle of one view.
struct PassView {
  CameraView camera;
  PathSettings settings;
  uint32_t x, y, width, height;
  uint32_t seed;
  // 0 traces one ray through each pixel's center. Otherwise the result is denoiser features: the
  // mean albedo, normal and depth of the image's first samples, following delta lobes. That albedo
  // includes emission and the environment, clamped to 1.
  // For PassGroup::Filtered, it is the number of samples.
  uint32_t feature_sample_count;
  float alpha_threshold;  // the minimum opacity that stops a ray through a pixel's center
  PassGroup group = PassGroup::Surface;
  uint32_t isolated_object = 0;  // if not 0, rays cross all objects with another id
};

TT_FUNC uint32_t get_object_id(const SceneView& scene, const Hit& hit) {
  const uint32_t index = get_object_index(scene, hit);
  return scene.object_labels != nullptr ? scene.object_labels[index].id : index + 1;
}

template <Features F>
TT_FUNC PassPixel evaluate_passes(const SceneView& scene, const CameraView& camera, const Hit& hit,
                                  const Vertex<F>& vertex) {
  const Material& material = vertex.material;
  const Vec3 offset = vertex.surface.position - camera.to_world.origin;
  const float depth = -dot(offset, camera.to_world.z);
  const float roughness = saturate(vertex.surface.inputs.get_scalar(material.roughness));
  const bool diffuse =
      material.kind == MaterialKind::Diffuse || material.kind == MaterialKind::Unlit;
  const bool layered = is_layered<F>(material.kind);
  const float conductor_metallic = material.kind == MaterialKind::Conductor ? 1.0F : 0.0F;
  MetallicParameters parameters{
      vertex.bsdf.albedo,
      layered ? saturate(vertex.surface.inputs.get_scalar(material.metallic)) : conductor_metallic};
  if (material.is_specular_glossiness) {
    parameters = convert_specular_glossiness(material, vertex.surface.inputs);
  }
  return {vertex.wo.z < 0 ? -vertex.frame.normal : vertex.frame.normal,
          depth,
          parameters.base_color,
          camera.orthographic ? depth : length(offset),
          diffuse ? 1.0F : (layered ? roughness : sqrtf(roughness)),
          parameters.metallic,
          get_object_id(scene, hit),
          vertex.surface.material + 1};
}

TT_FUNC void write_coordinates(const SceneView& scene, const Hit& hit, Vec3 position, Vec2 uv,
                               PassPixel& pixel) {
  CoordinatePixel values{position, position, uv};
  if (hit.instance != kInvalidIndex) {
    values.object_position = transform_point(scene.instances[hit.instance].to_object, position);
  }
  if (scene.object_labels != nullptr) {
    const Transform& to_node = scene.object_labels[get_object_index(scene, hit)].to_node;
    values.object_position = transform_point(to_node, values.object_position);
  }
  memcpy(static_cast<void*>(&pixel), &values, sizeof(values));
}

TT_FUNC void write_flow_hit(const SceneView& scene, const Hit& hit, Vec3 position,
                            PassPixel& pixel) {
  FlowPixel values{position, get_object_index(scene, hit) + 1, {hit.u, hit.v}, kInvalidIndex};
  const Primitive& primitive = scene.primitives[hit.primitive];
  if (hit.instance != kInvalidIndex && get_kind(primitive.rows[0]) <= PrimitiveKind::CutoutTriangle)
    values.triangle = get_geometry_index(primitive) - scene.instances[hit.instance].first_triangle;
  memcpy(static_cast<void*>(&pixel), &values, sizeof(values));
}

TT_FUNC bool is_for_denoiser(const PassView& view) {
  return view.feature_sample_count != 0 && view.group == PassGroup::Surface;
}

TT_FUNC Path start_center_path(CameraView camera, uint32_t x, uint32_t y) {
  camera.aperture_radius = 0;
  return make_camera_path(generate_camera_ray(
      camera, {static_cast<float>(x) + 0.5F, static_cast<float>(y) + 0.5F}, {0, 0}));
}

TT_FUNC Vec3 clamp_to_one(Vec3 color) { return min(color, splat(1)); }

// Writes passes at a hit. It applies alpha itself, instead of traversal, so that a ray through a
// pixel's center stops exactly where the opacity reaches the threshold.
struct PassShader : ScalarShader<kAllFeatures> {
  static constexpr bool kComputesRadiance = false;
  static constexpr uint32_t kMaxDeltaBounces = 8;

  const PassView& view;
  float u_alpha;  // for denoiser features
  PassPixel& pixel;

  TT_FUNC bool resolve_material(const Path& path, const Sampler& /*sampler*/) {
    if (view.isolated_object != 0 && get_object_id(scene, hit) != view.isolated_object)
      return false;
    const Material& outer = scene.materials[surface.material];
    const float opacity = surface.inputs.get_opacity(outer);
    float u = u_alpha;
    if (!is_for_denoiser(view)) {
      if (opacity == 0 || opacity < view.alpha_threshold) return false;
      u = outer.alpha_mode == AlphaMode::NullScattering ? 0.5F * opacity : 0.5F;
    } else if (outer.alpha_mode != AlphaMode::NullScattering && opacity <= u) {
      return false;
    }
    material = select_material(scene, hit, surface, -path.direction, ConstantSampler{u}, 0);
    return material != nullptr;
  }

  // Returns whether the path continues, which it does only through delta lobes for the denoiser.
  TT_FUNC bool write_passes(const Path& path, const Vertex<kAllFeatures>& vertex) const {
    if (view.group == PassGroup::Coordinates) {
      write_coordinates(scene, hit, surface.position, surface.inputs.uv, pixel);
      return false;
    }
    if (view.group == PassGroup::Flow) {
      write_flow_hit(scene, hit, surface.position, pixel);
      return false;
    }
    const PassPixel values = evaluate_passes(scene, view.camera, hit, vertex);
    const uint32_t bounce_count = get_bounce_count<kAllFeatures>(path);
    if (bounce_count == 0) pixel = values;
    if (!is_for_denoiser(view)) return false;
    if (has_hit_wireframe(path, view.settings.wireframe)) {
      pixel.albedo = view.settings.wireframe.color;
      return false;
    }
    const Vec3 emission = surface.inputs.get_color(scene.materials[surface.material].emission);
    pixel.normal = values.normal;
    pixel.albedo = clamp_to_one(path.throughput * (values.albedo + emission));
    return !vertex.needs_light_sample() &&
           bounce_count < min(view.settings.max_bounces, kMaxDeltaBounces);
  }
};

template <class BoxTest>
TT_FUNC PassPixel trace_pass_sample(const SceneView& scene, const PassView& view, Path path,
                                    const Sampler& sampler) {
  constexpr uint32_t kMaxHitCount = 256;
  const bool for_denoiser = is_for_denoiser(view);
  PathSettings settings = view.settings;
  settings.roulette = false;
  settings.max_bounces = kMaxHitCount + 1;  // write_passes applies the limit
  PassPixel pixel{};
  for (uint32_t i = 0; i < kMaxHitCount; ++i) {
    const float t_max = has_flag(path, kPathCameraRay) ? path.clip_distance : kLargeFloat;
    const Hit hit = trace_ray<kAllFeatures & ~kFeatureAlphaCutouts, Query::Closest, BoxTest>(
        scene, {path.origin, path.direction, t_max});
    PassShader shader{{scene, hit, &view.camera}, view, sampler.get_independent_1d(i), pixel};
    Bounce bounce;
    integrate_bounce<kAllFeatures>(scene, settings, sampler, shader, path, bounce);
    if (for_denoiser && !shader.has_hit())
      pixel.albedo = clamp_to_one(xyz(bounce.emitted_radiance));
    if (!bounce.continues) break;
  }
  return pixel;
}

// `index` is the row-major pixel index within the rectangle.
template <class BoxTest>
TT_FUNC PassPixel compute_pass_pixel(const SceneView& scene, const PassView& view, uint32_t index) {
  const uint32_t x = view.x + index % view.width;
  const uint32_t y = view.y + index / view.width;
  const float weight = 1.0F / static_cast<float>(max(view.feature_sample_count, 1U));
  PassPixel mean{};
  uint32_t hit_count = 0;
  for (Sampler sampler{get_pixel_seed(view.seed, x, y), 0};; ++sampler.index) {
    const Path path = view.feature_sample_count == 0
                          ? start_center_path(view.camera, x, y)
                          : start_path(view.settings, view.camera, x, y, sampler);
    const PassPixel sample = trace_pass_sample<BoxTest>(scene, view, path, sampler);
    if (view.feature_sample_count == 0) return sample;
    mean.normal = madd(sample.normal, weight, mean.normal);
    mean.albedo = madd(sample.albedo, weight, mean.albedo);
    mean.depth = fmaf(sample.depth, weight, mean.depth);
    if (sample.object != 0) ++hit_count;
    if (sampler.index + 1 == view.feature_sample_count) break;
  }
  if (view.group == PassGroup::Filtered && hit_count != 0) {
    mean.normal = normalize_or(mean.normal, splat(0));
    mean.albedo = mean.albedo / (weight * static_cast<float>(hit_count));
  }
  return mean;
}

}  // namespace tiletrace
