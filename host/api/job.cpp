// The public interface, as a thin wrapper of RenderTask.

#include "host/api/mesh_scene.h"
#include "host/api/state.h"
#include "host/support/threads.h"

namespace tiletrace {
namespace {

RenderSummary make_summary(const TaskResult& result, bool is_adaptive) {
  const RenderStats& stats = result.render.stats;
  return {.complete = result.render.is_complete,
          .device = stats.device.name,
          .samples = stats.mean_sample_count,
          .noise = is_adaptive ? stats.noise : std::nullopt,
          .paths_per_second = get_paths_per_second(stats),
          .render_seconds = stats.render_seconds,
          .total_seconds = result.total_seconds,
          .image_file = result.image_file};
}

}  // namespace

TaskCallbacks make_task_callbacks(const Callbacks& callbacks) {
  const auto ignore_message = [](const std::string&) {};
  return {callbacks.progress ? callbacks.progress : [](double) { return true; },
          callbacks.warning ? callbacks.warning : ignore_message,
          callbacks.note ? callbacks.note : ignore_message};
}

Rendering::State::State(TaskResult task_result, const RenderOptions& options)
    : result(std::move(task_result)),
      summary(make_summary(result, get_sampling_limits(options).is_adaptive())) {}

Rendering::Rendering(std::shared_ptr<const State> state) : state_(std::move(state)) {}
uint32_t Rendering::width() const { return state_->result.render.image.width; }
uint32_t Rendering::height() const { return state_->result.render.image.height; }
const RenderSummary& Rendering::summary() const { return state_->summary; }

std::span<const float> Rendering::pixels() const {
  static_assert(sizeof(Vec4) == 4 * sizeof(float));
  const std::vector<Vec4>& pixels = state_->result.render.image.pixels;
  return {reinterpret_cast<const float*>(pixels.data()), 4 * pixels.size()};
}

void Rendering::write(const std::filesystem::path& file) const {
  const TaskResult& result = state_->result;
  const OutputFile output{"Rendering::write", file};
  check_outputs({&output, 1}, result.protected_files);
  write_image(file, result.render.image, result.write_options);
}

RenderConfig Job::State::make_config() const {
  RenderConfig config = make_render_config(input, arguments);
  config.memory_scene = memory_scene;
  return config;
}

Job::Job(const std::filesystem::path& file) : state_(std::make_unique<State>()) {
  state_->input = file;
}

Job::Job(std::span<const TriangleMesh> meshes) : Job(std::filesystem::path("meshes")) {
  state_->memory_scene = std::make_shared<const Scene>(make_mesh_scene(meshes));
}

Job::Job(Job&& other) noexcept = default;
Job& Job::operator=(Job&& other) noexcept = default;
Job::~Job() = default;

Job& Job::set(const std::string& name, const std::string& value) {
  if (name == "checkpoint" && state_->memory_scene) {
    throw UsageError(
        "option \"checkpoint\" is not supported for in-memory meshes: the checkpoint fingerprint "
        "is a hash of the scene files");
  }
  const OptionArgument argument{name, value};
  if (parse_option(get_task_option_rows(), state_->task_options, argument) != nullptr) return *this;
  RenderOptions validated;
  set_option(validated, argument);
  state_->arguments.push_back(argument);
  return *this;
}

Rendering Job::render(const Callbacks& callbacks) {
  RenderConfig config = state_->make_config();
  const RenderOptions options = config.options;

  // These are locals, so that a failure closes the device and unlocks the checkpoint.
  state_->task.reset();
  std::unique_ptr<RenderContext> context;
  auto task = std::make_unique<RenderTask>(std::move(config), state_->task_options,
                                           make_task_callbacks(callbacks));
  context = std::move(state_->context);
  if (context && !context->is_compatible(options)) context.reset();
  if (!context) context = std::make_unique<RenderContext>(options);

  TaskResult result;
  run_with_threads(options.thread_count, [&] { result = task->run(*context); });
  state_->context = std::move(context);
  state_->task = std::move(task);
  return Rendering(std::make_shared<Rendering::State>(std::move(result), options));
}

}  // namespace tiletrace
