// transforms.json: a scene's cameras, as NeRF, nerfstudio and TRELLIS store them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/support/error.h"
#include "renderer/math/ray.h"
#include "renderer/math/transform.h"

namespace tiletrace {

enum class UpAxis : uint8_t { Y, Z };

// In pixels, from the top left corner of the top left pixel.
struct Intrinsics {
  uint32_t width = 0;
  uint32_t height = 0;
  Vec2 focal{0, 0};  // for an orthographic camera, pixels per unit of length
  Vec2 center{0, 0};
  bool orthographic = false;
};

struct CameraFrame {
  Transform to_world;  // OpenGL convention
  Intrinsics intrinsics;
  std::vector<std::pair<std::string, std::string>> files;  // key and name; for writing
};

struct CameraFile {
  std::vector<CameraFrame> frames;
  std::optional<UpAxis> world_up;
  bool normalized = false;              // the cameras look at a model in the unit cube
  Vec3 offset{0, 0, 0};                 // the model's translation, unless it is normalized
  std::vector<std::string> file_paths;  // as read, one for each frame; empty where it has none
};

// An image's position in an animation.
struct FrameTime {
  uint32_t frame_number = 0;
  uint32_t view_index = 0;
  double seconds = 0;
  double fraction = 0;  // 0 for the first frame and 1 for the last
};

// The transforms that were applied to the scene.
struct SceneMetadata {
  float scale = 1;
  Transform file_to_world;  // its origin is the offset
  Box bounds;
  float environment_rotation = 0;  // degrees
  double depth_unit = 0;
  bool is_depth_unit_explicit = false;         // set by --depth-unit
  std::vector<std::string> source_file_paths;  // CameraFile::file_paths of --views FILE
  std::vector<FrameTime> frame_times;  // one for each frame; empty without animation options
  std::string point_file;              // of --export points
};

// The image width and height, if neither the options nor a camera file specify them.
constexpr uint32_t kDefaultViewSize = 512;

// Throws Error for a projection other than a pinhole or an orthographic one.
CameraFile read_cameras(const std::filesystem::path& path, Warnings& warnings);

// Whether all cameras have zero roll if +z is up, but not if +y is up.
bool are_cameras_z_up(const CameraFile& cameras);

std::string format_transforms_json(const CameraFile& cameras, const SceneMetadata& metadata);

}  // namespace tiletrace
