#include "host/import/gltf/light_units.h"

#include <algorithm>
#include <cmath>

#include "host/import/gltf/illuminance.h"
#include "host/support/text.h"

namespace tiletrace::gltf {
namespace {

constexpr float kLumensPerWatt = 683;

// A conversion has no effect on a value below `start`, and its full effect above `end`.
struct Transition {
  float start;
  float end;
};
// Blender's exporter writes a point light of 1 W as 54 candela, unless its mode is "Unitless".
constexpr Transition kBlenderTransition{5, 50};
// Brighter lights would overexpose the image in a glTF viewer, so they imply photometric units.
constexpr Transition kCandelaTransition{100, 500};
constexpr Transition kLuxTransition{10, 50};
// In lux. Half of a white diffuse model would have a radiance above 8 at the start.
constexpr Transition kMedianIlluminanceTransition{25, 75};
// A white diffuse surface that faces the light then has a radiance of 1.1.
constexpr double kMaxIlluminance = 3.5;

bool is_sun(const PunctualLight& light) { return light.kind == PunctualLight::Kind::Sun; }

// The exponent of a conversion factor: a smoothstep of the logarithm of `value`.
float compute_weight(float value, Transition transition) {
  const float t =
      saturate(logf(value / transition.start) / logf(transition.end / transition.start));
  return t * t * (3 - 2 * t);
}

// The weight of the brightest light.
float compute_conversion_weight(const Scene& scene, Transition candela, Transition lux) {
  float weight = 0;
  for (const PunctualLight& light : scene.punctual_lights)
    weight =
        max(weight, compute_weight(max_component(light.strength), is_sun(light) ? lux : candela));
  return weight;
}

// Inverts the conversion of Blender's exporter, which applies to lights but not to emission.
void convert_blender_lights(Scene& scene, std::string_view version) {
  // Before version 3.4, the exporter wrote each light's power in watts.
  const bool is_in_watts =
      parse_double(version.substr(0, version.rfind('.'))).value_or(INFINITY) < 3.4;
  const float weight = compute_conversion_weight(scene, kBlenderTransition, kBlenderTransition);
  for (PunctualLight& light : scene.punctual_lights) {
    const float watt_scale = is_sun(light) ? 1 : 1 / (4 * kPi);
    light.strength *= powf(is_in_watts ? watt_scale : 1 / kLumensPerWatt, weight);
  }
}

}  // namespace

void normalize_exposure(Scene& scene) {
  const Illuminance illuminance = estimate_illuminance(scene);
  if (illuminance.peak <= kMaxIlluminance) return;
  const auto median = static_cast<float>(std::min<double>(illuminance.median, kLargeFloat));
  const float weight = max(compute_conversion_weight(scene, kCandelaTransition, kLuxTransition),
                           compute_weight(median, kMedianIlluminanceTransition));
  const auto scale = static_cast<float>(std::pow(kMaxIlluminance / illuminance.peak, weight));
  for (PunctualLight& light : scene.punctual_lights) light.strength *= scale;
  for (Material& material : scene.materials) material.emission.value *= scale;
}

void convert_light_units(Scene& scene, std::string_view generator) {
  constexpr std::string_view kBlender = "Khronos glTF Blender I/O v";
  if (generator.starts_with(kBlender))
    convert_blender_lights(scene, generator.substr(kBlender.size()));
  normalize_exposure(scene);
}

}  // namespace tiletrace::gltf
