// Finds the side from which a model with culled back faces is visible.
#pragma once

#include "host/scene/bounds.h"

namespace tiletrace {

// `direction` is a unit vector from the subject to the camera. Returns it unchanged, unless nearly
// all of the projected area within `subject` is culled. In that case, the components that oppose
// the mean normal are negated.
Vec3 orient_toward_front_faces(const Scene& scene, const Box& subject, Vec3 direction);

}  // namespace tiletrace
