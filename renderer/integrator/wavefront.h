// The wavefront queues, and the work of each stage for one entry. A path's contribution is
// independent of its position in a queue.
#pragma once

#include "renderer/geometry/traversal.h"
#include "renderer/integrator/bounce.h"
#include "renderer/integrator/film.h"
#include "renderer/integrator/transmittance.h"

namespace tiletrace {

template <class Real>
struct alignas(4 * sizeof(Real)) LaunchPixelOf {
  Word<Real> seed;
  Word<Real> first_sample;
  Word<Real> position;  // x | y << 16
  Word<Real> view;
};
using LaunchPixel = LaunchPixelOf<float>;

// Structure of arrays with one Vec4 per entry, so that a warp's accesses coalesce.
struct PathQueue {
  Vec4* origins;      // w: the path index in bits 0-23, then the light context's low byte
  Vec4* directions;   // w: pdf or clip_distance
  Vec4* throughputs;  // w: the light context's remaining 9 bits, then the fields below
};

constexpr uint32_t kQueuedInMediumBit = 1U << 9;  // the path has an entry in Wavefront::path_media
constexpr uint32_t kQueuedFlagsShift = 10;        // 3 bits
constexpr uint32_t kQueuedCrossingCountShift = 13;  // 8 bits
constexpr uint32_t kQueuedSegmentIndexShift = 21;   // 11 bits

struct ShadowQueue {
  Vec4* origins;     // w: path_index
  Vec4* directions;  // w: t_max
  Vec4* radiance;    // w: Bounce::shadow_media
};

// One per bounce. The first two counts are incremented together, by one 64-bit atomic.
struct alignas(16) QueueCounters {
  uint32_t path_count;
  uint32_t shadow_ray_count;  // spawned by the previous bounce
  uint32_t dequeued_path_count;
  uint32_t dequeued_shadow_ray_count;
  uint32_t attenuated_ray_count;  // entries in get_attenuated_slots
};

// The state of one launch. path_index = pixel_index * sample_count + sample offset.
struct Wavefront {
  SceneView scene;
  PathSettings settings;
  const CameraView* views;
  const Tile* tiles;
  uint32_t pixel_count;
  uint32_t sample_count;
  uint64_t sample_count_reciprocal;

  LaunchPixel* pixels;
  Vec4* radiance;            // by path; transparency in w
  uint32_t* path_media;      // by path; accessed only for paths inside a medium
  float* crossed_distances;  // by path; accessed only with kPathCrossed
  PixelSum* sums;            // by pixel
  PathQueue paths;           // input of this bounce
  PathQueue next_paths;      // output of this bounce
  Hit* hits;
  ShadowQueue shadows;
  QueueCounters* counters;  // [0] is this bounce's, and [1] the next one's
  bool has_view_offsets;    // whether any of `views` has nonzero offsets
};

// Up to this count, get_pixel_index is exact and a path index fits in 24 bits.
constexpr uint32_t kMaxPathsPerLaunch = 1U << 24;

inline uint64_t compute_sample_count_reciprocal(uint32_t sample_count) {
  return ((uint64_t{1} << 40) + sample_count - 1) / sample_count;
}

TT_FUNC uint32_t get_pixel_index(const Wavefront& wave, uint32_t path_index) {
  return static_cast<uint32_t>((path_index * wave.sample_count_reciprocal) >> 40);
}

TT_GENERIC SamplerOf<Real> get_sampler(const Wavefront& wave, Word<Real> path_index) {
  const Word<Real> index = get_pixel_index(wave, path_index);
  const LaunchPixelOf<Real>& pixel = load(wave.pixels, index);
  return {pixel.seed, pixel.first_sample + path_index - index * wave.sample_count};
}

// `origins` belongs to a PathQueue or a ShadowQueue.
TT_FUNC uint32_t get_path_index(const Vec4* origins, uint32_t slot) {
  return float_as_uint(origins[slot].w) & (kMaxPathsPerLaunch - 1);
}

template <Features F>
TT_FUNC ViewOffsets get_view_offsets(const Wavefront& wave, uint32_t path_index) {
  if ((F & kFeatureInstances) == 0 || !wave.has_view_offsets) return {};
  return wave.views[wave.pixels[get_pixel_index(wave, path_index)].view].offsets;
}

// The scene of a path's view, for kernels, whose paths belong to several views. Only instances can
// differ between views, so without them the result is a reference to wave.scene.
template <Features F>
TT_FUNC decltype(auto) get_path_scene(const Wavefront& wave, uint32_t path_index) {
  if constexpr ((F & kFeatureInstances) != 0) {
    return select_view(wave.scene, get_view_offsets<F>(wave, path_index));
  } else {
    return (wave.scene);
  }
}

// Null unless the launch draws a wireframe.
template <Features F>
TT_FUNC const CameraView* get_wireframe_camera(const Wavefront& wave, uint32_t path_index) {
  if ((F & kFeatureWireframe) == 0 || wave.settings.wireframe.width == 0) return nullptr;
  return wave.views + wave.pixels[get_pixel_index(wave, path_index)].view;
}

// `index` is the row-major pixel index within the tile.
TT_FUNC LaunchPixel make_launch_pixel(const Tile& tile, uint32_t index) {
  const uint32_t x = tile.x + index % tile.width;
  const uint32_t y = tile.y + index / tile.width;
  return {get_pixel_seed(tile.seed, x, y), tile.first_sample, x | (y << 16), tile.view};
}

// Streaming accesses: an entry is read at most twice, and should not evict the BVH from the cache.
TT_FUNC Vec4 read_entry(const Vec4* array, uint32_t slot) {
#ifdef __CUDA_ARCH__
  const float4 value = __ldcs(reinterpret_cast<const float4*>(array + slot));
  return {value.x, value.y, value.z, value.w};
#else
  return array[slot];
#endif
}

TT_FUNC void write_entry(Vec4* array, uint32_t slot, Vec4 value) {
#ifdef __CUDA_ARCH__
  __stcs(reinterpret_cast<float4*>(array + slot), {value.x, value.y, value.z, value.w});
#else
  array[slot] = value;
#endif
}

// There is no race on `sum`. The atomic only avoids the latency of a load.
TT_FUNC void add_radiance(Vec4* sum, Vec4 radiance) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  atomicAdd(reinterpret_cast<float4*>(sum), {radiance.x, radiance.y, radiance.z, radiance.w});
#else
  *sum = *sum + radiance;
#endif
}

