// The options of the command line and of config files. Unset ones default to the scene's values.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/device/bvh.h"
#include "host/device/device_choice.h"
#include "host/device/launch_settings.h"
#include "host/engine/option_table.h"
#include "host/image/tonemap.h"
#include "host/import/import.h"
#include "host/postprocess/glare.h"
#include "host/render/pass_list.h"
#include "host/render/tiles.h"
#include "host/scene/file_point.h"

namespace tiletrace {

struct FrameRange {
  uint32_t first = 0;
  uint32_t last = 0;  // inclusive
};

enum class CameraSelection : uint8_t { Single, Automatic, All };
enum class Framing : uint8_t { Silhouette, Box };

struct RenderOptions {
  std::optional<uint32_t> sample_count;
  std::optional<float> time_limit;  // seconds
  std::optional<float> noise_threshold;
  std::optional<uint32_t> width, height;
  std::optional<uint32_t> max_bounces;
  bool roulette = true;
  uint32_t seed = 0;
  std::optional<Region> crop;
  std::optional<Filter> filter;
  float clamp = 0;

  std::optional<uint32_t> camera;
  std::optional<FilePoint> eye, target;
  std::optional<Vec3> up;
  std::optional<float> fov;
  std::optional<float> ortho_height;
  std::optional<float> aperture;
  std::optional<float> focus;

  std::optional<Vec3> environment_color;
  std::filesystem::path environment_file;
  float environment_strength = 1;
  float environment_rotation = 0;  // degrees about +y
  std::optional<bool> transparent;
  std::optional<Vec3> background;  // if set, the environment is sampled as with `transparent`
  float exposure = 0;
  Tonemap tonemap = Tonemap::None;
  GlareOptions glare;
  bool denoise = false;
  std::vector<Pass> passes;
  bool uses_scene_passes = true;  // false once --passes is set
  std::optional<double> depth_unit;
  std::optional<float> pass_alpha_threshold;

  ImportOptions import;
  bool z_up = false;
  bool strict = false;
  bool overwrite = false;
  std::optional<uint32_t> thread_count;
  std::optional<BvhBuilder> bvh_builder;

  DeviceChoice device;
  LaunchOverrides launch;

  std::optional<std::string> animation;  // the name or index of a clip, or "all"
  std::optional<double> scene_time;      // seconds; with `frames`, the time of frame 0
  std::optional<FrameRange> frames;
  double frame_rate = 24;
  std::optional<Vec3> material_color;  // of the clay that replaces every material
  std::optional<uint32_t> colormap;    // index into get_colormap_names()
  std::optional<std::array<float, 2>> color_range;
  bool wireframe = false;
  std::optional<float> wireframe_width;
  std::optional<Vec3> wireframe_color;

  std::string preset;  // the name of the last one that was applied
  std::vector<std::filesystem::path> preset_files;
  CameraSelection camera_selection = CameraSelection::Single;
  std::string camera_name;                  // an alternative to the index in `camera`
  std::optional<float> azimuth, elevation;  // degrees
  float zoom = 1;
  std::optional<Framing> framing;
  FloorKind floor = FloorKind::None;
  Vec3 floor_color{0, 0, 0};  // with FloorKind::Diffuse
  std::optional<double> floor_height;
  float floor_bounce = 1;
  float shadow_fade = 0;  // a fraction of the image's width and height
  bool transparent_glass = false;
  bool uses_softbox_environment = false;
};

std::span<const OptionRow<RenderOptions>> get_render_option_rows();

// Every option, the launch settings included.
std::vector<OptionSpec> get_render_option_specs();

// Throws UsageError, with a message that starts with the option's flag.
void set_option(RenderOptions& options, const OptionArgument& option);

}  // namespace tiletrace
