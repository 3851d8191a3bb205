#include "host/batch/views.h"

#include <algorithm>
#include <numbers>

#include "host/engine/framing.h"
#include "host/engine/orbit.h"
#include "host/render/pass_files.h"
#include "host/scene/subject_bounds.h"
#include "host/scene/transform_scene.h"
#include "host/support/hash.h"

namespace tiletrace {
namespace {

constexpr Box kUnitCube{{-0.5F, -0.5F, -0.5F}, {0.5F, 0.5F, 0.5F}};

// Counter-based, so that sampling one dimension never changes another.
struct RandomStream {
  enum Dimension : uint8_t { kEnvironment, kAzimuthOffset, kAzimuth, kElevation, kDistance };
  uint32_t seed;

  float operator()(Dimension dimension, uint32_t view = 0) const {
    return to_unit_float(hash(hash(seed, dimension), view));
  }
};

// The longest side becomes 1. Returns the transform that it applied.
Transform normalize_scene(Scene& scene, const Box& bounds) {
  const float size = max_component(bounds.high - bounds.low);
  if (is_empty(bounds) || !std::isnormal(size)) throw Error("--normalize: the scene has no extent");
  const Transform transform = make_scaling(splat(1 / size)) * make_translation(-get_center(bounds));
  transform_scene(scene, transform);
  return transform;
}

// A sphere's cameras follow a Fibonacci spiral, with one camera in each equal-area stratum.
OrbitAngles get_layout_angles(const ViewOptions& views, const RenderOptions& options, uint32_t view,
                              const RandomStream& random) {
  const auto get_jitter = [&](RandomStream::Dimension dimension) {
    return views.vary_cameras ? random(dimension, view) : 0.5F;
  };
  double revolutions = views.vary_cameras ? random(RandomStream::kAzimuthOffset) : 0;
  revolutions += options.azimuth.value_or(0) / 360.0;
  const auto [low, high] = views.get_elevation(options);
  float elevation = 0;
  if (views.layout == ViewOptions::Layout::Orbit) {
    revolutions += static_cast<double>(view) / views.count;
    elevation = radians(mix(low, high, random(RandomStream::kElevation, view)));
  } else {
    const float stratum = (static_cast<float>(view) + get_jitter(RandomStream::kElevation)) /
                          static_cast<float>(views.count);
    revolutions +=
        view * (2 - std::numbers::phi) + (get_jitter(RandomStream::kAzimuth) - 0.5) / views.count;
    elevation = asinf(clamp(mix(sinf(radians(high)), sinf(radians(low)), stratum), -1.0F, 1.0F));
  }
  const float azimuth = 2 * kPi * static_cast<float>(revolutions - std::floor(revolutions));
  return {azimuth, elevation};
}

float get_max_corner_distance(const Box& box, Vec3 point) {
  return length(max(abs(box.low - point), abs(box.high - point)));
}

// If an orbit is to follow the scene's camera, returns that camera, focused on its subject. It is
// if the camera shows only a part of the scene, such as an object on a large floor.
std::optional<Camera> find_orbit_camera(const Scene& scene, const RenderOptions& options,
                                        const ViewOptions& views) {
  if (views.count == 0 || views.layout != ViewOptions::Layout::Orbit || views.normalize ||
      options.target || options.camera_selection != CameraSelection::Single) {
    return std::nullopt;
  }
  const Camera* source = find_scene_camera(scene, options);
  const auto subject = source != nullptr ? find_camera_subject(scene, *source) : std::nullopt;
  if (!subject || subject->is_entire_scene) return std::nullopt;
  return Camera{.to_world = source->to_world,
                .orthographic = source->orthographic,
                .fov = source->fov,
                .ortho_extent = source->ortho_extent,
                .fov_axis = source->fov_axis,
                .focus_distance = subject->distance};
}

// With `orbit_camera`, the views have its subject and distance instead of those for `bounds`.
std::vector<FrameSettings> make_layout_frames(const Scene& scene, const RenderOptions& options,
                                              const ViewOptions& views, const Box& bounds,
                                              const std::optional<Camera>& orbit_camera,
                                              const RandomStream& random) {
  const FrameSettings first = make_frame_settings(scene, remove_pose_options(options));
  const Vec3 center = is_empty(bounds) ? splat(0) : get_center(bounds);
  Vec3 target = options.target ? convert_to_scene_space(*options.target, scene.origin) : center;
  float fit_distance = compute_fit_distance(bounds, target, first);
  if (orbit_camera) {
    fit_distance = orbit_camera->focus_distance;
    target = transform_point(orbit_camera->to_world, Vec3{0, 0, -fit_distance});
  }
  const auto [min_distance, max_distance] =
      views.distance.value_or(Interval{fit_distance, fit_distance});
  std::vector<FrameSettings> frames(views.count, first);
  for (uint32_t view = 0; view < views.count; ++view) {
    const float distance =
        fmaf(max_distance - min_distance, random(RandomStream::kDistance, view), min_distance);
    frames[view].camera.to_world = make_orbit_pose(
        target, scene.up_axis, get_layout_angles(views, options, view, random), distance);
    frames[view].camera.focus_distance = options.focus.value_or(distance);
  }
  return frames;
}

std::vector<FrameSettings> make_file_frames(const Scene& scene, const RenderOptions& options,
                                            const CameraFile& cameras,
                                            const Transform& from_world) {
  std::vector<FrameSettings> frames;
  RenderOptions frame_options = remove_pose_options(options);
  frame_options.zoom = 1;
  for (const CameraFrame& source : cameras.frames) {
    frame_options.width = options.width.value_or(source.intrinsics.width);
    frame_options.height = options.height.value_or(source.intrinsics.height);
    // make_frame_settings may trace a ray to focus, so frames of one size share its result.
    const bool has_same_size = !frames.empty() && frames.back().width == frame_options.width &&
                               frames.back().height == frame_options.height;
    FrameSettings& frame = frames.emplace_back(
        has_same_size ? frames.back() : make_frame_settings(scene, frame_options));
    apply_file_camera(frame, source, from_world);
    frame.camera.focus_distance =
        options.focus.value_or(max(length(source.to_world.origin), 1e-6F));
  }
  return frames;
}

std::vector<FrameSettings> make_scene_camera_frames(const Scene& scene,
                                                    const RenderOptions& options) {
  if (options.camera_selection != CameraSelection::All)
    return {make_frame_settings(scene, options)};
  std::vector<FrameSettings> frames(std::max<size_t>(scene.cameras.size(), 1));
  for (uint32_t i = 0; i < frames.size(); ++i)
    frames[i] = make_frame_settings(scene, select_camera(options, scene, i));
  return frames;
}

// With a camera, make_frame_settings skips automatic framing.
void reset_scene_camera(Scene& scene, const Camera& camera) {
  scene.cameras = {camera};
  scene.settings.width = scene.settings.height = kDefaultViewSize;
  scene.settings.crop.reset();
}

}  // namespace

float compute_fit_distance(const Box& box, Vec3 target, FrameSettings frame) {
  frame.camera.zoom = 1;
  const float radius = is_empty(box) ? 1 : get_max_corner_distance(box, target);
  const Vec2 corner = make_camera_view(frame).top_left;
  if (frame.camera.orthographic) return 2 * radius;
  return radius / sinf(atanf(min(-corner.x, corner.y)));
}

RenderOptions remove_pose_options(RenderOptions options) {
  options.camera.reset();
  options.camera_name.clear();
  options.camera_selection = CameraSelection::Single;
  options.azimuth = options.elevation = std::nullopt;
  options.eye = options.target = std::nullopt;
  options.up.reset();
  return options;
}

void apply_file_camera(FrameSettings& frame, const CameraFrame& source,
                       const Transform& from_world) {
  const Intrinsics& intrinsics = source.intrinsics;
  const auto width = static_cast<float>(intrinsics.width);
  const auto height = static_cast<float>(intrinsics.height);
  const float aspect = static_cast<float>(frame.width) / static_cast<float>(frame.height);
  Camera& camera = frame.camera;
  camera.to_world = from_world * source.to_world;
  // Scaling the y axis represents non-square pixels.
  camera.to_world.y *= intrinsics.focal.x / intrinsics.focal.y;
  camera.orthographic = intrinsics.orthographic;
  camera.fov_axis = Camera::FovAxis::X;
  camera.ortho_extent = width / intrinsics.focal.x;
  camera.fov = 2 * atanf(0.5F * camera.ortho_extent) / radians(1);
  camera.shift = {0.5F - intrinsics.center.x / width,
                  (height / 2 - intrinsics.center.y) / width * aspect};
}

ViewPlan plan_views(Scene& scene, const RenderOptions& options, const ViewOptions& views,
                    std::string_view scene_name) {
  const RandomStream random{hash(options.seed, static_cast<uint32_t>(hash_bytes(scene_name)))};
  ViewPlan plan{.world_up = views.world_up.value_or(options.z_up ? UpAxis::Z : UpAxis::Y)};
  if (plan.world_up == UpAxis::Z) plan.to_world = inverse(kZUpToYUp);

  Box bounds = compute_subject_bounds(scene);
  Transform model_transform = make_translation(-scene.origin);
  if (views.normalize) {
    model_transform = normalize_scene(scene, bounds) * model_transform;
    bounds = kUnitCube;
    scene.origin = splat(0);
  }
  const float rotation_degrees =
      views.vary_environment ? 360 * random(RandomStream::kEnvironment) : 0;
  if (views.vary_environment)
    rotate_environment(scene, make_rotation({0, 1, 0}, radians(rotation_degrees)));

  const std::optional<Camera> orbit_camera = find_orbit_camera(scene, options, views);
  if (views.is_multiview()) reset_scene_camera(scene, orbit_camera.value_or(Camera{}));
  if (views.count > 0) {
    plan.frames = make_layout_frames(scene, options, views, bounds, orbit_camera, random);
  } else if (views.is_multiview()) {
    Transform from_world = inverse(plan.to_world);
    if (!views.normalize) {
      from_world.origin = -transform_vector(from_world, views.file_cameras.offset) - scene.origin;
    }
    plan.frames = make_file_frames(scene, options, views.file_cameras, from_world);
  } else {
    plan.frames = make_scene_camera_frames(scene, options);
  }
  for (uint32_t view = 0; view < plan.frames.size(); ++view) plan.frames[view].seed += view;

  const auto convert_to_world = [&plan](Vec3 point) {
    return transform_point(plan.to_world, point);
  };
  plan.metadata = {model_transform.x.x,
                   plan.to_world * model_transform * (options.z_up ? kZUpToYUp : Transform{}),
                   is_empty(bounds) ? bounds
                                    : merge(merge(Box{}, convert_to_world(bounds.low)),
                                            convert_to_world(bounds.high)),
                   options.environment_rotation + rotation_degrees,
                   options.depth_unit.value_or(kDefaultDepthUnit),
                   options.depth_unit.has_value(),
                   views.file_cameras.file_paths};
  return plan;
}

CameraFrame make_camera_frame(const FrameSettings& frame, const Transform& to_world) {
  const CameraView view = make_camera_view(frame);
  const Transform pose = to_world * view.to_world;
  const Region& region = frame.region;
  const Vec2 shift = frame.camera.shift;
  const float y_scale = fabsf(length(pose.y) - 1) < 1e-6F ? 1 : length(pose.y);  // pixel aspect
  return {{normalize(pose.x), normalize(pose.y), normalize(pose.z), pose.origin},
          {region.width,
           region.height,
           {1 / view.pixel_size.x, -1 / (view.pixel_size.y * y_scale)},
           {(0.5F - shift.x) * static_cast<float>(frame.width) - static_cast<float>(region.x),
            (0.5F - shift.y) * static_cast<float>(frame.height) - static_cast<float>(region.y)},
           view.orthographic}};
}

}  // namespace tiletrace
