// The interface of the CUDA and CPU devices.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/device/bvh.h"
#include "host/device/changed_memory.h"
#include "host/device/device_choice.h"
#include "host/device/launch_settings.h"
#include "host/device/result_buffer.h"
#include "host/device/scene_data.h"
#include "renderer/integrator/film.h"
#include "renderer/integrator/path.h"

namespace tiletrace {

// A scene in one device's memory. It must not outlive the device.
struct DeviceScene {
  virtual ~DeviceScene() = default;
  SceneView view;
  Features features = 0;
  size_t primitive_count = 0;
  size_t bytes = 0;
};

struct PixelOutput;

// The work submitted to a stream at once: the same sample count for every pixel of some tiles.
struct Launch {
  const DeviceScene* scene = nullptr;
  PathSettings settings;
  std::vector<CameraView> views;
  std::vector<Tile> tiles;
  uint32_t pixel_count = 0;
  uint32_t sample_count = 0;
  bool has_longer_paths = false;  // relative to the previous launch's
  // If set, the launch takes all samples of its pixels, and the device resolves them.
  const PixelOutput* output = nullptr;
  uint32_t first_view = 0;  // the job's index of views[0]
};

struct LaunchResult {
  std::span<const PixelSum> sums;  // in tile order, row-major within a tile; empty with an output
  uint64_t ray_count = 0;
  std::span<const std::byte> pixels;  // in the same order, for an output without an array
};

// Upper bounds on a launch.
struct LaunchSize {
  uint32_t path_count = 0;
  uint32_t pixel_count = 0;
  uint32_t tile_count = 0;
  // The pixel count of launches whose results return to the host. TileScheduler sets it.
  uint32_t host_pixel_count = 0;

  bool operator==(const LaunchSize&) const = default;
};

// A path-tracing kernel, with the attributes that the driver reports.
struct KernelReport {
  std::string name;
  std::string variant;
  bool compiled_at_run_time = false;
  uint32_t max_registers = 0;
  uint32_t register_count = 0;
  uint32_t local_bytes = 0;
  uint32_t block_size = 0;
  uint32_t block_count = 0;
  double occupancy = 0;  // resident warps, as a fraction of the maximum
};

struct DeviceInfo {
  std::string name;
  bool is_gpu = false;
  std::string driver;
  // The launch size that saturates the device, and the minimum path count of an efficient launch.
  LaunchSize full_launch;
  uint32_t min_path_count = 1;
  int gpu_index = 0;  // a GPU's CUDA index
};

// Statistics of a device's pool of render buffers.
struct PoolStats {
  size_t bytes = 0;
  uint32_t allocation_count = 0;
};

struct Convolution;
struct PassArray;
struct PassView;
struct PassPixel;

// `upload`, `build_bvh`, `trace_passes` and `convolve` are thread-safe. The other methods must be
// called by one thread at a time.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& get_info() const = 0;
  virtual PoolStats get_pool_stats() const = 0;
  virtual std::shared_ptr<DeviceScene> upload(std::shared_ptr<const SceneData> scene_data) = 0;
  // Follows a change of the data that `scene` was uploaded from. No launch may be using `scene`,
  // which is invalid after an exception.
  virtual void update(DeviceScene& scene, const SceneData& scene_data,
                      const ChangedMemory& changed) = 0;

  // Builds with PLOC. All devices give the same tree. It keeps degenerate triangles, so leaf
  // entries must be copied with make_leaf_primitive.
  virtual Bvh build_bvh(std::span<const Primitive> primitives) = 0;

  // Blocks until `pixels` is filled. Runs concurrently with the launches in flight.
  virtual void trace_passes(const DeviceScene& scene, const PassView& view, PassPixel* pixels) = 0;

  // Fills `arrays`, which are in the device's memory, with the pixels of `views`, which have equal
  // sizes and fewer than 2^32 pixels in total. Otherwise like trace_passes, and thread-safe.
  virtual void trace_pass_arrays(const DeviceScene& scene, std::span<const PassView> views,
                                 std::span<const PassArray> arrays) = 0;

  // The contents are uninitialized. `size_bytes` is positive.
  virtual std::shared_ptr<ResultBuffer> allocate_result(size_t size_bytes) = 0;

  // Convolves arrays in host memory. All devices give bitwise identical results, except for
  // subnormal numbers.
  virtual void convolve(const Convolution& convolution) = 0;

  // Applies to subsequent calls. Throws UsageError if the settings exceed the device's limits.
  virtual void configure(const LaunchSettings& settings) = 0;

  // Loads the scene's kernels, compiling them if necessary, ahead of its first launch.
  virtual std::vector<KernelReport> load_kernels(const DeviceScene& scene) = 0;

  // Grows the pool for launches of the requested size. No launch may be in flight. Returns the path
  // capacity, which is lower if memory is insufficient, but at least the pixel count.
  virtual uint32_t reserve(const LaunchSize& requested) = 0;

  // Asynchronous. `launch` must remain unchanged until `wait` returns.
  virtual void launch(uint32_t stream_index, const Launch& launch) = 0;

  // The result stays valid until the stream's second launch from now, or the next `reserve`.
  virtual LaunchResult wait(uint32_t stream_index) = 0;
};

struct OpenedDevice {
  std::unique_ptr<Device> device;
  std::string fallback_reason;  // why Auto chose the CPU
};

OpenedDevice open_device(const DeviceChoice& choice);
std::unique_ptr<Device> open_cpu_device();
std::unique_ptr<Device> open_cuda_device(int index);

}  // namespace tiletrace
