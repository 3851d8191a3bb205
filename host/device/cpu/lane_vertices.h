// The shader and vertices for integrate_bounce in SIMD lanes. They support triangles whose
// materials have no emission, tangent-space input or interior medium, and that the path cannot
// cross.
#pragma once

#include "host/device/cpu/lane_memory.h"
#include "renderer/integrator/vertex.h"

namespace tiletrace {

// Inactive lanes hold valid geometry, but no BSDF.
struct LaneVertices {
  const SurfacePoint<Floats>& surface;
  FrameOf<Floats> frame;
  Vector3<Floats> wo;
  Words packed_light_context;
  Mask active;

  static Floats get_bump_shadowing(Vector3<Floats>) { return 1; }
  static Words get_next_media(const SceneView&, const PathOf<Floats>& path, Vector3<Floats>) {
    return path.media;
  }
};

// Locates each lane's material inputs.
struct LaneMaterials {
  Words materials;
  Words triangles;
  Vector2<Floats> barycentrics;

  template <Features F>
  Bsdf make_lane_bsdf(const SceneView& scene, uint32_t lane, Vec3 wo) const {
    const Material& material = scene.materials[materials.raw[lane]];
    const auto inputs =
        get_triangle_inputs<F>(scene, triangles.raw[lane], get_lane(barycentrics, lane));
    return make_bsdf<F>(material, scene.material_tables, wo, inputs);
  }
};

template <Features F>
class DiffuseVertices : public LaneVertices {
 public:
  DiffuseVertices(const SceneView& scene, const LaneVertices& geometry,
                  const LaneMaterials& materials)
      : LaneVertices(geometry) {
    constexpr Features kColorFeatures = F & (kFeatureTextures | kFeatureVertexAttributes);
    const auto get_color = [&](uint32_t lane, Vec3 lane_wo) {
      return materials.make_lane_bsdf<kColorFeatures>(scene, lane, lane_wo).diffuse;
    };
    color_ = map_active_lanes(active, get_color, Words(kLaneIndices), wo);
    packed_light_context = pack_light_context(frame, wo, false, false);
  }

  Mask needs_light_sample() const { return get_diffuse_probability(color_) > 0; }

  BsdfValueOf<Floats> evaluate(const SceneView&, Vector3<Floats> direction) const {
    return evaluate_diffuse(color_, wo, direction);
  }

  BsdfSampleOf<Floats> sample(const SceneView&, Vector2<Floats> u, Floats /*u_lobe*/) const {
    return sample_diffuse(color_, wo, u);
  }

 private:
  Vector3<Floats> color_;
};

// These BSDFs are too divergent for SIMD, so they are evaluated one lane at a time.
template <Features F>
class GlossyVertices : public LaneVertices {
 public:
  GlossyVertices(const SceneView& scene, const LaneVertices& geometry,
                 const LaneMaterials& materials)
      : LaneVertices(geometry) {
    Mask transmissive = false;
    Mask near_specular = false;
    for_each_lane(active.get_bits(), [&](uint32_t lane) {
      bsdfs_[lane] = materials.make_lane_bsdf<F>(scene, lane, get_lane(wo, lane));
      set_lane(needs_light_sample_, lane, has_non_delta_lobe<F>(bsdfs_[lane]));
      set_lane(transmissive, lane, has_transmission<F>(bsdfs_[lane]));
      set_lane(near_specular, lane, is_near_specular<F>(bsdfs_[lane]));
    });
    packed_light_context = pack_light_context(frame, wo, transmissive, near_specular);
  }

  Mask needs_light_sample() const { return needs_light_sample_; }

  BsdfValueOf<Floats> evaluate(const SceneView& scene, Vector3<Floats> direction) const {
    const auto evaluate_lane = [&](uint32_t lane, Vec3 lane_wo, Vec3 wi) {
      return evaluate_bsdf<F>(bsdfs_[lane], scene.material_tables, lane_wo, wi);
    };
    return map_active_lanes(needs_light_sample_, evaluate_lane, Words(kLaneIndices), wo, direction);
  }

  BsdfSampleOf<Floats> sample(const SceneView& scene, Vector2<Floats> u, Floats u_lobe) const {
    const auto sample_lane = [&](uint32_t lane, Vec3 lane_wo, Vec2 lane_u, float lane_u_lobe) {
      return sample_bsdf<F>(bsdfs_[lane], scene.material_tables, lane_wo, lane_u, lane_u_lobe);
    };
    return map_active_lanes(active, sample_lane, Words(kLaneIndices), wo, u, u_lobe);
  }

 private:
  Bsdf bsdfs_[kLaneCount];
  Mask needs_light_sample_ = false;
};

// Eight hits. Lanes outside `valid_mask` duplicate a valid hit.
template <Features F, class Vertices>
struct LaneShader {
  static constexpr bool kComputesRadiance = true;

  const SceneView& scene;
  Vector2<Floats> barycentrics;
  Words instances;
  const PrimitiveOf<Floats>& primitive;  // GCC would copy a member through memory
  Mask valid_mask;
  SurfacePoint<Floats> surface;

  LaneShader(const SceneView& scene_view, const HitOf<Floats>& hit,
             const PrimitiveOf<Floats>& primitives, Mask valid_lanes)
      : scene(scene_view),
        barycentrics{hit.u, hit.v},
        instances(hit.instance),
        primitive(primitives),
        valid_mask(valid_lanes) {}

  static bool has_hit() { return true; }

  void compute_surface(const PathOf<Floats>& path) {
    const Mask instanced = instances != Words(kInvalidIndex);
    if ((F & kFeatureInstances) == 0 || !any(instanced)) {
      surface = compute_triangle_point(scene, primitive, barycentrics, path.direction);
      return;
    }
    const DeviceInstanceOf<Floats> instance =
        load(scene.instances, select<Words>(instanced, instances, 0U));
    const Vector3<Floats> direction =
        select(instanced, transform_vector(instance.to_object, path.direction), path.direction);
    surface = compute_triangle_point(scene, primitive, barycentrics, direction);
    SurfacePoint<Floats> transformed = surface;
    transform_surface_to_world(instance, transformed);
    surface = select(instanced, transformed, surface);
  }

  Vertices compute_vertex(const PathOf<Floats>& path, Mask active) const {
    const FrameOf<Floats> frame = compute_isotropic_frame(surface, -path.direction);
    return {scene,
            {surface, frame, to_local(frame, -path.direction), 0U, valid_mask && active},
            {get_material_index(primitive), get_geometry_index(primitive), barycentrics}};
  }
};

}  // namespace tiletrace
