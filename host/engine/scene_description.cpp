#include "host/engine/scene_description.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>
#include <vector>

#include "host/scene/animator.h"
#include "host/scene/bounds.h"
#include "host/scene/object_ids.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// The double with the float's shortest decimal form, so that 0.1F is not written as 0.10000000149.
double convert_to_double(float value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value + 0).ptr;
  double result = 0;
  std::from_chars(text.data(), end, result);
  return result;
}

double get_file_coordinate(Vec3 point, Vec3 origin, int axis) {
  return origin[axis] == 0 ? convert_to_double(point[axis]) : double{point[axis]} + origin[axis];
}

Json serialize_point(Vec3 point, Vec3 origin) {
  return {get_file_coordinate(point, origin, 0), get_file_coordinate(point, origin, 1),
          get_file_coordinate(point, origin, 2)};
}

Json serialize_vector(Vec3 vector) { return serialize_point(vector, splat(0)); }

Json serialize_transform(const Transform& transform, Vec3 origin) {
  Json rows = Json::array();
  for (int axis = 0; axis < 3; ++axis) {
    Json row = serialize_vector({transform.x[axis], transform.y[axis], transform.z[axis]});
    row.push_back(get_file_coordinate(transform.origin, origin, axis));
    rows.push_back(std::move(row));
  }
  rows.push_back({0.0, 0.0, 0.0, 1.0});
  return rows;
}

Json serialize_bounds(const Box& box, Vec3 origin) {
  if (is_empty(box)) return nullptr;
  return {{"min", serialize_point(box.low, origin)}, {"max", serialize_point(box.high, origin)}};
}

double convert_to_degrees(float angle) { return convert_to_double(angle / radians(1)); }

// What a node owns, excluding its descendants.
struct NodeContents {
  std::set<uint32_t> object_ids;
  std::set<uint32_t> materials;
  uint64_t triangle_count = 0;
  uint64_t sphere_count = 0;
  Box bounds;
};

// As exact as compute_bounds(scene).
std::vector<Box> compute_instance_bounds(const Scene& scene) {
  std::vector<Box> shape_bounds;
  if (is_heavily_instanced(scene)) {
    for (const Shape& shape : scene.shapes) shape_bounds.push_back(compute_bounds(shape));
  }
  std::vector<Box> bounds(scene.instances.size());
  for_each_index(bounds.size(), 1, [&](size_t i) {
    const Instance& instance = scene.instances[i];
    bounds[i] = shape_bounds.empty()
                    ? compute_bounds(scene.shapes[instance.shape], instance.to_world)
                    : transform_box(instance.to_world, shape_bounds[instance.shape]);
  });
  return bounds;
}

struct ShapeContents {
  std::set<uint32_t> materials;
  uint64_t triangle_count = 0;
};

std::vector<ShapeContents> collect_shape_contents(const Scene& scene) {
  std::vector<ShapeContents> shapes;
  for (const Shape& shape : scene.shapes) {
    ShapeContents& contents = shapes.emplace_back();
    contents.triangle_count = count_triangles(shape);
    for (const Mesh& mesh : shape.meshes) contents.materials.insert(mesh.material);
    for (const Sphere& sphere : shape.spheres) contents.materials.insert(sphere.material);
  }
  return shapes;
}

std::vector<NodeContents> collect_node_contents(const Scene& scene) {
  const std::vector<ShapeContents> shapes = collect_shape_contents(scene);
  const std::vector<Box> instance_bounds = compute_instance_bounds(scene);
  std::vector<NodeContents> nodes(scene.nodes.size());
  const std::vector<uint32_t> object_ids = assign_object_ids(scene).ids;
  size_t object_index = 0;
  for (const Instance& instance : scene.instances) {
    NodeContents& node = nodes[instance.node];
    const ShapeContents& shape = shapes[instance.shape];
    node.bounds = merge(node.bounds, instance_bounds[object_index]);
    node.object_ids.insert(object_ids[object_index++]);
    node.triangle_count += shape.triangle_count;
    node.sphere_count += scene.shapes[instance.shape].spheres.size();
    node.materials.insert(shape.materials.begin(), shape.materials.end());
  }
  for (const Sphere& sphere : scene.spheres) {
    NodeContents& node = nodes[sphere.node];
    const Vec3 extent = splat(sphere.radius);
    node.bounds = merge(node.bounds, {sphere.center - extent, sphere.center + extent});
    node.object_ids.insert(object_ids[object_index++]);
    ++node.sphere_count;
    node.materials.insert(sphere.material);
  }
  return nodes;
}

Json describe_objects(const Scene& scene) {
  const std::vector<NodeContents> node_contents = collect_node_contents(scene);
  Json objects = Json::array();
  for (size_t i = 0; i < scene.nodes.size(); ++i) {
    const Node& node = scene.nodes[i];
    const NodeContents& contents = node_contents[i];
    Json materials = Json::array();
    for (const uint32_t index : contents.materials)
      materials.push_back(scene.material_names[index]);
    objects.push_back(
        {{"name", node.name},
         {"parent", node.parent == kInvalidIndex ? Json() : Json(scene.nodes[node.parent].name)},
         {"category", node.category.empty() ? Json() : Json(node.category)},
         {"ids", contents.object_ids},
         {"triangle_count", contents.triangle_count},
         {"sphere_count", contents.sphere_count},
         {"transform", serialize_transform(node.to_world, scene.origin)},
         {"bounds", serialize_bounds(contents.bounds, scene.origin)},
         {"materials", std::move(materials)}});
  }
  return objects;
}

