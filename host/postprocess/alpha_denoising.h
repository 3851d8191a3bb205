// Denoises alpha, which is noisy under a shadow catcher's shadow and in transparent glass.
#pragma once

#include "host/postprocess/denoiser.h"
#include "host/postprocess/denoiser_features.h"

namespace tiletrace {

// Keeps the straight color of each pixel.
void denoise_alpha(Denoiser& denoiser, const DenoiserFeatures& features, Image& image);

}  // namespace tiletrace
