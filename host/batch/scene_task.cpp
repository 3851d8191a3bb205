#include "host/batch/scene_task.h"

#include <algorithm>

#include "host/batch/animation_frames.h"
#include "host/batch/settings.h"
#include "host/device/versions.h"
#include "host/engine/composition.h"
#include "host/engine/depth_unit.h"
#include "host/engine/label_table.h"

namespace tiletrace {

namespace fs = std::filesystem;
using Status = SceneResult::Status;

namespace {

// The [[camera]] tables of a config file are its views, unless an option chooses a camera.
void select_composed_cameras(RenderConfig& config, const ViewOptions& views) {
  RenderOptions& options = config.options;
  if (!config.composition || config.composition->cameras.size() < 2 || views.is_multiview()) return;
  if (options.camera || !options.camera_name.empty() || options.eye) return;
  if (options.camera_selection == CameraSelection::Single)
    options.camera_selection = CameraSelection::All;
}

}  // namespace

SceneTask::SceneTask(const NamedScene& scene, const BatchOptions& batch, RenderContext& context)
    : scene_(scene),
      batch_(batch),
      context_(context),
      result_{Status::Rendered, scene.input, scene.name} {}

template <class Step>
void SceneTask::run_step(const Step& step) {
  const auto set_failure = [this](const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    if (result_.status == Status::Failed) return;
    result_.status = Status::Failed;
    result_.reason = reason.starts_with(scene_.input.native())
                         ? reason
                         : format_location({scene_.input}, reason);
  };
  try {
    step();
  } catch (const Error& error) {
    set_failure(error.what());
  } catch (const fs::filesystem_error& error) {
    set_failure(format_location({error.path1()}, error.code().message()));
  }
}

bool SceneTask::prepare() {
  run_step([this] {
    if (!scene_.error.empty()) throw Error(scene_.error);
    (void)MappedFile(scene_.input);  // throws for a missing or irregular file
    directory_ = SceneDirectory::claim(scene_, batch_);
    if (!directory_) {
      result_.status = Status::Busy;
      return;
    }
    result_.name = directory_->get_path().filename();
    if (directory_->is_current()) {
      result_.status = Status::Skipped;
    } else {
      load_and_upload();
    }
    if (result_.status != Status::Skipped) return;
    std::ranges::move(directory_->keep_results(), std::back_inserter(result_.warnings));
  });
  return result_.status == Status::Rendered;
}

void SceneTask::load_and_upload() {
  RenderConfig config = make_render_config(scene_.input, batch_.render_arguments, scene_.origin);
  select_composed_cameras(config, batch_.views);
  Warnings warnings(config.options.strict);
  RenderEngine& engine = engine_.emplace(context_, std::move(config), warnings);
  result_.warnings = warnings.get_messages();
  plan_ = plan_views(engine.get_scene(), engine.get_config().options, batch_.views, scene_.name);
  add_animation_frames(plan_, engine, batch_.views);
  record_ = make_record();
  result_.seconds.load = total_stopwatch_.get_seconds();
  if (directory_->has_matching_results(record_)) {
    result_.status = Status::Skipped;
    return;
  }

  std::vector<fs::path> inputs = engine.list_input_files();
  inputs.push_back(batch_.views.file);
  directory_->begin(record_, inputs);
  start_labels(warnings);
  engine.build_scene(plan_.frames, plan_.metadata.environment_rotation);
  sampled_frames_ = engine.subdivide_frames(plan_.frames);
  result_.lighting = engine.get_lighting();
  engine.upload_scene();
  plan_.metadata.depth_unit = choose_depth_unit(
      context_.get_device(), engine.get_device_scene(), engine.get_scene().animated_bounds,
      plan_.frames, engine.get_config().options, get_image_path(0), {scene_.input}, warnings);
  result_.warnings = warnings.get_messages();
  result_.seconds.build = engine.get_times().build;
  result_.seconds.upload = engine.get_times().upload;
}

// Needs the scene's description, which building it releases.
void SceneTask::start_labels(Warnings& warnings) {
  const Scene& scene = engine_->get_scene();
  const fs::path& directory = directory_->get_staging_path();
  if (const auto name = std::ranges::find(record_.files, kLabelFileName);
      name != record_.files.end()) {
    const std::string text = format_label_table(make_label_table(scene));
    write_file(directory / kLabelFileName, text);
    record_.digests[name - record_.files.begin()] = compute_digest(text);
  }
  if (batch_.exports.formats.empty()) return;
  dataset_.emplace(directory, batch_.exports, plan_.to_world);
  for (const FrameSettings& frame : plan_.frames) dataset_->check_frame(frame);
  labeled_objects_ = dataset_->add_scene(scene, warnings);
}

Record SceneTask::make_record() {
  const RenderOptions& options = engine_->get_config().options;
  const fs::path input_directory = scene_.input.parent_path();
  Record record{.input = scene_.input,
                .settings_hash = batch_.settings_hash,
                .warnings = result_.warnings,
                .program_version = std::string(get_program_version()),
                .seed = options.seed,
                .options = get_applied_options(batch_, options, plan_.frames)};
  // The files that the command line names are part of the settings.
  const RenderOptions& common = batch_.render_options;
  for (const fs::path& source : engine_->get_scene().source_files) {
    if (source == common.environment_file || source == common.glare.image) continue;
    record.sources.push_back(fs::absolute(source).lexically_relative(input_directory));
  }
  record.input_hash = hash_sources(input_directory, record.sources);
  for (uint32_t i = 0; i < plan_.frames.size(); ++i) {
    for (const fs::path& path : list_output_files(get_image_path(i), options.passes)) {
      record.files.push_back(path.filename());
    }
  }
  if (has_id_pass(options.passes)) record.files.emplace_back(kLabelFileName);
  record.files.emplace_back(kCameraFileName);
  record.digests.resize(record.files.size());
  return record;
}

// A scene's indices are padded to one length, so that the names sort numerically.
fs::path SceneTask::get_image_path(uint32_t view_index) const {
  const size_t digit_count = std::max<size_t>(std::to_string(plan_.frames.size() - 1).size(), 3);
  return directory_->get_staging_path() /
         fmt::format("{:0{}}{}", view_index, digit_count, batch_.extension);
}

size_t SceneTask::get_view_bytes(const FrameSettings& frame) const {
  size_t trace_count = dataset_ ? 1 : 0;
  for (uint32_t i = 0; i < kPassGroupCount; ++i) {
    if (has_pass_group(engine_->get_config().options.passes, static_cast<PassGroup>(i)))
      ++trace_count;
  }
  return get_pixel_count(frame.region) * (sizeof(Vec4) + trace_count * sizeof(PassPixel));
}

void SceneTask::add_labeled_pose() {
  Warnings warnings(engine_->get_config().options.strict);
  labeled_objects_ = dataset_->add_scene(engine_->get_scene(), warnings);
  for (std::string& message : warnings.get_messages()) {
    if (std::ranges::count(result_.warnings, message) == 0)
      result_.warnings.push_back(std::move(message));
  }
}

bool SceneTask::set_scene_time(double time) {
  bool is_posed = false;
  run_step([&] {
    engine_->set_scene_time(time);
    if (dataset_) add_labeled_pose();
    is_posed = true;
  });
  return is_posed;
}

bool SceneTask::finish_view(uint32_t view_index, FramePixels& pixels, uint64_t path_count) {
  const Stopwatch stopwatch;
  run_step([&] { write_view(view_index, pixels); });
  const std::scoped_lock lock(mutex_);
  result_.seconds.write += stopwatch.get_seconds();
  result_.path_count += path_count;
  return ++finished_view_count_ == plan_.frames.size();
}

std::optional<DisplayTransform> SceneTask::find_display_transform() const {
  if (batch_.exports.has_format("points")) return std::nullopt;  // they need straight colors
  return tiletrace::find_display_transform(get_image_path(0),
                                           engine_->get_write_options(plan_.frames.front()));
}

void SceneTask::write_view(uint32_t view_index, FramePixels& pixels) {
  const FrameSettings& frame = plan_.frames[view_index];
  if (Image* linear = std::get_if<Image>(&pixels)) engine_->postprocess_frame(frame, *linear);
  const auto image = std::visit([](const auto& stored) { return ColorImage(stored); }, pixels);
  const std::vector<FileDigest> digests = engine_->write_frame(
      get_image_path(view_index), frame, image, plan_.metadata.depth_unit,
      plan_.world_up != UpAxis::Y ? std::optional(plan_.to_world) : std::nullopt);
  std::ranges::copy(digests, &record_.digests[view_index * digests.size()]);
  if (!dataset_ || !dataset_->needs_views()) return;
  AnnotatedView view = dataset_->annotate_view(context_.get_device(), engine_->get_device_scene(),
                                               frame, labeled_objects_);
  view.index = view_index;
  view.image_file = get_image_path(view_index).filename();
  if (batch_.exports.has_format("points") && frame.scene_time == plan_.frames[0].scene_time) {
    ImageWriteOptions with_alpha = engine_->get_write_options(frame);
    with_alpha.alpha = true;
    view.colors = convert_to_srgb(std::get<Image>(pixels), make_display_transform(with_alpha));
  }
  dataset_->add_view(view);
}

void SceneTask::write_cameras() {
  CameraFile cameras{.world_up = plan_.world_up};
  for (uint32_t i = 0; i < plan_.frames.size(); ++i) {
    CameraFrame& frame =
        cameras.frames.emplace_back(make_camera_frame(plan_.frames[i], plan_.to_world));
    const fs::path image_name = get_image_path(i).filename();
    frame.files.emplace_back("file_path", image_name);
    for (const Pass& pass : engine_->get_config().options.passes) {
      const fs::path name = get_pass_path(image_name, pass);
      if (name != image_name)
        frame.files.emplace_back(fmt::format("{}_file_path", pass.name), name);
    }
  }
  if (batch_.exports.has_format("points")) plan_.metadata.point_file = kPointFileName;
  const std::string text = format_transforms_json(cameras, plan_.metadata);
  write_file(directory_->get_staging_path() / kCameraFileName, text);
  record_.digests.back() = compute_digest(text);
  if (batch_.split_weights) write_splits(text);
}

void SceneTask::write_splits(std::string_view transforms_json) {
  const auto texts = format_split_files(transforms_json, *batch_.split_weights);
  for (size_t i = 0; i < kSplitCount; ++i) {
    write_file(directory_->get_staging_path() / kSplitFileNames[i], texts[i]);
    record_.files.emplace_back(kSplitFileNames[i]);
    record_.digests.push_back(compute_digest(texts[i]));
  }
}

void SceneTask::commit() {
  if (result_.status == Status::Failed) return;
  run_step([this] {
    write_cameras();
    if (dataset_) {
      for (const auto& [name, digest] : dataset_->write_indexes()) {
        record_.files.push_back(name);
        record_.digests.push_back(digest);
      }
    }
    directory_->commit(record_);
    result_.view_count = finished_view_count_;
  });
}

SceneResult SceneTask::take_result() {
  directory_.reset();
  result_.device = context_.get_device().get_info().name;
  result_.seconds.total = total_stopwatch_.get_seconds();
  return std::move(result_);
}

}  // namespace tiletrace
