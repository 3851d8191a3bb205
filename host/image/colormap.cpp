#include "host/image/colormap.h"

#include <algorithm>
#include <array>

namespace tiletrace {
namespace {

// A polynomial over [-1, 1] for each sRGB channel, with the highest power first.
struct Colormap {
  std::string_view name;
  double coefficients[3][10];
};

// All but the last are least-squares fits to Matplotlib's maps, from tools/fit_colormaps.py.
constexpr Colormap kColormaps[] = {
    // The maximum error is 2 of 255.
    {"viridis",
     {{-1.125, 0.343, 2.92, -0.731, -2.899, 0.232, 1.588, 0.663, -0.124, 0.125},
      {0.067, -0.056, -0.091, 0.178, 0.021, -0.237, -0.014, 0.004, 0.469, 0.565},
      {0.431, 0.586, -0.637, -0.691, 0.609, 0.132, -0.406, -0.338, -0.087, 0.551}}},
    // The maximum error is 3 of 255.
    {"plasma",
     {{0.13, -0.155, -0.08, 0.235, -0.155, -0.152, 0.077, -0.228, 0.47, 0.796},
      {-1.032, 0.289, 2.478, -0.902, -1.918, 0.938, 0.388, -0.105, 0.555, 0.28},
      {-0.232, -0.617, 0.397, 1.444, -0.173, -1.095, 0.283, 0.134, -0.468, 0.471}}},
    // The maximum error is 5 of 255.
    {"inferno",
     {{0.691, 0.458, -1.477, -0.47, 1.169, 0.066, -0.631, -0.291, 0.742, 0.733},
      {-1.027, -0.331, 2.567, 0.432, -2.284, -0.229, 0.861, 0.404, 0.384, 0.216},
      {0.898, 0.095, -3.554, -0.54, 4.151, 1.043, -0.781, -0.608, -0.399, 0.336}}},
    // The maximum error is 3 of 255.
    {"magma",
     {{0.586, -0.549, -1.665, 1.324, 1.72, -0.896, -0.982, -0.102, 0.835, 0.714},
      {-2.074, 0.535, 5.149, -1.185, -4.468, 0.685, 1.63, 0.246, 0.255, 0.214},
      {1.466, 1.286, -3.755, -2.505, 2.838, 1.572, 0.071, -0.434, -0.249, 0.473}}},
    // The maximum error is 8 of 255.
    {"cividis",
     {{-0.267, 0.474, -0.038, -0.488, 0.404, -0.041, -0.069, 0.08, 0.461, 0.488},
      {0.112, 0.006, -0.227, 0, 0.147, -0.004, -0.014, 0.036, 0.368, 0.484},
      {0.21, 0.276, -0.21, -0.96, 0.215, 0.779, -0.337, -0.318, 0.077, 0.468}}},
    // The maximum error is 11 of 255.
    {"turbo",
     {{-0.166, 3.873, -2.038, -8.129, 5.461, 5.069, -4.869, -1.071, 1.743, 0.623},
      {-0.076, -0.536, -0.056, 0.671, 0.328, 0.574, 0.034, -1.658, -0.259, 0.987},
      {-0.366, -2.871, -0.766, 7.131, 2.805, -6.858, -1.123, 2.44, -0.673, 0.262}}},
    // The maximum error is 3 of 255.
    {"coolwarm",
     {{0.197, -0.09, -0.521, 0.179, 0.566, -0.044, -0.506, -0.446, 0.503, 0.868},
      {-0.483, 0.105, 0.79, -0.598, -0.462, 0.815, 0.108, -1.016, -0.094, 0.855},
      {-0.184, 0.15, 0.502, -0.353, -0.581, 0.362, 0.593, -0.569, -0.632, 0.862}}},
    {"gray",
     {{0, 0, 0, 0, 0, 0, 0, 0, 0.5, 0.5},
      {0, 0, 0, 0, 0, 0, 0, 0, 0.5, 0.5},
      {0, 0, 0, 0, 0, 0, 0, 0, 0.5, 0.5}}},
};

constexpr auto kNames = [] {
  std::array<std::string_view, std::size(kColormaps)> names;
  std::ranges::transform(kColormaps, names.begin(), &Colormap::name);
  return names;
}();

}  // namespace

std::span<const std::string_view> get_colormap_names() { return kNames; }

Vec3 evaluate_colormap(uint32_t colormap, float position) {
  const double x = 2 * saturate(position) - 1;
  const auto evaluate_channel = [&](size_t channel) {
    double value = 0;
    for (const double coefficient : kColormaps[colormap].coefficients[channel])
      value = value * x + coefficient;
    return srgb_to_linear(saturate(static_cast<float>(value)));
  };
  return {evaluate_channel(0), evaluate_channel(1), evaluate_channel(2)};
}

}  // namespace tiletrace
