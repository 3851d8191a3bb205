// The wavefront stages on one CPU thread, for a batch of paths that fits in its cache.
#pragma once

#include <utility>

#include "host/device/cpu/ray_caster.h"
#include "host/device/cpu/shade_queue.h"

namespace tiletrace {

// The SIMD counterpart of generate_path. All paths of a batch have the same view.
[[gnu::flatten, gnu::noinline]] inline void generate_paths(const Wavefront& wave) {
  const uint32_t path_count = wave.pixel_count * wave.sample_count;
  const CameraView& camera = wave.views[wave.pixels[0].view];
  std::fill_n(wave.radiance, path_count, Vec4{});
  for (uint32_t first = 0; first < path_count; first += kLaneCount) {
    const Mask used = mask_first_lanes(path_count - first);
    const Words path_indices = select<Words>(used, kLaneIndices + first, first);
    const Words position = load(wave.pixels, get_pixel_index(wave, path_indices)).position;
    const PathOf<Floats> paths =
        start_path(wave.settings, camera, position & 0xFFFFU, position >> 16,
                   get_sampler<Floats>(wave, path_indices));
    const Mask hits_bounds =
        wave.scene.floor.kind != FloorKind::None ||
        may_intersect<Floats>(wave.scene.bounds, {paths.origin, paths.direction});
    write_path(wave.paths, reserve_slots(wave.counters[0].path_count, used && hits_bounds),
               QueuedPathOf<Floats>{paths, path_indices});
    const Mask escaped = used && !hits_bounds;
    if (!any(escaped)) continue;
    const auto radiance = evaluate_miss<kAllFeatures>(wave.scene, wave.settings, paths, escaped);
    for_each_lane(escaped.get_bits(),
                  [&](uint32_t lane) { wave.radiance[first + lane] = get_lane(radiance, lane); });
  }
}

template <Features F>
void trace_paths(const Wavefront& wave) {
  const RayQueue rays{wave.paths.origins, wave.paths.directions, PathRays::get_count(wave)};
  RayCaster<F, Query::Closest>(wave.scene, rays, wave.hits).run();
}

template <Features F>
void trace_shadows(const Wavefront& wave) {
  const RayQueue rays{wave.shadows.origins, wave.shadows.directions, ShadowRays::get_count(wave)};
  RayCaster<F, Query::Any>(wave.scene, rays, wave.hits).run();
  for (uint32_t slot = 0; slot < rays.count; ++slot) {
    if constexpr ((F & kFeatureShadowTransmittance) != 0) {
      if (needs_transmittance(wave.hits[slot], get_shadow_media(wave, slot))) {
        attenuate_shadow_ray<F, SimdBoxTest>(wave, wave.scene, slot);
        continue;
      }
    }
    ShadowRays ray;
    ray.load_ray(wave, slot);
    ray.store_result(wave, wave.hits[slot]);
  }
}

struct BatchBuffers {
  LaunchPixel pixels[kMaxPathsPerBatch];
  Vec4 radiance[kMaxPathsPerBatch];
  uint32_t path_media[kMaxPathsPerBatch];
  float crossed_distances[kMaxPathsPerBatch];
  Vec4 queues[9][kMaxPathsPerBatch + kLaneCount];
  Hit hits[kMaxPathsPerBatch];
};

// Fills buffers.radiance from buffers.pixels, and returns the ray count. The caller sets the scene,
// settings, views, pixel count and sample count of `wave`.
template <Features F>
uint32_t render_batch(Wavefront wave, const ShadingClass* material_classes, BatchBuffers& buffers) {
  QueueCounters counters[2] = {};
  auto& queues = buffers.queues;
  wave.sample_count_reciprocal = compute_sample_count_reciprocal(wave.sample_count);
  wave.pixels = buffers.pixels;
  wave.radiance = buffers.radiance;
  wave.path_media = buffers.path_media;
  wave.crossed_distances = buffers.crossed_distances;
  wave.paths = {queues[0], queues[1], queues[2]};
  wave.next_paths = {queues[3], queues[4], queues[5]};
  wave.shadows = {queues[6], queues[7], queues[8]};
  wave.hits = buffers.hits;
  wave.counters = counters;
  generate_paths(wave);
  uint32_t ray_count = 0;
  while (counters[0].path_count > 0) {
    trace_paths<F & kTraversalFeatures>(wave);
    shade_queue<F>(wave, material_classes);
    trace_shadows<F & kShadowTraversalFeatures>(wave);
    ray_count += counters[0].path_count + counters[1].shadow_ray_count;
    std::swap(wave.paths, wave.next_paths);
    counters[0] = std::exchange(counters[1], {});
  }
  return ray_count;
}

}  // namespace tiletrace
