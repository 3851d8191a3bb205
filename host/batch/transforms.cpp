#include "host/batch/transforms.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/render/pass_files.h"
#include "host/support/files.h"
#include "host/support/json.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

constexpr int kVersion = 1;
constexpr const char* kOrthographicModel = "ORTHOPHOTO";

// Looks a key up in the frame, and then at the top level of the file.
struct FrameValues {
  const Json& frame;
  const Json& file;

  const Json* find_value(const char* key) const {
    for (const Json* object : {&frame, &file}) {
      if (object->contains(key) && !object->at(key).is_null()) return &object->at(key);
    }
    return nullptr;
  }

  std::optional<float> read_number(const char* key, double min_value, double max_value) const {
    const Json* value = find_value(key);
    if (value == nullptr) return std::nullopt;
    if (!value->is_number() || *value < min_value || *value > max_value) {
      throw Error(fmt::format("{} must be a number from {:g} to {:g}, not {}", key, min_value,
                              max_value, quote_excerpt(value->dump())));
    }
    return value->get<float>();
  }

  // In pixels, from a focal length or a field of view. `axis` is "x" or "y".
  std::optional<float> read_focal_length(const std::string& axis, float size) const {
    if (const auto length = read_number(("fl_" + axis).c_str(), 1e-14, 1e14)) return length;
    auto angle = read_number(("camera_angle_" + axis).c_str(), 1e-6, 3.14);
    if (!angle) {
      // Instant NGP's key, in degrees.
      if (const auto degrees = read_number((axis + "_fov").c_str(), 1e-4, 179.9)) {
        angle = radians(*degrees);
      }
    }
    return angle ? std::optional(0.5F * size / std::tan(*angle / 2)) : std::nullopt;
  }
};

// A frame's focal length overrides the file's, whichever keys they use.
Vec2 read_focal_lengths(const FrameValues& values, Vec2 size, bool has_size) {
  const auto read_pair = [&](const Json& object) {
    const FrameValues level{object, object};
    const auto x = level.read_focal_length("x", size.x);
    // Without a resolution, the second angle would only specify the aspect ratio.
    const auto y = has_size || !x ? level.read_focal_length("y", size.y) : x;
    return std::pair(has_size || x ? x : y, y);
  };
  auto [x, y] = read_pair(values.frame);
  if (x && y) return {*x, *y};
  const auto [file_x, file_y] = read_pair(values.file);
  // A frame that overrides one axis keeps the file's pixel aspect ratio.
  if (file_x && file_y && x) return {*x, *x * (*file_y / *file_x)};
  if (file_x && file_y && y) return {*y * (*file_x / *file_y), *y};
  if (!x) x = file_x;
  if (!y) y = file_y;
  if (!x && !y) throw Error("neither camera_angle_x nor fl_x is specified");
  return {x ? *x : *y, y ? *y : *x};
}

bool is_nonzero(const Json* value) {
  if (value == nullptr) return false;
  if (!value->is_array()) return *value != 0 && *value != false;
  return std::any_of(value->begin(), value->end(), [](const Json& item) { return item != 0; });
}

// Returns whether the camera is orthographic, and throws if its projection is unsupported.
bool read_projection(const FrameValues& values) {
  // Instant NGP's keys.
  for (const char* key :
       {"is_fisheye", "latlong", "equirectangular", "orthographic", "ftheta_p0", "ftheta_p1"}) {
    if (is_nonzero(values.find_value(key))) {
      throw Error(fmt::format("the camera model that {} selects is unsupported", key));
    }
  }
  constexpr std::string_view kPinholeModels[] = {
      "",       "opencv",        "full_opencv", "pinhole", "simple_pinhole",
      "radial", "simple_radial", "perspective"};
  bool is_orthographic = false;
  for (const char* key : {"camera_model", "camera_type"}) {
    const Json* model = values.find_value(key);
    if (model == nullptr) continue;
    const std::string name = model->is_string() ? model->get<std::string>() : model->dump();
    if (to_lowercase(name) == to_lowercase(kOrthographicModel)) {
      is_orthographic = true;
    } else if (std::ranges::count(kPinholeModels, to_lowercase(name)) == 0) {
      throw Error(fmt::format("unsupported {} {}", key, quote_excerpt(name)));
    }
  }
  return is_orthographic;
}

bool has_distortion(const FrameValues& values) {
  constexpr std::array kKeys{"k1", "k2", "k3", "k4", "k5", "k6", "p1", "p2", "distortion_params"};
  return std::ranges::any_of(kKeys,
                             [&](const char* key) { return is_nonzero(values.find_value(key)); });
}

