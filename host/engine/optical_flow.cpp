#include "host/engine/optical_flow.h"

#include <algorithm>
#include <cstring>

#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// Maps world space to pixel coordinates, through the center of the lens.
class Projection {
 public:
  Projection(FrameSettings frame, const Camera& camera) {
    frame.camera = camera;
    view_ = make_camera_view(frame);
    to_camera_ = inverse(view_.to_world);
  }

  // These return NaN behind a perspective camera, and for any direction of an orthographic one.
  Vec2 project_point(Vec3 point) const {
    const Vec3 local = transform_vector(to_camera_, point - view_.to_world.origin);
    return view_.orthographic ? convert_to_pixels({local.x, local.y}) : project_local(local);
  }
  Vec2 project_direction(Vec3 direction) const {
    return view_.orthographic ? Vec2{NAN, NAN}
                              : project_local(transform_vector(to_camera_, direction));
  }

 private:
  Vec2 project_local(Vec3 v) const {
    return v.z < 0 ? convert_to_pixels({-v.x / v.z, -v.y / v.z}) : Vec2{NAN, NAN};
  }
  Vec2 convert_to_pixels(Vec2 window) const {
    const Vec2 offset = window - view_.top_left;
    return {offset.x / view_.pixel_size.x, offset.y / view_.pixel_size.y};
  }

  CameraView view_;
  Transform to_camera_;
};

// The motion of one animated instance, from its pose in the scene to another.
class InstanceMotion {
 public:
  InstanceMotion(const Scene& scene, uint32_t index, InstanceGeometry target)
      : instance_(scene.instances[index]),
        meshes_(scene.shapes[instance_.shape].meshes),
        to_shape_(inverse(instance_.to_world)),
        target_(std::move(target)) {
    if (target_.positions.empty()) return;
    uint32_t triangle_count = 0;
    for (const Mesh& mesh : meshes_) mesh_ends_.push_back(triangle_count += mesh.triangles.size());
  }

  // Adding displacements keeps the flow of a point at rest exactly zero.
  Vec3 move_point(const FlowPixel& hit) const {
    const Vec3 local = transform_point(to_shape_, hit.position);
    return hit.position + (transform_point(target_.to_world, local + get_deformation(hit)) -
                           transform_point(instance_.to_world, local));
  }

 private:
  // The displacement in the shape's space.
  Vec3 get_deformation(const FlowPixel& hit) const {
    const size_t index = std::ranges::upper_bound(mesh_ends_, hit.triangle) - mesh_ends_.begin();
    if (index == mesh_ends_.size() || target_.positions[index].empty()) return splat(0);
    const Mesh& mesh = meshes_[index];
    const auto& corners = mesh.triangles[hit.triangle + mesh.triangles.size() - mesh_ends_[index]];
    Vec3 offsets[3];
    for (int i = 0; i < 3; ++i)
      offsets[i] = target_.positions[index][corners[i]] - mesh.positions[corners[i]];
    return interpolate(offsets, hit.barycentrics);
  }

  const Instance& instance_;
  const std::vector<Mesh>& meshes_;
  Transform to_shape_;
  InstanceGeometry target_;
  std::vector<uint32_t> mesh_ends_;  // cumulative triangle counts; empty for a rigid instance
};

// The flow from one frame to one adjacent frame.
class FlowField {
 public:
  FlowField(const FrameSettings& frame, const AdjacentFrame& adjacent, const Scene& scene,
            const Animator* animator)
      : source_(frame, frame.camera), target_(frame, adjacent.camera) {
    if (animator == nullptr) return;
    for (auto& [index, geometry] : animator->compute_geometry(scene, adjacent.scene_time))
      motions_.try_emplace(index + 1, scene, index, std::move(geometry));
  }

  // The environment is infinitely far along the ray's `direction`.
  Vec2 compute_flow(const FlowPixel& hit, Vec3 direction) const {
    const auto motion = motions_.find(hit.object);
    const Vec3 moved = motion == motions_.end() ? hit.position : motion->second.move_point(hit);
    const Vec2 flow =
        hit.object == 0
            ? target_.project_direction(direction) - source_.project_direction(direction)
            : target_.project_point(moved) - source_.project_point(hit.position);
    return std::isfinite(flow.x) && std::isfinite(flow.y) ? flow : Vec2{0, 0};
  }

 private:
  Projection source_, target_;
  std::map<uint32_t, InstanceMotion> motions_;  // by FlowPixel::object
};

}  // namespace

void link_adjacent_views(FrameSettings& frame, std::span<const FrameSettings> views, size_t index,
                         double time_step) {
  const size_t count = views.size();
  frame.previous = {views[(index + count - 1) % count].camera, frame.scene_time - time_step};
  frame.next = {views[(index + 1) % count].camera, frame.scene_time + time_step};
}

void add_optical_flow(std::span<PassPixel> pixels, const FrameSettings& frame, const Scene& scene,
                      const Animator* animator, double frame_interval) {
  const auto make_field = [&](const std::optional<AdjacentFrame>& adjacent, double time_step) {
    const double time = frame.scene_time + time_step;
    const Camera camera =
        animator != nullptr ? animator->compute_camera(scene, frame.camera, time) : frame.camera;
    return FlowField(frame, adjacent.value_or(AdjacentFrame{camera, time}), scene, animator);
  };
  const FlowField forward = make_field(frame.next, frame_interval);
  const FlowField backward = make_field(frame.previous, -frame_interval);
  const CameraView view = make_camera_view(frame);
  const Region& region = frame.region;
  for_each_index(pixels.size(), 4096, [&](size_t i) {
    FlowPixel pixel;
    std::memcpy(&pixel, static_cast<const void*>(&pixels[i]), sizeof(pixel));
    const Vec3 direction =
        start_center_path(view, region.x + i % region.width, region.y + i / region.width).direction;
    pixel.forward = forward.compute_flow(pixel, direction);
    pixel.backward = backward.compute_flow(pixel, direction);
    std::memcpy(static_cast<void*>(&pixels[i]), &pixel, sizeof(pixel));
  });
}

}  // namespace tiletrace
