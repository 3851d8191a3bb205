// Edits from arrays in GPU memory.
#ifdef TILETRACE_HAS_CUDA
#include <gtest/gtest.h>

#include "cuda/runtime.h"
#include "host/api/tiletrace/tiletrace.h"
#include "host/device/device.h"

namespace tiletrace {
namespace {

TEST(GpuVertices, ReplaceThePositions) {
  if (!open_device({}).fallback_reason.empty()) GTEST_SKIP() << "no GPU";
  const TriangleMesh mesh{.positions = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}, .triangles = {{0, 1, 2}}};
  EditableScene scene(Job({&mesh, 1}));
  scene.add_object("triangle", mesh);

  const std::vector<std::array<float, 3>> expected{{0, 0, 1}, {2, 0, 1}, {0, 3, 1}};
  const cuda::ScopedContext scope(cuda::open_gpu(0).context);
  const cuda::DeviceMemory memory = cuda::allocate_device(std::span(expected).size_bytes());
  const auto* positions = reinterpret_cast<const std::array<float, 3>*>(memory.get());
  cuda::copy_async(positions, expected.data(), expected.size(), cudaStreamLegacy);
  scene.set_gpu_vertices("triangle", 0, {positions, expected.size()});
  EXPECT_EQ(scene.get_positions("triangle"), expected);
}

}  // namespace
}  // namespace tiletrace
#endif
