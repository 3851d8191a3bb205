// Loads the embedded kernels: as native code, or by JIT compilation of their PTX if the register
// limit or the optimization level differs from the built-in one.
#pragma once

#include <span>
#include <string_view>

#include "cuda/runtime.h"
#include "renderer/scene/features.h"

struct CUmod_st;

namespace tiletrace::cuda {

struct ModuleCode {
  int compute_capability;
  bool is_ptx;
  const char* begin;  // null-terminated
  const char* end;
};

struct EmbeddedModule {
  std::string_view source;  // "trace" for kernels/trace.cu
  std::string_view variant;
  Features features;
  uint32_t max_registers;  // the built-in limit per thread
  std::span<const ModuleCode> code;
};

// In the order of CMakeLists.txt, which lists a source's variants by increasing feature set.
std::span<const EmbeddedModule> get_embedded_modules();

// Returns the first variant that has all of `features`.
const EmbeddedModule& find_module(std::string_view source, Features features);

constexpr uint32_t kMaxOptimizationLevel = 4;

struct KernelAttributes {
  int register_count = 0;
  int local_bytes = 0;
  int max_threads_per_block = 0;
};

class Kernel {
 public:
  Kernel() = default;
  explicit Kernel(CUfunc_st* function) : function_(function) {}

  KernelAttributes get_attributes() const;
  int get_resident_block_count(uint32_t block_size) const;  // on one multiprocessor
  int suggest_block_size() const;

  template <class Argument>
  void launch(uint32_t block_count, uint32_t block_size, cudaStream_t stream,
              const Argument& argument) const {
    launch_untyped(block_count, block_size, stream, &argument);
  }

 private:
  void launch_untyped(uint32_t block_count, uint32_t block_size, cudaStream_t stream,
                      const void* argument) const;

  CUfunc_st* function_ = nullptr;
};

class Module {
 public:
  Module(const EmbeddedModule& embedded, const DeviceProperties& gpu, uint32_t max_registers,
         uint32_t opt_level);

  Kernel get_kernel(const char* name) const;
  bool is_jit_compiled() const { return is_jit_compiled_; }

 private:
  static void unload(CUmod_st* module);

  std::unique_ptr<CUmod_st, Deleter<unload>> module_;
  bool is_jit_compiled_ = false;
};

}  // namespace tiletrace::cuda
