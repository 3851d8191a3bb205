// The readers of Mitsuba's plugins, and their shared state.
#pragma once

#include "host/import/image_set.h"
#include "host/import/mitsuba/document.h"

namespace tiletrace::mitsuba {

struct Context {
  const Document& document;
  Warnings& warnings;
  Scene& scene;
  uint32_t sensor_index;  // selects the film and sampler that set SceneSettings
  std::string sensor_id;  // if not empty, replaces sensor_index
  ImageSet images{warnings, ExrAlpha::Keep};
  // Only Mitsuba's volume integrators support media, and trace shadow rays through masks.
  bool is_volumetric = false;
  // Per shading point, as the direct integrator sets them. Without emitter samples, no path reaches
  // a punctual light. Without BSDF samples, no path continues through a delta lobe or a mask.
  int64_t emitter_sample_count = 1;
  int64_t bsdf_sample_count = 1;
  bool uses_vertex_colors = false;  // some BSDF does
  float total_sampling_weight = 0;  // of all emitters
  // A directional emitter or an envmap whose to_world changes the length of directions.
  const Element* scaled_emitter = nullptr;

  // Resolves a required file, and adds it to Scene::sources.
  std::filesystem::path add_source_file(const std::string& name, const Element& source) {
    return scene.source_files.emplace_back(document.resolve_required_file(name, source));
  }

  // The index of the image that the plugin's "filename" names; kInvalidIndex if it is missing.
  uint32_t add_image(const Element& plugin) {
    const Element& filename = plugin.get_parameter("filename");
    return images.add_file(document.get_resolver(),
                           document.make_reference(filename.get_attribute("value"), filename,
                                                   FileReference::Kind::Exported));
  }

  void add_warning(const Element& element, const std::string& message) {
    warnings.add(element.get_location(), message);
  }

  // One warning for the element and all of its descendants.
  void warn_unsupported(const Element& element,
                        const std::string& fallback_description = "ignoring it") {
    add_warning(element, element.format_label() + " is not supported; " + fallback_description);
    element.ignore_all();
  }
};

// Reflectances are white-balanced to daylight, so a constant one is gray. Emission is not.
enum class SpectrumKind : uint8_t { Reflectance, Emission };

Vec3 read_color(const Element& element, SpectrumKind kind, Context& context);

ColorInput read_color_input(const Element& plugin, std::string_view key, Vec3 fallback,
                            Context& context, SpectrumKind kind = SpectrumKind::Reflectance);

// A null `value` gives the fallback.
ScalarInput read_scalar_input(const Element* value, float fallback, Context& context);

// The index of a color <texture>; kInvalidIndex if it is unsupported or its image is missing.
uint32_t read_texture(const Element& texture, Context& context);

constexpr float kAirIor = 1.000277F;
constexpr float kGlassIor = 1.5046F;
constexpr float kPlasticIor = 1.49F;

struct ComplexIor {
  Vec3 eta;
  Vec3 k;
};

// `name` is a <string>; "none" is a perfect mirror.
ComplexIor read_conductor_ior(const Element& name);

// `value` is a number, or a <string> such as "water".
float read_dielectric_ior(const Element& value);

// An unknown type gives a warning and a diffuse surface.
Material read_leaf_bsdf(const Element& bsdf, Context& context);

// The absorption coefficient of a shape's interior.
Vec3 read_absorption(const Element& medium, Context& context);

// For an emitter that belongs to no shape.
void read_emitter(const Element& emitter, Context& context);

// Adds the emitter's weight to Context::total_sampling_weight, and returns it.
float read_sampling_weight(const Element& emitter, Context& context);

// Completes Context::scaled_emitter, which depends on all other emitters and on the materials.
void finish_scaled_emitter(Context& context);

// Adds a camera. The selected sensor also sets the resolution, filter and sample count.
void read_sensor(const Element& sensor, Context& context);

}  // namespace tiletrace::mitsuba
