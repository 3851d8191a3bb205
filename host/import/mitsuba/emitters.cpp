// Point, spot, directional and environment emitters.
#include "host/import/mitsuba/plugins.h"

#include <algorithm>

#include "host/import/mitsuba/mesh_job.h"

namespace tiletrace::mitsuba {
namespace {

// Larger than the rounding error of a rotation matrix that is written with three decimals.
constexpr float kScaleTolerance = 5e-3F;

Vec3 read_emission(const Element& emitter, std::string_view key, Context& context) {
  const Element* value = emitter.find_parameter(key);
  return value != nullptr ? read_color(*value, SpectrumKind::Emission, context) : splat(1);
}

Transform read_linear_transform(const Element& emitter) {
  Transform to_world = emitter.get_transform("to_world");
  to_world.origin = splat(0);
  if (!std::isnormal(determinant(to_world)))
    emitter.throw_error("{}: to_world is singular", emitter.format_label());
  return to_world;
}

// The maximum error of the dot products between the axes, relative to an orthonormal basis.
float compute_orthonormality_error(const Transform& t) {
  const Vec3 squared_lengths{length_squared(t.x), length_squared(t.y), length_squared(t.z)};
  return max_component(
      max(abs(squared_lengths - splat(1)), abs(Vec3{dot(t.x, t.y), dot(t.y, t.z), dot(t.z, t.x)})));
}

// Mitsuba does not normalize the directions to a distant emitter. Their length also multiplies the
// length of its shadow rays, which is otherwise the scene's diameter.
void record_scaled_emitter(const Element& emitter, float min_scale, Context& context) {
  if (context.scaled_emitter == nullptr || emitter.get_type() == "envmap")
    context.scaled_emitter = &emitter;
  if (min_scale >= 0.5F) return;
  context.add_warning(emitter, fmt::format("to_world scales {} by {}, which shortens Mitsuba's "
                                           "shadow rays; tracing them to infinity",
                                           emitter.format_label(), min_scale));
}

PunctualLight read_directional(const Element& emitter, Context& context) {
  const Vec3 axis = emitter.get_transform("to_world").z;
  PunctualLight light;
  light.kind = PunctualLight::Kind::Sun;
  light.strength = read_emission(emitter, "irradiance", context);
  light.direction =
      normalize_direction(emitter.get_vector("direction", axis), emitter, "direction");
  if (fabsf(length_squared(axis) - 1) > kScaleTolerance) {
    light.strength *= min(length(axis), 1e15F);
    record_scaled_emitter(emitter, length(axis), context);
  }
  return light;
}

PunctualLight read_point(const Element& emitter, Context& context) {
  PunctualLight light;
  light.strength = read_emission(emitter, "intensity", context);
  light.position = emitter.get_vector("position", emitter.get_transform("to_world").origin);
  return light;
}

PunctualLight read_spot(const Element& emitter, Context& context) {
  const Transform to_world = read_linear_transform(emitter);
  const float cutoff = min(emitter.get_positive_number("cutoff_angle", 20), 180.0F);
  PunctualLight light = read_point(emitter, context);
  light.kind = PunctualLight::Kind::Spot;
  light.falloff = PunctualLight::Falloff::LinearAngle;
  light.direction = normalize_direction(to_world.z, emitter, "the z axis");
  light.outer_angle = radians(cutoff);
  light.inner_angle = radians(clamp(emitter.get_number("beam_width", 0.75F * cutoff), 0, cutoff));
  const ColorInput pattern = read_color_input(emitter, "texture", splat(1), context);
  light.strength *= pattern.value;
  if (pattern.texture != kInvalidIndex || !is_similarity(to_world))
    light.projection = SpotProjection{to_world, pattern.texture};
  return light;
}

void add_punctual_light(PunctualLight light, const Element& emitter, Context& context) {
  // Only emitter sampling reaches a punctual light.
  if (read_sampling_weight(emitter, context) == 0 || context.emitter_sample_count == 0) return;
  // Mitsuba's direct integrator sums its samples instead of averaging them.
  light.strength *= float(context.emitter_sample_count);
  context.scene.punctual_lights.push_back(light);
}

Environment read_environment(const Element& emitter, Context& context) {
  Environment environment;
  const float sampling_weight = read_sampling_weight(emitter, context);
  if (emitter.get_type() == "constant") {
    environment.color = read_emission(emitter, "radiance", context);
    return environment;
  }
  environment.image = context.add_image(emitter);
  environment.color = splat(max(emitter.get_number("scale", 1), 0.0F));
  emitter.ignore_parameters({"mis_compensation"});
  const Transform t = read_linear_transform(emitter);
  environment.is_scaled = compute_orthonormality_error(t) > kScaleTolerance;
  if (environment.is_scaled) {
    environment.to_world = t;
    environment.selection_probability = sampling_weight;  // normalized by finish_scaled_emitter
    record_scaled_emitter(emitter, min(length(t.x), min(length(t.y), length(t.z))), context);
  } else {
    environment.to_world = {normalize_direction(t.x, emitter, "the x axis"),
                            normalize_direction(t.y, emitter, "the y axis"),
                            normalize_direction(t.z, emitter, "the z axis"), splat(0)};
  }
  return environment;
}

// Whether the length of a direction affects Mitsuba's BSDF other than as a factor.
bool is_glossy(const Material& material) {
  return material.roughness.value > 0 || material.kind == MaterialKind::Plastic ||
         material.kind == MaterialKind::Disney;
}

}  // namespace

float read_sampling_weight(const Element& emitter, Context& context) {
  const float weight = clamp(emitter.get_number("sampling_weight", 1), 0, 1e15F);
  context.total_sampling_weight += weight;
  return weight;
}

void read_emitter(const Element& emitter, Context& context) {
  const std::string& type = emitter.get_type();
  if (type == "point") {
    add_punctual_light(read_point(emitter, context), emitter, context);
  } else if (type == "spot") {
    add_punctual_light(read_spot(emitter, context), emitter, context);
  } else if (type == "directional") {
    add_punctual_light(read_directional(emitter, context), emitter, context);
  } else if (type == "constant" || type == "envmap") {
    if (context.scene.environment) emitter.throw_error("a scene can have only one environment");
    context.scene.environment = read_environment(emitter, context);
  } else if (type == "area") {
    // An area emitter with an id can be referenced by a shape.
    if (emitter.find_attribute("id") == nullptr)
      emitter.throw_error("an area emitter needs a <shape>");
    emitter.ignore_parameters({"sampling_weight"});
  } else {
    context.warn_unsupported(emitter);
  }
}

void finish_scaled_emitter(Context& context) {
  if (context.scaled_emitter == nullptr) return;
  const Element& emitter = *context.scaled_emitter;
  bool is_exact = std::ranges::none_of(context.scene.materials, is_glossy);
  std::optional<Environment>& environment = context.scene.environment;
  if (environment && environment->selection_probability) {
    *environment->selection_probability /= max(context.total_sampling_weight, 1e-15F);
    // These change Mitsuba's MIS weights.
    is_exact = is_exact && !emitter.get_boolean("mis_compensation", false) &&
               context.emitter_sample_count == context.bsdf_sample_count;
  }
  if (is_exact) return;
  context.add_warning(emitter, "to_world scales " + emitter.format_label() +
                                   ", which biases Mitsuba's image; the bias is approximated");
}

}  // namespace tiletrace::mitsuba
