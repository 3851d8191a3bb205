// Traces passes with its own streams and buffers, concurrently with the launches in flight.
#pragma once

#include <array>
#include <atomic>
#include <span>

#include "cuda/pipeline.h"
#include "renderer/integrator/pass_arrays.h"

namespace tiletrace::cuda {

class PassTracer {
 public:
  // Thread-safe. Sleeps until `pixels` is filled.
  void trace(ModuleCache& modules, const SceneView& scene, const PassView& view, PassPixel* pixels);
  // Thread-safe. Sleeps until `arrays`, which are in the GPU's memory, are filled.
  void trace(ModuleCache& modules, const SceneView& scene, std::span<const PassView> views,
             std::span<const PassArray> arrays);

 private:
  // Allocated at first use.
  struct Slot {
    std::mutex mutex;
    Stream stream;
    DeviceMemory device_pixels;
    PinnedMemory host_pixels;
    DeviceMemory arguments;  // the views, and then the arrays
    size_t argument_bytes = 0;

    void enqueue_kernel(ModuleCache& modules, const SceneView& scene,
                        std::span<const PassView> views, std::span<const PassArray> arrays);
  };

  std::array<Slot, 4> slots_;
  std::atomic<uint32_t> next_slot_ = 0;
};

}  // namespace tiletrace::cuda
