// How much default lighting a scene received, and the reports of that decision.
#pragma once

#include <optional>
#include <string>

#include "host/support/json.h"

namespace tiletrace {

// Both strengths are from 0 to 1, before --env-strength.
struct LightingDecision {
  float studio_strength = 0;
  float interior_strength = 0;
  bool has_own_lights = false;
};

// One sentence for the user.
std::string describe_lighting(const LightingDecision& decision);

// Null for a scene that cannot get default lighting.
Json serialize_lighting(const std::optional<LightingDecision>& decision);

}  // namespace tiletrace
