#include "host/engine/lighting_decision.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace tiletrace {

std::string describe_lighting(const LightingDecision& decision) {
  if (decision.interior_strength > 0) {
    return fmt::format(
        "studio environment at strength {:.2g} and interior lights at strength {:.2g}, because the "
        "subject is enclosed and dark",
        decision.studio_strength, decision.interior_strength);
  }
  if (decision.studio_strength == 0) return "none, because the scene's own lights are sufficient";
  return fmt::format("studio environment at strength {:.2g}, because {}", decision.studio_strength,
                     decision.has_own_lights ? "the scene's own lights leave the subject dark"
                                             : "the scene has no lights");
}

Json serialize_lighting(const std::optional<LightingDecision>& decision) {
  if (!decision) return {};
  const auto round_strength = [](double strength) { return std::round(strength * 1e4) / 1e4; };
  return {{"studio", round_strength(decision->studio_strength)},
          {"interior", round_strength(decision->interior_strength)}};
}

}  // namespace tiletrace
