// Interpolates the keyframes of animation channels.
#pragma once

#include "host/scene/rig.h"

namespace tiletrace {

// The channel's value at `time`, in seconds. A rotation is not normalized.
std::vector<float> sample_channel(const AnimationChannel& channel, double time);

// The time of the last keyframe, in seconds.
float get_duration(const AnimationClip& clip);

}  // namespace tiletrace
