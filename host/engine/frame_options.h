// Resolves the options and the scene's settings into a frame: its resolution, camera and sampling.
#pragma once

#include "host/engine/render_options.h"
#include "host/render/frame_settings.h"
#include "host/render/progressive.h"

namespace tiletrace {

// `camera`, if given, is that of an earlier frame with the same camera options and aspect ratio.
FrameSettings make_frame_settings(const Scene& scene, const RenderOptions& options,
                                  const std::optional<Camera>& camera = {});

// The sample count in the result is meaningful only if it is adaptive.
SamplingLimits get_sampling_limits(const RenderOptions& options);

// `options`, with those that default to the scene's values set to the values in `frame`.
RenderOptions resolve_options(RenderOptions options, const FrameSettings& frame);

// A frame with --background is sampled as transparent, but only --transparent writes its alpha.
bool has_output_alpha(const RenderOptions& options, const FrameSettings& frame);

}  // namespace tiletrace
