// Estimates the illuminance that a scene's punctual lights give its subject, without a BVH.
#pragma once

#include "host/scene/scene.h"

namespace tiletrace::gltf {

// Quantiles by surface area. They ignore shadows, spot cones and the surface's orientation.
struct Illuminance {
  double median = 0;
  double peak = 0;  // 5% of the area exceeds it
};

// The result is continuous in the lights' intensities and does not grow or vanish with the size of
// a ground plane or a dome. A small surface next to a light, such as its shade, has little effect.
Illuminance estimate_illuminance(const Scene& scene);

}  // namespace tiletrace::gltf
