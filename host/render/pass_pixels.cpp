#include "host/render/pass_pixels.h"

namespace tiletrace {

PassPixels trace_pass_groups(Device& device, const DeviceScene& scene, const FrameSettings& frame,
                             std::span<const Pass> passes) {
  PassPixels pixels;
  for (uint32_t i = 0; i < kPassGroupCount; ++i) {
    const auto group = static_cast<PassGroup>(i);
    if (!has_pass_group(passes, group)) continue;
    pixels[i] = Array<PassPixel>(get_pixel_count(frame.region));
    device.trace_passes(scene, make_pass_view(frame, group), pixels[i].data());
  }
  return pixels;
}

void rotate_passes(PassPixels& pixels, std::span<const Pass> passes, const Transform& rotation) {
  for (const Pass& pass : passes) {
    if (pass.kind != Pass::Kind::Direction && pass.name != "position") continue;
    for (PassPixel& pixel : pixels[static_cast<size_t>(pass.group)]) {
      auto& value = *reinterpret_cast<Vec3*>(reinterpret_cast<char*>(&pixel) + pass.offset);
      value = transform_vector(rotation, value);
    }
  }
}

}  // namespace tiletrace
