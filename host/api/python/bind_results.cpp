// Exports results through DLPack, and imports arrays in GPU memory.
#include <functional>
#include <numeric>

#include "host/api/conversions.h"
#include "host/api/python/bindings.h"
#include "host/batch/views.h"
#include "host/device/gpu_copy.h"

namespace tiletrace::python {
namespace {

// A contiguous part of a buffer.
struct ArrayStorage {
  std::shared_ptr<ResultBuffer> buffer;
  ElementType element_type;
  std::vector<size_t> shape;
  size_t offset = 0;  // bytes
};

// Ids are exported as signed, since PyTorch has few operations for uint32.
nb::dlpack::dtype get_dtype(const ArrayStorage& storage) {
  if (storage.element_type == ElementType::Float32) return nb::dtype<float>();
  return storage.element_type == ElementType::Uint8 ? nb::dtype<uint8_t>() : nb::dtype<int32_t>();
}

const char* get_dtype_name(const ArrayStorage& storage) {
  if (storage.element_type == ElementType::Float32) return "float32";
  return storage.element_type == ElementType::Uint8 ? "uint8" : "int32";
}

size_t get_size_bytes(const ArrayStorage& storage) {
  return std::accumulate(storage.shape.begin(), storage.shape.end(),
                         size_t{get_dtype(storage).bits} / 8, std::multiplies<>());
}

std::optional<int> get_gpu_index(const ArrayStorage& storage) {
  const DeviceChoice device = storage.buffer->get_device();
  return device.kind == DeviceChoice::Kind::Cuda ? std::optional(device.index) : std::nullopt;
}

ArrayStorage make_storage(const ResultArray& array) {
  std::vector<size_t> shape{array.frame_count, array.height, array.width};
  if (array.channel_count > 1) shape.push_back(array.channel_count);
  return {array.buffer, array.element_type, std::move(shape)};
}

ArrayStorage select_index(ArrayStorage storage, size_t index) {
  if (storage.shape.empty() || index >= storage.shape[0]) throw nb::index_error();
  storage.shape.erase(storage.shape.begin());
  storage.offset += index * get_size_bytes(storage);
  return storage;
}

template <class Framework>
nb::ndarray<Framework> export_in_place(const ArrayStorage& storage) {
  const std::optional<int> gpu_index = get_gpu_index(storage);
  return {storage.buffer->get_address() + storage.offset,
          storage.shape.size(),
          storage.shape.data(),
          make_owner(std::make_unique<std::shared_ptr<ResultBuffer>>(storage.buffer)),
          nullptr,
          get_dtype(storage),
          gpu_index ? nb::device::cuda::value : nb::device::cpu::value,
          gpu_index.value_or(0)};
}

NumpyArray export_to_host(const ArrayStorage& storage) {
  if (!get_gpu_index(storage)) return export_in_place<nb::numpy>(storage);
  auto bytes = std::make_unique<Array<std::byte>>(get_size_bytes(storage));
  const std::span<std::byte> destination(*bytes);
  {
    const nb::gil_scoped_release release;
    copy_buffer_range(*storage.buffer, storage.offset, destination);
  }
  return {destination.data(),
          storage.shape.size(),
          storage.shape.data(),
          make_owner(std::move(bytes)),
          nullptr,
          get_dtype(storage)};
}

// Copies the address range that the elements span, and keeps their strides.
NumpyArray copy_gpu_array(const nb::ndarray<nb::ro>& array) {
  if (array.dtype().code > static_cast<uint8_t>(nb::dlpack::dtype_code::Float)) {
    throw UsageError("its dtype is not an integer, float16, float32 or float64");
  }
  const auto item_size = static_cast<int64_t>(array.itemsize());
  std::vector<size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  int64_t begin = 0;  // both in bytes from the first element
  int64_t end = item_size;
  for (size_t axis = 0; axis < shape.size() && array.size() > 0; ++axis) {
    const int64_t extent = (array.shape_ptr()[axis] - 1) * array.stride(axis) * item_size;
    (extent < 0 ? begin : end) += extent;
  }
  auto bytes = std::make_unique<Array<std::byte>>(end - begin);
  const std::span<std::byte> destination(*bytes);
  if (array.size() > 0) {
    const nb::gil_scoped_release release;
    const std::byte* first =
        static_cast<const std::byte*>(array.data_handle()) + array.byte_offset();
    copy_from_gpu(array.device_id(), first + begin, destination);
  }
  return {destination.data() - begin,   shape.size(),       shape.data(),
          make_owner(std::move(bytes)), array.stride_ptr(), array.dtype()};
}

std::vector<std::pair<std::string_view, ArrayStorage>> list_passes(const RenderOutput& output) {
  std::vector<std::pair<std::string_view, ArrayStorage>> passes;
  passes.reserve(output.arrays.passes.size());
  for (const ResultArray& array : output.arrays.passes) {
    passes.emplace_back(array.name, make_storage(array));
  }
  return passes;
}

NumpyArray compute_poses(const RenderOutput& output) {
  const Transform to_file = make_translation(output.scene->origin);
  std::vector<Matrix4> poses;
  poses.reserve(output.frames.size());
  for (const FrameSettings& frame : output.frames) {
    poses.push_back(convert_transform(make_camera_frame(frame, to_file).to_world));
  }
  return make_numpy_array<float>(std::move(poses), {4, 4});
}

NumpyArray compute_intrinsics(const RenderOutput& output) {
  std::vector<IntrinsicMatrix> matrices;
  matrices.reserve(output.frames.size());
  for (const FrameSettings& frame : output.frames) {
    const Intrinsics camera = make_camera_frame(frame, {}).intrinsics;
    matrices.push_back(
        {{{camera.focal.x, 0, camera.center.x}, {0, camera.focal.y, camera.center.y}, {0, 0, 1}}});
  }
  return make_numpy_array<float>(std::move(matrices), {3, 3});
}

nb::bytes encode_png_bytes(const RenderOutput& output, uint32_t view_index) {
  const std::string png = encode_view_png(output, view_index);
  return nb::bytes(png.data(), png.size());
}

nb::list write_image(const RenderOutput& output, uint32_t view_index, const nb::bytes& path) {
  const std::string file = convert_path(path);
  std::vector<std::string> warnings;
  {
    const nb::gil_scoped_release release;
    warnings = write_view_files(output, view_index, file);
  }
  return decode_messages(warnings);
}

}  // namespace

void bind_results(nb::module_& module) {
  module.def("copy_gpu_array", copy_gpu_array);
  nb::class_<ArrayStorage>(module, "ArrayStorage")
      .def_ro("shape", &ArrayStorage::shape)
      .def_prop_ro("dtype", get_dtype_name)
      .def_prop_ro("gpu_index", get_gpu_index)
      .def("select_index", select_index)
      .def("make_stream_wait", [](const ArrayStorage& storage,
                                  uintptr_t stream) { storage.buffer->make_stream_wait(stream); })
      .def("export_in_place", export_in_place<nb::array_api>)
      .def("export_to_host", export_to_host);
  nb::class_<RenderOutput>(module, "Result")
      .def("get_color",
           [](const RenderOutput& output) { return make_storage(output.arrays.color); })
      .def("list_passes", list_passes)
      .def("list_object_names",
           [](const RenderOutput& output) { return output.scene->labels.object_names; })
      .def("list_material_names",
           [](const RenderOutput& output) { return output.scene->labels.material_names; })
      .def("compute_poses", compute_poses)
      .def("compute_intrinsics", compute_intrinsics)
      .def("write_image", write_image)
      .def("encode_png", encode_png_bytes);
}

}  // namespace tiletrace::python
