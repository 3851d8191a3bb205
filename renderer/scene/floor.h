// The floor and the background, which are not geometry: they have no bounds, ids or passes.
#pragma once

#include "renderer/scene/light.h"

namespace tiletrace {

enum class FloorKind : uint8_t { None, Diffuse, ShadowCatcher };

// An infinite Lambertian plane, which exists only for rays that start above it.
struct Floor {
  FloorKind kind = FloorKind::None;
  Vec3 normal{0, 1, 0};
  float height = 0;  // along `normal`
  Vec3 color{0, 0, 0};
  float shadow_fade = 0;  // from the image's border, as a fraction of its width or height
  // Set by the renderer for a shadow catcher: the environment's irradiance on the unoccluded plane,
  // and the distribution of that, in the layout of EnvironmentLight::distribution.
  float environment_irradiance = 0;
  const DistributionEntry* distribution = nullptr;
};

struct Background {
  // A transparent image is exact when it is composited over this color, which must be positive.
  Vec3 color{1, 1, 1};
  bool is_visible_through_glass = false;
};

}  // namespace tiletrace
