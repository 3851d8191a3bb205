// GPUs and drivers that lack a feature.
#ifdef TILETRACE_HAS_CUDA
#include <gmock/gmock.h>

#include <algorithm>

#include "cuda/module.h"
#include "host/api/tiletrace/tiletrace.h"
#include "host/device/device.h"

namespace {

bool is_pool_support_hidden = false;

}  // namespace

extern "C" cudaError_t __real_cudaDeviceGetAttribute(int*, cudaDeviceAttr, int);

extern "C" cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute,
                                                     int device_index) {
  const cudaError_t code = __real_cudaDeviceGetAttribute(value, attribute, device_index);
  if (attribute == cudaDevAttrMemoryPoolsSupported && is_pool_support_hidden) *value = 0;
  return code;
}

namespace tiletrace {
namespace {

class Compatibility : public testing::Test {
 protected:
  void SetUp() override {
    if (!open_device({}).fallback_reason.empty()) GTEST_SKIP() << "no GPU";
  }
  void TearDown() override { is_pool_support_hidden = false; }
};

TEST_F(Compatibility, AGpuWithoutMemoryPoolsRendersIdenticalPixels) {
  const auto render_scene = [] {
    Job job(TILETRACE_SOURCE_DIR "/scenes/materials.xml");
    return job.set("device", "cuda").set("size", "96x64").set("spp", "4").render();
  };
  const Rendering expected = render_scene();
  is_pool_support_hidden = true;
  ASSERT_EQ(cuda::make_memory_pool(cuda::open_gpu(0)), nullptr);
  EXPECT_TRUE(std::ranges::equal(render_scene().pixels(), expected.pixels()));
}

TEST_F(Compatibility, PtxThatIsNewerThanTheDriverIsExplained) {
  constexpr std::string_view kPtx = ".version 99.0\n.target sm_80\n.address_size 64\n";
  const cuda::ModuleCode code[] = {{80, true, kPtx.data(), kPtx.data() + kPtx.size()}};
  const cuda::EmbeddedModule embedded{"test", "full", 0, 32, code};
  const cuda::DeviceProperties gpu = cuda::open_gpu(0);
  const cuda::ScopedContext scope(gpu.context);
  EXPECT_THAT([&] { cuda::Module(embedded, gpu, 32, cuda::kMaxOptimizationLevel); },
              testing::ThrowsMessage<cuda::CudaError>(testing::HasSubstr("too old to compile")));
}

}  // namespace
}  // namespace tiletrace
#endif
