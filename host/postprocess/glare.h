// Glare: a fraction of each pixel's light is scattered to its neighborhood, as in a lens or an eye.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "host/image/image.h"

namespace tiletrace {

class Device;

struct GlareOptions {
  std::optional<bool> enabled;  // by default, whether `strength` or `image` is set
  std::optional<float> strength;
  std::filesystem::path image;
};

constexpr float kDefaultGlareStrength = 0.1F;

inline bool is_glare_enabled(const GlareOptions& options) {
  return options.enabled.value_or(options.strength || !options.image.empty());
}

struct Glare {
  std::shared_ptr<const Image> point_spread;  // null for no glare
  float strength = 0;                         // the scattered fraction
};

// Reads options.image, so that an invalid file is rejected before rendering.
Glare make_glare(const GlareOptions& options, uint32_t frame_height);

// Light that would leave the image stays in its source pixel, so each channel's sum is conserved.
// Thread-safe, also while `device` is rendering.
void add_glare(Image& image, const Glare& glare, Device& device);

}  // namespace tiletrace
