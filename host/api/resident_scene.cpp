#include "host/api/resident_scene.h"

#include <algorithm>

#include "host/api/conversions.h"
#include "host/engine/lighting.h"
#include "host/support/threads.h"

namespace tiletrace {

ResidentScene::ResidentScene(RenderConfig config, const NoteCallback& on_warning)
    : arena_(static_cast<int>(resolve_thread_count(config.options.thread_count))),
      context_(config.options) {
  Warnings warnings(config.options.strict);
  run_job([&] { engine_ = std::make_unique<RenderEngine>(context_, std::move(config), warnings); });
  engine_->keep_editable();
  for (const std::string& message : warnings.get_messages()) on_warning(message);
}

Device& ResidentScene::open_device(const NoteCallback& on_note) {
  context_.report_cpu_fallback(on_note);
  context_.resolve_launch_settings(get_options().launch, on_note);
  return context_.get_device();
}

void ResidentScene::build_scene(std::span<FrameSettings> frames) {
  const size_t light_count = count_own_lights();
  engine_->build_scene(frames);
  default_light_count_ = get_scene().punctual_lights.size() - light_count;
  is_built_ = true;
}

void ResidentScene::update_default_lighting() {
  Scene& scene = get_scene();
  if (!scene.settings.default_lighting) return;
  scene.environment.reset();
  apply_lighting(scene, get_options(), nullptr);
}

void ResidentScene::remove_default_lighting() {
  Scene& scene = get_scene();
  if (!std::exchange(scene.settings.default_lighting, false)) return;
  std::vector<PunctualLight> lights = scene.punctual_lights;
  lights.resize(count_own_lights());
  default_light_count_ = 0;
  get_editor().set_punctual_lights(std::move(lights));
  get_editor().remove_environment();
}

Transform ResidentScene::convert_to_scene(Transform to_world) {
  to_world.origin = to_world.origin - get_scene().origin;
  return to_world;
}

PunctualLight ResidentScene::convert_to_scene(const LightDescription& light) {
  PunctualLight converted = convert_light(light);
  converted.position = converted.position - get_scene().origin;
  return converted;
}

Matrix4 ResidentScene::get_transform(const std::string& object) {
  Transform transform = get_scene().nodes[get_editor().find_node(object)].to_world;
  transform.origin += get_scene().origin;
  return convert_transform(transform);
}

std::vector<std::array<float, 3>> ResidentScene::get_positions(const std::string& object) {
  const SceneEditor& editor = get_editor();
  std::vector<std::array<float, 3>> positions;
  for (const Mesh& mesh : editor.get_shape(editor.find_node(object)).meshes) {
    for (const auto& [x, y, z] : mesh.positions) positions.push_back({x, y, z});
  }
  return positions;
}

bool is_load_option(std::string_view name) {
  const auto rows = get_render_option_rows();
  const auto row = std::ranges::find(rows, name, &OptionRow<RenderOptions>::name);
  if (row != rows.end()) return row->scope == OptionScope::Load;
  return std::ranges::count(get_launch_setting_table(), name, &LaunchSetting::name) > 0;
}

}  // namespace tiletrace
