// The queries and edits of materials, lights and the environment.
#include <fmt/core.h>

#include <algorithm>

#include "host/api/conversions.h"
#include "host/api/python/bindings.h"
#include "host/api/python/material_parameters.h"
#include "host/engine/composition.h"
#include "host/image/read.h"
#include "host/support/limits.h"

namespace tiletrace::python {
namespace {

using namespace nb::literals;

using Name = const std::string&;
using Parameters = std::vector<std::pair<std::string, PixelArray>>;

constexpr float kMaxRadiance = 1e15F;

// Expands gray and RGB values to RGBA. Alpha is opaque, since opacity is a separate parameter.
template <class Scalar>
void expand_texels(const PixelArray& pixels, Scalar opaque, Scalar* texels) {
  const size_t channel_count = pixels.shape(2);
  const auto* source = static_cast<const Scalar*>(pixels.data());
  for (size_t i = 0; i < pixels.shape(0) * pixels.shape(1); ++i, source += channel_count) {
    for (size_t channel = 0; channel < 3; ++channel) {
      *texels++ = source[channel_count == 1 ? 0 : channel];
    }
    *texels++ = opaque;
  }
}

// `pixels` is H x W x C. Floats are linear, and bytes are sRGB.
Bitmap make_bitmap(const PixelArray& pixels, Name name) {
  const size_t height = pixels.shape(0);
  const size_t width = pixels.shape(1);
  if (pixels.size() == 0 || std::max(width, height) > limits::kMaxImageDimension) {
    throw UsageError(fmt::format("{} is {}x{} pixels; each side must be from 1 to {}", name, width,
                                 height, limits::kMaxImageDimension));
  }
  Bitmap bitmap{.width = static_cast<uint32_t>(width), .height = static_cast<uint32_t>(height)};
  if (pixels.itemsize() == 1) {
    bitmap.bytes.resize(4 * width * height);
    expand_texels<uint8_t>(pixels, UINT8_MAX, bitmap.bytes.data());
    return bitmap;
  }
  for (const float value : std::span(static_cast<const float*>(pixels.data()), pixels.size())) {
    check_range(value, name, 0, kMaxRadiance);
  }
  bitmap.is_linear = true;
  bitmap.floats.resize(width * height);
  expand_texels<float>(pixels, 1, reinterpret_cast<float*>(bitmap.floats.data()));
  return bitmap;
}

// Each array is an image, or else has one or three floats.
std::vector<ParameterValue> convert_parameters(const Parameters& parameters) {
  std::vector<ParameterValue> values;
  for (const auto& [name, array] : parameters) {
    ParameterValue& value = values.emplace_back(ParameterValue{name});
    if (array.ndim() > 1) {
      value.image = make_bitmap(array, name);
      continue;
    }
    const auto* floats = static_cast<const float*>(array.data());
    value.factor = array.size() == 1 ? splat(floats[0]) : Vec3{floats[0], floats[1], floats[2]};
  }
  return values;
}

const Material& find_material(PythonScene& scene, Name name) {
  return scene.get_scene().materials[scene.get_editor().find_material(name)];
}

void add_material(PythonScene& scene, Name name, const Parameters& parameters) {
  std::vector<ParameterValue> values = convert_parameters(parameters);
  store_material(scene.get_editor(), name, convert_material({}), values, false);
  scene.invalidate_snapshot();
}

void edit_material(PythonScene& scene, Name name, const Parameters& parameters,
                   bool keeps_textures) {
  std::vector<ParameterValue> values = convert_parameters(parameters);
  store_material(scene.get_editor(), name, find_material(scene, name), values, keeps_textures);
}

LightDescription get_light(PythonScene& scene, size_t index) {
  const PunctualLight& light = scene.get_scene().punctual_lights.at(index);
  const auto convert_angle = [](float angle) { return min(angle / radians(1), 180.0F); };
  return {static_cast<LightDescription::Kind>(light.kind),
          make_triple(light.strength),
          make_triple(light.position + scene.get_scene().origin),
          make_triple(light.direction),
          convert_angle(light.inner_angle),
          convert_angle(light.outer_angle)};
}

// Appends the light if `index` is the light count. An existing one keeps what a description lacks.
void set_light(PythonScene& scene, size_t index, const LightDescription& description) {
  PunctualLight light = scene.convert_to_scene(description);
  scene.remove_default_lighting();
  std::vector<PunctualLight> lights = scene.get_scene().punctual_lights;
  if (index == lights.size()) lights.push_back(light);
  const PunctualLight& previous = lights.at(index);
  light.falloff = previous.falloff;
  light.range = previous.range;
  if (make_triple(previous.direction) == description.direction)
    light.projection = previous.projection;
  lights[index] = light;
  scene.get_editor().set_punctual_lights(std::move(lights));
}

void remove_light(PythonScene& scene, uint32_t index) {
  scene.remove_default_lighting();
  std::vector<PunctualLight> lights = scene.get_scene().punctual_lights;
  if (index >= lights.size()) throw nb::index_error();
  lights.erase(lights.begin() + index);
  scene.get_editor().set_punctual_lights(std::move(lights));
}

void add_area_light_object(PythonScene& scene, Name name, const LightDescription& description,
                           float width, float height) {
  Scene model;
  const uint32_t index =
      add_area_light(model, scene.convert_to_scene(description), {width, height});
  scene.remove_default_lighting();
  SceneEditor& editor = scene.get_editor();
  editor.add_node(name, model.shapes[0],
                  editor.set_material(name + "/material", model.materials[0]),
                  model.instances[index].to_world);
  scene.invalidate_framing();
}

// Moves from `image`, which may be null.
void set_environment(PythonScene& scene, const Triple& color, float strength, Bitmap* image,
                     float degrees) {
  constexpr float kMaxFactor = 1e9F;
  const Vec3 factor =
      convert_color(color, "source", kMaxFactor) * check_range(strength, "strength", 0, kMaxFactor);
  scene.remove_default_lighting();
  SceneEditor& editor = scene.get_editor();
  editor.set_environment(
      factor, image != nullptr ? std::make_shared<const Bitmap>(std::move(*image)) : nullptr);
  editor.set_environment_transform(make_rotation({0, 1, 0}, radians(degrees)));
}

}  // namespace

void bind_appearance(nb::module_& module, SceneClass& scene_class) {
  nb::enum_<LightDescription::Kind>(module, "LightKind")
      .value("point", LightDescription::Kind::Point)
      .value("spot", LightDescription::Kind::Spot)
      .value("sun", LightDescription::Kind::Sun);
  nb::class_<LightDescription>(module, "LightDescription")
      .def(nb::init<>())
      .def_rw("kind", &LightDescription::kind)
      .def_rw("strength", &LightDescription::strength)
      .def_rw("position", &LightDescription::position)
      .def_rw("direction", &LightDescription::direction)
      .def_rw("inner_angle", &LightDescription::inner_angle)
      .def_rw("outer_angle", &LightDescription::outer_angle);
  const nb::class_<Bitmap> image_class(module, "Image");
  module.def("make_image", make_bitmap)
      .def("read_image", [](const nb::bytes& path) { return read_bitmap(convert_path(path)); })
      .def("list_material_parameters", list_material_parameters);
  scene_class
      .def("list_materials", [](PythonScene& scene) { return scene.get_scene().material_names; })
      .def("has_material",
           [](PythonScene& scene, Name name) { return scene.get_editor().has_material(name); })
      .def("get_material_factor",
           [](PythonScene& scene, Name name, Name parameter) {
             return make_triple(get_material_factor(find_material(scene, name), name, parameter));
           })
      .def("add_material", add_material)
      .def("edit_material", edit_material, "name"_a, "parameters"_a, "keeps_textures"_a)
      .def("count_lights", &PythonScene::count_own_lights)
      .def("get_light", get_light)
      .def("set_light", set_light)
      .def("remove_light", remove_light)
      .def("add_area_light", add_area_light_object)
      .def("set_environment", set_environment, "color"_a, "strength"_a, "image"_a.none(),
           "degrees"_a);
}

}  // namespace tiletrace::python
