#include "cuda/pass_tracer.h"

namespace tiletrace::cuda {
namespace {

constexpr uint32_t kPixelsPerLaunch = 1 << 18;
constexpr uint32_t kBlockSize = 64;

}  // namespace

// The slot's previous kernel must be complete.
void PassTracer::Slot::enqueue_kernel(ModuleCache& modules, const SceneView& scene,
                                      std::span<const PassView> views,
                                      std::span<const PassArray> arrays) {
  const Kernel kernel = modules.load_default_module("passes").get_kernel("trace_passes");
  if (!stream) stream = make_stream();
  if (const size_t size_bytes = views.size_bytes() + arrays.size_bytes();
      size_bytes > argument_bytes) {
    arguments = allocate_device(2 * size_bytes);
    argument_bytes = 2 * size_bytes;
  }
  PassLaunch launch = make_pass_launch(scene, views, arrays);
  launch.views = reinterpret_cast<const PassView*>(arguments.get());
  launch.arrays = reinterpret_cast<const PassArray*>(arguments.get() + views.size_bytes());
  copy_async(launch.views, views.data(), views.size(), stream.get());
  copy_async(launch.arrays, arrays.data(), arrays.size(), stream.get());
  kernel.launch((launch.pixel_count + kBlockSize - 1) / kBlockSize, kBlockSize, stream.get(),
                launch);
}

void PassTracer::trace(ModuleCache& modules, const SceneView& scene, const PassView& view,
                       PassPixel* pixels) {
  Slot& slot = slots_[next_slot_++ % slots_.size()];
  const std::scoped_lock lock(slot.mutex);
  if (!slot.host_pixels) {
    slot.device_pixels = allocate_device(kPixelsPerLaunch * sizeof(PassPixel));
    slot.host_pixels = allocate_pinned(kPixelsPerLaunch * sizeof(PassPixel));
  }
  const PassArray array = make_pixel_array(slot.device_pixels.get());
  PassView rows = view;
  for (uint32_t row = 0; row < view.height; row += rows.height) {
    rows.y = view.y + row;
    rows.height = min(kPixelsPerLaunch / view.width, view.height - row);
    const size_t size_bytes = size_t{rows.width} * rows.height * sizeof(PassPixel);
    slot.enqueue_kernel(modules, scene, {&rows, 1}, {&array, 1});
    copy_async(slot.host_pixels.get(), slot.device_pixels.get(), size_bytes, slot.stream.get());
    synchronize_stream(slot.stream.get(), "trace passes on the GPU");
    memcpy(pixels + size_t{row} * view.width, slot.host_pixels.get(), size_bytes);
  }
}

void PassTracer::trace(ModuleCache& modules, const SceneView& scene,
                       std::span<const PassView> views, std::span<const PassArray> arrays) {
  Slot& slot = slots_[next_slot_++ % slots_.size()];
  const std::scoped_lock lock(slot.mutex);
  slot.enqueue_kernel(modules, scene, views, arrays);
  synchronize_stream(slot.stream.get(), "trace passes on the GPU");
}

}  // namespace tiletrace::cuda
