// Traces the queues of paths and shadow rays. Built once for each FEATURES in CMakeLists.txt.
#include "cuda/kernels/trace_queue.cuh"

namespace tiletrace {

extern "C" __global__ void trace_paths(const __grid_constant__ Wavefront wave) {
  trace_queue<FEATURES, PathRays>(wave);
}

extern "C" __global__ void trace_shadows(const __grid_constant__ Wavefront wave) {
  trace_queue<FEATURES, ShadowRays>(wave);
}

}  // namespace tiletrace
