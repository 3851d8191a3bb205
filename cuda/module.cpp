#include "cuda/module.h"

#include <fmt/core.h>

#include "cuda/driver.h"

namespace tiletrace::cuda {
namespace {

// Native code runs on later GPUs of the same major version, and PTX on all later GPUs.
const ModuleCode* find_code(const EmbeddedModule& embedded, int compute_capability, bool is_ptx) {
  const ModuleCode* best = nullptr;
  for (const ModuleCode& code : embedded.code) {
    const bool is_compatible = code.compute_capability <= compute_capability &&
                               (is_ptx || code.compute_capability / 10 == compute_capability / 10);
    if (code.is_ptx == is_ptx && is_compatible &&
        (best == nullptr || code.compute_capability > best->compute_capability))
      best = &code;
  }
  return best;
}

auto get_unload_function() { return DRIVER(cuModuleUnload); }

}  // namespace

const EmbeddedModule& find_module(std::string_view source, Features features) {
  for (const EmbeddedModule& module : get_embedded_modules()) {
    if (module.source == source && (features & ~module.features) == 0) return module;
  }
  throw std::logic_error(fmt::format("no {} kernel has the features {:#x}", source, features));
}

Module::Module(const EmbeddedModule& embedded, const DeviceProperties& gpu, uint32_t max_registers,
               uint32_t opt_level) {
  const bool has_built_in_settings =
      max_registers == embedded.max_registers && opt_level == kMaxOptimizationLevel;
  const ModuleCode* code =
      has_built_in_settings ? find_code(embedded, gpu.compute_capability, false) : nullptr;
  if (code == nullptr) code = find_code(embedded, gpu.compute_capability, true);
  if (code == nullptr) {
    throw CudaError(
        cudaErrorNoKernelImageForDevice,
        fmt::format("this build has no code for {} (compute capability {}.{})", gpu.name,
                    gpu.compute_capability / 10, gpu.compute_capability % 10));
  }
  get_unload_function();  // It cannot be resolved in a destructor that runs at process exit.
  is_jit_compiled_ = code->is_ptx;
  CUjit_option options[] = {CU_JIT_MAX_REGISTERS, CU_JIT_OPTIMIZATION_LEVEL};
  uintptr_t values[] = {max_registers, opt_level};
  CUmodule module = nullptr;
  const CUresult result = DRIVER(cuModuleLoadDataEx)(&module, code->begin, is_jit_compiled_ ? 2 : 0,
                                                     options, reinterpret_cast<void**>(values));
  // Minor version compatibility covers native code, but not PTX.
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw CudaError(
        cudaErrorUnsupportedPtxVersion,
        fmt::format("the driver ({}) is too old to compile this build's PTX ({}), which "
                    "the {} kernels need on {} with {} registers and optimization "
                    "level {}; update the driver, or rebuild with its CUDA version",
                    format_version(gpu.driver_version), format_version(CUDART_VERSION),
                    embedded.source, gpu.name, max_registers, opt_level));
  }
  check(result, "load the kernels");
  module_ = {module, {gpu.context}};
}

void Module::unload(CUmodule module) { get_unload_function()(module); }

Kernel Module::get_kernel(const char* name) const {
  CUfunction function = nullptr;
  check(DRIVER(cuModuleGetFunction)(&function, module_.get(), name), "load a kernel");
  return Kernel(function);
}

KernelAttributes Kernel::get_attributes() const {
  const auto query = [this](CUfunction_attribute attribute) {
    int value = 0;
    check(DRIVER(cuFuncGetAttribute)(&value, attribute, function_), "query a kernel");
    return value;
  };
  return {query(CU_FUNC_ATTRIBUTE_NUM_REGS), query(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
          query(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)};
}

int Kernel::get_resident_block_count(uint32_t block_size) const {
  int block_count = 0;
  check(DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&block_count, function_,
                                                            static_cast<int>(block_size), 0),
        "query a kernel's occupancy");
  return block_count;
}

int Kernel::suggest_block_size() const {
  int block_count = 0;
  int block_size = 0;
  check(
      DRIVER(cuOccupancyMaxPotentialBlockSize)(&block_count, &block_size, function_, nullptr, 0, 0),
      "query a kernel's occupancy");
  return block_size;
}

void Kernel::launch_untyped(uint32_t block_count, uint32_t block_size, cudaStream_t stream,
                            const void* argument) const {
  void* arguments[] = {const_cast<void*>(argument)};
  check(DRIVER(cuLaunchKernel)(function_, block_count, 1, 1, block_size, 1, 1, 0, stream, arguments,
                               nullptr),
        "launch a kernel");
}

}  // namespace tiletrace::cuda
