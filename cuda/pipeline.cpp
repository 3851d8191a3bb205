#include "cuda/pipeline.h"

#include <future>

#include "cuda/kernels/film_config.h"

namespace tiletrace::cuda {
namespace {

constexpr uint32_t kDefaultBlockSize = 128;

constexpr uint32_t kMinWavefrontPathsPerMultiprocessor = 512;

Stage load_stage(ModuleCache& modules, const char* name, const EmbeddedModule& embedded,
                 const KernelSettings& settings) {
  const DeviceProperties& gpu = modules.get_properties();
  const ScopedContext scope(gpu.context);
  const uint32_t block_size = settings.block_size != 0 ? settings.block_size : kDefaultBlockSize;
  const uint32_t max_registers =
      settings.max_registers != 0
          ? settings.max_registers
          : min(embedded.max_registers, get_register_limit(gpu, block_size));
  const Module& module = modules.load_module(embedded, max_registers, settings.opt_level);
  const Kernel kernel = module.get_kernel(name);
  const uint32_t resident_block_count =
      max(static_cast<uint32_t>(kernel.get_resident_block_count(block_size)), 1U);
  return {name,
          &embedded,
          module.is_jit_compiled(),
          kernel,
          max_registers,
          block_size,
          resident_block_count * gpu.multiprocessor_count};
}

}  // namespace

// Each of a multiprocessor's four partitions holds entire warps, and a thread's registers are
// allocated in multiples of eight.
uint32_t get_register_limit(const DeviceProperties& gpu, uint32_t block_size) {
  const uint32_t thread_count = (block_size + 127) / 128 * 128;
  return min(gpu.registers_per_block / thread_count / 8 * 8, 255U);
}

const Module& ModuleCache::load_module(const EmbeddedModule& embedded, uint32_t max_registers,
                                       uint32_t opt_level) {
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[{&embedded, max_registers, opt_level}];
  lock.unlock();
  const std::scoped_lock entry_lock(entry.mutex);
  if (!entry.module)
    entry.module = std::make_unique<Module>(embedded, gpu_, max_registers, opt_level);
  return *entry.module;
}

const Module& ModuleCache::load_default_module(std::string_view source) {
  const EmbeddedModule& embedded = find_module(source, kAllFeatures);
  return load_module(embedded, embedded.max_registers, kMaxOptimizationLevel);
}

Pipeline::Pipeline(ModuleCache& modules, Features features, bool is_megakernel_only,
                   const KernelSettings& settings)
    : has_crossings_((features & kCrossingFeatures) != 0),
      min_wavefront_path_count_(kMinWavefrontPathsPerMultiprocessor *
                                modules.get_properties().multiprocessor_count) {
  std::vector<std::future<Stage>> pending_stages;
  const auto load = [&](const char* name, const char* source, Features required_features) {
    pending_stages.push_back(std::async(std::launch::async, load_stage, std::ref(modules), name,
                                        std::cref(find_module(source, required_features)),
                                        settings));
  };
  load("follow_paths", "megakernel", features);  // --stats reports this released name
  if (!is_megakernel_only) {
    load("trace_paths", "trace", features & kTraversalFeatures);
    load("shade_paths", "shade", features);
    const bool attenuates = (features & kFeatureShadowTransmittance) != 0;
    load("trace_shadows", attenuates ? "occlusion" : "trace", features & kShadowTraversalFeatures);
    if (attenuates) load("attenuate_shadows", "transmittance", features);
  }
  const Module& film = modules.load_default_module("film");
  list_pixels_ = film.get_kernel("list_pixels");
  generate_paths_ = film.get_kernel("generate_paths");
  sum_pixels_ = film.get_kernel("sum_pixels");
  sum_few_samples_ = film.get_kernel("sum_few_samples");
  for (std::future<Stage>& stage : pending_stages) stages_.push_back(stage.get());
}

uint32_t Pipeline::enqueue(Wavefront wave, uint32_t tile_count, uint32_t wavefront_bounce_count,
                           cudaStream_t stream) const {
  const uint32_t path_count = wave.pixel_count * wave.sample_count;
  const auto run = [&](StageIndex index) {
    const Stage& stage = stages_[index];
    const uint32_t block_count = (path_count + stage.block_size - 1) / stage.block_size;
    stage.kernel.launch(min(stage.block_count, block_count), stage.block_size, stream, wave);
  };
  list_pixels_.launch(tile_count, kFilmBlockSize, stream, wave);
  generate_paths_.launch(count_film_blocks(path_count), kFilmBlockSize, stream, wave);

  // Few paths cross more surfaces than this, and the megakernel finishes those.
  constexpr uint32_t kWavefrontCrossingCount = 2;
  const uint32_t segment_count =
      wave.settings.max_bounces + 1 + (has_crossings_ ? kWavefrontCrossingCount : 0);
  const uint32_t bounce_count =
      stages_.size() > kTrace ? min(wavefront_bounce_count, segment_count) : 0;
  const bool has_shadow_rays =
      has_sampled_lights(wave.scene.lights) || wave.scene.floor.kind == FloorKind::ShadowCatcher;
  for (uint32_t depth = 0; depth < bounce_count; ++depth, ++wave.counters) {
    run(kTrace);
    run(kShade);
    if ((has_crossings_ || depth + 1 < segment_count) && has_shadow_rays) {
      run(kShadows);
      if (stages_.size() > kAttenuation) run(kAttenuation);
    }
    std::swap(wave.paths, wave.next_paths);
  }
  if (has_crossings_ || bounce_count < segment_count) run(kMegakernel);
  if (wave.sample_count <= kMaxSerialSampleCount) {
    sum_few_samples_.launch(count_film_blocks(wave.pixel_count), kFilmBlockSize, stream, wave);
  } else {
    sum_pixels_.launch(count_film_blocks(wave.pixel_count * kLanesPerPixel), kFilmBlockSize, stream,
                       wave);
  }
  return bounce_count;
}

uint32_t Pipeline::predict_wavefront_bounce_count(const QueueCounters* counters,
                                                  uint32_t wavefront_bounce_count) const {
  // A launch of only background pixels predicts the next one poorly, and empty kernels are cheap.
  constexpr uint32_t kMinWavefrontBounceCount = 10;
  for (uint32_t bounce = 1; bounce <= wavefront_bounce_count; ++bounce) {
    if (counters[bounce].path_count < min_wavefront_path_count_)
      return max(bounce, kMinWavefrontBounceCount);
  }
  return min(wavefront_bounce_count + kMinWavefrontBounceCount, kCountersPerLaunch - 2);
}

// The megakernel counts its own rays, including those of its first bounce.
uint64_t count_rays(const QueueCounters* counters, uint32_t wavefront_bounce_count) {
  uint64_t ray_count = counters[wavefront_bounce_count + 1].path_count;
  for (uint32_t i = 0; i < wavefront_bounce_count; ++i)
    ray_count += counters[i].path_count + counters[i + 1].shadow_ray_count;
  return ray_count;
}

}  // namespace tiletrace::cuda
