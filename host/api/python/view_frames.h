// Converts the cameras of a Python render to frames.
#pragma once

#include <functional>
#include <variant>

#include "host/engine/frame_options.h"

namespace tiletrace::python {

// As tiletrace.Camera. Angles are in degrees.
struct CameraDescription {
  std::optional<FilePoint> eye, target;
  std::optional<std::array<float, 3>> up;
  std::optional<float> fov;
  double azimuth = 0;
  float elevation = 0;
  std::optional<float> distance;
};

// Poses are in the scene's coordinates.
using ViewCameras = std::variant<std::vector<CameraDescription>, std::vector<Transform>>;
using IntrinsicMatrix = std::array<std::array<float, 3>, 3>;

// As in a batch, the options' pose is ignored, and frame i has the seed plus i. `get_bounds`
// returns the subject's bounds, and is called only for a camera that needs them. Throws UsageError.
std::vector<FrameSettings> make_view_frames(const Scene& scene, const RenderOptions& options,
                                            const ViewCameras& cameras,
                                            const std::function<Box()>& get_bounds);

// Each matrix is in pixels of its frame's full size. Throws UsageError.
void apply_intrinsics(std::span<FrameSettings> frames, std::span<const IntrinsicMatrix> matrices);

}  // namespace tiletrace::python
