// Resolves the sums of a launch to pixels. It is built without fast math, so that the pixels equal
// those of the host's film. The block size is kFilmBlockSize.
#include "cuda/kernels/film_config.h"
#include "cuda/kernels/resolve_config.h"

namespace tiletrace {

// One thread per pixel.
extern "C" __global__ void resolve_pixels(const __grid_constant__ ResolveLaunch launch) {
  const uint32_t index = blockIdx.x * kFilmBlockSize + threadIdx.x;
  if (index >= launch.pixel_count) return;
  const PixelOutput& output = launch.output;
  const PixelSum sum = launch.sums[index];
  if (output.array == nullptr) {
    write_output_pixel(output, sum, launch.staged_pixels, index);
  } else {
    const LaunchPixel pixel = launch.pixels[index];
    write_output_pixel(output, sum, output.array,
                       get_array_index(output, launch.first_view + pixel.view, pixel.position));
  }
}

}  // namespace tiletrace
