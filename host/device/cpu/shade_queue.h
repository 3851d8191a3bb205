// Shades a batch's hits on one CPU thread. Hits are sorted by shading class, and most are shaded
// eight at a time in SIMD lanes.
#pragma once

#include <span>

#include "host/device/cpu/lane_memory.h"
#include "host/device/cpu/lane_vertices.h"
#include "renderer/integrator/wavefront.h"

namespace tiletrace {

constexpr uint32_t kMaxPathsPerBatch = 1024;

// The code path that shades a hit. It depends only on the hit, so other paths cannot affect the
// result. The glossy classes run the same code, but separating them improves branch prediction.
// InstancedDiffuse runs that code too, which rounds as the scalar code does, unlike Diffuse.
enum class ShadingClass : uint8_t {
  Miss,
  Scalar,
  Diffuse,
  InstancedDiffuse,
  Conductor,
  Plastic,
  OtherGlossy,
  Count
};

inline ShadingClass classify_material(const Material& material) {
  if (max_component(material.emission.value) > 0 || material.medium != 0 ||
      material.has_wireframe || material.alpha_mode == AlphaMode::NullScattering ||
      needs_tangents(material)) {
    return ShadingClass::Scalar;
  }
  switch (material.kind) {
    case MaterialKind::Diffuse: return ShadingClass::Diffuse;
    case MaterialKind::Conductor: return ShadingClass::Conductor;
    case MaterialKind::Plastic: return ShadingClass::Plastic;
    case MaterialKind::Dielectric:
    case MaterialKind::ThinDielectric:
    case MaterialKind::Principled:
    case MaterialKind::Disney: return ShadingClass::OtherGlossy;
    case MaterialKind::Unlit:
    case MaterialKind::Blend:
    case MaterialKind::FrontAndBack: break;
  }
  return ShadingClass::Scalar;
}

// A batch's path indices are small enough for exact division in floats.
inline Words get_pixel_index(const Wavefront& wave, Words path_indices) {
  return to_word((to_float(path_indices) + 0.5F) / to_float(wave.sample_count));
}

template <Features F>
[[gnu::flatten, gnu::noinline]] void shade_scalar(const Wavefront& wave, uint32_t slot) {
  QueueCounters& next = wave.counters[1];
  QueuedPath entry;
  const Bounce bounce = shade_queued_path<F>(wave, wave.scene, slot, entry);
  if (bounce.continues) write_path(wave.next_paths, next.path_count++, entry);
  if (bounce.casts_shadow_ray) {
    write_shadow_ray(wave.shadows, next.shadow_ray_count++, bounce, entry.path_index);
  }
}

// The SIMD counterpart of shade_scalar. Shades up to kLaneCount leading slots whose paths have
// equal segment indices, and returns how many.
template <Features F, class Vertices>
[[gnu::flatten, gnu::noinline]] uint32_t shade_lanes(const Wavefront& wave,
                                                     std::span<const uint32_t> slots) {
  Mask used = mask_first_lanes(slots.size());
  const Words lane_slots = select<Words>(used, load_lanes<Words>(slots.data()), slots[0]);
  QueuedPathOf<Floats> entry = read_path<F, Floats>(wave, lane_slots);
  const Words state = float_as_uint(read_entry(wave.paths.throughputs, lane_slots).w);
  const uint32_t lane_count = std::countr_one(
      (used && (state >> kQueuedSegmentIndexShift) == Words(entry.path.segment_index)).get_bits());
  used = mask_first_lanes(lane_count);
  const HitOf<Floats> hit = load(wave.hits, lane_slots);
  const PrimitiveOf<Floats> primitive = load(wave.scene.primitives, hit.primitive);
  LaneShader<F, Vertices> shader(wave.scene, hit, primitive, used);
  BounceOf<Floats> bounce{};
  integrate_bounce<F>(wave.scene, wave.settings, get_sampler<Floats>(wave, entry.path_index),
                      shader, entry.path, bounce);
  for_each_lane((used && has_emission(bounce)).get_bits(), [&](uint32_t lane) {
    add_radiance(wave.radiance + get_lane(entry.path_index, lane),
                 get_lane(bounce.emitted_radiance, lane));
  });
  QueueCounters& next = wave.counters[1];
  write_path(wave.next_paths, reserve_slots(next.path_count, bounce.continues), entry);
  write_shadow_ray(wave.shadows, reserve_slots(next.shadow_ray_count, bounce.casts_shadow_ray),
                   bounce, entry.path_index);
  return lane_count;
}

template <Features F, class Vertices>
void shade_all_in_lanes(const Wavefront& wave, std::span<const uint32_t> slots) {
  while (!slots.empty()) slots = slots.subspan(shade_lanes<F, Vertices>(wave, slots));
}

inline bool is_culled(const Wavefront& wave, uint32_t slot, const Primitive& triangle) {
  const uint32_t flags = float_as_uint(wave.paths.throughputs[slot].w) >> kQueuedFlagsShift;
  if ((flags & kPathCameraRay) == 0) return false;
  if (!wave.scene.materials[get_material_index(triangle)].culls_back_faces) return false;
  Vec3 direction = xyz(wave.paths.directions[slot]);
  if (const uint32_t instance = wave.hits[slot].instance; instance != kInvalidIndex)
    direction = transform_vector(wave.scene.instances[instance].to_object, direction);
  const auto [a, b, c] = get_vertices(triangle);
  return dot(direction, cross(b - a, c - a)) > 0;
}

template <Features F>
bool can_shade_in_lanes(const Wavefront& wave, uint32_t slot, const Primitive& primitive) {
  if ((F & kFeatureFloorAndBackground) != 0 && has_floor_or_background(wave.scene)) return false;
  return is_triangle(get_kind(primitive.rows[1])) &&
         ((F & kCrossingFeatures) == 0 ||
          (!is_transmissive(primitive) && !is_culled(wave, slot, primitive)));
}

template <Features F>
class SortedSlots {
 public:
  SortedSlots(const Wavefront& wave, const ShadingClass* material_classes) {
    for (uint32_t slot = 0; slot < wave.counters[0].path_count; ++slot) {
      const Hit& hit = wave.hits[slot];
      ShadingClass shading_class = ShadingClass::Miss;
      if (hit.primitive != kInvalidIndex) {
        const Primitive& primitive = wave.scene.primitives[hit.primitive];
        shading_class = can_shade_in_lanes<F>(wave, slot, primitive)
                            ? material_classes[get_material_index(primitive)]
                            : ShadingClass::Scalar;
        if ((F & kFeatureInstances) != 0 && hit.instance != kInvalidIndex &&
            shading_class == ShadingClass::Diffuse) {
          shading_class = ShadingClass::InstancedDiffuse;
        }
        if (has_vertex_normals(primitive))
          __builtin_prefetch(wave.scene.normals + get_geometry_index(primitive));
      }
      const auto index = static_cast<size_t>(shading_class);
      slots_[index][counts_[index]++] = slot;
    }
  }

