// Sensors, with their film and sampler.
#include "host/import/mitsuba/plugins.h"

#include "host/import/mitsuba/mesh_job.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace::mitsuba {
namespace {

constexpr Filter kDefaultFilter{FilterKind::Gaussian, 0.5F};
constexpr float kFilmDiagonal = 43.266615F;  // millimeters, of 36 x 24

Filter read_filter(const Element& filter, Context& context) {
  const std::string& type = filter.get_type();
  if (type == "box") return {FilterKind::Box, 0.5F};
  if (type == "tent") return {FilterKind::Tent, filter.get_positive_number("radius", 1)};
  if (type == "gaussian") return {FilterKind::Gaussian, filter.get_positive_number("stddev", 0.5F)};
  context.warn_unsupported(filter, "using a tent filter");
  return {FilterKind::Tent, 1};
}

void read_film(const Element& film, SceneSettings& settings, Context& context) {
  const uint32_t width = film.get_integer("width", 768, 1, limits::kMaxImageDimension);
  const uint32_t height = film.get_integer("height", 576, 1, limits::kMaxImageDimension);
  const uint32_t x = film.get_integer("crop_offset_x", 0, 0, width - 1);
  const uint32_t y = film.get_integer("crop_offset_y", 0, 0, height - 1);
  const uint32_t crop_width = film.get_integer("crop_width", width - x, 1, width - x);
  const uint32_t crop_height = film.get_integer("crop_height", height - y, 1, height - y);
  settings.width = width;
  settings.height = height;
  if (crop_width != width || crop_height != height) settings.crop = {x, y, crop_width, crop_height};

  const Element* filter = film.find_object("rfilter");
  settings.filter = filter != nullptr ? read_filter(*filter, context) : kDefaultFilter;
  if (const Element* format = film.find_parameter("pixel_format")) {
    const std::string channels = to_lowercase(format->get_attribute("value"));
    settings.transparent = channels == "rgba";
    if (channels != "rgb" && channels != "rgba") context.warn_unsupported(*format, "writing RGB");
  }
  film.ignore_parameters(
      {"file_format", "component_format", "sample_border", "compensate", "banner"});
}

float read_focal_length(const Element& sensor) {
  const Element* value = sensor.find_parameter("focal_length");
  if (value == nullptr) return 50;
  const std::string text = to_lowercase(value->get_attribute("value"));
  const std::vector<float> numbers = parse_numbers(text.substr(0, text.find("mm")), *value);
  if (numbers.size() == 1 && numbers[0] > 0) return numbers[0];
  value->throw_error("focal_length must be a length such as \"50mm\", not {}", quote_excerpt(text));
}

void read_perspective(const Element& sensor, Camera& camera) {
  const auto axis =
      Camera::FovAxis(sensor.get_choice("fov_axis", {"x", "y", "diagonal", "smaller", "larger"}));
  if (const Element* fov = sensor.find_parameter("fov")) {
    camera.fov = fov->as_number();
    camera.fov_axis = axis;
    if (camera.fov <= 0 || camera.fov >= 180)
      fov->throw_error("fov {} must be between 0 and 180 degrees", camera.fov);
  } else {
    camera.fov = 2 * atanf(kFilmDiagonal / (2 * read_focal_length(sensor))) / radians(1);
    camera.fov_axis = Camera::FovAxis::Diagonal;
  }
  camera.shift = {sensor.get_number("principal_point_offset_x", 0),
                  sensor.get_number("principal_point_offset_y", 0)};
  if (sensor.get_type() == "thinlens") {
    camera.aperture_radius = fabsf(sensor.get_parameter("aperture_radius").as_number());
    camera.focus_distance = sensor.get_positive_number("focus_distance", camera.far_clip);
  }
}

Camera read_camera(const Element& sensor, Context& context) {
  const Transform to_world = sensor.get_transform("to_world");
  if (!std::isnormal(determinant(to_world))) sensor.throw_error("to_world is singular");
  const Vec3 scale{length(to_world.x), length(to_world.y), length(to_world.z)};
  Camera camera;
  // Mitsuba's camera looks along +z, with +x to the left.
  camera.to_world = to_world * make_scaling(Vec3{-1, 1, -1} / scale);
  if (!is_similarity(camera.to_world) || fabsf(scale.y / scale.x - 1) > 1e-3F) {
    context.add_warning(sensor, "to_world scales the sensor nonuniformly; using square pixels");
  }
  camera.near_clip = sensor.get_positive_number("near_clip", 1e-2F);
  camera.far_clip = sensor.get_positive_number("far_clip", 1e4F);
  if (camera.near_clip >= camera.far_clip)
    sensor.throw_error("near_clip {} must be below far_clip {}", camera.near_clip, camera.far_clip);
  if (sensor.get_type() == "orthographic") {
    camera.orthographic = true;
    camera.fov_axis = Camera::FovAxis::X;
    camera.ortho_extent = 2 * scale.x;
    camera.far_clip += camera.near_clip * (scale.z - 1);
    camera.near_clip *= scale.z;
  } else {
    read_perspective(sensor, camera);
  }
  sensor.ignore_parameters({"focus_distance", "shutter_open", "shutter_close"});
  return camera;
}

}  // namespace

void read_sensor(const Element& sensor, Context& context) {
  const std::string& type = sensor.get_type();
  if (type != "perspective" && type != "thinlens" && type != "orthographic") {
    return context.warn_unsupported(sensor);
  }
  Scene& scene = context.scene;
  SceneSettings unused;
  const std::string* id = sensor.find_attribute("id");
  const bool is_selected = context.sensor_id.empty() ? scene.cameras.size() == context.sensor_index
                                                     : id != nullptr && *id == context.sensor_id;
  SceneSettings& settings = is_selected ? scene.settings : unused;
  scene.cameras.push_back(read_camera(sensor, context));
  if (id != nullptr) scene.cameras.back().name = *id;

  const Element defaults;
  const Element* film = sensor.find_object("film");
  read_film(film != nullptr ? *film : defaults, settings, context);
  if (const Element* sampler = sensor.find_object("sampler")) {
    settings.sample_count =
        uint32_t(sampler->get_integer("sample_count", 4, 1, limits::kMaxSampleCount));
    sampler->ignore_all();
  }
}

}  // namespace tiletrace::mitsuba
