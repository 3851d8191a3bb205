#include "host/scene_build/shape_lights.h"

#include <algorithm>
#include <iterator>

#include "host/scene/bounds.h"

namespace tiletrace {
namespace {

Vec3 find_common_axis(std::span<const LightSource> sources) {
  const Vec3 axis = sources.front().axis;
  const auto has_axis = [axis](const LightSource& source) {
    return length_squared(source.axis - axis) < 1e-6F;
  };
  return std::ranges::all_of(sources, has_axis) ? axis : splat(0);
}

// The mean projected area of a one-sided face over all directions is a quarter of its area.
float get_intensity(const LightSource& source, Vec3 shape_axis) {
  return source.intensity * (shape_axis == splat(0) && source.axis != splat(0) ? 0.25F : 1.0F);
}

void add_normal_moments(const Light& light, float weight, std::span<Vec3, 3> moments) {
  const Vec3 normal = normalize_or(cross(light.b - light.a, light.c - light.a), splat(0));
  const Vec3 identity[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  for (int i = 0; i < 3; ++i) {
    moments[i] += (light.kind == LightKind::Sphere ? identity[i] / 3 : normal * normal[i]) * weight;
  }
}

// The root mean square of the factor by which `to_world` scales the emitters' areas. It is exact
// for a planar shape, and for a uniform scale.
float estimate_area_scale(const ShapeLights& shape, const Transform& to_world) {
  const Transform cofactors{cross(to_world.y, to_world.z), cross(to_world.z, to_world.x),
                            cross(to_world.x, to_world.y)};
  const auto& [x, y, z] = shape.normal_moments;
  return safe_sqrt(dot(cofactors.x, transform_vector(cofactors, x)) +
                   dot(cofactors.y, transform_vector(cofactors, y)) +
                   dot(cofactors.z, transform_vector(cofactors, z)));
}

}  // namespace

std::vector<LightSource> select_sampled_sources(std::span<const LightSource> sources) {
  std::vector<LightSource> sampled;
  std::ranges::copy_if(sources, std::back_inserter(sampled),
                       [](const LightSource& source) { return source.intensity > 0; });
  return sampled;
}

ShapeLights build_shape_lights(std::span<const LightSource> sources) {
  ShapeLights shape;
  shape.sources = select_sampled_sources(sources);
  if (shape.sources.empty()) return shape;
  shape.tree = build_light_tree(shape.sources);
  shape.axis = find_common_axis(shape.sources);
  double intensity = 0;
  for (const LightSource& source : shape.sources) {
    shape.box = merge(shape.box, source.box);
    intensity += get_intensity(source, shape.axis);
  }
  shape.intensity = static_cast<float>(intensity);
  for (const LightSource& source : shape.sources) {
    add_normal_moments(source.light, get_intensity(source, shape.axis) / shape.intensity,
                       shape.normal_moments);
  }
  return shape;
}

LightSource make_instance_source(const ShapeLights& shape, const DeviceInstance& instance,
                                 const Light& leaf) {
  return {leaf, kInvalidIndex, transform_box(instance.to_world, shape.box),
          normalize_or(transform_transposed(instance.to_object, shape.axis), splat(0)),
          shape.intensity * estimate_area_scale(shape, instance.to_world)};
}

}  // namespace tiletrace
