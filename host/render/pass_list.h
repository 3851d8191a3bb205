// The passes that --passes can select.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "renderer/integrator/pass_group.h"

namespace tiletrace {

struct Pass {
  enum class Kind : uint8_t { Length, Direction, Color, Fraction, Id, Coordinate, Flow };

  std::string_view name;
  Kind kind;
  size_t offset;                         // in a PassPixel
  std::string_view channels;             // one letter for each, as EXR names them
  PassGroup group = PassGroup::Surface;  // the trace whose pixels hold the values
};

// Parses comma-separated names, "all" or "none". Returns each pass once, in a fixed order.
// "all" selects the passes of PassGroup::Surface, which cost one trace. Throws UsageError.
std::vector<Pass> parse_passes(std::string_view text);

bool has_pass_group(std::span<const Pass> passes, PassGroup group);

}  // namespace tiletrace
