

#include <fmt/core.h>

#include <algorithm>

#include "cuda/convolver.h"
#include "cuda/launch_stream.h"
#include "cuda/pass_tracer.h"
#include "host/device/cpu/convolve.h"
#include "host/device/cpu/ploc.h"
#include "host/device/cuda/cuda_bvh.h"
#include "host/device/cuda/cuda_result.h"
#include "host/device/cuda/cuda_scene.h"
#include "host/device/device.h"
#include "host/image/srgb.h"
#include "host/support/error.h"

namespace tiletrace {
namespace {

// Up to this many primitives, all diffuse, the megakernel is faster than separate kernels.
constexpr size_t kMaxMegakernelPrimitiveCount = 128;
// About 60,000 paths per multiprocessor amortize the low occupancy of the late bounces. An H100's
// 132 multiprocessors then reach 2^23 paths: an integer tile count at any power-of-two sample
// count.
constexpr uint32_t kPathsPerMultiprocessor = 63'552;
// The total for all streams, so that memory use is independent of the stream count.
constexpr uint32_t kMaxTotalPathCount = 1 << 24;
// Left free for the kernels' local memory and the driver.
constexpr size_t kHeadroomBytes = size_t{64} << 20;

class CudaDevice : public Device {
 public:
  explicit CudaDevice(int index) : modules_(cuda::open_gpu(index)) {
    const auto scope = push_context();
    const cuda::DeviceProperties& gpu = modules_.get_properties();
    scene_allocator_.pool = cuda::make_memory_pool(gpu);
    scene_allocator_.stream = cuda::make_stream();
    const auto multiprocessor_count = static_cast<uint32_t>(gpu.multiprocessor_count);
    info_ = {gpu.name,
             true,
             cuda::format_version(gpu.driver_version),
             {std::min(multiprocessor_count * kPathsPerMultiprocessor, kMaxPathsPerLaunch), 1 << 18,
              1 << 16},
             multiprocessor_count * 8192};
    info_.gpu_index = index;
    // Fails now if this build has no code for the GPU, while a fallback to the CPU is possible.
    modules_.load_default_module("film");
  }

  const DeviceInfo& get_info() const override { return info_; }

  PoolStats get_pool_stats() const override {
    return {streams_.size() * cuda::LaunchStream::get_device_bytes(capacity_), allocation_count_};
  }

  std::shared_ptr<DeviceScene> upload(std::shared_ptr<const SceneData> scene_data) override {
    auto scene = std::make_shared<CudaScene>();
    update(*scene, *scene_data, {});
    return scene;
  }

  void update(DeviceScene& scene, const SceneData& scene_data,
              const ChangedMemory& changed) override {
    const auto scope = push_context();
    static_cast<CudaScene&>(scene).update(scene_data, changed, scene_allocator_);
  }

  Bvh build_bvh(std::span<const Primitive> primitives) override {
    const auto scope = push_context();
    try {
      return build_bvh_on_gpu(primitives, scene_allocator_.pool.get());
    } catch (const cuda::CudaError& error) {
      // The builder needs several times the memory of the finished scene.
      if (error.get_code() != cudaErrorMemoryAllocation) throw;
      return build_ploc_bvh(primitives);
    }
  }

  void trace_passes(const DeviceScene& scene, const PassView& view, PassPixel* pixels) override {
    const auto scope = push_context();
    passes_.trace(modules_, scene.view, view, pixels);
  }

  void trace_pass_arrays(const DeviceScene& scene, std::span<const PassView> views,
                         std::span<const PassArray> arrays) override {
    const auto scope = push_context();
    passes_.trace(modules_, scene.view, views, arrays);
  }

  std::shared_ptr<ResultBuffer> allocate_result(size_t size_bytes) override {
    const auto scope = push_context();
    if (!result_pool_) result_pool_ = std::make_shared<cuda::ResultPool>(modules_.get_properties());
    return allocate_cuda_result(result_pool_, info_.gpu_index, size_bytes);
  }

  void convolve(const Convolution& convolution) override {
    const auto scope = push_context();
    try {
      convolver_.convolve(modules_, convolution);
    } catch (const cuda::CudaError& error) {
      // A finished render must not be lost for lack of GPU memory.
      if (error.get_code() != cudaErrorMemoryAllocation) throw;
      convolve_on_cpu(convolution);
    }
  }

  void configure(const LaunchSettings& settings) override {
    const uint32_t register_limit =
        cuda::get_register_limit(modules_.get_properties(), std::max(settings.block_size, 1U));
    if (settings.max_registers > register_limit) {
      throw UsageError(fmt::format(
          "TILETRACE_MAX_REGISTERS={} with TILETRACE_BLOCK_SIZE={} does not fit {}: a block has {} "
          "registers, which allows at most {} per thread",
          settings.max_registers, settings.block_size, info_.name,
          modules_.get_properties().registers_per_block, register_limit));
    }
    settings_ = settings;
  }

  std::vector<KernelReport> load_kernels(const DeviceScene& scene) override {
    const auto scope = push_context();
    const cuda::DeviceProperties& gpu = modules_.get_properties();
    std::vector<KernelReport> reports;
    for (const cuda::Stage& stage : get_pipeline(scene).get_stages()) {
      const cuda::KernelAttributes kernel = stage.kernel.get_attributes();
      const uint32_t warp_count =
          stage.kernel.get_resident_block_count(stage.block_size) * ((stage.block_size + 31) / 32);
      reports.push_back({stage.name, std::string(stage.embedded->variant), stage.is_jit_compiled,
                         stage.max_registers, static_cast<uint32_t>(kernel.register_count),
                         static_cast<uint32_t>(kernel.local_bytes), stage.block_size,
                         stage.block_count, 32.0 * warp_count / gpu.threads_per_multiprocessor});
    }
    return reports;
  }

