// Writes the annotations of a directory of images, in the formats of --export.
#pragma once

#include "host/batch/export/export_options.h"
#include "host/batch/export/exporter.h"

namespace tiletrace {

// The steps are add_scene(), then annotate_view() and add_view() for each view of that state of the
// scene, and finally write_indexes(). The two steps for a view are thread-safe.
class DatasetWriter {
 public:
  DatasetWriter(const std::filesystem::path& directory, const ExportOptions& options,
                const Transform& scene_to_world = {});

  // Returns the objects to annotate, in the order of their ids.
  std::vector<LabeledObject> add_scene(const Scene& scene, Warnings& warnings);
  // Throws Error if a format cannot describe the frame's camera.
  void check_frame(const FrameSettings& frame) const;
  // If false, the two steps for a view can be skipped.
  bool needs_views() const { return needs_views_; }
  AnnotatedView annotate_view(Device& device, const DeviceScene& scene, const FrameSettings& frame,
                              std::span<const LabeledObject> objects) const;
  void add_view(const AnnotatedView& view);
  // Returns all files that were written, by their path in the directory.
  const std::map<std::string, FileDigest>& write_indexes();

 private:
  uint32_t find_category_id(const std::string& category);

  ExportContext context_;
  std::vector<std::unique_ptr<Exporter>> exporters_;
  bool needs_views_ = false;
  bool needs_silhouettes_ = false;
  std::vector<std::string> listed_categories_;
  CategoryNames categories_;
};

}  // namespace tiletrace
