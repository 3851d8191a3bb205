
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "host/benchmark/tuning/timer.h"
#include "host/device/tuning_cache.h"
#include "host/image/read.h"
#include "host/support/files.h"
#include "host/support/stopwatch.h"

namespace tiletrace::tuning {
namespace {

namespace fs = std::filesystem;

// Also appends flags to `command` where the config file would override a variable.
void set_launch_variables(const LaunchSettings& launch, const RenderConfig& config,
                          std::vector<std::string>& command) {
  setenv(kTuningVariable, "off", 1);
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    const uint32_t value = launch.*setting.member;
    unsetenv(setting.variable);
    if (value < setting.min_value) continue;  // the program chooses the value
    setenv(setting.variable, std::to_string(value).c_str(), 1);
    if (config.options.launch.contains(setting.name))
      command.push_back(fmt::format("--{}={}", setting.name, value));
  }
}

// Runs this executable with standard error redirected to `log_path`. Returns the waitpid status.
int run_program(std::vector<std::string> command, const fs::path& log_path) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  const pid_t parent_pid = getpid();
  const pid_t child_pid = fork();
  if (child_pid < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child_pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    dup2(open(log_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
    if (getppid() == parent_pid) execv("/proc/self/exe", arguments.data());
    _exit(127);
  }
  return wait_for_process(child_pid);
}

// Forwards the log's notes and warnings, and returns its error message, if any.
std::string forward_log_messages(WorkerLink& link, const fs::path& path) {
  constexpr std::string_view kPrefix = "tiletrace: ";
  constexpr std::string_view kErrorPrefix = "tiletrace: error: ";
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(kErrorPrefix)) return line.substr(kErrorPrefix.size());
    if (line.starts_with(kPrefix)) link.send_note(line.substr(kPrefix.size()));
  }
  return "";
}

}  // namespace

void serve_render_processes(WorkerLink& link, const Workload& workload, const fs::path& directory,
                            bool set_variables) {
  // `sweep` compares images bitwise, so it needs PFM. `bench` times the typical output format.
  const fs::path image_path = directory / (set_variables ? "image.pfm" : "image.png");
  const fs::path stats_path = directory / "stats.json";
  const fs::path log_path = directory / "log.txt";
  serve_requests(link, [&](const Request& request) {
    const NamedScene& scene = workload.scenes[request.scene_index];
    std::vector<std::string> command{"tiletrace", "render",  "-o",
                                     image_path,  "--stats", stats_path};
    for (const OptionArgument& option : workload.options) {
      command.push_back(fmt::format("--{}={}", option.name, option.value));
    }
    if (set_variables) set_launch_variables(request.launch, scene.config, command);
    command.insert(command.end(), {"--", scene.input});

    const Stopwatch stopwatch;
    const int status = run_program(std::move(command), log_path);
    const double seconds = stopwatch.get_seconds();
    const std::string error = forward_log_messages(link, log_path);
    if (status != 0) {
      return make_failure(WIFEXITED(status) && WEXITSTATUS(status) == 2 ? ExceedsLimits : Faulted,
                          error.empty() ? "the render " + format_wait_status(status) : error);
    }
    const Image image = set_variables ? read_image(image_path) : Image();
    Measurement measurement = parse_stats(MappedFile(stats_path).get_text(), image);
    measurement.seconds = seconds;
    return measurement;
  });
}

}  // namespace tiletrace::tuning