  uint32_t reserve(const LaunchSize& requested) override {
    const auto scope = push_context();
    const uint32_t stream_count = settings_.stream_count;
    const uint32_t path_count = std::max(
        std::min(requested.path_count, kMaxTotalPathCount / stream_count), requested.pixel_count);
    cuda::LaunchCapacity capacity{path_count, requested.pixel_count, requested.tile_count,
                                  requested.host_pixel_count};
    if (streams_.size() == stream_count) {
      for (const auto& stream : streams_) stream->reset_prediction();
      if (capacity_.can_hold(capacity)) return path_count;
      capacity = {std::max(path_count, capacity_.path_count),
                  std::max(requested.pixel_count, capacity_.pixel_count),
                  std::max(requested.tile_count, capacity_.tile_count),
                  std::max(requested.host_pixel_count, capacity_.host_pixel_count)};
    }
    streams_.clear();
    capacity_ = shrink_to_fit(capacity, stream_count);
    for (uint32_t i = 0; i < stream_count; ++i)
      streams_.push_back(std::make_unique<cuda::LaunchStream>(capacity_));
    ++allocation_count_;
    return std::min(path_count, capacity_.path_count);
  }

  void launch(uint32_t stream_index, const Launch& launch) override {
    const auto scope = push_context();
    Wavefront wave{launch.scene->view, launch.settings};
    wave.pixel_count = launch.pixel_count;
    wave.sample_count = launch.sample_count;
    if (launch.has_longer_paths) streams_[stream_index]->expect_long_paths();
    streams_[stream_index]->launch(get_pipeline(*launch.scene), wave, launch.views, launch.tiles,
                                   make_resolve_step(launch));
  }

  LaunchResult wait(uint32_t stream_index) override {
    const auto scope = push_context();
    const cuda::CompletedLaunch completed = streams_[stream_index]->wait();
    return {completed.sums, completed.ray_count, completed.pixels};
  }

 private:
  cuda::ScopedContext push_context() const {
    return cuda::ScopedContext(modules_.get_properties().context);
  }

  // Uses at most half of the free memory, leaving the rest to later scenes and other processes,
  // unless one sample per pixel needs more.
  static cuda::LaunchCapacity shrink_to_fit(cuda::LaunchCapacity capacity, uint32_t stream_count) {
    const size_t free_bytes = cuda::get_free_memory_bytes();
    const auto get_bytes = [&] {
      return stream_count * cuda::LaunchStream::get_device_bytes(capacity);
    };
    while (get_bytes() > free_bytes / 2 && capacity.path_count > capacity.pixel_count) {
      capacity.path_count = std::max(capacity.path_count / 2, capacity.pixel_count);
    }
    if (get_bytes() + kHeadroomBytes > free_bytes)
      throw cuda::make_out_of_memory_error(get_bytes() + kHeadroomBytes, "rendering");
    return capacity;
  }

  std::optional<cuda::ResolveStep> make_resolve_step(const Launch& launch) {
    if (launch.output == nullptr) return {};
    PixelOutput output = *launch.output;
    if (output.is_srgb) output.display.srgb_table = upload_srgb_table();
    const cuda::Module& module = modules_.load_default_module("resolve");
    return {{module.get_kernel("resolve_pixels"), output, launch.first_view}};
  }

  // Copies the table on the first call.
  const uint8_t* upload_srgb_table() {
    if (!srgb_table_) {
      SharedBuffer table = scene_allocator_.allocate_buffer(kSrgbTableSize);
      table->copy_range(get_srgb_table(), 0, kSrgbTableSize);
      cuda::synchronize_stream(scene_allocator_.stream.get(), "copy the sRGB table to the GPU");
      srgb_table_ = std::move(table);
    }
    return reinterpret_cast<const uint8_t*>(srgb_table_->get_address());
  }

  const cuda::Pipeline& get_pipeline(const DeviceScene& scene) {
    const bool is_megakernel_only =
        scene.primitive_count <= kMaxMegakernelPrimitiveCount && scene.features == 0;
    const cuda::KernelSettings kernels{settings_.max_registers, settings_.block_size,
                                       settings_.opt_level};
    return pipelines_
        .try_emplace({scene.features, is_megakernel_only, settings_}, modules_, scene.features,
                     is_megakernel_only, kernels)
        .first->second;
  }

  cuda::ModuleCache modules_;
  SceneAllocator scene_allocator_;
  SharedBuffer srgb_table_;
  std::shared_ptr<cuda::ResultPool> result_pool_;  // created at first use
  cuda::PassTracer passes_;
  cuda::Convolver convolver_;
  DeviceInfo info_;
  LaunchSettings settings_;
  std::map<std::tuple<Features, bool, LaunchSettings>, cuda::Pipeline> pipelines_;
  std::vector<std::unique_ptr<cuda::LaunchStream>> streams_;
  cuda::LaunchCapacity capacity_;
  uint32_t allocation_count_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(int index) { return std::make_unique<CudaDevice>(index); }

}  // namespace tiletrace
