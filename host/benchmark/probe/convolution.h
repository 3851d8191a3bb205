// The convolution benchmark: a 129x47 filter over one channel of a 1920x1080 image.
#pragma once

#include <span>
#include <vector>

#include "cuda/kernels/glare_config.h"
#include "host/benchmark/probe/harness.h"

namespace tiletrace {

struct ConvolutionProblem {
  ConvolutionProblem();

  // The job refers to `image` and `filter`, and has no output buffer.
  Convolution make_job() const;
  double get_gigaflop_count() const;
  // Compares a sample of `output` with a double-precision reference.
  bool verify_output(std::span<const float> output) const;

  std::vector<float> image;
  std::vector<float> filter;
};

constexpr const char* kGlareRow = "129x47, as glare does it";

}  // namespace tiletrace
