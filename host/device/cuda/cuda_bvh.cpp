#include "host/device/cuda/cuda_bvh.h"

#include <deque>

#include "cuda/bvh_builder.h"
#include "cuda/scene_memory.h"

namespace tiletrace {
namespace {

template <class T>
Array<T> download_array(const T* source, size_t count, cudaStream_t stream) {
  Array<T> array(count);
  prefault_pages(array.data(), count * sizeof(T));
  if (count > 0) cuda::copy_async(array.data(), source, count, stream);
  cuda::synchronize_stream(stream, "copy a BVH from the GPU");
  return array;
}

}  // namespace

Bvh build_bvh_on_gpu(std::span<const Primitive> primitives, cudaMemPool_t pool) {
  const cuda::Stream stream = cuda::make_stream();
  std::deque<cuda::SceneBuffer> buffers;
  const auto allocate = [&]<class T>(T*& array, size_t count) {
    array = reinterpret_cast<T*>(
        buffers.emplace_back(count * sizeof(T), pool, stream.get()).get_address());
  };
  Primitive* input = nullptr;
  allocate(input, primitives.size());
  if (!primitives.empty()) {
    cuda::copy_async(input, primitives.data(), primitives.size(), stream.get());
  }

  BvhStorage tree{};
  const auto allocate_storage = [&](uint32_t node_count, uint32_t leaf_entry_count) {
    allocate(tree.nodes, tree.node_count = node_count);
    allocate(tree.primitives, tree.primitive_count = leaf_entry_count);
    allocate(tree.primitive_indices, leaf_entry_count);
    return tree;
  };
  const Box bounds = cuda::build_ploc_bvh(input, primitives.size(), TriangleSplits::Enabled,
                                          allocate_storage, pool, stream.get());
  return {download_array(tree.nodes, tree.node_count, stream.get()),
          download_array(tree.primitive_indices, tree.primitive_count, stream.get()), bounds};
}

}  // namespace tiletrace
