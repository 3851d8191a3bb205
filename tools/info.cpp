// tiletrace info

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "host/engine/render_engine.h"
#include "host/engine/scene_description.h"
#include "host/engine/timeline.h"
#include "host/scene/bounds.h"
#include "host/support/text.h"
#include "tools/command.h"
#include "tools/console.h"

namespace tiletrace {
namespace {

std::string format_vector(Vec3 v) {
  return fmt::format("{:g},{:g},{:g}", v.x + 0, v.y + 0, v.z + 0);
}

// In the coordinates of the scene file and the options.
std::string format_point(Vec3 point, Vec3 origin) {
  if (origin == splat(0)) return format_vector(point);
  const auto get_coordinate = [&](int axis) { return double{point[axis]} + origin[axis]; };
  return fmt::format("{:.12g},{:.12g},{:.12g}", get_coordinate(0), get_coordinate(1),
                     get_coordinate(2));
}

void print_row(const char* name, const auto& value) { fmt::print("{:<20}{}\n", name, value); }

void print_contents(const Scene& scene) {
  const SceneCounts counts = count_contents(scene);
  print_row("triangles", counts.triangle_count);
  print_row("stored triangles", counts.stored_triangle_count);
  print_row("instances", scene.instances.size());
  print_row("spheres", counts.sphere_count);
  if (counts.capsule_count > 0) print_row("points and lines", counts.capsule_count);
  print_row("materials", scene.materials.size());
  print_row("emissive materials", counts.emissive_material_count);
  print_row("textures", scene.textures.size());
  print_row("lamps", scene.punctual_lights.size());
  print_row("cameras", scene.cameras.size());
  for (const auto& [index, name, duration] : list_animations(scene))
    print_row("animation", fmt::format("{} '{}', {:.4g} s", index, name, duration));
  if (!scene.variant_names.empty())
    print_row("variants", escape_text(join_names(scene.variant_names, std::identity())));
  std::string environment = scene.environment ? format_vector(scene.environment->color) : "none";
  if (scene.environment && scene.environment->image != kInvalidIndex) environment = "image";
  print_row("environment", environment);
  const Box box = compute_bounds(scene);
  const std::string bounds =
      format_point(box.low, scene.origin) + " to " + format_point(box.high, scene.origin);
  print_row("bounds", is_empty(box) ? "none" : bounds);
}

void print_frame_settings(const FrameSettings& frame, Vec3 origin) {
  const Transform& pose = frame.camera.to_world;
  print_row("size", fmt::format("{}x{}", frame.width, frame.height));
  print_row("spp", frame.sample_count);
  print_row("max bounces", frame.path_settings.max_bounces);
  print_row("eye", format_point(pose.origin, origin));
  print_row("target", format_point(pose.origin - pose.z * frame.camera.focus_distance, origin));
  print_row("up", format_vector(pose.y));
}

// May move the frame's camera.
std::optional<LightingDecision> choose_lighting(Scene& scene, FrameSettings& frame,
                                                const RenderOptions& options) {
  if (!scene.settings.default_lighting) return std::nullopt;
  SceneBuilder builder(scene);
  return add_default_lighting(scene, builder, {&frame, 1}, options, 0);
}

void print_text(Scene& scene, FrameSettings frame, const RenderOptions& options) {
  print_contents(scene);
  if (const auto lighting = choose_lighting(scene, frame, options))
    print_row("default lighting", describe_lighting(*lighting));
  print_frame_settings(frame, scene.origin);
}

void print_json(Scene& scene, FrameSettings frame, const RenderOptions& options) {
  Json json = describe_scene(scene);
  json["default_lighting"] = serialize_lighting(choose_lighting(scene, frame, options));
  json["frame"] = describe_frame(frame, scene.origin);
  fmt::print("{}", format_json(json));
}

int run_command(const Arguments& arguments) {
  RenderConfig config = make_render_config(arguments.inputs[0], arguments.render_options);
  config.options.import.loads_animation = true;
  Warnings warnings(config.options.strict);
  Scene scene = load_scene(config, warnings);
  // Only a rig has hidden instances, which a render without animation options does not load.
  if (!has_animation_options(config.options))
    std::erase_if(scene.instances, [](const Instance& instance) { return !instance.is_visible; });
  const FrameSettings frame = make_frame_settings(scene, config.options);
  print_warnings(warnings);
  if (arguments.has_option("json")) {
    print_json(scene, frame, config.options);
  } else {
    print_text(scene, frame, config.options);
  }
  return 0;
}

}  // namespace

Command make_info_command() {
  const char* help = "Show a scene's contents and its frame settings";
  const OptionSpec json{"json", "", "Print JSON, with the names and ids of objects and materials"};
  return {"info", help, run_command, {"SCENE", 1, 1}, {json}, true};
}

}  // namespace tiletrace
