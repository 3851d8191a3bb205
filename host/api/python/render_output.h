// The result of a Python render. It refers to neither the scene nor the device.
#pragma once

#include "host/engine/label_table.h"
#include "host/engine/render_options.h"
#include "host/image/write.h"
#include "host/render/frame_arrays.h"
#include "host/render/frame_settings.h"

namespace tiletrace::python {

// The renders between two changes of these values share one copy.
struct SceneSnapshot {
  LabelTable labels;
  std::vector<std::filesystem::path> input_files;
  Vec3 origin;
};

struct RenderOutput {
  FrameArrays arrays;
  std::vector<FrameSettings> frames;
  RenderOptions options;
  ImageWriteOptions write_options;
  std::shared_ptr<const SceneSnapshot> scene;
};

// Waits for the contents, and copies the bytes at `offset`.
void copy_buffer_range(const ResultBuffer& buffer, size_t offset, std::span<std::byte> destination);

std::string encode_view_png(const RenderOutput& output, uint32_t view_index);

// Writes the files of the image and of its passes. Returns the warnings.
std::vector<std::string> write_view_files(const RenderOutput& output, uint32_t view_index,
                                          const std::filesystem::path& path);

}  // namespace tiletrace::python
