// Measures how well a scene is lit, from very small renders on the CPU.
#pragma once

#include "host/device/device.h"
#include "host/render/frame_settings.h"

namespace tiletrace {

// The frames to measure. They depend only on the cameras of `frames`. If there are many cameras,
// those with the most different poses represent the others.
std::vector<FrameSettings> make_meter_frames(std::span<const FrameSettings> frames);

// The middle quarter of a meter frame's width and height, where the subject usually is, with
// smaller pixels.
FrameSettings make_center_frame(FrameSettings meter_frame);

// Three renders of a meter frame. Pixels are premultiplied by the subject's coverage, which is in
// w.
struct MeterReading {
  Image emitted;   // without any reflection
  Image original;  // with the scene's current lights
  Image filled;    // with the default lighting added to them
};

// Renders `scene_data` with the lights that it has at the time of each call.
class LightMeter {
 public:
  explicit LightMeter(std::shared_ptr<const SceneData> scene_data);

  Image render_image(const FrameSettings& frame);
  // Fills `emitted` and `original`.
  MeterReading start_reading(const FrameSettings& frame);

 private:
  std::shared_ptr<const SceneData> scene_data_;
  std::unique_ptr<Device> device_;
};

struct DarknessCriterion {
  // The original lights' share of a pixel's filled radiance, where the pixel is dark and lit.
  float dark_share;
  float lit_share;
  // The fractions of the subject that must be dark for a deficit above 0, and for a deficit of 1.
  float min_fraction;
  float max_fraction;
};

// Returns 0 if the original lights are sufficient, and rises continuously to 1 where they are
// negligible beside the default lighting. Surface colors cancel in this ratio.
float compute_light_deficit(const MeterReading& reading, const DarknessCriterion& criterion);

// Like compute_light_deficit, for a center frame. Pixels near its middle have the most weight.
float compute_center_deficit(const MeterReading& reading, const DarknessCriterion& criterion);

// The original lights' share in the best-lit quarter of the covered pixels.
float compute_upper_share(const MeterReading& reading);

}  // namespace tiletrace
