// Interprets OpenEXR headers: which channels hold the color, and in which primaries.
#pragma once

#include <ImfHeader.h>

#include <array>
#include <span>
#include <string>

#include "host/image/image.h"

namespace tiletrace {

struct ExrColorChannels {
  int part = 0;
  std::array<std::string, 3> color;  // a gray image has only the first name
  std::string alpha;

  bool is_gray() const { return color[1].empty(); }
};

// Prefers channels outside any layer, then a layer with the name of a final image, such as
// Blender's Combined, then the first color layer, and then the first channel.
ExrColorChannels select_color_channels(std::span<const Imf::Header> headers);

// Converts from the header's chromaticities, if it has any, and clips colors outside the gamut.
// As in Mitsuba, the white point is not adapted. Throws Iex::InputExc for degenerate primaries.
void convert_to_rec709(const Imf::Header& header, Image& image);

}  // namespace tiletrace
