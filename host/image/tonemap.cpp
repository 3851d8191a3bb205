#include "host/image/tonemap.h"

#include <array>
#include <string>

#include "host/support/error.h"
#include "host/support/text.h"
#include "renderer/math/transform.h"

namespace tiletrace {
namespace {

// Maps 16.5 stops around middle gray to [0, 1].
float encode_stops(float value) {
  constexpr float kMinStop = -12.47393F;
  constexpr float kStopCount = 16.5F;
  return saturate((log2f(value) - kMinStop) / kStopCount);
}

// Benjamin Wrensch's polynomial for the default contrast.
float apply_agx_contrast(float value) {
  const float x = encode_stops(value);
  float sum = 0;
  for (const float coefficient : {15.5F, -40.14F, 31.96F, -6.868F, 0.4298F, 0.1191F, -0.00232F}) {
    sum = fmaf(sum, x, coefficient);
  }
  return sum;
}

// Troy Sobotka's AgX. The curve applies to inset primaries, so bright colors desaturate to white.
Vec3 apply_agx(Vec3 color) {
  static constexpr Transform kInset{{0.8424791F, 0.0423282F, 0.0423757F},
                                    {0.0784336F, 0.8784686F, 0.0784336F},
                                    {0.0792237F, 0.0791661F, 0.8791430F}};
  static const Transform kOutset = inverse(kInset);
  const Vec3 encoded = map_channels(transform_vector(kInset, color), apply_agx_contrast);
  return map_channels(transform_vector(kOutset, encoded),
                      [](float x) { return powf(max(x, 0.0F), 2.2F); });
}

// Returns an sRGB-encoded value. The polynomial corrects a straight line over the 16.5 stops.
float apply_filmic_contrast(float value) {
  const float x = 2 * encode_stops(value) - 1;
  float sum = 0;
  for (const float coefficient :
       {0.1339F, 0.37032F, -0.15989F, -0.74927F, -0.11925F, 0.60391F, 0.37696F, -0.21597F}) {
    sum = fmaf(sum, x, coefficient);
  }
  return (x + 1) / 2 + (1 - x * x) * sum;
}

// A least-squares fit to the output of Blender 4.5's Filmic view, without a look. Its error is 0.3
// levels of 255 for gray, and up to 8 where Filmic desaturates very bright colors.
Vec3 apply_filmic(Vec3 color) {
  const float peak = max_component(color);
  const Vec3 desaturated = mix(color, splat(peak), saturate(1.22e-4F * (peak - 13.6F)));
  return map_channels(desaturated,
                      [](float x) { return srgb_to_linear(apply_filmic_contrast(x)); });
}

struct NamedCurve {
  const char* name;
  Vec3 (*apply)(Vec3);
};

// Indexed by Tonemap.
constexpr std::array<NamedCurve, 5> kCurves{{{"none", [](Vec3 color) { return color; }},
                                             {"neutral", apply_neutral},
                                             {"aces", apply_aces},
                                             {"agx", apply_agx},
                                             {"filmic", apply_filmic}}};

}  // namespace

Tonemap parse_tonemap(std::string_view name) {
  for (size_t i = 0; i < kCurves.size(); ++i) {
    if (equals_ignoring_case(name, kCurves[i].name)) return static_cast<Tonemap>(i);
  }
  throw UsageError("unknown tone map " + quote_excerpt(name) + "; the supported ones are " +
                   join_names(kCurves, [](const auto& curve) { return curve.name; }));
}

std::string_view get_tonemap_name(Tonemap tonemap) {
  return kCurves[static_cast<size_t>(tonemap)].name;
}

Vec3 apply_tonemap(Tonemap tonemap, Vec3 color) {
  return apply_tone_curve(color, kCurves[static_cast<size_t>(tonemap)].apply);
}

}  // namespace tiletrace
