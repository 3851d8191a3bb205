#include "host/engine/render_task.h"

#include <algorithm>

#include "host/engine/depth_unit.h"
#include "host/engine/fingerprint.h"
#include "host/engine/label_table.h"
#include "host/engine/timeline.h"
#include "host/engine/turntable.h"
#include "host/image/png.h"
#include "host/image/webp_encoder.h"
#include "host/support/limits.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

template <auto kMember>
void set_path(TaskOptions& options, const OptionArgument& argument) {
  if (argument.value.empty()) throw_invalid_value("a file name", argument.value);
  options.*kMember = argument.value;
}

void set_part(TaskOptions& options, const OptionArgument& argument) {
  options.part = parse_shard(argument.value, limits::kMaxSampleCount);
}

using Binding = OptionBinding<TaskOptions>;
using enum OptionEffect;

const OptionRow<TaskOptions> kOptions[] = {
    {"output", "FILE", None, "The image: .png, .jpg, .webp, .exr, .hdr or .pfm (required)",
     Binding{set_path<&TaskOptions::output>}},
    {"stats", "FILE", None, "Write times, rates and launch settings as JSON",
     Binding{set_path<&TaskOptions::stats>}},
    {"checkpoint", "FILE", None, "Save the samples in this file, and resume from it",
     Binding{set_path<&TaskOptions::checkpoint>}},
    {"checkpoint-interval", "TIME", None, "The time between saves (default: 60 seconds)",
     bind_member(&TaskOptions::checkpoint_interval, parse_seconds)},
    {"part", "I/N", None, "Render sample range I (from 0) of N into the checkpoint",
     Binding{set_part}},
    {"turntable", "N", None, "Circle the subject in N frames, and write an animated .webp file",
     bind_member(&TaskOptions::turntable_frame_count, parse_count, 2, limits::kMaxViewCount)},
};

}  // namespace

std::span<const OptionRow<TaskOptions>> get_task_option_rows() { return kOptions; }

RenderTask::RenderTask(RenderConfig config, TaskOptions options, TaskCallbacks callbacks)
    : config_(std::move(config)), options_(std::move(options)), callbacks_(std::move(callbacks)) {
  config_.options.launch = add_environment_overrides(config_.options.launch);
  if (options_.part) {
    if (options_.checkpoint.empty())
      throw UsageError("--part needs --checkpoint to store the part");
    if (!options_.output.empty()) {
      throw UsageError("--part does not take --output; `tiletrace merge` writes the image");
    }
    if (get_sampling_limits(config_.options).is_adaptive()) {
      throw UsageError(
          "--part needs a fixed sample count, without --time-limit or --noise-threshold");
    }
  }
  check_frame_options();
  if (!options_.output.empty()) check_image_format(options_.output);
  check_outputs(list_outputs(), {}, config_.options.overwrite);
  if (!options_.checkpoint.empty()) checkpoint_lock_.emplace(options_.checkpoint);
}

void RenderTask::check_frame_options() const {
  if (!config_.options.frames) return;
  if (!options_.checkpoint.empty()) {
    throw UsageError("--frames cannot be combined with --checkpoint, which holds one image");
  }
  if (options_.output.empty()) throw UsageError("--frames needs --output");
}

fs::path RenderTask::get_image_path(uint32_t frame_index) const {
  const std::optional<FrameRange>& frames = config_.options.frames;
  return frames ? get_frame_path(options_.output, frames->first + frame_index) : options_.output;
}

std::vector<OutputFile> RenderTask::list_outputs() const {
  std::vector<OutputFile> files{{"--stats", options_.stats, OutputType::JsonReport},
                                {"--checkpoint", options_.checkpoint, OutputType::Checkpoint}};
  if (options_.output.empty()) return files;
  const auto [first, last] = get_frame_range(config_.options);
  for (uint32_t i = 0; i <= last - first; ++i) {
    const fs::path image_file = get_image_path(i);
    files.push_back({"--output", image_file,
                     config_.options.frames ? OutputType::NumberedImage : OutputType::Image});
    for (const fs::path& path : list_output_files(image_file, config_.options.passes)) {
      if (path != image_file) files.push_back({"--passes", path, OutputType::DerivedImage});
    }
  }
  if (has_id_pass(config_.options.passes)) {
    files.push_back(
        {"--passes", get_label_table_path(get_image_path(0)), OutputType::DerivedImage});
  }
  return files;
}

SampleRange RenderTask::get_sample_range() const {
  const SamplingLimits limits = get_sampling_limits(config_.options);
  const uint32_t total = limits.is_adaptive() ? limits.sample_count : frame_.sample_count;
  const Shard part = options_.part.value_or(Shard{});
  if (part.count > total) {
    throw UsageError(
        fmt::format("--part: {} parts exceed the {} samples per pixel", part.count, total));
  }
  const auto get_start = [&](uint64_t index) {
    return static_cast<uint32_t>(index * total / part.count);
  };
  return {get_start(part.index), get_start(part.index + 1), total};
}

