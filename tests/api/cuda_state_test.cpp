// The library must leave the CUDA state of its host application unchanged. These tests act as that
// application, through the driver API.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <tiletrace/tiletrace.h>

#include <cstdlib>
#include <future>
#include <optional>

namespace tiletrace {
namespace {

constexpr int kPoolReleaseThreshold = 4;  // CU_MEMPOOL_ATTR_RELEASE_THRESHOLD
constexpr int kPoolPeakUsedBytes = 8;     // CU_MEMPOOL_ATTR_USED_MEM_HIGH

// Returns the CUresult, or -1 if no driver is installed.
template <class... Arguments>
int call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) return -1;
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...);
}

void* get_current_context() {
  void* context = nullptr;
  EXPECT_EQ(call_driver("cuCtxGetCurrent", &context), 0);
  return context;
}

// It uses every kind of GPU resource: textures, launch streams, passes and glare.
Job make_gpu_job() {
  Job job(TILETRACE_SOURCE_DIR "/scenes/materials.xml");
  job.set("device", "cuda").set("size", "96x64").set("spp", "4").set("glare", "true");
  job.set("passes", "depth").set("output", testing::TempDir() + "cuda_state_test.exr");
  if (std::getenv("TILETRACE_OIDN_LIBRARY") != nullptr) job.set("denoise", "true");
  return job;
}

// Checks the current context in callbacks, and after a render, a failed render and destruction.
void expect_context_to_be_preserved() {
  void* const expected = get_current_context();
  const auto check_context = [expected](double) {
    EXPECT_EQ(get_current_context(), expected);
    return true;
  };
  std::optional<Job> job = make_gpu_job();
  job->render({check_context});
  EXPECT_EQ(get_current_context(), expected);

  const auto abort_render = [](double fraction) {
    if (fraction > 0) throw std::runtime_error("aborted");
    return true;
  };
  EXPECT_THROW(job->set("spp", "1000000").render({abort_render}), std::runtime_error);
  EXPECT_EQ(get_current_context(), expected);

  job->set("spp", "4").render();
  job.reset();
  EXPECT_EQ(get_current_context(), expected);
}

class CudaState : public testing::Test {
 protected:
  void SetUp() override {
    if (!kBuildHasCuda || call_driver("cuInit", 0U) != 0) GTEST_SKIP() << "no GPU";
  }

#ifdef TILETRACE_HAS_CUDA
  static constexpr bool kBuildHasCuda = true;
#else
  static constexpr bool kBuildHasCuda = false;
#endif
};

TEST_F(CudaState, AThreadWithoutAContextGetsNone) {
  std::async(std::launch::async, expect_context_to_be_preserved).get();
}

TEST_F(CudaState, TheCallersContextStaysCurrent) {
  void* context = nullptr;
  ASSERT_EQ(call_driver("cuCtxCreate_v2", &context, 0U, 0), 0);
  expect_context_to_be_preserved();
  EXPECT_EQ(call_driver("cuCtxDestroy_v2", context), 0);
}

TEST_F(CudaState, ThePrimaryContextsFlagsAndTheDefaultPoolAreUnchanged) {
  make_gpu_job().render();
  unsigned flags = 1;
  int is_active = 0;
  ASSERT_EQ(call_driver("cuDevicePrimaryCtxGetState", 0, &flags, &is_active), 0);
  EXPECT_EQ(is_active, 1);
  EXPECT_EQ(flags, 0);
  void* pool = nullptr;
  ASSERT_EQ(call_driver("cuDeviceGetDefaultMemPool", &pool, 0), 0);
  for (const int attribute : {kPoolReleaseThreshold, kPoolPeakUsedBytes}) {
    uint64_t value = 1;
    ASSERT_EQ(call_driver("cuMemPoolGetAttribute", pool, attribute, &value), 0);
    EXPECT_EQ(value, 0) << "attribute " << attribute;
  }
}

TEST_F(CudaState, AJobCanBeDestroyedAtProcessExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto render_and_exit = [] {
    static Job job = make_gpu_job();
    job.render();
    std::exit(0);
  };
  EXPECT_EXIT(render_and_exit(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tiletrace
