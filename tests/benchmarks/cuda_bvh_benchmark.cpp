// Prints the speed of the GPU's BVH build and refit, and validates their trees.
#include <fmt/core.h>

#include <algorithm>

#include "host/support/stopwatch.h"
#include "tests/support/cuda_trees.h"

namespace tiletrace {
namespace {

// Times the first call and the median of further calls, which includes all synchronization.
template <class Function>
bool run_benchmark(const char* name, CudaTree& tree, const std::vector<Primitive>& input,
                   Function function) {
  tree.upload_input(input);
  std::vector<double> seconds(8);
  for (double& duration : seconds) {
    const Stopwatch stopwatch;
    function();
    duration = stopwatch.get_seconds();
  }
  std::sort(seconds.begin() + 1, seconds.end());
  const double median = seconds[seconds.size() / 2];
  const std::string error = find_tree_error(tree.download_tree(), input);
  fmt::print("{} {:>9} {:>9.3f} {:>10.3f} {:>13.1f}  {}\n", name, input.size(), 1e3 * seconds[0],
             1e3 * median, 1e-6 * static_cast<double>(input.size()) / median,
             error.empty() ? "valid" : error);
  return error.empty();
}

bool run_benchmarks() {
  const cuda::DeviceProperties gpu = cuda::open_gpu(0);
  const cuda::ScopedContext scope(gpu.context);
  const cuda::MemoryPool pool = cuda::make_memory_pool(gpu);
  fmt::print("{}\n      triangles  first ms  median ms  Mtriangles/s\n", gpu.name);
  bool is_valid = true;
  for (const uint32_t count : {10'000, 100'000, 500'000, 1'000'000, 10'000'000}) {
    CudaTree tree(count, pool.get());
    is_valid &= run_benchmark("build", tree, make_terrain(count, 0),
                              [&] { tree.build_tree(TriangleSplits::Enabled); });
    is_valid &= run_benchmark("refit", tree, make_terrain(count, 1), [&] { tree.refit_tree(); });
  }
  return is_valid;
}

}  // namespace
}  // namespace tiletrace

int main() {
  try {
    return tiletrace::run_benchmarks() ? 0 : 1;
  } catch (const std::exception& error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