// Nothing here waits for the device, which starts meanwhile.
void RenderTask::prepare(RenderContext& context) {
  const RenderOptions& options = config_.options;
  RenderConfig engine_config = config_;
  engine_config.options.denoise = options.denoise && !options_.part;  // a part has no image
  Warnings warnings(options.strict);
  RenderEngine& engine = engine_.emplace(context, std::move(engine_config), warnings);
  frame_ = make_frame_settings(engine.get_scene(), options);
  config_.options.passes = engine.get_config().options.passes;  // the scene may have added some
  check_outputs(list_outputs(), engine.list_input_files(), options.overwrite);
  if (has_id_pass(options.passes))
    label_table_ = format_label_table(make_label_table(engine.get_scene()));
  std::optional<Checkpoint> saved;
  if (fs::exists(options_.checkpoint)) saved = read_checkpoint(options_.checkpoint);
  if (saved && frame_.camera.is_automatic && !options.framing) restore_framing(*saved);
  const ImageWriteOptions transform = engine.get_write_options(frame_);
  if (get_lowercase_extension(options_.output) == ".png") {
    check_png_size(frame_.region.width, frame_.region.height, transform.alpha ? 4 : 3);
  }
  if (get_lowercase_extension(options_.output) == ".webp")
    check_webp_size(frame_.region.width, frame_.region.height);
  const auto [first, last] = get_frame_range(options);
  for (uint32_t i = first; i <= last; ++i)
    frames_.push_back(engine.make_animation_frame(frame_, i));
  scene_data_ = engine.build_scene(frames_);
  frame_ = frames_.front();
  if (!options_.checkpoint.empty()) {
    checkpoint_ = {make_fingerprint(config_, engine.get_scene().source_files, frame_),
                   get_sample_range(), transform,
                   options.denoise || is_glare_enabled(options.glare),
                   Film::make_progressive(frame_.region, options.exposure)};
    if (saved) resume_checkpoint(std::move(*saved), warnings);
  }
  for (const std::string& message : warnings.get_messages()) callbacks_.warning(message);
}

RenderResult RenderTask::render(const ProgressCallback& progress) {
  if (checkpoint_) return render_checkpoint(progress);
  return engine_->render_image(frame_, progress);
}

void RenderTask::prepare_passes(Device& device) {
  if (options_.output.empty()) return;
  Warnings warnings(config_.options.strict);
  depth_unit_ =
      choose_depth_unit(device, engine_->get_device_scene(), engine_->get_scene().animated_bounds,
                        frames_, config_.options, options_.output, {config_.scene}, warnings);
  for (const std::string& message : warnings.get_messages()) callbacks_.warning(message);
}

void RenderTask::write_outputs(TaskResult& result) {
  Image& image = result.render.image;
  if (result.render.is_complete && !options_.part) engine_->postprocess_frame(frame_, image);
  if (options_.output.empty()) return;
  if (result.render.is_complete) {
    engine_->write_frame(result.image_file, frame_, image, depth_unit_);
    if (config_.options.frames) sign_file(result.image_file);
    if (!label_table_.empty()) write_file(get_label_table_path(get_image_path(0)), label_table_);
    return;
  }
  result.image_file = choose_partial_path(result.image_file, result.protected_files);
  write_image(result.image_file, image, result.write_options);
  sign_file(result.image_file);
}

TaskResult RenderTask::render_to_files(uint32_t frame_index, PhaseTimes& times) {
  frame_ = frames_[frame_index];
  if (engine_->needs_new_pose(frame_)) engine_->set_scene_time(frame_.scene_time);
  const auto progress = [&](double fraction) {
    const double total_fraction = (frame_index + fraction) / static_cast<double>(frames_.size());
    return should_continue_ = should_continue_ && callbacks_.progress(total_fraction);
  };
  TaskResult result{render(progress), engine_->get_write_options(frame_), 0,
                    get_image_path(frame_index), engine_->list_input_files()};
  result.protected_files.push_back(options_.checkpoint);
  if (config_.options.noise_threshold && result.render.is_complete && !result.render.stats.noise) {
    callbacks_.warning(format_location(
        {config_.scene},
        "--noise-threshold was not reached: too few samples found light to estimate the noise"));
  }
  const Stopwatch stopwatch;
  write_outputs(result);
  times.write += stopwatch.get_seconds();
  return result;
}

TaskResult RenderTask::run(RenderContext& context) {
  if (options_.turntable_frame_count)
    return render_turntable(context, config_, options_, callbacks_);
  prepare(context);
  const Stopwatch phase;
  context.report_cpu_fallback(callbacks_.note);
  should_continue_ = callbacks_.progress(0);
  context.resolve_launch_settings(config_.options.launch, callbacks_.note);
  engine_->upload_scene();
  prepare_passes(context.get_device());
  PhaseTimes times = engine_->get_times();
  times.upload = phase.get_seconds();

  TaskResult result = render_to_files(0, times);
  for (uint32_t i = 1; i < frames_.size() && result.render.is_complete; ++i) {
    result = render_to_files(i, times);
  }
  if (frames_.size() > 1 && result.render.is_complete) {
    callbacks_.note(
        fmt::format("wrote {} frames, from {}", frames_.size(), get_image_path(0).string()));
  }
  times.total = result.total_seconds = stopwatch_.get_seconds();
  if (result.render.is_complete && !options_.stats.empty()) {
    write_file(options_.stats,
               format_stats_json(result.render.stats, frame_, times, engine_->get_lighting()));
  }
  if (!is_checkpoint_saved_)
    throw Error({options_.checkpoint}, "the checkpoint could not be saved");
  if (const auto& lighting = engine_->get_lighting()) {
    callbacks_.note("default lighting: " + describe_lighting(*lighting));
  }
  return result;
}

}  // namespace tiletrace
