#include "host/engine/default_lighting.h"

#include <algorithm>
#include <utility>

#include "host/engine/frame_options.h"
#include "host/engine/interior_lights.h"
#include "host/engine/light_meter.h"
#include "host/engine/lighting.h"

namespace tiletrace {
namespace {

// The studio is added if part of the subject is black, or if most of it is dim.
constexpr DarknessCriterion kPartlyBlack{0.01F, 0.04F, 0.2F, 0.45F};
constexpr DarknessCriterion kMostlyDim{0.02F, 0.18F, 0.45F, 0.7F};
// It is also added if the image center is dark in front of a lit backdrop. The shares are reduced
// in proportion if the backdrop's share is below kLitBackdropShare.
constexpr DarknessCriterion kDarkCenter{0.12F, 0.22F, 0.5F, 0.75F};
constexpr float kLitBackdropShare = 0.35F;
// Interiors tolerate more shadow, since a room with its own lights is often dark by design.
constexpr DarknessCriterion kDarkInterior{0.01F, 0.09F, 0.55F, 0.85F};
// That does not apply to a subject that depends on the studio.
constexpr DarknessCriterion kShadedFromStudio{0.14F, 0.28F, 0.4F, 0.7F};

// The limit on the radiance that interior lights add, interreflections included. It applies to the
// 90th percentile of the pixels.
constexpr float kInteriorMaxRadiance = 0.7F;

constexpr float kMinStudioCameraStrength = 0.9F;

std::optional<Environment> make_studio(Scene& scene, float strength, float rotation_degrees) {
  if (strength == 0) return std::nullopt;
  return add_studio_environment(scene, strength, rotation_degrees);
}

void set_environment(Scene& scene, SceneBuilder& builder, std::optional<Environment> environment) {
  scene.environment = environment;
  builder.update({.environment = true});
}

// Keeps the first `original_count` punctual lights, and appends `lights` times `scale`.
void set_added_lights(Scene& scene, SceneBuilder& builder, size_t original_count,
                      std::span<const PunctualLight> lights, float scale) {
  scene.punctual_lights.resize(original_count);
  for (const PunctualLight& light : lights)
    scene.punctual_lights.emplace_back(light).strength *= scale;
  builder.update({.punctual_lights = true});
}

// The weight of interior lights. It is 0 for a subject in the open, which takes only a few rays.
float measure_enclosure(const SceneData& scene_data, const FrameSettings& frame) {
  constexpr float kEnclosedVisibility = 0.25F;
  constexpr float kOpenVisibility = 0.4F;
  constexpr float kEarlyExitVisibility = 0.55F;
  const float visibility = measure_studio_visibility(scene_data, frame, kEarlyExitVisibility);
  return saturate((kOpenVisibility - visibility) / (kOpenVisibility - kEnclosedVisibility));
}

// The weight of kDarkCenter. It is 0 in a room, even one without a front wall, since a dark center
// is usually a shadow or a mirror there.
float measure_openness(const SceneData& scene_data, const FrameSettings& frame) {
  constexpr float kRoomVisibility = 0.5F;
  constexpr float kOpenVisibility = 0.65F;
  const float visibility = measure_studio_visibility(scene_data, frame);
  return saturate((visibility - kRoomVisibility) / (kOpenVisibility - kRoomVisibility));
}

float compute_backlight_deficit(const MeterReading& reading, const MeterReading& center) {
  const float scale = saturate(compute_upper_share(reading) / kLitBackdropShare);
  if (scale == 0) return 0;
  DarknessCriterion criterion = kDarkCenter;
  criterion.dark_share *= scale;
  criterion.lit_share *= scale;
  return compute_center_deficit(center, criterion);
}

float measure_studio_strength(Scene& scene, SceneBuilder& builder,
                              std::span<const FrameSettings> frames) {
  float strength = compute_min_studio_strength(scene);
  for (const FrameSettings& frame : frames) {
    if (strength == 1) break;
    LightMeter meter(builder.get_data());
    set_environment(scene, builder, std::nullopt);
    MeterReading reading = meter.start_reading(frame);
    MeterReading center = meter.start_reading(make_center_frame(frame));
    set_environment(scene, builder, add_studio_environment(scene));
    reading.filled = meter.render_image(frame);
    center.filled = meter.render_image(make_center_frame(frame));
    float backlight_deficit = compute_backlight_deficit(reading, center);
    if (backlight_deficit > 0) backlight_deficit *= measure_openness(*builder.get_data(), frame);
    strength = std::max({strength, compute_light_deficit(reading, kPartlyBlack),
                         compute_light_deficit(reading, kMostlyDim), backlight_deficit});
  }
  return strength;
}

// The factor of at most 1 that limits the added radiance to kInteriorMaxRadiance.
float compute_exposure_scale(std::span<const MeterReading> readings) {
  std::vector<float> radiances;
  for (const MeterReading& reading : readings) {
    for (size_t i = 0; i < reading.filled.pixels.size(); ++i) {
      const Vec4 filled = reading.filled.pixels[i];
      if (filled.w == 0) continue;
      radiances.push_back(max_component(xyz(filled) - xyz(reading.original.pixels[i])) / filled.w);
    }
  }
  if (radiances.empty()) return 1;
  const auto percentile = radiances.begin() + std::ssize(radiances) * 9 / 10;
  std::ranges::nth_element(radiances, percentile);
  return kInteriorMaxRadiance / max(*percentile, kInteriorMaxRadiance);
}

void scale_added_light(MeterReading& reading, float scale) {
  for (size_t i = 0; i < reading.filled.pixels.size(); ++i) {
    reading.filled.pixels[i] =
        reading.filled.pixels[i] * scale + reading.original.pixels[i] * (1 - scale);
  }
}

struct InteriorLighting {
  std::vector<PunctualLight> lights;  // at strength 1
  float strength = 0;
};

// Changes the scene's environment, and may append punctual lights.
InteriorLighting measure_interior_lighting(Scene& scene, SceneBuilder& builder,
                                           std::span<const FrameSettings> frames,
                                           float studio_strength) {
  const std::shared_ptr<SceneData>& scene_data = builder.get_data();
  std::vector<FrameSettings> enclosed_frames;
  std::vector<float> enclosures;
  for (const FrameSettings& frame : frames) {
    const float enclosure = measure_enclosure(*scene_data, frame);
    if (enclosure == 0) continue;
    enclosed_frames.push_back(frame);
    enclosures.push_back(enclosure);
  }
  if (enclosed_frames.empty()) return {};
  InteriorLighting interior{place_interior_lights(*scene_data, enclosed_frames)};
  if (interior.lights.empty()) return {};

  set_environment(scene, builder, make_studio(scene, studio_strength, 0));
  LightMeter meter(scene_data);
  // The enclosed frames, followed by their center frames if the studio is in use.
  const size_t view_count = enclosed_frames.size();
  for (size_t i = 0; i < view_count && studio_strength > 0; ++i) {
    enclosed_frames.push_back(make_center_frame(enclosed_frames[i]));
  }
  std::vector<MeterReading> readings;
  readings.reserve(enclosed_frames.size());
  for (const FrameSettings& frame : enclosed_frames) readings.push_back(meter.start_reading(frame));
  set_added_lights(scene, builder, scene.punctual_lights.size(), interior.lights, 1);
  for (size_t i = 0; i < readings.size(); ++i) {
    readings[i].filled = meter.render_image(enclosed_frames[i]);
  }
  const float scale = compute_exposure_scale(std::span(readings).first(view_count));
  for (PunctualLight& light : interior.lights) light.strength *= scale;
  for (size_t i = 0; i < readings.size(); ++i) {
    scale_added_light(readings[i], scale);
    const float deficit =
        i < view_count ? compute_light_deficit(readings[i], kDarkInterior)
                       : studio_strength * compute_center_deficit(readings[i], kShadedFromStudio);
    interior.strength = max(interior.strength, enclosures[i % view_count] * deficit);
  }
  return interior;
}

}  // namespace

std::optional<Camera> choose_studio_camera(Scene& scene, const RenderOptions& options) {
  if (scene.environment) return std::nullopt;
  RenderOptions automatic = options;
  automatic.camera_selection = CameraSelection::Automatic;
  scene.environment.emplace();
  Camera camera = make_frame_settings(scene, automatic).camera;
  scene.environment.reset();
  return camera;
}

LightingDecision add_default_lighting(Scene& scene, SceneBuilder& builder,
                                      std::span<FrameSettings> frames, const RenderOptions& options,
                                      float rotation_degrees) {
  const std::optional<Camera> studio_camera =
      frames[0].camera.is_automatic ? choose_studio_camera(scene, options) : std::nullopt;
  // apply_lighting has already given the studio environment to a scene without lights.
  const std::optional<Environment> preset_studio = scene.environment;
  const size_t light_count = scene.punctual_lights.size();

  std::vector<FrameSettings> meter_frames = make_meter_frames(frames);
  const float studio_strength = measure_studio_strength(scene, builder, meter_frames);
  if (studio_camera && studio_strength >= kMinStudioCameraStrength) {
    for (FrameSettings& frame : frames) frame.camera = *studio_camera;
    for (FrameSettings& frame : meter_frames) frame.camera = *studio_camera;
  }
  const InteriorLighting interior =
      measure_interior_lighting(scene, builder, meter_frames, studio_strength);

  const float scale = options.environment_strength;
  set_environment(scene, builder,
                  preset_studio ? preset_studio
                                : make_studio(scene, studio_strength * scale, rotation_degrees));
  if (!interior.lights.empty()) {
    const size_t count = interior.strength > 0 ? interior.lights.size() : 0;
    set_added_lights(scene, builder, light_count, std::span(interior.lights).first(count),
                     interior.strength * scale);
  }
  return {studio_strength, interior.strength, !preset_studio};
}

}  // namespace tiletrace
