#include "host/benchmark/probe/convolution.h"

#include "cuda/kernels/probe_config.h"
#include "host/benchmark/probe/microbenchmarks.h"
#include "host/device/cpu/convolve.h"
#include "host/support/stopwatch.h"

namespace tiletrace {
namespace {

constexpr int kWidth = 1920;
constexpr int kHeight = 1080;
constexpr double kTolerance = 2e-5;

std::vector<float> make_random_values(uint32_t count, uint32_t seed) {
  std::vector<float> values(count);
  for (uint32_t i = 0; i < count; ++i) values[i] = to_unit_float(hash(i, seed));
  return values;
}

}  // namespace

ConvolutionProblem::ConvolutionProblem()
    : image(make_random_values(kWidth * kHeight, 1)),
      filter(make_random_values(kProbeFilterWidth * kProbeFilterHeight, 2)) {}

Convolution ConvolutionProblem::make_job() const {
  return {image.data(),
          filter.data(),
          nullptr,
          kWidth,
          kHeight,
          kProbeFilterWidth,
          kProbeFilterHeight,
          kProbeFilterWidth / 2,
          kProbeFilterHeight / 2};
}

double ConvolutionProblem::get_gigaflop_count() const {
  return kGiga * 2 * image.size() * filter.size();
}

bool ConvolutionProblem::verify_output(std::span<const float> output) const {
  return verify_sample(image.size(), [&](uint32_t i) {
    const double expected = convolve_pixel_in_double(make_job(), i % kWidth, i / kWidth);
    return std::abs(output[i] - expected) < kTolerance * expected;
  });
}

void probe_convolution(Harness& harness) {
  const ConvolutionProblem problem;
  std::vector<float> output(problem.image.size());
  Convolution job = problem.make_job();
  job.output = output.data();
  const auto run = [&job] {
    const Stopwatch stopwatch;
    convolve_on_cpu(job);
    return stopwatch.get_seconds();
  };
  harness.measure({kGlareRow, "GFLOP/s"}, {problem.get_gigaflop_count(), run,
                                           [&] { return problem.verify_output(output); }});
}

}  // namespace tiletrace
