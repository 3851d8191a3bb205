#include "host/batch/scene_result.h"

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "host/support/json.h"

namespace tiletrace {
namespace {

constexpr int kVersion = 1;
constexpr std::array<std::string_view, 4> kStatusNames{"rendered", "skipped", "failed", "busy"};
constexpr std::pair<const char*, double PhaseTimes::*> kPhases[] = {
    {"load", &PhaseTimes::load},     {"build", &PhaseTimes::build}, {"upload", &PhaseTimes::upload},
    {"render", &PhaseTimes::render}, {"write", &PhaseTimes::write}, {"total", &PhaseTimes::total}};

Json serialize_times(const PhaseTimes& seconds) {
  Json json;
  for (const auto& [name, phase] : kPhases) json[name] = std::round(seconds.*phase * 1e6) / 1e6;
  return json;
}

}  // namespace

std::string format_scene_result(const SceneResult& result) {
  return format_json({{"version", kVersion},
                      {"time", std::time(nullptr)},
                      {"status", kStatusNames[static_cast<size_t>(result.status)]},
                      {"input", result.input},
                      {"name", result.name},
                      {"reason", result.reason},
                      {"warnings", result.warnings},
                      {"device", result.device},
                      {"views", result.view_count},
                      {"paths", result.path_count},
                      {"default_lighting", serialize_lighting(result.lighting)},
                      {"seconds", serialize_times(result.seconds)}},
                     -1);
}

SceneResult parse_scene_result(std::string_view text) {
  const Json json = Json::parse(text);
  const auto* status = std::ranges::find(kStatusNames, json.at("status").get<std::string>());
  SceneResult result{static_cast<SceneResult::Status>(status - kStatusNames.begin()),
                     json.at("input"),
                     json.at("name"),
                     json.at("reason"),
                     json.at("warnings"),
                     json.at("device"),
                     json.at("views"),
                     json.at("paths")};
  for (const auto& [name, phase] : kPhases) result.seconds.*phase = json.at("seconds").at(name);
  if (const Json& lighting = json.at("default_lighting"); !lighting.is_null()) {
    result.lighting = LightingDecision{lighting.at("studio"), lighting.at("interior")};
  }
  return result;
}

void BatchSummary::add(const SceneResult& result) {
  rendered_count += result.status == SceneResult::Status::Rendered;
  skipped_count += result.status == SceneResult::Status::Skipped;
  failed_count += result.status == SceneResult::Status::Failed;
  if (!result.device.empty()) device = result.device;
  view_count += result.view_count;
  path_count += result.path_count;
  for (const auto& [name, phase] : kPhases) seconds.*phase += result.seconds.*phase;
}

std::string format_batch_summary(const BatchSummary& summary) {
  const auto compute_rate = [&summary](uint64_t count) {
    return static_cast<double>(count) / summary.seconds.total;
  };
  return format_json({{"version", kVersion},
                      {"device", summary.device},
                      {"scenes", summary.scene_count},
                      {"rendered", summary.rendered_count},
                      {"skipped", summary.skipped_count},
                      {"failed", summary.failed_count},
                      {"views", summary.view_count},
                      {"scenes_per_second", compute_rate(summary.rendered_count)},
                      {"paths_per_second", compute_rate(summary.path_count)},
                      {"seconds", serialize_times(summary.seconds)}});
}

}  // namespace tiletrace
