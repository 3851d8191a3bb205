// The module's entry point: errors, options, loading and rendering.
#include <nanobind/stl/variant.h>

#include <exception>

#include "host/api/python/bindings.h"

namespace tiletrace::python {
namespace {

using namespace nb::literals;

using CameraValues =
    std::tuple<std::optional<FilePoint>, std::optional<FilePoint>, std::optional<Triple>,
               std::optional<float>, double, float, std::optional<float>>;
using CamerasInput = std::variant<FloatArray, std::vector<CameraValues>>;
using TransformsInput = std::vector<std::pair<std::string, FloatArray>>;

// Handles signals and calls the user's function. It takes the GIL only at intervals, so a short
// render never waits for other Python threads.
class ProgressReporter {
 public:
  explicit ProgressReporter(nb::handle callback) : callback_(callback) {}

  // Returns false after an exception.
  bool report_fraction(double fraction) {
    constexpr double kIntervalSeconds = 0.05;
    if (error_ || stopwatch_.get_seconds() < kIntervalSeconds) return !error_;
    const nb::gil_scoped_acquire acquire;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!callback_.is_none() && fraction < 1) callback_(fraction);
    } catch (const nb::python_error&) {
      error_ = std::current_exception();
    }
    stopwatch_.restart();
    return !error_;
  }

  // The caller holds the GIL.
  void report_end() const {
    if (error_) std::rethrow_exception(error_);
    if (!callback_.is_none()) callback_(1.0);
  }

 private:
  nb::handle callback_;
  Stopwatch stopwatch_;
  std::exception_ptr error_;
};

// Python's error types. The module keeps them alive.
struct ErrorTypes {
  PyObject* error;
  PyObject* usage_error;
};

// A message may quote a path that is not UTF-8.
void translate_exception(const std::exception_ptr& exception, void* payload) {
  try {
    std::rethrow_exception(exception);
  } catch (const nb::builtin_exception&) {
    throw;
  } catch (const std::runtime_error& error) {
    const auto* types = static_cast<const ErrorTypes*>(payload);
    const bool is_usage_error = dynamic_cast<const UsageError*>(&error) != nullptr;
    PyErr_SetObject(is_usage_error ? types->usage_error : types->error,
                    decode_message(error.what()).ptr());
  }
}

void bind_errors(nb::module_& module) {
  static ErrorTypes types;
  types.error = PyErr_NewExceptionWithDoc("tiletrace.Error", "Loading or rendering failed.",
                                          PyExc_RuntimeError, nullptr);
  types.usage_error = PyErr_NewExceptionWithDoc(
      "tiletrace.UsageError", "An argument or an option is invalid.",
      nb::make_tuple(nb::handle(types.error), nb::handle(PyExc_ValueError)).ptr(), nullptr);
  module.attr("Error") = nb::handle(types.error);
  module.attr("UsageError") = nb::handle(types.usage_error);
  nb::register_exception_translator(translate_exception, &types);
}

std::vector<std::tuple<std::string, std::string, std::string, bool>> list_options() {
  std::vector<std::tuple<std::string, std::string, std::string, bool>> options;
  for (const auto& [name, placeholder, help] : get_render_option_specs()) {
    options.emplace_back(name, placeholder, help, is_load_option(name));
  }
  return options;
}

std::vector<OptionArgument> convert_arguments(const Arguments& arguments) {
  std::vector<OptionArgument> converted;
  converted.reserve(arguments.size());
  for (const auto& [name, value] : arguments) converted.push_back({name, convert_path(value)});
  return converted;
}

// Without `path`, the scene is empty. The device "auto" prefers the GPU `gpu_index`.
nb::tuple load_scene(const std::optional<nb::bytes>& path, const Arguments& arguments,
                     int gpu_index) {
  RenderConfig config =
      make_render_config(path ? convert_path(*path) : "scene", convert_arguments(arguments));
  if (!path) config.memory_scene = std::make_shared<const Scene>();
  RenderOptions& options = config.options;
  if (options.device.kind == DeviceChoice::Kind::Auto) options.device.index = gpu_index;
  options.import.keeps_uvs = true;  // for textures that edits add
  std::vector<std::string> warnings;
  std::unique_ptr<PythonScene> scene;
  {
    const nb::gil_scoped_release release;
    scene = std::make_unique<PythonScene>(std::move(config), warnings);
  }
  return nb::make_tuple(nb::cast(scene.release(), nb::rv_policy::take_ownership),
                        decode_messages(warnings));
}

ViewCameras convert_cameras(PythonScene& scene, const CamerasInput& input) {
  if (const auto* poses = std::get_if<FloatArray>(&input)) return convert_transforms(scene, *poses);
  std::vector<CameraDescription> cameras;
  for (const auto& [eye, target, up, fov, azimuth, elevation, distance] : std::get<1>(input)) {
    cameras.push_back({eye, target, up, fov, azimuth, elevation, distance});
  }
  return cameras;
}

RenderOutput render_arrays(PythonScene& scene, const Arguments& arguments,
                           const std::optional<CamerasInput>& cameras,
                           const std::optional<FloatArray>& intrinsics,
                           const TransformsInput& transforms, bool is_srgb, nb::handle progress) {
  RenderRequest request{.arguments = convert_arguments(arguments),
                        .color_format = is_srgb ? ColorFormat::Srgb8 : ColorFormat::LinearFloat};
  if (cameras) request.cameras = convert_cameras(scene, *cameras);
  if (intrinsics) request.intrinsics = get_rows<IntrinsicMatrix>(*intrinsics);
  std::vector<std::vector<Transform>> matrices(transforms.size());
  for (size_t i = 0; i < transforms.size(); ++i) {
    matrices[i] = convert_transforms(scene, transforms[i].second);
    request.transforms.push_back({scene.get_editor().find_node(transforms[i].first), matrices[i]});
  }
  ProgressReporter reporter(progress);
  std::optional<RenderOutput> output;
  {
    const nb::gil_scoped_release release;
    output = scene.render_output(
        request, [&reporter](double fraction) { return reporter.report_fraction(fraction); });
  }
  reporter.report_end();
  if (!output) throw Error("the render stopped before it was complete");
  return std::move(*output);
}

void bind_module(nb::module_& module) {
  // A scene that a traceback or a notebook still holds at exit is not a defect of the bindings.
  nb::set_leak_warnings(false);
  module.attr("__version__") = TILETRACE_VERSION;
  bind_errors(module);
  bind_results(module);
  SceneClass scene_class(module, "Scene");
  scene_class.def("get_gpu_index", &PythonScene::get_gpu_index)
      .def("render_arrays", render_arrays, "arguments"_a, "cameras"_a.none(), "intrinsics"_a.none(),
           "transforms"_a, "is_srgb"_a, "progress"_a.none());
  bind_objects(module, scene_class);
  bind_appearance(module, scene_class);
  bind_dataset(module);
  module.def("list_options", list_options)
      .def("load_scene", load_scene, "path"_a.none(), "arguments"_a, "gpu_index"_a);
}

}  // namespace
}  // namespace tiletrace::python

// NOLINTNEXTLINE: the macro defines the entry point that Python requires.
NB_MODULE(_core, module) { tiletrace::python::bind_module(module); }
