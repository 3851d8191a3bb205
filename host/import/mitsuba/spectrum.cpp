// Converts <rgb>, <float> and <spectrum> values to linear sRGB.
#include "host/import/mitsuba/plugins.h"

#include <algorithm>

#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace::mitsuba {
namespace {

constexpr int kMinWavelength = 360;  // nanometers
constexpr int kMaxWavelength = 830;
constexpr float kDaylightKelvin = 6504;
// The linear sRGB of a flat spectrum of unit luminance.
constexpr Vec3 kEqualEnergy{1.20479F, 0.94829F, 0.90892F};

// The CIE 1931 observer as fitted by Wyman, Sloan and Shirley 2013, "Simple Analytic
// Approximations to the CIE XYZ Color Matching Functions".
Vec3 evaluate_color_matching(float wavelength) {
  const auto evaluate_lobe = [&](float peak, float left_scale, float right_scale) {
    return expf(-0.5F *
                square((wavelength - peak) * (wavelength < peak ? left_scale : right_scale)));
  };
  const Vec3 xyz{0.362F * evaluate_lobe(442.0F, 0.0624F, 0.0374F) +
                     1.056F * evaluate_lobe(599.8F, 0.0264F, 0.0323F) -
                     0.065F * evaluate_lobe(501.1F, 0.0490F, 0.0382F),
                 0.821F * evaluate_lobe(568.8F, 0.0213F, 0.0247F) +
                     0.286F * evaluate_lobe(530.9F, 0.0613F, 0.0322F),
                 1.217F * evaluate_lobe(437.0F, 0.0845F, 0.0278F) +
                     0.681F * evaluate_lobe(459.0F, 0.0385F, 0.0725F)};
  return {dot(xyz, {3.240479F, -1.537150F, -0.498535F}),
          dot(xyz, {-0.969256F, 1.875991F, 0.041556F}),
          dot(xyz, {0.055648F, -0.204043F, 1.057311F})};
}

// Planck's law, in watts per square meter, steradian and nanometer.
float evaluate_blackbody(float wavelength, float kelvin) {
  constexpr double kFirstConstant = 1.191042972e20;  // 2hc^2
  constexpr double kSecondConstant = 1.438776877e7;  // hc/k
  const double nanometers = wavelength;
  return float(kFirstConstant / std::pow(nanometers, 5) /
               std::expm1(kSecondConstant / (nanometers * kelvin)));
}

template <typename Spectrum>
Vec3 integrate_spectrum(const Spectrum& spectrum, SpectrumKind kind) {
  Vec3 sum{0, 0, 0};
  Vec3 white{0, 0, 0};
  for (int step = kMinWavelength; step <= kMaxWavelength; ++step) {
    const auto wavelength = float(step);
    const float illuminant =
        kind == SpectrumKind::Emission ? 1 : evaluate_blackbody(wavelength, kDaylightKelvin);
    const Vec3 weight = evaluate_color_matching(wavelength) * illuminant;
    sum += weight * spectrum(wavelength);
    white += weight;
  }
  return max(sum / white, splat(0)) * (kind == SpectrumKind::Emission ? kEqualEnergy : splat(1));
}

// Linear between the samples, and zero outside them.
Vec3 convert_samples_to_rgb(const std::vector<float>& wavelengths, const std::vector<float>& values,
                            SpectrumKind kind, const Element& element) {
  if (values.size() < 2 || values.size() != wavelengths.size() ||
      !std::ranges::is_sorted(wavelengths)) {
    element.throw_error("a spectrum needs wavelength:value pairs in ascending order");
  }
  const auto spectrum = [&](float wavelength) {
    const size_t next = std::ranges::upper_bound(wavelengths, wavelength) - wavelengths.begin();
    if (next == 0 || next == values.size())
      return wavelength == wavelengths.back() ? values.back() : 0;
    const float start = wavelengths[next - 1];
    return mix(values[next - 1], values[next], (wavelength - start) / (wavelengths[next] - start));
  };
  return integrate_spectrum(spectrum, kind);
}

Vec3 convert_pairs_to_rgb(const std::vector<float>& pairs, SpectrumKind kind,
                          const Element& element) {
  std::array<std::vector<float>, 2> columns;
  for (size_t i = 0; i < pairs.size(); ++i) columns[i % 2].push_back(pairs[i]);
  return convert_samples_to_rgb(columns[0], columns[1], kind, element);
}

std::string strip_comments(std::string_view text) {
  std::string stripped;
  while (!text.empty()) {
    const std::string_view line = consume_line(text);
    stripped.append(line.substr(0, line.find('#'))).append(" ");
  }
  return stripped;
}

Vec3 read_spectrum_plugin(const Element& plugin, SpectrumKind kind) {
  const std::string& type = plugin.get_type();
  if (type == "uniform") return splat(plugin.get_number("value", 1));
  if (type == "srgb") return plugin.get_parameter("color").as_vector();
  if (type == "d65") return plugin.get_vector("color", splat(1)) * plugin.get_number("scale", 1);
  if (type == "blackbody") {
    const float kelvin = plugin.get_parameter("temperature").as_number();
    const auto spectrum = [&](float wavelength) { return evaluate_blackbody(wavelength, kelvin); };
    return integrate_spectrum(spectrum, SpectrumKind::Emission);
  }
  if (type != "regular" && type != "irregular")
    plugin.throw_error("{} is not supported here", plugin.format_label());
  const std::vector<float> values = plugin.get_parameter("values").as_numbers();
  if (type == "irregular") {
    return convert_samples_to_rgb(plugin.get_parameter("wavelengths").as_numbers(), values, kind,
                                  plugin);
  }
  const float first = plugin.get_parameter("wavelength_min").as_number();
  const float last = plugin.get_parameter("wavelength_max").as_number();
  std::vector<float> wavelengths(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    wavelengths[i] = mix(first, last, float(i) / float(values.size() - 1));
  }
  return convert_samples_to_rgb(wavelengths, values, kind, plugin);
}

Vec3 read_unchecked_color(const Element& element, SpectrumKind kind, Context& context) {
  if (element.find_attribute("type") != nullptr) return read_spectrum_plugin(element, kind);
  if (element.tag == "rgb") return element.as_vector();
  if (element.tag == "float" || element.tag == "integer") return splat(element.as_number());
  if (element.tag != "spectrum")
    element.throw_error("{} must be an <rgb>, <float> or <spectrum>", element.format_label());
  if (const std::string* name = element.find_attribute("filename")) {
    const MappedFile file(context.add_source_file(*name, element));
    return convert_pairs_to_rgb(parse_numbers(strip_comments(skip_bom(file.get_text())), element),
                                kind, element);
  }
  const std::vector<float> values = element.as_numbers();
  if (values.size() == 1)
    return (kind == SpectrumKind::Emission ? kEqualEnergy : splat(1)) * values[0];
  // Mitsuba 0.6 reads three values without wavelengths as RGB.
  if (element.get_attribute("value").find(':') == std::string::npos) return element.as_vector();
  return convert_pairs_to_rgb(values, kind, element);
}

}  // namespace

Vec3 read_color(const Element& element, SpectrumKind kind, Context& context) {
  const Vec3 color = read_unchecked_color(element, kind, context);
  if (is_finite(color) && min_component(color) >= 0) return color;
  element.throw_error("{} must be finite and not negative", element.format_label());
}

}  // namespace tiletrace::mitsuba
