#include "host/image/exr_color.h"

#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfStandardAttributes.h>

#include <algorithm>
#include <stdexcept>

#include "host/image/codecs.h"
#include "host/support/parallel.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

constexpr std::array<const char*, 4> kChannelSuffixes[] = {{"R", "G", "B", "A"},
                                                           {"r", "g", "b", "a"},
                                                           {"red", "green", "blue", "alpha"},
                                                           {"Y", "", "", "A"}};

// The names that Blender, Arnold, Houdini, Nuke and others give to the final image.
constexpr std::string_view kFinalLayerNames[] = {"combined", "beauty", "rgba",  "rgb",
                                                 "c",        "image",  "color", "finalimage"};

// In order of preference.
enum class LayerRank : uint8_t { Unnamed, UnnamedGray, Final, Other, None };

// `layer` is a dotted path, such as "ViewLayer.Combined".
LayerRank rank_layer(std::string_view layer, bool is_gray) {
  if (layer.empty()) return is_gray ? LayerRank::UnnamedGray : LayerRank::Unnamed;
  for (const std::string_view name : kFinalLayerNames) {
    const std::string path = "." + to_lowercase(layer) + ".";
    if (path.find("." + std::string(name) + ".") != std::string::npos && !is_gray)
      return LayerRank::Final;
  }
  return is_gray ? LayerRank::None : LayerRank::Other;
}

bool is_rec709(const Imf::Chromaticities& file) {
  constexpr float kTolerance = 1e-3F;
  const Imf::Chromaticities rec709;
  return file.red.equalWithAbsError(rec709.red, kTolerance) &&
         file.green.equalWithAbsError(rec709.green, kTolerance) &&
         file.blue.equalWithAbsError(rec709.blue, kTolerance) &&
         file.white.equalWithAbsError(rec709.white, kTolerance);
}

Imath::M44f make_rec709_matrix(const Imf::Chromaticities& chromaticities) try {
  return Imf::RGBtoXYZ(chromaticities, 1) * Imf::XYZtoRGB(Imf::Chromaticities(), 1);
} catch (const std::invalid_argument& error) {
  throw Iex::InputExc(error.what());
}

}  // namespace

ExrColorChannels select_color_channels(std::span<const Imf::Header> headers) {
  const Imf::ChannelList& first_channels = headers[0].channels();
  if (first_channels.begin() == first_channels.end())
    throw Iex::InputExc("The file has no channels.");
  ExrColorChannels best{0, {first_channels.begin().name()}, "A"};
  LayerRank best_rank = LayerRank::None;
  for (size_t part = 0; part < headers.size(); ++part) {
    const Imf::Header& header = headers[part];
    // In a multi-part file, the part's name identifies channels that have no prefix.
    const std::string part_name = headers.size() > 1 && header.hasName() ? header.name() : "";
    for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel) {
      const std::string name = channel.name();
      const std::string prefix = name.substr(0, name.rfind('.') + 1);
      for (const auto& [red, green, blue, alpha] : kChannelSuffixes) {
        if (name != prefix + red) continue;
        const bool is_gray = *green == '\0';
        const LayerRank rank = rank_layer(prefix.empty() && !is_gray ? part_name : prefix, is_gray);
        if (rank >= best_rank) continue;
        best_rank = rank;
        best = {static_cast<int>(part), {name}, prefix + alpha};
        if (!is_gray) best.color = {name, prefix + green, prefix + blue};
      }
    }
  }
  return best;
}

void convert_to_rec709(const Imf::Header& header, Image& image) {
  if (!Imf::hasChromaticities(header) || is_rec709(Imf::chromaticities(header))) return;
  const Imath::M44f matrix = make_rec709_matrix(Imf::chromaticities(header));
  // The matrix would turn an infinite channel into NaN in all three.
  replace_non_finite_values(image.pixels);
  for_each_index(image.pixels.size(), 65536, [&](size_t i) {
    Vec4& pixel = image.pixels[i];
    Imath::V3f color;
    matrix.multDirMatrix(Imath::V3f(pixel.x, pixel.y, pixel.z), color);
    pixel = with_w(max({color.x, color.y, color.z}, splat(0)), pixel.w);
  });
}

}  // namespace tiletrace
