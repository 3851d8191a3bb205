// A TestTree in GPU memory. Every function needs a current CUDA context.
#pragma once

#include "cuda/bvh_builder.h"
#include "tests/support/tree_validator.h"

namespace tiletrace {

class CudaTree {
 public:
  CudaTree(uint32_t primitive_count, cudaMemPool_t pool)
      : pool_(pool), input_count_(primitive_count) {
    const uint32_t entry_count = get_max_leaf_entry_count(primitive_count);
    storage_ = {
        .nodes = allocate<WideNode>(TestTree::kNodeOffset + get_max_node_count(entry_count)),
        .primitives = allocate<Primitive>(TestTree::kPrimitiveOffset + entry_count),
        .primitive_indices = allocate<uint32_t>(entry_count + 1),
        .node_offset = TestTree::kNodeOffset,
        .primitive_offset = TestTree::kPrimitiveOffset};
    input_ = allocate<Primitive>(primitive_count + 1);
  }

  void upload_input(const std::vector<Primitive>& input) {
    if (!input.empty()) cuda::copy_async(input_, input.data(), input.size(), stream_.get());
    cuda::synchronize_stream(stream_.get(), "upload the primitives");
  }

  void build_tree(TriangleSplits splits) {
    const auto get_storage = [this](uint32_t node_count, uint32_t entry_count) {
      storage_.primitive_count = entry_count;
      storage_.node_count = node_count;
      return storage_;
    };
    bounds_ = cuda::build_ploc_bvh(input_, input_count_, splits, get_storage, pool_, stream_.get());
  }

  void refit_tree() { bounds_ = cuda::refit_bvh(input_, storage_, pool_, stream_.get()); }

  TestTree download_tree() const {
    TestTree tree{.bounds = bounds_};
    tree.allocate_storage(storage_.node_count, storage_.primitive_count);
    const auto download = [this](auto& array, const auto* source) {
      if (!array.empty()) cuda::copy_async(array.data(), source, array.size(), stream_.get());
    };
    download(tree.nodes, storage_.nodes);
    download(tree.primitives, storage_.primitives);
    download(tree.primitive_indices, storage_.primitive_indices);
    cuda::synchronize_stream(stream_.get(), "download the tree");
    return tree;
  }

 private:
  template <class T>
  T* allocate(size_t count) {
    void* memory = allocations_.emplace_back(cuda::allocate_device(count * sizeof(T))).get();
    cuda::check(cudaMemsetAsync(memory, 0, count * sizeof(T), stream_.get()), "clear GPU memory");
    return static_cast<T*>(memory);
  }

  cudaMemPool_t pool_;
  uint32_t input_count_;
  cuda::Stream stream_ = cuda::make_stream();
  std::vector<cuda::DeviceMemory> allocations_;
  Primitive* input_;
  BvhStorage storage_;
  Box bounds_;
};

}  // namespace tiletrace
