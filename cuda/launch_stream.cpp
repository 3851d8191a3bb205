#include "cuda/launch_stream.h"

#include <algorithm>

#include "cuda/kernels/film_config.h"
#include "cuda/kernels/resolve_config.h"

namespace tiletrace::cuda {
namespace {

// Suballocates arrays from one allocation. If `memory` is null, it only computes the total size.
class LinearAllocator {
 public:
  explicit LinearAllocator(std::byte* memory) : memory_(memory) {}
  size_t get_size_bytes() const { return size_bytes_; }

  template <class T>
  void operator()(T*& array, size_t count) {
    array = memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + size_bytes_);
    size_bytes_ += (count * sizeof(T) + 255) / 256 * 256;
  }

 private:
  std::byte* memory_;
  size_t size_bytes_ = 0;
};

size_t suballocate_device_buffers(std::byte* memory, const LaunchCapacity& capacity,
                                  Wavefront& wave) {
  LinearAllocator suballocate(memory);
  suballocate(wave.views, capacity.tile_count);
  suballocate(wave.tiles, capacity.tile_count);
  suballocate(wave.counters, kCountersPerLaunch);
  suballocate(wave.pixels, capacity.pixel_count);
  suballocate(wave.sums, capacity.pixel_count);
  suballocate(wave.hits, capacity.path_count);
  suballocate(wave.path_media, capacity.path_count);
  suballocate(wave.crossed_distances, capacity.path_count);
  for (Vec4** array :
       {&wave.radiance, &wave.paths.origins, &wave.paths.directions, &wave.paths.throughputs,
        &wave.next_paths.origins, &wave.next_paths.directions, &wave.next_paths.throughputs,
        &wave.shadows.origins, &wave.shadows.directions, &wave.shadows.radiance}) {
    suballocate(*array, capacity.path_count);
  }
  return suballocate.get_size_bytes();
}

}  // namespace

size_t LaunchStream::get_device_bytes(const LaunchCapacity& capacity) {
  Wavefront unused{};
  return suballocate_device_buffers(nullptr, capacity, unused);
}

LaunchStream::LaunchStream(const LaunchCapacity& capacity)
    : device_memory_(allocate_device(get_device_bytes(capacity))) {
  suballocate_device_buffers(device_memory_.get(), capacity, buffers_);
  const auto suballocate_pinned_buffers = [&] {
    LinearAllocator suballocate(pinned_memory_.get());
    suballocate(staged_views_, capacity.tile_count);
    suballocate(staged_tiles_, capacity.tile_count);
    suballocate(counters_, kCountersPerLaunch);
    for (PixelSum*& sums : sums_) suballocate(sums, capacity.host_pixel_count);
    return suballocate.get_size_bytes();
  };
  pinned_memory_ = allocate_pinned(suballocate_pinned_buffers());
  suballocate_pinned_buffers();
}

LaunchStream::~LaunchStream() {
  const ScopedContext scope(stream_.get_deleter().context);
  cudaStreamSynchronize(stream_.get());
}

void LaunchStream::enqueue_results(const Wavefront& wave,
                                   const std::optional<ResolveStep>& resolve) {
  if (!resolve) {
    results_ = {.sums = {sums_[0], wave.pixel_count}};
    return copy_async(sums_[0], wave.sums, wave.pixel_count, stream_.get());
  }
  // The hits are not needed after the last bounce, and a pixel is no larger than a hit.
  auto* staged_pixels = reinterpret_cast<std::byte*>(wave.hits);
  resolve->kernel.launch(count_film_blocks(wave.pixel_count), kFilmBlockSize, stream_.get(),
                         ResolveLaunch{resolve->output, wave.sums, wave.pixels, staged_pixels,
                                       wave.pixel_count, resolve->first_view});
  const std::span pixels(reinterpret_cast<const std::byte*>(sums_[0]),
                         get_staged_bytes(resolve->output, wave.pixel_count));
  results_ = {.pixels = pixels};
  if (!pixels.empty()) copy_async(pixels.data(), staged_pixels, pixels.size(), stream_.get());
}

void LaunchStream::launch(const Pipeline& pipeline, const Wavefront& input,
                          std::span<const CameraView> views, std::span<const Tile> tiles,
                          const std::optional<ResolveStep>& resolve) {
  Wavefront wave = buffers_;
  wave.scene = input.scene;
  wave.settings = input.settings;
  wave.pixel_count = input.pixel_count;
  wave.sample_count = input.sample_count;
  wave.sample_count_reciprocal = compute_sample_count_reciprocal(input.sample_count);
  wave.has_view_offsets = std::ranges::any_of(
      views, [](const CameraView& view) { return view.offsets.root_node != 0; });
  std::swap(sums_[0], sums_[1]);

  cudaStream_t stream = stream_.get();
  std::ranges::copy(views, staged_views_);
  std::ranges::copy(tiles, staged_tiles_);
  copy_async(wave.views, staged_views_, views.size(), stream);
  copy_async(wave.tiles, staged_tiles_, tiles.size(), stream);
  check(cudaMemsetAsync(wave.counters, 0, kCountersPerLaunch * sizeof(QueueCounters), stream),
        "clear the queue counters");
  pipeline_ = &pipeline;
  wavefront_bounce_count_ = pipeline.enqueue(wave, tiles.size(), wavefront_bounce_count_, stream);
  enqueue_results(wave, resolve);
  copy_async(counters_, wave.counters, kCountersPerLaunch, stream);
  check(cudaEventRecord(completion_event_.get(), stream), "submit a launch");
}

CompletedLaunch LaunchStream::wait() {
  check(cudaEventSynchronize(completion_event_.get()), "finish rendering on the GPU");
  results_.ray_count = count_rays(counters_, wavefront_bounce_count_);
  wavefront_bounce_count_ =
      pipeline_->predict_wavefront_bounce_count(counters_, wavefront_bounce_count_);
  return results_;
}

}  // namespace tiletrace::cuda
