// Camera poses around a subject, and the subject and the up axis that a scene's camera implies.
#pragma once

#include <optional>

#include "host/scene/scene.h"

namespace tiletrace {

// In radians. The azimuth is counterclockwise about the up axis, from the front.
struct OrbitAngles {
  float azimuth = 0;
  float elevation = 0;
};

// The rotation from +y to the unit vector `up`, and from +z to the front: -y if `up` is +z.
Transform make_up_frame(Vec3 up);

// `back` is the unit vector from the target to the camera.
OrbitAngles get_orbit_angles(Vec3 back, Vec3 up);

// The roll is zero, even at the poles.
Transform make_orbit_pose(Vec3 target, Vec3 up, OrbitAngles angles, float distance);

// The coordinate axis about which `pose` is the most ordinary view.
Vec3 infer_up_axis(const Transform& pose);

struct CameraSubject {
  float distance;  // along the camera's axis
  bool is_entire_scene;
};

// The entire scene if it fits the view, or else the largest object at the image center that does,
// or else the surface there. Returns nothing if there is no such surface.
std::optional<CameraSubject> find_camera_subject(const Scene& scene, const Camera& camera);

}  // namespace tiletrace