template <class Real>
struct QueuedPathOf {
  PathOf<Real> path;
  Word<Real> path_index;
};
using QueuedPath = QueuedPathOf<float>;

template <class Slot, class Real>
TT_FUNC void write_path(const PathQueue& queue, Slot slot, const QueuedPathOf<Real>& entry) {
  const PathOf<Real>& path = entry.path;
  const Word<Real> index_and_context = entry.path_index | (path.packed_light_context << 24);
  write_entry(queue.origins, slot, with_w(path.origin, uint_as_float(index_and_context)));
  write_entry(queue.directions, slot, with_w(path.direction, path.pdf));
  const Word<Real> state = (path.packed_light_context >> 8) | (path.flags << kQueuedFlagsShift) |
                           (path.crossing_count << kQueuedCrossingCountShift) |
                           (path.segment_index << kQueuedSegmentIndexShift) |
                           select<Word<Real>>(path.media != 0U, kQueuedInMediumBit, 0U);
  write_entry(queue.throughputs, slot, with_w(path.throughput, uint_as_float(state)));
}

template <Features F, class Real = float>
TT_FUNC QueuedPathOf<Real> read_path(const Wavefront& wave, Word<Real> slot) {
  const Vector4<Real> origin = read_entry(wave.paths.origins, slot);
  const Vector4<Real> direction = read_entry(wave.paths.directions, slot);
  const Vector4<Real> throughput = read_entry(wave.paths.throughputs, slot);
  const Word<Real> path_index = float_as_uint(origin.w) & (kMaxPathsPerLaunch - 1);
  const Word<Real> state = float_as_uint(throughput.w);
  QueuedPathOf<Real> entry{{xyz(origin), xyz(direction), xyz(throughput), {direction.w}},
                           path_index};
  PathOf<Real>& path = entry.path;
  path.flags = (state & ((1U << kQueuedCrossingCountShift) - 1)) >> kQueuedFlagsShift;
  path.segment_index = get_first_lane(state) >> kQueuedSegmentIndexShift;
  path.crossing_count = (state >> kQueuedCrossingCountShift) &
                        ((F & kCrossingFeatures) != 0 ? kMaxCrossingCount : 0U);
  path.packed_light_context =
      (float_as_uint(origin.w) >> 24) | ((state & (kQueuedInMediumBit - 1)) << 8);
  path.media = 0U;
  set_where((F & kFeatureAnalyticBsdfs) != 0 && (state & kQueuedInMediumBit) != 0U, path.media,
            [&] { return load_table_entry(wave.path_media, path_index); });
  if constexpr ((F & kFeatureShadowTransmittance) != 0 && std::is_same_v<Real, float>) {
    if (has_flag(path, kPathCrossed)) path.crossed_distance = wave.crossed_distances[path_index];
  }
  return entry;
}

template <class Slot, class Real>
TT_FUNC void write_shadow_ray(const ShadowQueue& queue, Slot slot, const BounceOf<Real>& bounce,
                              Word<Real> path_index) {
  const RayOf<Real>& ray = bounce.shadow_ray;
  write_entry(queue.origins, slot, with_w(ray.origin, uint_as_float(path_index)));
  write_entry(queue.directions, slot, with_w(ray.direction, ray.t_max));
  write_entry(queue.radiance, slot,
              with_w(bounce.unoccluded_radiance, uint_as_float(bounce.shadow_media)));
}

