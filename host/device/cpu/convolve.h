// 2D convolution of one channel on the CPU.
#pragma once

#include "cuda/kernels/glare_config.h"

namespace tiletrace {

// Sums in the same order as the GPU kernel.
void convolve_on_cpu(const Convolution& convolution);

// Computes one output pixel in double precision, as a reference for tests.
double convolve_pixel_in_double(const Convolution& convolution, int x, int y);

}  // namespace tiletrace
