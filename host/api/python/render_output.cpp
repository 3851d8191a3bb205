#include "host/api/python/render_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "host/device/gpu_copy.h"
#include "host/engine/depth_unit.h"
#include "host/image/output_policy.h"
#include "host/render/pass_files.h"
#include "host/support/files.h"

namespace tiletrace::python {
namespace {

constexpr uintptr_t kLegacyDefaultStream = 1;

template <class Element>
std::vector<Element> read_view(const ResultArray& array, uint32_t view_index) {
  const size_t size_bytes = array.buffer->get_size_bytes() / array.frame_count;
  std::vector<Element> elements(size_bytes / sizeof(Element));
  copy_buffer_range(*array.buffer, view_index * size_bytes,
                    std::as_writable_bytes(std::span(elements)));
  return elements;
}

Image read_color(const ResultArray& color, uint32_t view_index) {
  Image image;
  image.width = color.width;
  image.height = color.height;
  image.pixels = read_view<Vec4>(color, view_index);
  return image;
}

// Interleaves the arrays again, as the writers expect. Every channel has four bytes.
PassPixels read_passes(const RenderOutput& output, uint32_t view_index) {
  PassPixels groups;
  for (const ResultArray& array : output.arrays.passes) {
    const Pass& pass = *std::ranges::find(output.options.passes, array.name, &Pass::name);
    const std::vector<uint32_t> values = read_view<uint32_t>(array, view_index);
    Array<PassPixel>& pixels = groups[static_cast<size_t>(pass.group)];
    if (pixels.empty()) pixels = Array<PassPixel>(size_t{array.width} * array.height);
    for (size_t i = 0; i < pixels.size(); ++i) {
      std::memcpy(reinterpret_cast<std::byte*>(&pixels[i]) + pass.offset,
                  &values[i * array.channel_count], array.channel_count * sizeof(uint32_t));
    }
  }
  return groups;
}

// The largest depth or distance that a PNG file will store, or 0.
float find_max_length(const RenderOutput& output, uint32_t view_index,
                      const std::filesystem::path& path) {
  float max_length = 0;
  for (const ResultArray& array : output.arrays.passes) {
    const Pass& pass = *std::ranges::find(output.options.passes, array.name, &Pass::name);
    if (pass.kind != Pass::Kind::Length || get_pass_path(path, pass) == path) continue;
    max_length = max(max_length, std::ranges::max(read_view<float>(array, view_index)));
  }
  return max_length;
}

}  // namespace

void copy_buffer_range(const ResultBuffer& buffer, size_t offset,
                       std::span<std::byte> destination) {
  const DeviceChoice device = buffer.get_device();
  const std::byte* source = buffer.get_address() + offset;
  if (device.kind == DeviceChoice::Kind::Cpu) {
    std::copy_n(source, destination.size(), destination.begin());
    return;
  }
  buffer.make_stream_wait(kLegacyDefaultStream);
  copy_from_gpu(device.index, source, destination);
}

std::string encode_view_png(const RenderOutput& output, uint32_t view_index) {
  const ResultArray& color = output.arrays.color;
  if (color.element_type == ElementType::Uint8) {
    return encode_png(read_view<uint8_t>(color, view_index), color.width, color.height,
                      color.channel_count);
  }
  return encode_image("result.png", read_color(color, view_index), output.write_options);
}

std::vector<std::string> write_view_files(const RenderOutput& output, uint32_t view_index,
                                          const std::filesystem::path& path) {
  if (output.arrays.color.element_type != ElementType::Float32) {
    throw UsageError("write_image needs a result that was rendered with the dtype float32");
  }
  check_image_format(path);
  const RenderOptions& options = output.options;
  std::vector<OutputFile> files;
  for (const std::filesystem::path& file : list_output_files(path, options.passes)) {
    files.push_back(
        {"write_image", file, file == path ? OutputType::Image : OutputType::DerivedImage});
  }
  const std::filesystem::path table_path =
      has_id_pass(options.passes) ? get_label_table_path(path) : "";
  files.push_back({"write_image", table_path, OutputType::DerivedImage});
  check_outputs(files, output.scene->input_files, options.overwrite);
  Warnings warnings;
  const double depth_unit =
      fit_depth_unit(find_max_length(output, view_index, path), options, {path}, warnings);
  write_with_passes(path, read_color(output.arrays.color, view_index), output.write_options,
                    {options.passes, read_passes(output, view_index), depth_unit});
  if (!table_path.empty()) write_file(table_path, format_label_table(output.scene->labels));
  return warnings.get_messages();
}

}  // namespace tiletrace::python
