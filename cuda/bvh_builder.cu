// Runs the stages of renderer/bvh/ on a CUDA stream, with CUB's sort and scan.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/bvh_builder.h"
#include "renderer/bvh/pipeline.h"

namespace tiletrace::cuda {
namespace {

constexpr uint32_t kBlockSize = 128;

template <class Stage>
__global__ void __launch_bounds__(kBlockSize) run_bvh_stage(uint32_t count, Stage stage) {
  const uint32_t index = blockIdx.x * kBlockSize + threadIdx.x;
  if (index < count) stage(index);
}

// Both functions release the memory only after the work that is already on the stream.
struct ScratchDeleter {
  bool is_pooled;
  cudaStream_t stream;

  void operator()(void* memory) const {
    is_pooled ? cudaFreeAsync(memory, stream) : cudaFree(memory);
  }
};

template <class T>
struct ScratchArray {
  std::unique_ptr<T, ScratchDeleter> memory;

  T* data() const { return memory.get(); }
};

// See renderer/bvh/pipeline.h for the interface.
class CudaExecutor {
 public:
  CudaExecutor(cudaMemPool_t pool, cudaStream_t stream) : pool_(pool), stream_(stream) {}

  template <class T>
  ScratchArray<T> allocate(size_t count) const {
    const size_t size_bytes = count * sizeof(T);
    void* memory = nullptr;
    const cudaError_t code = pool_ != nullptr
                                 ? cudaMallocFromPoolAsync(&memory, size_bytes, pool_, stream_)
                                 : cudaMalloc(&memory, size_bytes);
    if (code == cudaErrorMemoryAllocation) {
      throw make_out_of_memory_error(size_bytes, "the BVH builder");
    }
    check(code, "allocate GPU memory");
    return {{static_cast<T*>(memory), ScratchDeleter{pool_ != nullptr, stream_}}};
  }

  template <class Stage>
  void run_stage(uint32_t count, const Stage& stage) const {
    if (count == 0) return;
    run_bvh_stage<<<(count - 1) / kBlockSize + 1, kBlockSize, 0, stream_>>>(count, stage);
    check(cudaGetLastError(), "launch a stage of the BVH builder");
  }

  void sort_pairs(const uint64_t* keys, const uint32_t* values, uint32_t* sorted_values,
                  uint32_t count) const {
    const ScratchArray<uint64_t> sorted_keys = allocate<uint64_t>(count);
    size_t size_bytes = 0;
    const auto call_cub = [&](void* storage) {
      check(cub::DeviceRadixSort::SortPairs(storage, size_bytes, keys, sorted_keys.data(), values,
                                            sorted_values, count, 0, 64, stream_),
            "sort on the GPU");
    };
    call_cub(nullptr);  // sets size_bytes
    call_cub(allocate<std::byte>(size_bytes).data());
  }

  // Scans are frequent, so they share their temporary storage.
  void scan_in_place(uint32_t* values, uint32_t count) {
    size_t size_bytes = 0;
    const auto call_cub = [&](void* storage) {
      check(cub::DeviceScan::ExclusiveSum(storage, size_bytes, values, values, count, stream_),
            "compute a prefix sum on the GPU");
    };
    call_cub(nullptr);  // sets size_bytes
    if (size_bytes > scan_storage_bytes_) {
      scan_storage_ = allocate<std::byte>(size_bytes);
      scan_storage_bytes_ = size_bytes;
    }
    call_cub(scan_storage_.data());
  }

  // The waits are shorter than waking a thread, so this does not use synchronize_stream.
  template <class T>
  T read_value(const T* address) const {
    T value;
    copy_async(&value, address, 1, stream_);
    check(cudaStreamSynchronize(stream_), "build a BVH");
    return value;
  }

 private:
  cudaMemPool_t pool_;
  cudaStream_t stream_;
  ScratchArray<std::byte> scan_storage_;
  size_t scan_storage_bytes_ = 0;
};

}  // namespace

Box build_ploc_bvh(const Primitive* primitives, uint32_t primitive_count, TriangleSplits splits,
                   const AllocateBvhStorage& allocate_storage, cudaMemPool_t pool,
                   cudaStream_t stream) {
  CudaExecutor executor(pool, stream);
  return build_ploc_tree(executor, primitives, primitive_count, splits, allocate_storage);
}

Box refit_bvh(const Primitive* primitives, const BvhStorage& tree, cudaMemPool_t pool,
              cudaStream_t stream) {
  CudaExecutor executor(pool, stream);
  return refit_tree(executor, primitives, tree);
}

}  // namespace tiletrace::cuda
