// The native part of the Python package, which has already validated the shapes of all arrays.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "host/api/python/python_scene.h"

namespace tiletrace::python {

namespace nb = nanobind;

using FloatArray = nb::ndarray<const float, nb::c_contig, nb::device::cpu>;
using PixelArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;  // of uint8 or float32
using NumpyArray = nb::ndarray<nb::numpy>;
using Arguments = std::vector<std::pair<std::string, nb::bytes>>;
using Triple = std::array<float, 3>;
using SceneClass = nb::class_<PythonScene>;

inline Triple make_triple(Vec3 vector) { return {vector.x, vector.y, vector.z}; }

// Reinterprets an array's rows, such as the vectors of an N x 3 array.
template <class Row, class Scalar, class... Constraints>
std::span<const Row> get_rows(const nb::ndarray<const Scalar, Constraints...>& array) {
  return {reinterpret_cast<const Row*>(array.data()), array.nbytes() / sizeof(Row)};
}

// Returns a Python object that owns `value`.
template <class T>
nb::capsule make_owner(std::unique_ptr<T> value) {
  return {value.release(), [](void* pointer) noexcept { delete static_cast<T*>(pointer); }};
}

// Moves `rows` into an array of scalars, whose dimensions are the row count and `row_shape`.
template <class Scalar, class Row>
NumpyArray make_numpy_array(std::vector<Row> rows, std::vector<size_t> row_shape) {
  row_shape.insert(row_shape.begin(), rows.size());
  auto storage = std::make_unique<std::vector<Row>>(std::move(rows));
  void* data = storage->data();
  return {data,    row_shape.size(),   row_shape.data(), make_owner(std::move(storage)),
          nullptr, nb::dtype<Scalar>()};
}

// Paths and option values are passed as bytes, since a file's name need not be UTF-8.
inline std::string convert_path(const nb::bytes& path) { return {path.c_str(), path.size()}; }

inline nb::object decode_message(std::string_view message) {
  return nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
}

inline nb::list decode_messages(const std::vector<std::string>& messages) {
  nb::list decoded;
  for (const std::string& message : messages) decoded.append(decode_message(message));
  return decoded;
}

// Converts an array of 4x4 matrices, whose last rows are ignored.
std::vector<Transform> convert_transforms(PythonScene& scene, const FloatArray& matrices);

void bind_objects(nb::module_& module, SceneClass& scene_class);
void bind_appearance(nb::module_& module, SceneClass& scene_class);
void bind_results(nb::module_& module);
void bind_dataset(nb::module_& module);

}  // namespace tiletrace::python