Intrinsics read_intrinsics(const FrameValues& values) {
  const bool is_orthographic = read_projection(values);
  const auto width = values.read_number("w", 1, limits::kMaxImageDimension);
  const auto height = values.read_number("h", 1, limits::kMaxImageDimension);
  const bool has_size = width && height;
  if (!has_size && (values.find_value("cx") != nullptr || values.find_value("fl_x") != nullptr)) {
    throw Error("fl_x and cx are in pixels, so they require w and h");
  }
  const Vec2 size = has_size ? Vec2{*width, *height} : Vec2{kDefaultViewSize, kDefaultViewSize};
  return {static_cast<uint32_t>(size.x),
          static_cast<uint32_t>(size.y),
          read_focal_lengths(values, size, has_size),
          {values.read_number("cx", -1e6, 1e6).value_or(size.x / 2),
           values.read_number("cy", -1e6, 1e6).value_or(size.y / 2)},
          is_orthographic};
}

bool is_number_array(const Json& list, size_t count) {
  return list.is_array() && list.size() == count &&
         std::all_of(list.begin(), list.end(), [](const Json& item) { return item.is_number(); });
}

// TRELLIS and tiletrace record normalization in these keys. Instant NGP uses "scale" differently.
void read_normalization(const Json& file, CameraFile& cameras) {
  const Json unit_cube{{-0.5, -0.5, -0.5}, {0.5, 0.5, 0.5}};
  cameras.normalized = file.contains("scale") && file.value("aabb", Json()) == unit_cube;
  const Json offset = file.value("offset", Json());
  if (!cameras.normalized && file.contains("file_to_world") && is_number_array(offset, 3)) {
    cameras.offset = {offset[0], offset[1], offset[2]};
  }
}

Transform read_pose(const Json& frame) {
  const Json rows = frame.is_object() ? frame.value("transform_matrix", Json()) : Json();
  const auto is_row = [](const Json& row) { return is_number_array(row, 4); };
  if (!rows.is_array() || rows.size() < 3 || rows.size() > 4 ||
      !std::all_of(rows.begin(), rows.end(), is_row)) {
    throw Error("transform_matrix must be a list of three or four rows of four numbers");
  }
  const auto get_column = [&rows](size_t i) {
    return Vec3{rows[0].at(i).get<float>(), rows[1].at(i).get<float>(), rows[2].at(i).get<float>()};
  };
  const auto get_axis = [&get_column](size_t i) { return normalize_or(get_column(i), splat(0)); };
  const Transform pose{get_axis(0), get_axis(1), get_axis(2), get_column(3)};
  if (!(fabsf(determinant(pose)) > 0.999F) || !(max_component(abs(pose.origin)) < 1e14F)) {
    throw Error("transform_matrix is not a rigid transform");
  }
  if (rows.size() == 4 && rows[3] != Json{0, 0, 0, 1} && pose.origin == splat(0)) {
    throw Error("transform_matrix must have the translation in its last column, not its last row");
  }
  return pose;
}

// The shortest decimal that round-trips, without negative zero.
Json serialize_float(float x) { return parse_double(fmt::format("{}", x + 0.0F)).value_or(0); }

Json serialize_vector(Vec3 v) {
  return {serialize_float(v.x), serialize_float(v.y), serialize_float(v.z)};
}

Json serialize_matrix(const Transform& t) {
  Json rows;
  for (int i = 0; i < 3; ++i) {
    rows.push_back({serialize_float(t.x[i]), serialize_float(t.y[i]), serialize_float(t.z[i]),
                    serialize_float(t.origin[i])});
  }
  rows.push_back({0.0, 0.0, 0.0, 1.0});
  return rows;
}

Json serialize_intrinsics(const Intrinsics& camera) {
  const auto serialize_fov = [](uint32_t size, float focal) {
    return serialize_float(static_cast<float>(2 * std::atan(0.5 * size / focal)));
  };
  Json json{{"camera_model", camera.orthographic ? kOrthographicModel : "OPENCV"},
            {"w", camera.width},
            {"h", camera.height},
            {"fl_x", serialize_float(camera.focal.x)},
            {"fl_y", serialize_float(camera.focal.y)},
            {"cx", serialize_float(camera.center.x)},
            {"cy", serialize_float(camera.center.y)}};
  if (!camera.orthographic) {
    json["camera_angle_x"] = serialize_fov(camera.width, camera.focal.x);
    json["camera_angle_y"] = serialize_fov(camera.height, camera.focal.y);
  }
  return json;
}

