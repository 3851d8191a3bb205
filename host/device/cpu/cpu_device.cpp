// Runs launches on TBB, with one small batch of paths per task.

#include <fmt/core.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>

#include "host/device/cpu/convolve.h"
#include "host/device/cpu/cpu_passes.h"
#include "host/device/cpu/cpu_result.h"
#include "host/device/cpu/cpu_wavefront.h"
#include "host/device/cpu/ploc.h"
#include "host/device/device.h"
#include "host/support/parallel.h"
#include "renderer/integrator/pixel_output.h"

namespace tiletrace {
namespace {

// Most scenes need only these features, and render faster without the others.
constexpr Features kCommonFeatures = kFeatureSpheres | kFeatureTextures | kFeatureAnalyticBsdfs |
                                     kFeaturePunctualAndEnvironmentLights;

struct CpuScene : DeviceScene {
  std::shared_ptr<const SceneData> scene_data;
  std::vector<ShadingClass> material_classes;
};

// Renders `pixel_count` pixels of a tile, starting at index `first`. Returns the ray count.
uint32_t render_pixels(const Launch& launch, const Tile& tile, uint32_t first, uint32_t pixel_count,
                       PixelSum* sums) {
  const auto& scene = static_cast<const CpuScene&>(*launch.scene);
  const Features features = scene.features;
  const bool common = (features & ~kCommonFeatures) == 0;
  const auto render = features == 0
                          ? render_batch<0>
                          : (common ? render_batch<kCommonFeatures> : render_batch<kAllFeatures>);
  Wavefront wave{select_view(scene.view, launch.views[tile.view].offsets), launch.settings,
                 launch.views.data()};
  wave.pixel_count = pixel_count;
  Array<BatchBuffers> storage(1);
  BatchBuffers& buffers = storage[0];
  std::fill_n(sums, pixel_count, PixelSum{});
  uint32_t ray_count = 0;
  for (uint32_t offset = 0; offset < launch.sample_count; offset += wave.sample_count) {
    wave.sample_count = std::min(launch.sample_count - offset, kMaxPathsPerBatch);
    for (uint32_t i = 0; i < pixel_count; ++i) {
      buffers.pixels[i] = make_launch_pixel(tile, first + i);
      buffers.pixels[i].first_sample += offset;
    }
    ray_count += render(wave, scene.material_classes.data(), buffers);
    for (uint32_t i = 0; i < pixel_count * wave.sample_count; ++i) {
      const uint32_t pixel = i / wave.sample_count;
      const Vec4 sample = finish_sample(wave, buffers.pixels[pixel], buffers.radiance[i]);
      add_sample(sums[pixel], sample, launch.settings.clamp);
    }
  }
  return ray_count;
}

// Like render_pixels, for a launch with an output. `staged_pixels` has those of the entire launch.
uint32_t render_and_resolve_pixels(const Launch& launch, const Tile& tile, uint32_t first,
                                   uint32_t pixel_count, std::byte* staged_pixels) {
  Array<PixelSum> sums(pixel_count);
  const uint32_t ray_count = render_pixels(launch, tile, first, pixel_count, sums.data());
  const PixelOutput& output = *launch.output;
  for (uint32_t i = 0; i < pixel_count; ++i) {
    if (output.array == nullptr) {
      write_output_pixel(output, sums[i], staged_pixels, tile.first_pixel + first + i);
    } else {
      const uint32_t position = make_launch_pixel(tile, first + i).position;
      write_output_pixel(output, sums[i], output.array,
                         get_array_index(output, launch.first_view + tile.view, position));
    }
  }
  return ray_count;
}

// The memory of `sums` also holds staged pixels.
LaunchResult render_launch(const Launch& launch, PixelSum* sums) {
  const uint32_t batch_size = std::max(kMaxPathsPerBatch / launch.sample_count, 1U);
  std::atomic<uint64_t> ray_count = 0;
  auto* staged_pixels = reinterpret_cast<std::byte*>(sums);
  for_each_index(launch.tiles.size(), 1, [&](size_t index) {
    const Tile& tile = launch.tiles[index];
    const uint32_t pixel_count = tile.width * tile.height;
    const uint32_t batch_count = (pixel_count + batch_size - 1) / batch_size;
    for_each_index(batch_count, 1, [&](size_t batch_index) {
      const uint32_t first = batch_index * batch_size;
      const uint32_t count = std::min(batch_size, pixel_count - first);
      ray_count += launch.output != nullptr
                       ? render_and_resolve_pixels(launch, tile, first, count, staged_pixels)
                       : render_pixels(launch, tile, first, count, sums + tile.first_pixel + first);
    });
  });
  if (launch.output == nullptr) return {{sums, launch.pixel_count}, ray_count};
  return {{}, ray_count, {staged_pixels, get_staged_bytes(*launch.output, launch.pixel_count)}};
}

struct CpuStream {
  Array<PixelSum> sums[2];  // double buffer; the running launch writes [0]
  LaunchResult result;
  tbb::task_group work;
  ~CpuStream() noexcept { work.wait(); }
};

class CpuDevice : public Device {
 public:
  CpuDevice() {
    const auto thread_count = static_cast<uint32_t>(tbb::this_task_arena::max_concurrency());
    const uint32_t path_count = std::min(thread_count << 16, kMaxPathsPerLaunch);
    info_ = {fmt::format("CPU ({} threads)", thread_count),
             false,
             "",
             {path_count, 1 << 18, 1 << 14},
             path_count};
  }

