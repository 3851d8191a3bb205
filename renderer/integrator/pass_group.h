// One trace computes one group of passes, so a render pays only for the groups that it requests.
#pragma once

#include <cstdint>

namespace tiletrace {

enum class PassGroup : uint8_t {
  Surface,      // the members of PassPixel
  Coordinates,  // the members of CoordinatePixel, stored at the start of a PassPixel
  Filtered,     // PassPixel's albedo and normal, averaged over the image's samples that hit
  Flow,         // the members of FlowPixel
};
constexpr uint32_t kPassGroupCount = 4;

}  // namespace tiletrace