// nerfstudio reads camera_model only at the top level, and assumes a pinhole if it is missing. It
// rejects the unknown name MIXED.
Json find_common_intrinsics(const std::vector<CameraFrame>& frames) {
  const Json first = serialize_intrinsics(frames.front().intrinsics);
  Json common = first;
  for (const CameraFrame& frame : frames) {
    const Json intrinsics = serialize_intrinsics(frame.intrinsics);
    if (intrinsics["camera_model"] != first["camera_model"]) return {{"camera_model", "MIXED"}};
    if (intrinsics != first) common = {{"camera_model", first["camera_model"]}};
  }
  return common;
}

}  // namespace

CameraFile read_cameras(const std::filesystem::path& path, Warnings& warnings) {
  const Json file = parse_json(MappedFile(path).get_text(), {path}, /*allow_comments=*/true);
  if (!file.contains("frames") || !file["frames"].is_array() || file["frames"].empty() ||
      file["frames"].size() > limits::kMaxViewCount) {
    throw Error({path}, fmt::format("expected a list \"frames\" of 1 to {} cameras",
                                    limits::kMaxViewCount));
  }
  CameraFile cameras;
  if (file.contains("world_up")) cameras.world_up = file["world_up"] == "z" ? UpAxis::Z : UpAxis::Y;
  read_normalization(file, cameras);
  bool is_distorted = false;
  for (const Json& frame : file["frames"]) {
    try {
      cameras.frames.push_back({read_pose(frame), read_intrinsics({frame, file})});
    } catch (const std::exception& error) {
      throw Error({path}, fmt::format("frame {}: {}", cameras.frames.size(), error.what()));
    }
    is_distorted = is_distorted || has_distortion({frame, file});
    const Json file_path = frame.value("file_path", Json());
    cameras.file_paths.push_back(file_path.is_string() ? file_path.get<std::string>() : "");
  }
  if (is_distorted) warnings.add({path}, "lens distortion is ignored");
  return cameras;
}

bool are_cameras_z_up(const CameraFile& cameras) {
  const auto has_zero_roll = [&cameras](int axis) {
    return std::ranges::all_of(cameras.frames, [axis](const CameraFrame& frame) {
      return fabsf(frame.to_world.x[axis]) < 0.01F;
    });
  };
  return has_zero_roll(2) && !has_zero_roll(1);
}

// Loaders read the intrinsics from the top level or from each frame, so common ones go in both.
std::string format_transforms_json(const CameraFile& cameras, const SceneMetadata& metadata) {
  // nerfstudio reads depth_file_path as millimeters, whatever depth_unit is.
  const bool is_depth_scaled =
      metadata.depth_unit != kDefaultDepthUnit && !metadata.is_depth_unit_explicit;
  const std::vector<std::string>& source_paths = metadata.source_file_paths;
  Json frames;
  for (size_t i = 0; i < cameras.frames.size(); ++i) {
    const CameraFrame& frame = cameras.frames[i];
    Json entry;
    for (const auto& [key, name] : frame.files) {
      entry[is_depth_scaled && key == "depth_file_path" ? "scaled_" + key : key] = name;
    }
    size_t view_index = i;
    if (!metadata.frame_times.empty()) {
      const FrameTime& time = metadata.frame_times[i];
      entry["view"] = view_index = time.view_index;
      entry["frame"] = time.frame_number;
      entry["scene_time"] = time.seconds;
      entry["time"] = time.fraction;  // as in D-NeRF
    }
    if (!source_paths.empty() && !source_paths[view_index].empty()) {
      entry["source_file_path"] = source_paths[view_index];
    }
    entry.update(serialize_intrinsics(frame.intrinsics));
    entry["transform_matrix"] = serialize_matrix(frame.to_world);
    frames.push_back(std::move(entry));
  }
  Json file{{"version", kVersion}};
  file.update(find_common_intrinsics(cameras.frames));
  file["world_up"] = cameras.world_up == UpAxis::Z ? "z" : "y";
  file["scale"] = serialize_float(metadata.scale);
  file["offset"] = serialize_vector(metadata.file_to_world.origin);
  file["file_to_world"] = serialize_matrix(metadata.file_to_world);
  if (!is_empty(metadata.bounds)) {
    file["aabb"] = {serialize_vector(metadata.bounds.low), serialize_vector(metadata.bounds.high)};
  }
  file["env_rotation"] = serialize_float(metadata.environment_rotation);
  file["depth_unit"] = metadata.depth_unit;
  if (!metadata.point_file.empty()) file["ply_file_path"] = metadata.point_file;
  file["frames"] = std::move(frames);
  return format_json(file);
}

}  // namespace tiletrace
