// COCO's object detection format, with masks as compressed run-length encodings.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/batch/export/exporter.h"
#include "host/support/json.h"

namespace tiletrace {
namespace {

// The lengths of alternating runs in column-major order, starting with the background.
std::vector<int64_t> compute_run_lengths(const Mask& mask, uint32_t width, uint32_t height) {
  std::vector<uint32_t> indices = mask.pixels;
  for (uint32_t& index : indices) index = index % width * height + index / width;
  std::ranges::sort(indices);
  std::vector<int64_t> lengths;
  uint32_t end = 0;
  for (const uint32_t index : indices) {
    if (lengths.empty() || index != end) lengths.insert(lengths.end(), {index - end, 0});
    ++lengths.back();
    end = index + 1;
  }
  if (end < width * height) lengths.push_back(width * height - end);
  return lengths;
}

// Each length, from the fourth on as a difference from the run two before it, is a signed integer
// in groups of five bits, least significant first. A character is '0' plus a group and its flag.
std::string compress_run_lengths(std::span<const int64_t> lengths) {
  constexpr int64_t kGroupMask = 0x1F;
  constexpr int64_t kSignBit = 0x10;
  constexpr int64_t kContinuationFlag = 0x20;
  std::string text;
  for (size_t i = 0; i < lengths.size(); ++i) {
    int64_t value = lengths[i] - (i > 2 ? lengths[i - 2] : 0);
    for (bool has_next_group = true; has_next_group;) {
      const int64_t group = value & kGroupMask;
      value >>= 5;
      has_next_group = value != ((group & kSignBit) != 0 ? -1 : 0);
      text += static_cast<char>('0' + group + (has_next_group ? kContinuationFlag : 0));
    }
  }
  return text;
}

Json describe_annotation(const ObjectAnnotation& annotation, const AnnotatedView& view) {
  const Intrinsics& image = view.camera.intrinsics;
  const Mask& mask = annotation.visible;
  const std::string counts =
      compress_run_lengths(compute_run_lengths(mask, image.width, image.height));
  return {{"id", 0},
          {"image_id", view.index},
          {"category_id", annotation.object.category_id},
          {"iscrowd", 0},
          {"area", mask.pixel_count},
          {"bbox", mask.get_rectangle()},
          {"segmentation", {{"size", {image.height, image.width}}, {"counts", counts}}},
          {"object_id", annotation.object.id},
          {"object_name", annotation.object.name}};
}

class CocoExporter : public Exporter {
 public:
  explicit CocoExporter(ExportContext& context) : context_(context) {}

  void add_view(const AnnotatedView& view) override {
    ViewEntry entry{{{"id", view.index},
                     {"file_name", view.image_file.native()},
                     {"width", view.camera.intrinsics.width},
                     {"height", view.camera.intrinsics.height}}};
    for (const ObjectAnnotation& annotation : view.annotations) {
      if (annotation.visible.pixel_count == 0) continue;
      entry.annotations.push_back(describe_annotation(annotation, view));
    }
    const std::scoped_lock lock(mutex_);
    views_[view.index] = std::move(entry);
  }

  void write_index(const CategoryNames& categories) override {
    Json json{{"info", {{"description", "Rendered by tiletrace"}}}};
    for (const char* key : {"licenses", "categories", "images", "annotations"}) {
      json[key] = Json::array();
    }
    for (const auto& [id, name] : categories) {
      json["categories"].push_back({{"id", id}, {"name", name}, {"supercategory", name}});
    }
    Json& annotations = json["annotations"];
    for (const auto& [index, view] : views_) {
      json["images"].push_back(view.image);
      for (Json annotation : view.annotations) {
        annotation["id"] = annotations.size() + 1;  // pycocotools' evaluation treats 0 as no match
        annotations.push_back(std::move(annotation));
      }
    }
    context_.write_output("coco_annotations.json", format_json(json, -1));
  }

 private:
  struct ViewEntry {
    Json image;
    std::vector<Json> annotations;
  };

  ExportContext& context_;
  std::mutex mutex_;
  std::map<uint32_t, ViewEntry> views_;
};

}  // namespace

std::unique_ptr<Exporter> make_coco_exporter(ExportContext& context) {
  return std::make_unique<CocoExporter>(context);
}

}  // namespace tiletrace
