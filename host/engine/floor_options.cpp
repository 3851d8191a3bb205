#include "host/engine/floor_options.h"

#include <tuple>

#include "host/scene/subject_bounds.h"

namespace tiletrace {
namespace {

Floor make_floor(const Scene& scene, const Box& subject, const RenderOptions& options) {
  const Vec3 up = scene.up_axis;
  const float height = options.floor_height
                           ? static_cast<float>(*options.floor_height - dot(scene.origin, up))
                           : min(dot(subject.low, up), dot(subject.high, up));
  // The gap keeps a face that lies on the floor in front of it.
  const float gap =
      1e-4F * max_component(subject.high - subject.low) + 16 * kMachineEpsilon * fabsf(height);
  const Vec3 color = options.floor == FloorKind::Diffuse
                         ? options.floor_color
                         : get_background_color(options) * options.floor_bounce;
  return {.kind = options.floor,
          .normal = up,
          .height = height - gap,
          .color = color,
          .shadow_fade = options.shadow_fade};
}

auto get_parameters(const Scene& scene) {
  const Floor& floor = scene.floor;
  return std::tuple(floor.kind, floor.height, floor.color, floor.shadow_fade,
                    scene.background.color, scene.background.is_visible_through_glass);
}

}  // namespace

Vec3 get_background_color(const RenderOptions& options) {
  constexpr float kDefaultValue = 0.8F;
  constexpr float kMinValue = 1e-4F;  // below the first level of 8-bit sRGB
  return max(options.background.value_or(splat(kDefaultValue)), splat(kMinValue));
}

bool implies_transparency(const RenderOptions& options) {
  return options.floor == FloorKind::ShadowCatcher || options.transparent_glass;
}

bool apply_floor_options(Scene& scene, const RenderOptions& options, std::optional<Box>& subject) {
  const auto previous = get_parameters(scene);
  scene.floor = {};
  scene.background = {};
  if (implies_transparency(options))
    scene.background = {get_background_color(options), options.transparent_glass};
  if (options.floor != FloorKind::None) {
    if (!subject) {
      const Box bounds = compute_subject_bounds(scene);
      subject = is_empty(bounds) ? Box{splat(0), splat(0)} : bounds;
    }
    scene.floor = make_floor(scene, *subject, options);
  }
  return get_parameters(scene) != previous;
}

}  // namespace tiletrace
