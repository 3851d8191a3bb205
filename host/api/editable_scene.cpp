// The public interface for edits, as a thin wrapper of ResidentScene and SceneEditor.

#include <fmt/core.h>

#include "host/api/conversions.h"
#include "host/api/resident_scene.h"
#include "host/api/state.h"
#include "host/device/gpu_copy.h"

namespace tiletrace {

struct EditableScene::State : ResidentScene {
  State(const RenderConfig& config, const TaskCallbacks& callbacks)
      : ResidentScene(config, callbacks.warning) {
    run_job([&] { prepare_scene(callbacks.note); });
  }

  void prepare_scene(const NoteCallback& on_note) {
    Scene& scene = get_scene();
    const RenderOptions& options = get_options();
    frame = make_frame_settings(scene, options);
    build_scene({&frame, 1});
    // An automatic camera becomes the scene's, so that it does not follow the edits.
    if (scene.cameras.empty() && !options.eye && !options.target && !options.up) {
      scene.cameras.push_back(frame.camera);
    }
    open_device(on_note);
    get_engine().upload_scene();
    if (const auto& lighting = get_engine().get_lighting()) {
      on_note("default lighting: " + describe_lighting(*lighting));
    }
  }

  FrameSettings frame;
  bool is_frame_current = true;
};

EditableScene::EditableScene(const Job& job, const Callbacks& callbacks) {
  const TaskOptions& files = job.state_->task_options;
  if (!files.output.empty() || !files.stats.empty() || !files.checkpoint.empty() || files.part) {
    throw UsageError(
        "an EditableScene does not support the options \"output\", \"stats\", \"checkpoint\" and "
        "\"part\"; use Rendering::write");
  }
  state_ = std::make_unique<State>(job.state_->make_config(), make_task_callbacks(callbacks));
}

EditableScene::EditableScene(EditableScene&& other) noexcept = default;
EditableScene& EditableScene::operator=(EditableScene&& other) noexcept = default;
EditableScene::~EditableScene() = default;

std::vector<ObjectDescription> EditableScene::list_objects() const {
  std::vector<ObjectDescription> objects;
  const std::vector<Node>& nodes = state_->get_scene().nodes;
  for (const Node& node : nodes) {
    if (node.name.empty()) continue;  // removed
    objects.push_back({node.name, node.parent == kInvalidIndex ? "" : nodes[node.parent].name});
  }
  return objects;
}

std::vector<std::string> EditableScene::list_materials() const {
  return state_->get_scene().material_names;
}

Matrix4 EditableScene::get_transform(const std::string& object) const {
  return state_->get_transform(object);
}

void EditableScene::set_transform(const std::string& object, const Matrix4& to_world) {
  SceneEditor& editor = state_->get_editor();
  editor.set_transform(editor.find_node(object),
                       state_->convert_to_scene(convert_matrix(to_world)));
}

void EditableScene::set_visible(const std::string& object, bool is_visible) {
  SceneEditor& editor = state_->get_editor();
  editor.set_visible(editor.find_node(object), is_visible);
}

void EditableScene::make_dynamic(const std::string& object) {
  SceneEditor& editor = state_->get_editor();
  editor.make_dynamic(editor.find_node(object));
}

void EditableScene::add_object(const std::string& object, const TriangleMesh& mesh,
                               const Matrix4& to_world) {
  state_->get_editor().add_node(object, {{convert_mesh(mesh, 0)}}, convert_material(mesh.material),
                                state_->convert_to_scene(convert_matrix(to_world)));
}

void EditableScene::remove_object(const std::string& object) {
  SceneEditor& editor = state_->get_editor();
  editor.remove_node(editor.find_node(object));
}

std::vector<std::array<float, 3>> EditableScene::get_positions(const std::string& object) const {
  return state_->get_positions(object);
}

void EditableScene::set_vertices(const std::string& object,
                                 std::span<const std::array<float, 3>> positions,
                                 std::span<const std::array<float, 3>> normals) {
  SceneEditor& editor = state_->get_editor();
  editor.set_vertices(editor.find_node(object), convert_vectors(positions, "position"),
                      convert_vectors(normals, "normal"));
}

void EditableScene::set_gpu_vertices(const std::string& object, int gpu_index,
                                     std::span<const std::array<float, 3>> positions,
                                     std::span<const std::array<float, 3>> normals) {
  const auto download = [gpu_index](std::span<const std::array<float, 3>> source) {
    std::vector<std::array<float, 3>> values(source.size());
    if (source.empty()) return values;
    copy_from_gpu(gpu_index, std::as_bytes(source).data(),
                  std::as_writable_bytes(std::span(values)));
    return values;
  };
  set_vertices(object, download(positions), download(normals));
}

void EditableScene::assign_material(const std::string& object, const std::string& material) {
  SceneEditor& editor = state_->get_editor();
  editor.assign_material(editor.find_node(object), editor.find_material(material));
}

void EditableScene::set_material(const std::string& material, const PbrMaterial& value) {
  state_->get_editor().set_material(material, convert_material(value));
}

void EditableScene::set_base_color(const std::string& material, const std::array<float, 3>& color) {
  SceneEditor& editor = state_->get_editor();
  editor.set_base_color(editor.find_material(material), convert_color(color, "color", 1));
}

void EditableScene::set_color_texture(const std::string& material, const ImageView& image) {
  SceneEditor& editor = state_->get_editor();
  editor.set_color_texture(editor.find_material(material), convert_image(image));
}

void EditableScene::set_lights(std::span<const LightDescription> lights) {
  std::vector<PunctualLight> converted;
  converted.reserve(lights.size());
  for (const LightDescription& light : lights) converted.push_back(state_->convert_to_scene(light));
  state_->get_editor().set_punctual_lights(std::move(converted));
}

void EditableScene::set_environment(const std::array<float, 3>& color, const ImageView& image) {
  Bitmap bitmap = convert_image(image);
  state_->get_editor().set_environment(
      convert_color(color, "color", 1e9F),
      bitmap.width == 0 ? nullptr : std::make_shared<const Bitmap>(std::move(bitmap)));
}

void EditableScene::set_environment_rotation(float degrees) {
  if (!std::isfinite(degrees))
    throw Error(fmt::format("degrees is {}, and must be finite", degrees));
  state_->get_editor().set_environment_transform(make_rotation({0, 1, 0}, radians(degrees)));
}

EditableScene& EditableScene::set(const std::string& name, const std::string& value) {
  // Only the files of a Job have passes.
  if (name == "passes" || is_load_option(name)) {
    throw UsageError(
        fmt::format("option \"{}\" cannot change after loading; set it on the Job", name));
  }
  RenderOptions options = state_->get_options();
  set_option(options, {name, value});
  state_->get_engine().set_options(std::move(options));
  state_->is_frame_current = false;
  return *this;
}

Rendering EditableScene::render(const Callbacks& callbacks) {
  const Stopwatch stopwatch;
  RenderEngine& engine = state_->get_engine();
  const RenderOptions& options = engine.get_config().options;
  FrameSettings& frame = state_->frame;
  TaskResult result{.protected_files = engine.list_input_files()};
  state_->run_job([&] {
    if (!state_->is_frame_current) frame = make_frame_settings(engine.get_scene(), options);
    state_->is_frame_current = true;
    engine.commit_edits();
    result.render = engine.render_image(frame, callbacks.progress);
    if (result.render.is_complete) engine.postprocess_frame(frame, result.render.image);
  });
  result.write_options = engine.get_write_options(frame);
  result.total_seconds = stopwatch.get_seconds();
  return Rendering(std::make_shared<Rendering::State>(std::move(result), options));
}

}  // namespace tiletrace
