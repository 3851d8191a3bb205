#include "host/api/python/python_scene.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "host/engine/figure_options.h"
#include "host/scene/subject_bounds.h"

namespace tiletrace::python {
namespace {

std::string make_camera_key(const RenderOptions& options) {
  const double aspect = static_cast<double>(options.width.value_or(0)) / options.height.value_or(1);
  std::string key = format_value(aspect);
  for (const OptionRow<RenderOptions>& row : get_render_option_rows()) {
    if (row.effect == OptionEffect::Camera) key.append(";").append(row.binding.format(options));
  }
  return key;
}

std::shared_ptr<const SceneSnapshot> make_snapshot(RenderEngine& engine) {
  const Scene& scene = engine.get_scene();
  return std::make_shared<const SceneSnapshot>(
      SceneSnapshot{make_label_table(scene), engine.list_input_files(), scene.origin});
}

NoteCallback make_appender(std::vector<std::string>& messages) {
  return [&messages](const std::string& message) { messages.push_back(message); };
}

}  // namespace

PythonScene::PythonScene(RenderConfig config, std::vector<std::string>& warnings)
    : ResidentScene(std::move(config), make_appender(warnings)), default_options_(get_options()) {
  const DeviceInfo& device = open_device(make_appender(warnings)).get_info();
  if (device.is_gpu) gpu_index_ = device.gpu_index;
}

Scene PythonScene::import_model(const std::filesystem::path& path,
                                std::vector<std::string>& warnings) {
  ImportOptions options = default_options_.import;
  options.loads_animation = false;
  options.keeps_diagonals = default_options_.wireframe;
  Warnings import_warnings(default_options_.strict);
  Scene model;
  run_job([&] {
    model = import_scene(path, options, import_warnings);
    apply_figure_options(model, default_options_, {path});
  });
  std::ranges::move(import_warnings.get_messages(), std::back_inserter(warnings));
  return model;
}

Material PythonScene::apply_figure_style(const Material& material) const {
  Scene scene{.materials = {material}};
  RenderOptions options;
  options.material_color = default_options_.material_color;
  options.wireframe = default_options_.wireframe;
  apply_figure_options(scene, options, {});
  return scene.materials[0];
}

void PythonScene::invalidate_framing() {
  invalidate_snapshot();
  subject_bounds_.reset();
  camera_.reset();
}

void PythonScene::apply_arguments(std::span<const OptionArgument> arguments) {
  RenderOptions options = default_options_;
  for (const OptionArgument& argument : arguments) {
    if (is_load_option(argument.name)) {
      throw UsageError(fmt::format(
          "--{} cannot change after loading; pass it to load_scene or Scene", argument.name));
    }
    set_option(options, argument);
  }
  if (has_pass_group(options.passes, PassGroup::Coordinates))
    get_editor().enable_coordinate_passes();
  get_engine().set_options(std::move(options));
}

FrameSettings PythonScene::make_default_frame() {
  const Scene& scene = get_scene();
  std::string key = make_camera_key(get_options());
  const bool may_be_animated = !scene.rigs.empty() && !scene.cameras.empty();
  if (key != camera_key_ || may_be_animated) camera_.reset();
  FrameSettings frame = make_frame_settings(scene, get_options(), camera_);
  camera_key_ = std::move(key);
  camera_ = frame.camera;
  return frame;
}

std::vector<FrameSettings> PythonScene::prepare_frames(const RenderRequest& request) {
  if (!is_built()) update_default_lighting();
  const auto get_bounds = [this] {
    if (!subject_bounds_) subject_bounds_ = compute_subject_bounds(get_scene());
    return *subject_bounds_;
  };
  std::vector<FrameSettings> frames =
      request.cameras ? make_view_frames(get_scene(), get_options(), *request.cameras, get_bounds)
                      : std::vector{make_default_frame()};
  apply_intrinsics(frames, request.intrinsics);
  if (is_built()) return frames;

  // The default lighting may move only an automatic camera.
  const bool is_default_camera = !request.cameras && request.intrinsics.empty();
  std::vector<FrameSettings> lit_frames = frames;
  build_scene(lit_frames);
  if (is_default_camera) camera_ = frames[0].camera = lit_frames[0].camera;
  get_engine().upload_scene();
  return frames;
}

std::optional<RenderOutput> PythonScene::render_output(const RenderRequest& request,
                                                       const ProgressCallback& progress) {
  RenderEngine& engine = get_engine();
  std::vector<FrameSettings> frames;
  std::optional<FrameArrays> arrays;
  run_job([&] {
    apply_arguments(request.arguments);
    frames = prepare_frames(request);
    arrays = engine.render_arrays({frames, request.color_format, request.transforms}, progress);
  });
  if (!arrays) return std::nullopt;
  if (!snapshot_) snapshot_ = make_snapshot(engine);
  const ImageWriteOptions write_options = engine.get_write_options(frames[0]);
  return RenderOutput{std::move(*arrays), std::move(frames), get_options(), write_options,
                      snapshot_};
}

}  // namespace tiletrace::python