Json describe_materials(const Scene& scene) {
  Json materials = Json::array();
  for (const std::string& name : scene.material_names)
    materials.push_back({{"name", name}, {"id", materials.size() + 1}});
  return materials;
}

Json describe_cameras(const Scene& scene) {
  constexpr const char* kFovAxisNames[] = {"x", "y", "diagonal", "smaller", "larger"};
  Json cameras = Json::array();
  for (const Camera& camera : scene.cameras) {
    const bool is_orthographic = camera.orthographic;
    cameras.push_back({{"name", camera.name},
                       {"type", is_orthographic ? "orthographic" : "perspective"},
                       {"transform", serialize_transform(camera.to_world, scene.origin)},
                       {is_orthographic ? "extent" : "fov",
                        convert_to_double(is_orthographic ? camera.ortho_extent : camera.fov)},
                       {"fov_axis", kFovAxisNames[static_cast<size_t>(camera.fov_axis)]}});
  }
  return cameras;
}

Json describe_light(const PunctualLight& light, Vec3 origin) {
  using Kind = PunctualLight::Kind;
  constexpr const char* kKindNames[] = {"point", "spot", "sun"};
  Json json = {{"type", kKindNames[static_cast<size_t>(light.kind)]},
               {"strength", serialize_vector(light.strength)}};
  if (light.kind != Kind::Sun) json["position"] = serialize_point(light.position, origin);
  if (light.kind == Kind::Point) return json;
  json["direction"] = serialize_vector(
      light.projection ? normalize_or(light.projection->to_world.z, splat(0)) : light.direction);
  if (light.kind == Kind::Sun) return json;
  json["inner_angle"] = convert_to_degrees(light.inner_angle);
  json["outer_angle"] = convert_to_degrees(light.outer_angle);
  return json;
}

Json describe_animations(const Scene& scene) {
  Json animations = Json::array();
  for (const AnimationSummary& summary : list_animations(scene)) {
    animations.push_back({{"index", summary.index},
                          {"name", summary.name},
                          {"duration", convert_to_double(summary.duration)}});
  }
  return animations;
}

Json describe_environment(const Environment& environment) {
  return {{"color", serialize_vector(environment.color)},
          {"has_image", environment.image != kInvalidIndex}};
}

}  // namespace

SceneCounts count_contents(const Scene& scene) {
  SceneCounts counts{.sphere_count = scene.spheres.size()};
  std::vector<uint64_t> triangle_counts;
  for (const Shape& shape : scene.shapes)
    counts.stored_triangle_count += triangle_counts.emplace_back(count_triangles(shape));
  for (const Instance& instance : scene.instances) {
    counts.triangle_count += triangle_counts[instance.shape];
    counts.capsule_count += count_capsules(scene.shapes[instance.shape]);
    counts.sphere_count += scene.shapes[instance.shape].spheres.size();
  }
  counts.emissive_material_count = std::ranges::count_if(
      scene.materials,
      [](const Material& material) { return max_component(material.emission.value) > 0; });
  return counts;
}

Json describe_scene(const Scene& scene) {
  const SceneCounts counts = count_contents(scene);
  Json lights = Json::array();
  for (const PunctualLight& light : scene.punctual_lights)
    lights.push_back(describe_light(light, scene.origin));
  return {{"triangle_count", counts.triangle_count},
          {"stored_triangle_count", counts.stored_triangle_count},
          {"instance_count", scene.instances.size()},
          {"sphere_count", counts.sphere_count},
          {"point_and_line_count", counts.capsule_count},
          {"emissive_material_count", counts.emissive_material_count},
          {"texture_count", scene.textures.size()},
          {"bounds", serialize_bounds(compute_bounds(scene), scene.origin)},
          {"objects", describe_objects(scene)},
          {"materials", describe_materials(scene)},
          {"variants", scene.variant_names},
          {"cameras", describe_cameras(scene)},
          {"lights", std::move(lights)},
          {"animations", describe_animations(scene)},
          {"environment", scene.environment ? describe_environment(*scene.environment) : Json()}};
}

Json describe_frame(const FrameSettings& frame, Vec3 origin) {
  const Transform& pose = frame.camera.to_world;
  return {{"width", frame.width},
          {"height", frame.height},
          {"spp", frame.sample_count},
          {"max_bounces", frame.path_settings.max_bounces},
          {"eye", serialize_point(pose.origin, origin)},
          {"target", serialize_point(pose.origin - pose.z * frame.camera.focus_distance, origin)},
          {"up", serialize_vector(pose.y)}};
}

}  // namespace tiletrace
