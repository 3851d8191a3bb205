// Chooses the quantization step of depth and distance PNGs.
#pragma once

#include "host/engine/render_options.h"
#include "host/render/render_frame.h"

namespace tiletrace {

// The unit for all of `frames`, whose images have the format of `image_file`: --depth-unit, or else
// kDefaultDepthUnit, or a larger power of ten if a visible surface is beyond that unit's range.
// Warns if the unit is not the default, if values are clamped, or if few levels are used.
// `scene` has only the first pose of an animation, so `animated_bounds` must fit too.
double choose_depth_unit(Device& device, const DeviceScene& scene,
                         const std::optional<Box>& animated_bounds,
                         std::span<const FrameSettings> frames, const RenderOptions& options,
                         const std::filesystem::path& image_file, const Location& scene_location,
                         Warnings& warnings);

// As choose_depth_unit, for images whose largest depth or distance is `max_length`.
double fit_depth_unit(float max_length, const RenderOptions& options,
                      const Location& scene_location, Warnings& warnings);

}  // namespace tiletrace
