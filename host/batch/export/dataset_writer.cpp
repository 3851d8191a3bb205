#include "host/batch/export/dataset_writer.h"

#include <algorithm>
#include <set>

#include "host/batch/views.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

struct ExportFormat {
  std::string_view name;
  std::unique_ptr<Exporter> (*make_exporter)(ExportContext&);
  bool needs_views = true;
  bool needs_silhouettes = false;
};

constexpr ExportFormat kFormats[] = {{"coco", make_coco_exporter},
                                     {"bop", make_bop_exporter, true, true},
                                     {"mesh", make_mesh_exporter, false},
                                     {"points", make_point_exporter}};

// BOP's file names have six digits.
constexpr uint32_t kMinHashedId = 100'000;
constexpr uint32_t kHashedIdCount = 900'000;

}  // namespace

std::vector<std::string> parse_export_formats(std::string_view text) {
  std::set<std::string> names;
  for (const std::string_view word : split_list(text)) {
    if (std::ranges::count(kFormats, *names.insert(to_lowercase(word)).first,
                           &ExportFormat::name) == 0)
      throw_invalid_value("a list of " + join_names(kFormats, &ExportFormat::name), word);
  }
  return {names.begin(), names.end()};
}

// split_list does not apply, since a category may contain spaces.
std::vector<std::string> parse_categories(std::string_view text) {
  std::vector<std::string> categories;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    const std::string_view name = trim_whitespace(text.substr(start, end - start));
    if (name.empty() || std::ranges::count(categories, name) > 0) {
      throw_invalid_value("distinct comma-separated names", text);
    }
    categories.emplace_back(name);
    start = end + 1;
  }
  return categories;
}

void ExportContext::write_output(const fs::path& name, std::string_view bytes) {
  std::error_code ignored;  // write_file reports the failure
  fs::create_directory((directory_ / name).parent_path(), ignored);
  write_file(directory_ / name, bytes);
  FileDigest digest = compute_digest(bytes);
  const std::scoped_lock lock(mutex_);
  outputs_[name] = std::move(digest);
}

DatasetWriter::DatasetWriter(const fs::path& directory, const ExportOptions& options,
                             const Transform& scene_to_world)
    : context_(directory, scene_to_world), listed_categories_(options.categories) {
  for (const ExportFormat& format : kFormats) {
    if (!options.has_format(format.name)) continue;
    exporters_.push_back(format.make_exporter(context_));
    needs_views_ = needs_views_ || format.needs_views;
    needs_silhouettes_ = needs_silhouettes_ || format.needs_silhouettes;
  }
  for (uint32_t i = 0; i < listed_categories_.size(); ++i)
    categories_[i + 1] = listed_categories_[i];
}

// Returns 0 for a category that the list lacks. Without a list, the id is a hash of the name, so
// that independently rendered scenes agree on it, unless two names collide.
uint32_t DatasetWriter::find_category_id(const std::string& category) {
  if (!listed_categories_.empty()) {
    const auto found = std::ranges::find(listed_categories_, category);
    return found == listed_categories_.end() ? 0 : found - listed_categories_.begin() + 1;
  }
  uint32_t id = kMinHashedId + hash_bytes(category) % kHashedIdCount;
  while (categories_.try_emplace(id, category).first->second != category) id += kHashedIdCount;
  return id;
}

std::vector<LabeledObject> DatasetWriter::add_scene(const Scene& scene, Warnings& warnings) {
  std::vector<LabeledObject> objects = list_labeled_objects(scene);
  for (LabeledObject& object : objects) object.category_id = find_category_id(object.category);
  std::erase_if(objects, [](const LabeledObject& object) { return object.category_id == 0; });
  for (const auto& exporter : exporters_) exporter->add_scene(scene, objects, warnings);
  return objects;
}

void DatasetWriter::check_frame(const FrameSettings& frame) const {
  for (const auto& exporter : exporters_) exporter->check_camera(make_camera_frame(frame, {}));
}

AnnotatedView DatasetWriter::annotate_view(Device& device, const DeviceScene& scene,
                                           const FrameSettings& frame,
                                           std::span<const LabeledObject> objects) const {
  return tiletrace::annotate_view(device, scene, frame, objects, needs_silhouettes_);
}

void DatasetWriter::add_view(const AnnotatedView& view) {
  for (const auto& exporter : exporters_) exporter->add_view(view);
}

const std::map<std::string, FileDigest>& DatasetWriter::write_indexes() {
  for (const auto& exporter : exporters_) exporter->write_index(categories_);
  return context_.get_outputs();
}

}  // namespace tiletrace
