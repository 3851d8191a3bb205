// Render statistics as JSON, for --stats.
#pragma once

#include <algorithm>

#include "host/engine/lighting_decision.h"
#include "host/render/render_frame.h"
#include "host/support/json.h"

namespace tiletrace {

// Phase times in seconds. Device initialization overlaps `load` and `build`.
struct PhaseTimes {
  double load = 0;
  double build = 0;
  double upload = 0;  // the remaining device initialization, and the scene upload
  double render = 0;  // only for batches; a single frame has it in RenderStats
  double write = 0;   // including postprocessing and passes
  double total = 0;
};

// Calls visit(key, field) for each field, with the key that --stats and sweep journals use.
void visit_fields(KernelReport& kernel, auto visit) {
  visit("name", kernel.name);
  visit("variant", kernel.variant);
  visit("compiled_at_run_time", kernel.compiled_at_run_time);
  visit("register_cap", kernel.max_registers);
  visit("registers", kernel.register_count);
  visit("local_bytes", kernel.local_bytes);
  visit("block_size", kernel.block_size);
  visit("blocks", kernel.block_count);
  visit("occupancy", kernel.occupancy);
}

void visit_fields(LaunchSettings& settings, auto visit) {
  for (const LaunchSetting& setting : get_launch_setting_table()) {
    std::string key(setting.name);
    std::ranges::replace(key, '-', '_');
    visit(key, settings.*setting.member);
  }
}

template <class T, class Object = Json>
Object serialize_fields(T value) {
  Object json;
  visit_fields(value, [&](const std::string& key, const auto& field) { json[key] = field; });
  return json;
}

double get_paths_per_second(const RenderStats& stats);

std::string format_stats_json(const RenderStats& stats, const FrameSettings& frame,
                              const PhaseTimes& times,
                              const std::optional<LightingDecision>& lighting);

}  // namespace tiletrace
