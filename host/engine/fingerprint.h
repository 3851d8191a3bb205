// Identifies the frame that samples belong to, so that only samples of the same frame are summed.
#pragma once

#include "host/engine/render_config.h"
#include "host/render/frame_settings.h"

namespace tiletrace {

// One "label: value" line for the contents of `sources`, for each option whose row has the effect
// Samples, and for the camera. File names, the sample count and the device do not affect it.
std::string make_fingerprint(const RenderConfig& config, std::vector<std::filesystem::path> sources,
                             const FrameSettings& frame);

// The labels of the lines that a release can change for the same command: an importer may read
// other files, and framing may choose another camera.
constexpr const char* kSourcesLabel = "scene or environment file";
constexpr const char* kCameraLabel = "camera";

// The label of the first value that differs; empty if none does. An option that a fingerprint lacks
// because it is older counts as having its default value.
std::string find_fingerprint_difference(std::string_view fingerprint, std::string_view other);

bool has_camera(std::string_view fingerprint, const FrameSettings& frame);

}  // namespace tiletrace
