// tiletrace render

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "host/api/tiletrace/tiletrace.h"
#include "host/device/tuning_cache.h"
#include "host/engine/render_task.h"
#include "host/support/stop_signal.h"
#include "host/support/text.h"
#include "tools/command.h"
#include "tools/console.h"

namespace tiletrace {
namespace {

Job make_job(const Arguments& arguments) {
  Job job(arguments.inputs[0]);
  for (const OptionArgument& option : arguments.render_options) job.set(option.name, option.value);
  for (const OptionArgument& option : arguments.command_options) job.set(option.name, option.value);
  if (arguments.has_option("checkpoint-interval") && !arguments.has_option("checkpoint")) {
    throw UsageError("--checkpoint-interval needs --checkpoint");
  }
  if (!arguments.has_option("output") && !arguments.has_option("part"))
    throw UsageError("--output is required");
  return job;
}

void print_summary(const Rendering& rendering, const std::string& checkpoint) {
  const RenderSummary& summary = rendering.summary();
  fmt::print("{}: {}x{}, {:.8g} spp{} on {}: {:.3f} s at {:.4g} Mpaths/s, {:.2f} s in all\n",
             escape_text(summary.image_file.empty() ? checkpoint : summary.image_file.string()),
             rendering.width(), rendering.height(), std::round(10 * summary.samples) / 10,
             summary.noise ? fmt::format(" on average, noise {:.3g},", *summary.noise) : "",
             summary.device, summary.render_seconds, summary.paths_per_second / 1e6,
             summary.total_seconds);
  if (summary.complete) return;
  print_message("error", checkpoint.empty() ? "stopped before the image was complete"
                                            : "stopped; the same command resumes " + checkpoint);
}

// By default the driver opens eight work queues to the GPU, at about 10 ms each.
void limit_cuda_connections(const RenderConfig& config) {
  if (get_max_stream_count(config.options.launch) > 2) return;
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", /*overwrite=*/0);
}

// Ends the process after the last job, or after one that was stopped.
void render_job(Job& job, const std::string& checkpoint, OutputType image_type, bool is_last) {
  std::optional<ProgressBar> bar;
  const auto progress = [&bar](double fraction) {
    // Until the scene is loaded there is nothing to save, and a signal may end the process.
    if (!bar) {
      catch_stop_signals();
      bar.emplace();
    }
    bar->show(fraction);
    return !is_stop_requested();
  };
  const auto warning = [](const std::string& text) { print_message("warning", text); };
  const auto note = [](const std::string& text) { print_message("note", text); };
  const Rendering rendering = job.render({progress, warning, note});
  bar.reset();
  const std::filesystem::path& image_file = rendering.summary().image_file;
  if (image_type == OutputType::NumberedImage && !image_file.empty()) sign_file(image_file);
  print_summary(rendering, checkpoint);
  if (!is_last && rendering.summary().complete) return;
  // Skips the destructors, because freeing the scene and the GPU resources only adds time.
  std::fflush(nullptr);
  std::_Exit(rendering.summary().complete ? 0 : 1);
}

// Appends the camera's index to the name of each file.
Arguments make_camera_arguments(Arguments arguments, size_t camera_count, size_t index) {
  const size_t digit_count = std::to_string(std::max<size_t>(camera_count, 1) - 1).size();
  for (OptionArgument& option : arguments.command_options) {
    if (option.name != "output" && option.name != "stats" && option.name != "checkpoint") continue;
    std::filesystem::path path = option.value;
    option.value = path.replace_filename(fmt::format("{}_{:0{}}{}", path.stem().native(), index,
                                                     digit_count, path.extension().native()));
  }
  arguments.render_options.push_back(
      {"camera", camera_count == 0 ? "auto" : std::to_string(index)});
  return arguments;
}

// Each camera is a job of its own, since a Mitsuba sensor has its own settings.
void render_all_cameras(const Arguments& arguments, const RenderConfig& config) {
  Warnings warnings;
  const size_t camera_count = load_scene(config, warnings).cameras.size();
  for (size_t i = 0; i == 0 || i < camera_count; ++i) {
    const OutputFile image{"--output",
                           make_camera_arguments(arguments, camera_count, i).get_text("output"),
                           OutputType::NumberedImage};
    if (!config.options.frames) check_outputs({&image, 1}, {}, config.options.overwrite);
  }
  for (size_t i = 0; i == 0 || i < camera_count; ++i) {
    const Arguments camera_arguments = make_camera_arguments(arguments, camera_count, i);
    Job job = make_job(camera_arguments);
    render_job(job, camera_arguments.get_text("checkpoint"), OutputType::NumberedImage,
               i + 1 >= camera_count);
  }
}

int run_command(const Arguments& arguments) {
  Job job = make_job(arguments);
  const RenderConfig config = make_render_config(arguments.inputs[0], arguments.render_options);
  limit_cuda_connections(config);
  if (config.options.camera_selection == CameraSelection::All) {
    render_all_cameras(arguments, config);
  } else {
    render_job(job, arguments.get_text("checkpoint"), OutputType::Image, true);
  }
  return 0;
}

}  // namespace

Command make_render_command() {
  const char* help = "Render a scene or a config file to an image";
  return {"render", help, run_command, {"SCENE", 1, 1}, get_option_specs(get_task_option_rows()),
          true};
}

}  // namespace tiletrace
