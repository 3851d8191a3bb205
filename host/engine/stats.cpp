#include "host/engine/stats.h"

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace tiletrace {
namespace {

size_t get_peak_host_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<size_t>(usage.ru_maxrss) * 1024;
}

// The launch settings as applied, and each kernel's attributes.
Json make_launch_json(const RenderStats& stats) {
  LaunchSettings applied = stats.launch;
  applied.tiles_per_launch = stats.totals.max_tiles_per_launch;
  Json kernels = Json::array();
  for (const KernelReport& kernel : stats.kernels) {
    applied.max_registers = std::max(applied.max_registers, kernel.max_registers);
    applied.block_size = kernel.block_size;
    kernels.push_back(serialize_fields(kernel));
  }
  Json json = serialize_fields(applied);
  json["launches"] = stats.totals.launch_count;
  json["kernels"] = kernels;
  return json;
}

}  // namespace

double get_paths_per_second(const RenderStats& stats) {
  return static_cast<double>(stats.totals.path_count) / stats.render_seconds;
}

std::string format_stats_json(const RenderStats& stats, const FrameSettings& frame,
                              const PhaseTimes& times,
                              const std::optional<LightingDecision>& lighting) {
  // With adaptive sampling, this is the mean over the pixels.
  const double spp = stats.mean_sample_count;
  return format_json(
      {{"version", 1},
       {"device", stats.device.name},
       {"driver", stats.device.driver},
       {"width", frame.region.width},
       {"height", frame.region.height},
       {"spp", spp == std::floor(spp) ? Json(static_cast<uint32_t>(spp)) : Json(spp)},
       {"noise", stats.noise ? Json(*stats.noise) : Json()},
       {"max_bounces", frame.path_settings.max_bounces},
       {"default_lighting", serialize_lighting(lighting)},
       {"paths", stats.totals.path_count},
       {"rays", stats.totals.ray_count},
       {"paths_per_second", get_paths_per_second(stats)},
       {"rays_per_second", static_cast<double>(stats.totals.ray_count) / stats.render_seconds},
       {"seconds",
        {{"load", times.load},
         {"build", times.build},
         {"upload", times.upload},
         {"setup", stats.setup_seconds},
         {"render", stats.render_seconds},
         {"write", times.write},
         {"total", times.total}}},
       {"feeder_core_share", stats.scheduler_seconds / stats.render_seconds},
       {"memory",
        {{"scene_bytes", stats.scene_bytes},
         {"pool_bytes", stats.pool.bytes},
         {"pool_allocations", stats.pool.allocation_count},
         {"gpu_bytes", stats.device.is_gpu ? stats.scene_bytes + stats.pool.bytes : 0},
         {"host_peak_bytes", get_peak_host_bytes()}}},
       {"launch", make_launch_json(stats)}});
}

}  // namespace tiletrace
