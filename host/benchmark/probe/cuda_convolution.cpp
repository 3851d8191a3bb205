#include "host/benchmark/probe/convolution.h"
#include "host/benchmark/probe/cuda_probe.h"
#include "host/benchmark/probe/microbenchmarks.h"

namespace tiletrace {
namespace {

// One per color channel, as in the glare effect.
constexpr uint32_t kLaunchCount = 3;

cudaResourceDesc make_image_resource(float* image, const Convolution& job) {
  const auto width = static_cast<size_t>(job.width);
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {image,
                          {32, 0, 0, 0, cudaChannelFormatKindFloat},
                          width,
                          static_cast<size_t>(job.height),
                          width * sizeof(float)};
  return resource;
}

}  // namespace

void probe_convolution(GpuProbe& gpu) {
  const ConvolutionProblem problem;
  const auto pixel_count = static_cast<uint32_t>(problem.image.size());
  auto* image = reinterpret_cast<float*>(gpu.reset_job(0).data);
  float* filter = image + 2 * pixel_count;
  gpu.copy(image, problem.image.data(), pixel_count * sizeof(float));
  gpu.copy(filter, problem.filter.data(), problem.filter.size() * sizeof(float));
  Convolution job = problem.make_job();
  job.image = image;
  job.output = image + pixel_count;
  job.filter = filter;

  const auto measure = [&](const char* name, const ProbeKernel& kernel, const auto& argument) {
    gpu.clear(job.output, pixel_count * sizeof(float));
    gpu.get_harness().measure(
        {name, "GFLOP/s", gpu.get_peak_flops()},
        {kLaunchCount * problem.get_gigaflop_count(),
         [&] { return gpu.measure_seconds(kernel, argument, kLaunchCount); },
         [&] { return problem.verify_output(gpu.download(job.output, pixel_count)); }});
  };
  const ProbeTexture texture(make_image_resource(image, job));
  measure("129x47, through a texture",
          {gpu.load_kernel("convolve_texture").kernel,
           (pixel_count + kProbeBlockSize - 1) / kProbeBlockSize},
          TextureConvolution{job, texture.get_handle()});
  measure(kGlareRow,
          {gpu.load_kernel("convolve", "glare").kernel, count_glare_tiles(job), kGlareBlockSize},
          job);
}

}  // namespace tiletrace
