// The interior media of shapes.
#include "host/import/mitsuba/plugins.h"

namespace tiletrace::mitsuba {
namespace {

Vec3 read_coefficient(const Element& medium, std::string_view key, Vec3 fallback,
                      Context& context) {
  const Element* value = medium.find_parameter(key);
  if (value != nullptr && value->tag == "volume" && value->get_type() == "constvolume") {
    value = value->find_parameter("value");
    fallback = splat(1);
  }
  if (value == nullptr) return fallback;
  if (value->tag != "volume" && value->tag != "texture")
    return read_color(*value, SpectrumKind::Reflectance, context);
  context.warn_unsupported(*value, fmt::format("using the default of \"{}\"", key));
  return fallback;
}

}  // namespace

Vec3 read_absorption(const Element& medium, Context& context) {
  if (!context.is_volumetric) {
    context.add_warning(medium, "as in Mitsuba, media need the volpath integrator");
    medium.ignore_all();
    return splat(0);
  }
  if (medium.get_type() != "homogeneous") {
    context.warn_unsupported(medium);
    return splat(0);
  }
  const Vec3 albedo = read_coefficient(medium, "albedo", splat(0.75F), context);
  const Vec3 extinction = read_coefficient(medium, "sigma_t", splat(1), context);
  if (max_component(albedo * extinction) > 0) {
    context.add_warning(medium, "scattering is ignored; the medium only absorbs");
  }
  if (!medium.get_boolean("has_spectral_extinction", true) &&
      min_component(extinction) < max_component(extinction)) {
    context.add_warning(medium,
                        "has_spectral_extinction is false, but sigma_t is not gray; "
                        "using each channel's sigma_t");
  }
  medium.ignore_parameters({"sample_emitters"});
  if (const Element* phase = medium.find_object("phase")) phase->ignore_all();
  return max(extinction * (splat(1) - albedo) * medium.get_number("scale", 1), splat(0));
}

}  // namespace tiletrace::mitsuba