// Returns false if the ray misses the bounds of a scene without a floor. Such a path ends here,
// without being queued.
TT_FUNC bool generate_path(const Wavefront& wave, QueuedPath& entry) {
  const LaunchPixel pixel = wave.pixels[get_pixel_index(wave, entry.path_index)];
  entry.path = start_path(wave.settings, wave.views[pixel.view], pixel.position & 0xFFFF,
                          pixel.position >> 16, get_sampler(wave, entry.path_index));
  const bool hits_bounds =
      wave.scene.floor.kind != FloorKind::None ||
      may_intersect(wave.scene.bounds, {entry.path.origin, entry.path.direction});
  const Vec4 radiance =
      hits_bounds ? Vec4{} : evaluate_miss<kAllFeatures>(wave.scene, wave.settings, entry.path);
  write_entry(wave.radiance, entry.path_index, radiance);
  return hits_bounds;
}

template <Features F>
TT_FUNC Bounce shade_queued_path(const Wavefront& wave, const SceneView& scene, uint32_t slot,
                                 QueuedPath& entry) {
  entry = read_path<F>(wave, slot);
  const Hit hit = load(wave.hits + slot);
  const Bounce bounce =
      shade_hit<F>(scene, wave.settings, entry.path, hit, get_sampler(wave, entry.path_index),
                   get_wireframe_camera<F>(wave, entry.path_index));
  if (entry.path.media != 0) wave.path_media[entry.path_index] = entry.path.media;
  if ((F & kFeatureShadowTransmittance) != 0 && has_flag(entry.path, kPathCrossed))
    wave.crossed_distances[entry.path_index] = entry.path.crossed_distance;
  if (has_emission(bounce)) add_radiance(wave.radiance + entry.path_index, bounce.emitted_radiance);
  return bounce;
}

// Converts a complete path's sum to a sample for add_sample.
TT_FUNC Vec4 finish_sample(const Wavefront& wave, const LaunchPixel& pixel, Vec4 sum) {
  if (!is_partial_background(sum)) return sum;
  return extract_transparency(wave.scene, wave.views[pixel.view], pixel.position, sum);
}

// The two ray queues, with the interface that the traversal kernels use.
struct PathRays {
  static constexpr Query kQuery = Query::Closest;
  TT_FUNC static uint32_t get_count(const Wavefront& wave) { return wave.counters[0].path_count; }
  TT_FUNC static uint32_t* get_cursor(const Wavefront& wave) {
    return &wave.counters[0].dequeued_path_count;
  }
  TT_FUNC static const Vec4* get_origins(const Wavefront& wave) { return wave.paths.origins; }

  TT_FUNC Ray load_ray(const Wavefront& wave, uint32_t queue_slot) {
    slot = queue_slot;
    return {xyz(read_entry(wave.paths.origins, slot)),
            xyz(read_entry(wave.paths.directions, slot))};
  }
  TT_FUNC void store_result(const Wavefront& wave, const Hit& hit) const { wave.hits[slot] = hit; }

  uint32_t slot;
};

struct ShadowRays {
  static constexpr Query kQuery = Query::Any;
  TT_FUNC static uint32_t get_count(const Wavefront& wave) {
    return wave.counters[1].shadow_ray_count;
  }
  TT_FUNC static uint32_t* get_cursor(const Wavefront& wave) {
    return &wave.counters[1].dequeued_shadow_ray_count;
  }
  TT_FUNC static const Vec4* get_origins(const Wavefront& wave) { return wave.shadows.origins; }

  TT_FUNC Ray load_ray(const Wavefront& wave, uint32_t slot) {
    const Vec4 origin = read_entry(wave.shadows.origins, slot);
    const Vec4 direction = read_entry(wave.shadows.directions, slot);
    radiance = xyz(read_entry(wave.shadows.radiance, slot));
    path_index = float_as_uint(origin.w);
    return {xyz(origin), xyz(direction), direction.w};
  }
  TT_FUNC void store_result(const Wavefront& wave, const Hit& hit) const {
    if (hit.primitive == kInvalidIndex)
      add_radiance(wave.radiance + path_index, with_w(radiance, 0));
  }

  Vec3 radiance;
  uint32_t path_index;
};

// The hits are not needed after shading, so their memory holds this list of shadow queue slots.
TT_FUNC uint32_t* get_attenuated_slots(const Wavefront& wave) {
  return reinterpret_cast<uint32_t*>(wave.hits);
}

TT_FUNC uint32_t get_shadow_media(const Wavefront& wave, uint32_t slot) {
  return float_as_uint(wave.shadows.radiance[slot].w);
}

template <Features F, class BoxTest>
TT_FUNC void attenuate_shadow_ray(const Wavefront& wave, const SceneView& scene, uint32_t slot) {
  ShadowRays entry;
  const Ray ray = entry.load_ray(wave, slot);
  entry.radiance *= compute_transmittance<F, BoxTest>(scene, ray, get_shadow_media(wave, slot));
  entry.store_result(wave, {});
}

}  // namespace tiletrace
