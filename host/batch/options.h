// The batch command's options.
#pragma once

#include <span>

#include "host/batch/export/export_options.h"
#include "host/batch/splits.h"
#include "host/batch/transforms.h"
#include "host/engine/frame_options.h"

namespace tiletrace {

struct Interval {
  float low = 0;
  float high = 0;
};

struct ViewOptions {
  enum class Layout : uint8_t { Sphere, Orbit };

  uint32_t count = 0;  // of cameras in the layout
  Layout layout = Layout::Sphere;
  std::optional<Interval> distance;
  std::optional<Interval> elevation;  // degrees
  bool vary_cameras = false;
  bool vary_environment = false;
  bool moves_camera = false;  // each frame of --frames has one view
  bool normalize = false;
  std::optional<UpAxis> world_up;
  std::filesystem::path file;  // a transforms.json
  CameraFile file_cameras;     // the contents of `file`

  Interval get_elevation(const RenderOptions& options) const {
    const float degrees = options.elevation.value_or(20);
    const bool is_constant = layout == Layout::Orbit || options.elevation;
    return elevation.value_or(is_constant ? Interval{degrees, degrees} : Interval{-90, 90});
  }
  // If false, a scene has a single view, the same as in `tiletrace render`.
  bool is_multiview() const { return count > 0 || !file.empty(); }
};

struct BatchOptions {
  std::filesystem::path output;
  std::string extension = ".png";
  ViewOptions views;
  ExportOptions exports;
  std::optional<SplitWeights> split_weights;
  Shard shard;
  double timeout_seconds = 3600;  // for each scene
  std::vector<OptionArgument> render_arguments;
  RenderOptions render_options;  // `render_arguments`, parsed; a config file may add more

  // The hashes cover every argument that affects the output.
  OptionValues file_hashes;  // of the contents of the files that options name
  std::string settings_hash;
  std::string version_1_settings_hash;
  std::string lock_key;  // equal for batches that may run at the same time in one directory
};

std::span<const OptionRow<BatchOptions>> get_batch_option_rows();

// Reads the files that the options name. Batch arguments without a row are ignored.
BatchOptions make_batch_options(std::span<const OptionArgument> batch_arguments,
                                std::span<const OptionArgument> render_arguments,
                                Warnings& warnings);

}  // namespace tiletrace
