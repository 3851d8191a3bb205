#include "host/api/python/view_frames.h"

#include <fmt/core.h>

#include <cmath>

#include "host/batch/views.h"
#include "host/engine/framing.h"
#include "host/engine/orbit.h"
#include "host/support/limits.h"

namespace tiletrace::python {
namespace {

// A scene without geometry, in which resolving a camera takes constant time.
Scene make_empty_scene(const Scene& scene) {
  Scene empty{.settings = scene.settings, .origin = scene.origin, .up_axis = scene.up_axis};
  empty.settings.width = empty.settings.height = kDefaultViewSize;
  empty.settings.crop.reset();
  return empty;
}

// Resolves camera descriptions, starting from a frame that has the options' lens.
class CameraResolver {
 public:
  CameraResolver(const Scene& scene, const RenderOptions& options,
                 const std::function<Box()>& get_bounds)
      : scene_(make_empty_scene(scene)),
        options_(options),
        view_options_(remove_pose_options(options)),
        get_bounds_(get_bounds) {}

  FrameSettings make_base_frame() const { return make_frame_settings(scene_, view_options_); }

  void set_camera(FrameSettings& frame, const CameraDescription& camera) {
    const std::optional<Vec3> up =
        camera.up ? Vec3{(*camera.up)[0], (*camera.up)[1], (*camera.up)[2]} : options_.up;
    const FilePoint target = get_target(camera);
    if (!camera.eye) return set_orbit_camera(frame, camera, target, up);
    view_options_.eye = camera.eye;
    view_options_.target = target;
    view_options_.up = up;
    view_options_.fov = camera.fov ? camera.fov : options_.fov;
    frame.camera = choose_camera(
        scene_, view_options_, static_cast<float>(frame.width) / static_cast<float>(frame.height));
  }

  void set_camera(FrameSettings& frame, const Transform& pose) const {
    constexpr float kTolerance = 1e-2F;
    const float max_length = max(length(pose.x), max(length(pose.y), length(pose.z)));
    if (max_length > 1 + kTolerance || fabsf(determinant(pose)) < 1 - kTolerance) {
      throw UsageError("the matrix must be rigid, without scale or shear");
    }
    frame.camera.to_world = pose;
    frame.camera.near_clip = 0;
    frame.camera.focus_distance = options_.focus.value_or(max(length(pose.origin), 1e-6F));
  }

 private:
  FilePoint get_target(const CameraDescription& camera) const {
    if (camera.target) return *camera.target;
    if (options_.target) return *options_.target;
    const Box bounds = get_bounds_();
    const Vec3 center = is_empty(bounds) ? splat(0) : get_center(bounds);
    const Vec3 origin = scene_.origin;
    return {double{center.x} + origin.x, double{center.y} + origin.y, double{center.z} + origin.z};
  }

  void set_orbit_camera(FrameSettings& frame, const CameraDescription& camera,
                        const FilePoint& file_target, const std::optional<Vec3>& up) const {
    const Vec3 target = convert_to_scene_space(file_target, scene_.origin);
    frame.camera.fov = camera.fov.value_or(frame.camera.fov);
    const float distance =
        camera.distance ? *camera.distance : compute_fit_distance(get_bounds_(), target, frame);
    const OrbitAngles angles{2 * kPi * static_cast<float>(camera.azimuth / 360),
                             radians(camera.elevation)};
    const Vec3 up_axis = normalize_or(up.value_or(scene_.up_axis), scene_.up_axis);
    frame.camera.to_world = make_orbit_pose(target, up_axis, angles, distance);
    frame.camera.focus_distance = options_.focus.value_or(distance);
  }

  Scene scene_;
  const RenderOptions& options_;
  RenderOptions view_options_;
  const std::function<Box()>& get_bounds_;
};

void set_intrinsics(FrameSettings& frame, const IntrinsicMatrix& matrix) {
  constexpr float kMinFocalLength = 1e-3F;
  const auto& [first_row, second_row, last_row] = matrix;
  if (first_row[0] < kMinFocalLength || second_row[1] < kMinFocalLength || first_row[1] != 0 ||
      second_row[0] != 0 || last_row != std::array<float, 3>{0, 0, 1}) {
    throw UsageError(
        "intrinsics must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with positive fx and fy");
  }
  const Intrinsics intrinsics{frame.width,
                              frame.height,
                              {first_row[0], second_row[1]},
                              {first_row[2], second_row[2]},
                              frame.camera.orthographic};
  frame.camera.zoom = 1;
  apply_file_camera(frame, {frame.camera.to_world, intrinsics}, {});
}

}  // namespace

std::vector<FrameSettings> make_view_frames(const Scene& scene, const RenderOptions& options,
                                            const ViewCameras& cameras,
                                            const std::function<Box()>& get_bounds) {
  const size_t view_count = std::visit([](const auto& list) { return list.size(); }, cameras);
  if (view_count == 0 || view_count > limits::kMaxViewCount) {
    throw UsageError(fmt::format("cameras has {} entries, and must have from 1 to {}", view_count,
                                 limits::kMaxViewCount));
  }
  CameraResolver resolver(scene, options, get_bounds);
  std::vector<FrameSettings> frames(view_count, resolver.make_base_frame());
  for (uint32_t i = 0; i < view_count; ++i) {
    frames[i].seed += i;
    try {
      std::visit([&](const auto& list) { resolver.set_camera(frames[i], list[i]); }, cameras);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("camera {}: {}", i, error.what()));
    }
  }
  return frames;
}

void apply_intrinsics(std::span<FrameSettings> frames, std::span<const IntrinsicMatrix> matrices) {
  for (size_t i = 0; i < matrices.size(); ++i) set_intrinsics(frames[i], matrices[i]);
}

}  // namespace tiletrace::python
