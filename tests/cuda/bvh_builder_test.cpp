// Compares the GPU's trees with those of the same stages on the host.
#ifdef TILETRACE_HAS_CUDA
#include <gtest/gtest.h>

#include "host/device/device.h"
#include "tests/support/cuda_trees.h"
#include "tests/support/host_trees.h"

namespace tiletrace {
namespace {

class CudaBvhBuilder : public testing::Test {
 protected:
  void SetUp() override {
    if (!open_device({}).fallback_reason.empty()) GTEST_SKIP() << "no GPU";
  }
};

// Builds a tree, and refits it to other primitives, with and without splits and a memory pool.
void expect_trees_match(const std::vector<Primitive>& input) {
  SCOPED_TRACE(testing::Message() << input.size() << " primitives");
  const cuda::DeviceProperties gpu = cuda::open_gpu(0);
  const cuda::ScopedContext scope(gpu.context);
  const cuda::MemoryPool memory_pool = cuda::make_memory_pool(gpu);
  const std::vector<Primitive> changed_input = make_terrain(input.size(), 1);
  for (cudaMemPool_t pool : {memory_pool.get(), cudaMemPool_t{}}) {
    const auto splits = pool != nullptr ? TriangleSplits::Enabled : TriangleSplits::Disabled;
    TestTree expected = build_host_ploc_tree(input, splits);
    CudaTree tree(input.size(), pool);
    tree.upload_input(input);
    tree.build_tree(splits);
    EXPECT_EQ(find_tree_error(tree.download_tree(), input), "");
    EXPECT_TRUE(is_identical(tree.download_tree(), expected));

    refit_host_tree(expected, changed_input);
    tree.upload_input(changed_input);
    tree.refit_tree();
    EXPECT_TRUE(is_identical(tree.download_tree(), expected));
  }
}

TEST_F(CudaBvhBuilder, MatchesTheHost) {
  for (const uint32_t count : {0, 1, 2, 3, 129, 5000, 300'000}) {
    expect_trees_match(make_terrain(count, 0));
  }
}

TEST_F(CudaBvhBuilder, MatchesTheHostOnSplitTriangles) {
  for (const uint32_t sliver_count : {10, 3000}) {
    std::vector<Primitive> input = make_terrain(20'000, 0);
    append_slivers(input, sliver_count, 0);
    expect_trees_match(input);
  }
}

TEST_F(CudaBvhBuilder, MatchesTheHostOnDifficultInputs) {
  for (const auto& input : make_difficult_inputs(20'000)) expect_trees_match(input);
}

}  // namespace
}  // namespace tiletrace
#endif
