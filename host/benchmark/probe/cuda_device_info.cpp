#include "host/benchmark/probe/cuda_probe.h"

namespace tiletrace {
namespace {

constexpr double kMiB = 1 << 20;

std::vector<NamedCell> get_device_properties(GpuProbe& gpu) {
  const cuda::DeviceProperties& properties = gpu.get_modules().get_properties();
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  cuda::check(cudaMemGetInfo(&free_bytes, &total_bytes), "query the GPU's memory");

  return {
      {"name", properties.name},
      {"compute capability", Cell(properties.compute_capability / 10.0, 1)},
      {"multiprocessors", properties.multiprocessor_count},
      {"rated clock MHz", 1e3 * gpu.get_rated_clock()},
      {"running clock MHz", 1e3 * gpu.get_measured_clock()},
      {"memory clock MHz", 1e-3 * gpu.get_attribute(cudaDevAttrMemoryClockRate)},
      {"memory MiB", total_bytes / kMiB},
      {"memory bus bits", gpu.get_attribute(cudaDevAttrGlobalMemoryBusWidth)},
      {"L2 MiB", Cell(gpu.get_attribute(cudaDevAttrL2CacheSize) / kMiB, 1)},
      {"warp size", gpu.get_attribute(cudaDevAttrWarpSize)},
      {"threads per multiprocessor", properties.threads_per_multiprocessor},
      {"warps per multiprocessor",
       1.0 * properties.threads_per_multiprocessor / gpu.get_attribute(cudaDevAttrWarpSize)},
      {"blocks per multiprocessor", gpu.get_attribute(cudaDevAttrMaxBlocksPerMultiprocessor)},
      {"registers per multiprocessor", gpu.get_attribute(cudaDevAttrMaxRegistersPerMultiprocessor)},
      {"shared KiB per multiprocessor",
       gpu.get_attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 1024.0},
  };
}

ProbedKernel query_kernel_attributes(const cuda::Stage& stage,
                                     const cuda::DeviceProperties& properties) {
  const cuda::KernelAttributes attributes = stage.kernel.get_attributes();
  ProbedKernel kernel{{{"name", stage.name},
                       {"variant", std::string(stage.embedded->variant)},
                       {"registers", attributes.register_count},
                       {"local bytes", attributes.local_bytes},
                       {"block size", stage.block_size},
                       {"suggested block size", stage.kernel.suggest_block_size()}}};
  for (const int size : kProbedBlockSizes) {
    const int block_count =
        size <= attributes.max_threads_per_block ? stage.kernel.get_resident_block_count(size) : 0;
    kernel.occupancy.push_back(1.0 * block_count * size / properties.threads_per_multiprocessor);
  }
  return kernel;
}

}  // namespace

// Building a pipeline for each module's features covers every variant of every path-tracing kernel.
void query_device_properties(GpuProbe& gpu, ProbeReport& report) {
  report.properties = get_device_properties(gpu);
  for (const cuda::EmbeddedModule& module : cuda::get_embedded_modules()) {
    const cuda::Pipeline pipeline(gpu.get_modules(), module.features, false, {});
    for (const cuda::Stage& stage : pipeline.get_stages()) {
      if (stage.embedded != &module) continue;
      report.kernels.push_back(query_kernel_attributes(stage, gpu.get_modules().get_properties()));
    }
  }
}

}  // namespace tiletrace
