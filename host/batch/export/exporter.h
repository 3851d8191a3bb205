// The interface of one dataset format.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "host/batch/export/annotations.h"
#include "host/support/hash.h"

namespace tiletrace {

// What the exporters of a dataset share.
class ExportContext {
 public:
  ExportContext(std::filesystem::path directory, const Transform& scene_to_world)
      : directory_(std::move(directory)), scene_to_world_(scene_to_world) {}

  const std::filesystem::path& get_directory() const { return directory_; }
  // The rotation from the scene's space to the dataset's world space.
  const Transform& get_scene_to_world() const { return scene_to_world_; }
  // Thread-safe. `name` is relative to the directory, and may have one subdirectory.
  void write_output(const std::filesystem::path& name, std::string_view bytes);
  // By name. Not concurrently with write_output().
  const std::map<std::string, FileDigest>& get_outputs() const { return outputs_; }

 private:
  std::filesystem::path directory_;
  Transform scene_to_world_;
  std::mutex mutex_;
  std::map<std::string, FileDigest> outputs_;
};

using CategoryNames = std::map<uint32_t, std::string>;  // by id

// Each method throws Error if it fails.
class Exporter {
 public:
  virtual ~Exporter() = default;

  // Precedes the views of each state of the scene. It may run concurrently with add_view().
  virtual void add_scene(const Scene& /*scene*/, std::span<const LabeledObject> /*objects*/,
                         Warnings& /*warnings*/) {}
  // Throws if the format cannot describe the camera.
  virtual void check_camera(const CameraFrame& /*camera*/) const {}
  // Thread-safe. The view's image file exists.
  virtual void add_view(const AnnotatedView& view) = 0;
  // After the last view.
  virtual void write_index(const CategoryNames& categories) = 0;
};

std::unique_ptr<Exporter> make_coco_exporter(ExportContext& context);
std::unique_ptr<Exporter> make_bop_exporter(ExportContext& context);
std::unique_ptr<Exporter> make_mesh_exporter(ExportContext& context);
std::unique_ptr<Exporter> make_point_exporter(ExportContext& context);

constexpr const char* kPointFileName = "points3d.ply";

// The path of a view's image in the BOP layout, such as "rgb/000007.png".
std::filesystem::path get_bop_image_path(uint32_t view_index, const std::string& extension);

}  // namespace tiletrace
