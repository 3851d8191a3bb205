#include "host/engine/lighting.h"

#include <algorithm>

#include "host/engine/orbit.h"
#include "host/engine/softbox_environment.h"
#include "host/image/read.h"
#include "host/scene/transform_scene.h"
#include "renderer/math/bits.h"

namespace tiletrace {
namespace {

// A gray gradient with three softboxes above the horizon, outside the default camera's view. A
// white surface that faces the key light has a radiance just below 1.
float evaluate_studio_radiance(Vec3 direction) {
  struct Softbox {
    Vec3 direction;
    float cos_radius;
    float radiance;
  };
  constexpr Softbox kLights[] = {{{-0.45F, 0.72F, 0.62F}, 0.93F, 5.5F},
                                 {{0.85F, 0.42F, 0.35F}, 0.93F, 2.0F},
                                 {{0.15F, 0.75F, -0.75F}, 0.95F, 3.0F}};
  float radiance = mix(0.12F, 0.42F, 0.5F + 0.5F * direction.y);
  for (const Softbox& light : kLights) {
    const float coverage =
        (dot(direction, normalize(light.direction)) - light.cos_radius) / (1 - light.cos_radius);
    const float edge = saturate(2 * coverage);
    radiance += light.radiance * edge * edge * (3 - 2 * edge);
  }
  return radiance;
}

Bitmap make_studio_image() {
  Bitmap image{.width = 128, .height = 64, .is_linear = true};
  for (uint32_t y = 0; y < image.height; ++y) {
    for (uint32_t x = 0; x < image.width; ++x) {
      const float polar = kPi * (static_cast<float>(y) + 0.5F) / static_cast<float>(image.height);
      const float azimuth =
          2 * kPi * (static_cast<float>(x) + 0.5F) / static_cast<float>(image.width);
      const Vec3 direction{sinf(polar) * sinf(azimuth), cosf(polar), -sinf(polar) * cosf(azimuth)};
      image.floats.push_back(with_w(splat(evaluate_studio_radiance(direction)), 1));
    }
  }
  return image;
}

// An emission texture that is mostly black contributes almost no light.
Vec3 estimate_mean_emission(const Scene& scene, const ColorInput& emission) {
  constexpr size_t kSampleCount = 1021;
  if (emission.texture == kInvalidIndex ||
      scene.textures[emission.texture].image == kInvalidIndex) {
    return emission.value;
  }
  const Bitmap& image = *scene.images[scene.textures[emission.texture].image];
  Vec3 sum = splat(0);
  for (size_t i = 0; i < kSampleCount; ++i) {
    sum += xyz(image.get_texel(hash(i) % (size_t{image.width} * image.height)));
  }
  return emission.value * sum / kSampleCount;
}

}  // namespace

Environment add_studio_environment(Scene& scene, float strength, float rotation_degrees) {
  static const auto image = std::make_shared<const Bitmap>(make_studio_image());
  const auto index =
      static_cast<uint32_t>(std::ranges::find(scene.images, image) - scene.images.begin());
  if (index == scene.images.size()) scene.images.push_back(image);
  return {splat(strength), index, make_rotation({0, 1, 0}, radians(rotation_degrees))};
}

float compute_min_studio_strength(const Scene& scene) {
  if (!scene.punctual_lights.empty()) return 0;
  // Exporters often write low emission values for materials that are not intended as emitters.
  constexpr float kDecorativeEmission = 0.5F;
  constexpr float kLightEmission = 1;
  std::vector<bool> is_used(scene.materials.size());
  for (const Shape& shape : scene.shapes) {
    for (const Mesh& mesh : shape.meshes) is_used[mesh.material] = true;
  }
  for (const Sphere& sphere : scene.spheres) is_used[sphere.material] = true;
  float max_emission = 0;
  for (size_t i = 0; i < is_used.size(); ++i) {
    if (!is_used[i]) continue;
    const Vec3 emission = estimate_mean_emission(scene, scene.materials[i].emission);
    max_emission = max(max_emission, max_component(emission));
  }
  return saturate((kLightEmission - max_emission) / (kLightEmission - kDecorativeEmission));
}

void apply_lighting(Scene& scene, const RenderOptions& options,
                    std::shared_ptr<const Bitmap> environment_image) {
  if (options.environment_color) {
    scene.environment = Environment{*options.environment_color};
  } else if (options.uses_softbox_environment) {
    scene.environment = Environment{.image = static_cast<uint32_t>(scene.images.size()),
                                    .to_world = make_up_frame(scene.up_axis)};
    scene.images.push_back(get_softbox_image());
  } else if (!options.environment_file.empty()) {
    if (!environment_image)
      environment_image = std::make_shared<Bitmap>(read_bitmap(options.environment_file));
    scene.environment = Environment{.image = static_cast<uint32_t>(scene.images.size())};
    scene.images.push_back(std::move(environment_image));
    scene.source_files.push_back(options.environment_file);
  }
  if (scene.environment) scene.settings.default_lighting = false;
  if (scene.settings.default_lighting && compute_min_studio_strength(scene) == 1) {
    scene.environment = Environment{.image = add_studio_environment(scene).image};
  }
  if (!scene.environment) return;
  scene.environment->color *= options.environment_strength;
  const Vec3 axis = options.uses_softbox_environment ? scene.up_axis : Vec3{0, 1, 0};
  rotate_environment(scene, make_rotation(axis, radians(options.environment_rotation)));
}

}  // namespace tiletrace
