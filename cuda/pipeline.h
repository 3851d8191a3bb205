// The kernels for one feature set and one set of launch settings, and their order in a launch.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "cuda/module.h"
#include "renderer/integrator/wavefront.h"

namespace tiletrace::cuda {

// A zero max_registers or block_size selects each kernel's built-in value.
struct KernelSettings {
  uint32_t max_registers = 0;
  uint32_t block_size = 0;
  uint32_t opt_level = kMaxOptimizationLevel;
};

// Returns the maximum number of registers per thread at this block size.
uint32_t get_register_limit(const DeviceProperties& gpu, uint32_t block_size);

// Loads each module once. Thread-safe.
class ModuleCache {
 public:
  explicit ModuleCache(DeviceProperties gpu) : gpu_(std::move(gpu)) {}
  const DeviceProperties& get_properties() const { return gpu_; }
  const Module& load_module(const EmbeddedModule& embedded, uint32_t max_registers,
                            uint32_t opt_level);
  // Loads a module that has one variant, with the settings that it was built with.
  const Module& load_default_module(std::string_view source);

 private:
  struct Entry {
    std::mutex mutex;
    std::unique_ptr<Module> module;
  };
  DeviceProperties gpu_;
  std::mutex mutex_;
  std::map<std::tuple<const EmbeddedModule*, uint32_t, uint32_t>, Entry> entries_;
};

// A path-tracing kernel, with a grid that exactly fills the GPU.
struct Stage {
  const char* name;
  const EmbeddedModule* embedded;
  bool is_jit_compiled;
  Kernel kernel;
  uint32_t max_registers;
  uint32_t block_size;
  uint32_t block_count;
};

// The number of zero-initialized QueueCounters that a launch needs.
constexpr uint32_t kCountersPerLaunch = 66;

class Pipeline {
 public:
  Pipeline(ModuleCache& modules, Features features, bool is_megakernel_only,
           const KernelSettings& settings);

  const std::vector<Stage>& get_stages() const { return stages_; }

  // Enqueues all kernels of a launch: at most `wavefront_bounce_count` bounces in separate
  // kernels, and the remaining ones in the megakernel. Returns the actual count of the former.
  uint32_t enqueue(Wavefront wave, uint32_t tile_count, uint32_t wavefront_bounce_count,
                   cudaStream_t stream) const;

  // Predicts the next launch's wavefront_bounce_count: the bounce at which a completed launch had
  // too few paths to fill the GPU. A misprediction affects speed only.
  uint32_t predict_wavefront_bounce_count(const QueueCounters* counters,
                                          uint32_t wavefront_bounce_count) const;

 private:
  enum StageIndex { kMegakernel, kTrace, kShade, kShadows, kAttenuation };
  bool has_crossings_;
  uint32_t min_wavefront_path_count_;
  std::vector<Stage> stages_;
  Kernel list_pixels_, generate_paths_, sum_pixels_, sum_few_samples_;
};

// Takes a completed launch's counters, and the value that Pipeline::enqueue returned.
uint64_t count_rays(const QueueCounters* counters, uint32_t wavefront_bounce_count);

}  // namespace tiletrace::cuda
