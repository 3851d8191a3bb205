// The color and the passes of many frames, as arrays in the device's memory.
#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "host/device/result_buffer.h"
#include "host/render/pass_list.h"
#include "host/render/render_frame.h"
#include "renderer/camera/display.h"

namespace tiletrace {

enum class ElementType : uint8_t { Float32, Uint32, Uint8 };

// A contiguous array of frame_count x height x width x channel_count elements, top row first.
struct ResultArray {
  std::string_view name;  // "color" or a Pass::name, in static storage
  std::shared_ptr<ResultBuffer> buffer;
  ElementType element_type = ElementType::Float32;
  uint32_t frame_count = 0;
  uint32_t height = 0;
  uint32_t width = 0;
  uint32_t channel_count = 0;
};

enum class ColorFormat : uint8_t {
  // Four floats, as in an Image: linear, with premultiplied alpha, and before the exposure.
  LinearFloat,
  // The bytes that a PNG file would store: with the exposure, the tone map and the background.
  // There are four channels if the file would have alpha, and otherwise three.
  Srgb8
};

struct FrameArrays {
  ResultArray color;
  std::vector<ResultArray> passes;  // Uint32 for ids, and otherwise Float32
  uint64_t path_count = 0;
  uint64_t launch_count = 0;

  void add_totals(const SchedulerTotals& totals) {
    path_count += totals.path_count;
    launch_count += totals.launch_count;
  }
};

// The arrays are uninitialized. The color is Srgb8 if `display` is set.
FrameArrays allocate_frame_arrays(Device& device, std::span<const FrameSettings> frames,
                                  const std::optional<DisplayTransform>& display,
                                  std::span<const Pass> passes);

// The destination of consecutive frames.
struct ArrayTarget {
  FrameArrays& arrays;
  std::optional<DisplayTransform> display;  // as in allocate_frame_arrays
  uint32_t first_frame;
};

// Copies an image from the host. `frame_index` is relative to target.first_frame.
void store_color(const ArrayTarget& target, uint32_t frame_index, const Image& image);
// Likewise for those of `passes` that belong to `group`.
void store_pass_group(const ArrayTarget& target, uint32_t frame_index, std::span<const Pass> passes,
                      PassGroup group, std::span<const PassPixel> pixels);

// As submit_frames. The color is complete once the scheduler has finished.
void submit_color_array(TileScheduler& scheduler, std::shared_ptr<const DeviceScene> scene,
                        std::span<const FrameSettings> frames, const ArrayTarget& target,
                        std::function<bool()> should_stop);

// `passes` are those of allocate_frame_arrays. Blocks until they are complete, or stopped.
void trace_pass_arrays(Device& device, const DeviceScene& scene,
                       std::span<const FrameSettings> frames, std::span<const Pass> passes,
                       const ArrayTarget& target, const std::function<bool()>& should_stop);

}  // namespace tiletrace