  const DeviceInfo& get_info() const override { return info_; }
  PoolStats get_pool_stats() const override {
    return {streams_.size() * 2 * pixel_capacity_ * sizeof(PixelSum), allocation_count_};
  }

  std::shared_ptr<DeviceScene> upload(std::shared_ptr<const SceneData> scene_data) override {
    auto scene = std::make_shared<CpuScene>();
    scene->scene_data = std::move(scene_data);
    update(*scene, *scene->scene_data, {});
    return scene;
  }

  void update(DeviceScene& scene, const SceneData& scene_data,
              const ChangedMemory& /*changed*/) override {
    scene.view = scene_data.get_host_view();
    scene.features = scene_data.features;
    scene.primitive_count = scene_data.primitives.size();
    scene.bytes = scene_data.get_size_bytes();
    std::vector<ShadingClass>& classes = static_cast<CpuScene&>(scene).material_classes;
    classes.resize(scene_data.materials.size());
    std::ranges::transform(scene_data.materials, classes.begin(), classify_material);
  }

  Bvh build_bvh(std::span<const Primitive> primitives) override {
    return build_ploc_bvh(primitives);
  }

  void trace_passes(const DeviceScene& scene, const PassView& view, PassPixel* pixels) override {
    const PassArray array = make_pixel_array(pixels);
    trace_passes_on_cpu(scene.view, {&view, 1}, {&array, 1});
  }

  void trace_pass_arrays(const DeviceScene& scene, std::span<const PassView> views,
                         std::span<const PassArray> arrays) override {
    trace_passes_on_cpu(scene.view, views, arrays);
  }

  std::shared_ptr<ResultBuffer> allocate_result(size_t size_bytes) override {
    return std::make_shared<CpuResult>(size_bytes);
  }

  void convolve(const Convolution& convolution) override { convolve_on_cpu(convolution); }

  void configure(const LaunchSettings& settings) override { stream_count_ = settings.stream_count; }
  std::vector<KernelReport> load_kernels(const DeviceScene& /*scene*/) override { return {}; }

  uint32_t reserve(const LaunchSize& requested) override {
    if (requested.host_pixel_count > pixel_capacity_ || streams_.size() != stream_count_) {
      pixel_capacity_ = std::max(pixel_capacity_, requested.host_pixel_count);
      streams_ = std::vector<CpuStream>(stream_count_);
      for (CpuStream& stream : streams_) {
        for (Array<PixelSum>& sums : stream.sums) sums = Array<PixelSum>(pixel_capacity_);
      }
      ++allocation_count_;
    }
    return requested.path_count;
  }

  void launch(uint32_t index, const Launch& launch) override {
    CpuStream& stream = streams_[index];
    std::swap(stream.sums[0], stream.sums[1]);
    stream.work.run(
        [&stream, &launch] { stream.result = render_launch(launch, stream.sums[0].data()); });
  }

  LaunchResult wait(uint32_t index) override {
    streams_[index].work.wait();
    return streams_[index].result;
  }

 private:
  DeviceInfo info_;
  std::vector<CpuStream> streams_;
  uint32_t stream_count_ = 0;
  uint32_t pixel_capacity_ = 0;
  uint32_t allocation_count_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device() { return std::make_unique<CpuDevice>(); }

}  // namespace tiletrace
