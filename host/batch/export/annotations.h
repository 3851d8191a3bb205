// The masks and depths of the labeled objects in one view.
#pragma once

#include "host/batch/export/labeled_objects.h"
#include "host/batch/transforms.h"
#include "host/device/device.h"
#include "host/render/frame_settings.h"

namespace tiletrace {

// Inclusive pixel coordinates, which may lie outside the image.
struct PixelBox {
  int32_t min_x = INT32_MAX, min_y = INT32_MAX;
  int32_t max_x = INT32_MIN, max_y = INT32_MIN;
};

// The pixels whose center an object covers.
struct Mask {
  std::vector<uint32_t> pixels;  // row-major indices of those in the image, in ascending order
  uint64_t pixel_count = 0;      // including those outside the image, as does `box`
  PixelBox box;

  // x, y, width and height; all -1 for an empty mask.
  std::array<int32_t, 4> get_rectangle() const;
};

struct ObjectAnnotation {
  LabeledObject object;
  Mask visible;
  Mask silhouette;  // without occluders, on a canvas of three times the image's width and height
};

struct AnnotatedView {
  uint32_t index = 0;
  std::filesystem::path image_file;  // relative to the dataset's directory
  CameraFrame camera;                // in the scene's space
  std::vector<float> depths;         // 0 for the background
  std::vector<ObjectAnnotation> annotations;
  // The image as 8-bit sRGB with straight alpha, for points. Empty after an animation's first
  // frame.
  std::vector<uint8_t> colors;
};

// Fills all but `index`, `image_file` and `colors`. Silhouettes stay empty without
// `needs_silhouettes`. Thread-safe, like trace_passes.
AnnotatedView annotate_view(Device& device, const DeviceScene& scene, const FrameSettings& frame,
                            std::span<const LabeledObject> objects, bool needs_silhouettes);

}  // namespace tiletrace
