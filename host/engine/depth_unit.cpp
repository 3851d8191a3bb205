#include "host/engine/depth_unit.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "host/render/pass_files.h"

namespace tiletrace {
namespace {

constexpr double kMaxLevel = 65535;
constexpr double kMinLevelCount = 100;

float bound_length(const Box& bounds, std::span<const FrameSettings> frames) {
  float max_length = 0;
  for (const FrameSettings& frame : frames) {
    const Vec3 eye = frame.camera.to_world.origin;
    max_length = max(max_length, length(max(abs(bounds.low - eye), abs(bounds.high - eye))));
  }
  return max_length;
}

float measure_max_length(Device& device, const DeviceScene& scene,
                         std::span<const FrameSettings> frames, std::span<const Pass> passes) {
  float max_length = 0;
  for (const FrameSettings& frame : frames) {
    for (const PassPixel& pixel : trace_passes(device, scene, frame)) {
      for (const Pass& pass : passes) {
        float value = 0;
        std::memcpy(&value, reinterpret_cast<const char*>(&pixel) + pass.offset, sizeof(value));
        max_length = max(max_length, value);
      }
    }
  }
  return max_length;
}

}  // namespace

double choose_depth_unit(Device& device, const DeviceScene& scene,
                         const std::optional<Box>& animated_bounds,
                         std::span<const FrameSettings> frames, const RenderOptions& options,
                         const std::filesystem::path& image_file, const Location& scene_location,
                         Warnings& warnings) {
  const double unit = options.depth_unit.value_or(kDefaultDepthUnit);
  std::vector<Pass> passes = options.passes;
  std::erase_if(passes, [&image_file](const Pass& pass) {
    return pass.kind != Pass::Kind::Length || get_pass_path(image_file, pass) == image_file;
  });
  if (passes.empty() || is_empty(scene.view.bounds)) return unit;

  // Most scenes fit as a whole, and need no rays.
  float max_length = bound_length(scene.view.bounds, frames);
  if (max_length > kMaxLevel * unit) max_length = measure_max_length(device, scene, frames, passes);
  if (animated_bounds) max_length = max(max_length, bound_length(*animated_bounds, frames));
  return fit_depth_unit(max_length, options, scene_location, warnings);
}

double fit_depth_unit(float max_length, const RenderOptions& options,
                      const Location& scene_location, Warnings& warnings) {
  const double unit = options.depth_unit.value_or(kDefaultDepthUnit);
  if (!options.depth_unit && max_length > 0 && max_length < kMinLevelCount * unit) {
    warnings.add(scene_location,
                 fmt::format("depths are at most {:.3g}, which the depth unit {} quantizes "
                             "coarsely; use a smaller --depth-unit, or EXR",
                             max_length, unit));
  }
  if (max_length <= kMaxLevel * unit) return unit;
  const std::string reason =
      fmt::format("depths reach {:.6g}, but a PNG with the depth unit {} holds at most {:.6g}",
                  max_length, unit, kMaxLevel * unit);
  if (options.depth_unit) {
    warnings.add(scene_location, reason + "; they are clamped; use a larger --depth-unit, or EXR");
    return unit;
  }
  const double larger_unit = std::pow(10.0, std::ceil(std::log10(max_length / kMaxLevel)));
  warnings.add(scene_location,
               fmt::format("{}; the unit is {} instead; set --depth-unit to choose it, or use EXR",
                           reason, larger_unit));
  return larger_unit;
}

}  // namespace tiletrace