  std::span<const uint32_t> operator[](ShadingClass shading_class) const {
    const auto index = static_cast<size_t>(shading_class);
    return {slots_[index], counts_[index]};
  }

 private:
  static constexpr auto kClassCount = static_cast<size_t>(ShadingClass::Count);
  uint32_t slots_[kClassCount][kMaxPathsPerBatch];
  uint32_t counts_[kClassCount] = {};
};

template <Features F>
[[gnu::noinline]] void shade_queue(const Wavefront& wave, const ShadingClass* material_classes) {
  const SortedSlots<F> slots(wave, material_classes);
  for (const ShadingClass shading_class : {ShadingClass::Miss, ShadingClass::Scalar}) {
    for (const uint32_t slot : slots[shading_class]) shade_scalar<F>(wave, slot);
  }
  shade_all_in_lanes<F, DiffuseVertices<F>>(wave, slots[ShadingClass::Diffuse]);
  if constexpr (kHasMicrofacets<F> || (F & kFeatureInstances) != 0) {
    for (const ShadingClass shading_class :
         {ShadingClass::InstancedDiffuse, ShadingClass::Conductor, ShadingClass::Plastic,
          ShadingClass::OtherGlossy}) {
      shade_all_in_lanes<F, GlossyVertices<F>>(wave, slots[shading_class]);
    }
  }
}

}  // namespace tiletrace
