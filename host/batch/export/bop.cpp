// One scene of a dataset in BOP's scene-wise format, with the models of its objects.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "host/batch/export/bop_model.h"
#include "host/batch/export/exporter.h"
#include "host/image/png.h"
#include "host/scene/bounds.h"
#include "host/scene/transform_scene.h"
#include "host/support/files.h"
#include "host/support/json.h"
#include "host/support/parallel.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

constexpr double kMaxDepthLevel = 65535;

// Into OpenCV's camera space, which has +y down and looks along +z.
Transform get_view_transform(const CameraFrame& camera) {
  return make_scaling({1, -1, -1}) * inverse(camera.to_world);
}

Json serialize_rotation(const Transform& t) {
  return {t.x.x, t.y.x, t.z.x, t.x.y, t.y.y, t.z.y, t.x.z, t.y.z, t.z.z};
}

Json serialize_translation(const Transform& transform) {
  const Vec3 offset = transform.origin * kMillimetersPerUnit;
  return {offset.x, offset.y, offset.z};
}

// In OpenCV, the center of the top left pixel is (0, 0).
Json describe_camera(const CameraFrame& camera, const Transform& scene_to_world,
                     double depth_scale) {
  const Vec2 focal = camera.intrinsics.focal;
  const Vec2 center = camera.intrinsics.center;
  const Transform from_world = get_view_transform(camera) * inverse(scene_to_world);
  return {{"cam_K", {focal.x, 0.0, center.x - 0.5, 0.0, focal.y, center.y - 0.5, 0.0, 0.0, 1.0}},
          {"depth_scale", depth_scale},
          {"cam_R_w2c", serialize_rotation(from_world)},
          {"cam_t_w2c", serialize_translation(from_world)}};
}

Json describe_pose(const LabeledObject& object, const CameraFrame& camera) {
  const auto [to_model, pose] = decompose_transform(object.to_world);
  const Transform to_camera = get_view_transform(camera) * pose;
  return {{"obj_id", object.category_id},
          {"cam_R_m2c", serialize_rotation(to_camera)},
          {"cam_t_m2c", serialize_translation(to_camera)},
          {"object_name", object.name},
          {"model_scale", {to_model.x.x, to_model.y.y, to_model.z.z}}};
}

Json describe_visibility(const ObjectAnnotation& annotation, std::span<const uint16_t> depths) {
  const Mask& visible = annotation.visible;
  const Mask& silhouette = annotation.silhouette;
  const auto has_depth = [depths](uint32_t pixel) { return depths[pixel] != 0; };
  return {{"bbox_obj", (visible.pixel_count > 0 ? silhouette : visible).get_rectangle()},
          {"bbox_visib", visible.get_rectangle()},
          {"px_count_all", silhouette.pixel_count},
          {"px_count_valid", std::ranges::count_if(silhouette.pixels, has_depth)},
          {"px_count_visib", visible.pixel_count},
          {"visib_fract", static_cast<double>(visible.pixel_count) /
                              static_cast<double>(std::max<uint64_t>(silhouette.pixel_count, 1))}};
}

// Millimeters per level: the least power of ten, from 0.1, whose range covers the labeled objects.
double choose_depth_scale(const AnnotatedView& view) {
  float max_depth = 0;
  for (const ObjectAnnotation& annotation : view.annotations) {
    for (const uint32_t pixel : annotation.visible.pixels)
      max_depth = max(max_depth, view.depths[pixel]);
  }
  double scale = 0.1;
  while (max_depth * double{kMillimetersPerUnit} > scale * kMaxDepthLevel) scale *= 10;
  return scale;
}

// A depth beyond the range becomes 0, which marks a missing measurement.
std::vector<uint16_t> quantize_depths(std::span<const float> depths, double scale) {
  std::vector<uint16_t> levels(depths.size());
  std::ranges::transform(depths, levels.begin(), [scale](float depth) -> uint16_t {
    const double level = depth * double{kMillimetersPerUnit} / scale;
    return level <= kMaxDepthLevel ? lrint(level) : 0;
  });
  return levels;
}

std::string encode_mask(const Mask& mask, const Intrinsics& image) {
  std::vector<uint8_t> samples(size_t{image.width} * image.height);
  for (const uint32_t pixel : mask.pixels) samples[pixel] = 255;
  return encode_png(samples, image.width, image.height, 1);
}

bool are_bounds_equal(const Box& a, const Box& b) {
  constexpr float kTolerance = 1e-3F;
  return max_component(max(abs(a.low - b.low), abs(a.high - b.high))) <=
         kTolerance * max_component(a.high - a.low);
}

class BopExporter : public Exporter {
 public:
  explicit BopExporter(ExportContext& context) : context_(context) {}

  void add_scene(const Scene& scene, std::span<const LabeledObject> objects,
                 Warnings& warnings) override {
    for (const LabeledObject& object : objects) {
      const Box bounds =
          transform_box(decompose_transform(object.to_world).to_model, object.bounds);
      const auto [entry, is_new] = model_bounds_.try_emplace(object.category_id, bounds);
      if (is_new) write_model(scene, object);
      if (are_bounds_equal(entry->second, bounds)) continue;
      warnings.add(
          {"models_info.json"},
          fmt::format("BOP has one model for each category, but the objects of {} differ "
                      "in size or shape; model_scale in scene_gt.json gives each one's scale",
                      quote_excerpt(object.category)));
    }
  }

  void check_camera(const CameraFrame& camera) const override {
    if (camera.intrinsics.orthographic || swaps_handedness(camera.to_world)) {
      throw Error("the BOP format cannot describe an orthographic or mirrored camera");
    }
  }

  void add_view(const AnnotatedView& view) override {
    const double depth_scale = choose_depth_scale(view);
    const std::vector<uint16_t> depths = quantize_depths(view.depths, depth_scale);
    write_images(view, depths);
    ViewEntry entry{describe_camera(view.camera, context_.get_scene_to_world(), depth_scale)};
    for (const ObjectAnnotation& annotation : view.annotations) {
      entry.poses.push_back(describe_pose(annotation.object, view.camera));
      entry.visibilities.push_back(describe_visibility(annotation, depths));
    }
    const std::scoped_lock lock(mutex_);
    views_[view.index] = std::move(entry);
  }

  void write_index(const CategoryNames& /*categories*/) override {
    for (const auto& [name, member] : {std::pair("scene_camera.json", &ViewEntry::camera),
                                       std::pair("scene_gt.json", &ViewEntry::poses),
                                       std::pair("scene_gt_info.json", &ViewEntry::visibilities)}) {
      // One line for each view. Inserting into a Json object would take quadratic time.
      std::string text;
      for (const auto& [index, view] : views_) {
        text += fmt::format("{}\n\"{}\": {}", text.empty() ? "" : ",", index,
                            trim_whitespace(format_json(view.*member, -1)));
      }
      context_.write_output(name, "{" + text + "\n}\n");
    }
    context_.write_output("models/models_info.json", format_json(model_descriptions_));
  }

 private:
  struct ViewEntry {
    Json camera;
    Json poses = Json::array();
    Json visibilities = Json::array();
  };

  void write_model(const Scene& scene, const LabeledObject& object) {
    const BopModel model = make_bop_model(scene, object);
    if (is_empty(model.bounds)) return;
    context_.write_output(fmt::format("models/obj_{:06}.ply", object.category_id), model.ply);
    const Vec3 low = model.bounds.low;
    const Vec3 size = model.bounds.high - low;
    model_descriptions_[std::to_string(object.category_id)] = {{"diameter", model.diameter},
                                                               {"min_x", low.x},
                                                               {"min_y", low.y},
                                                               {"min_z", low.z},
                                                               {"size_x", size.x},
                                                               {"size_y", size.y},
                                                               {"size_z", size.z},
                                                               {"category", object.category}};
  }

  void write_images(const AnnotatedView& view, std::span<const uint16_t> depths) {
    const Intrinsics& image = view.camera.intrinsics;
    const auto image_path = get_bop_image_path(view.index, view.image_file.extension());
    if (image_path != view.image_file) {
      context_.write_output(image_path,
                            MappedFile(context_.get_directory() / view.image_file).get_text());
    }
    context_.write_output(fmt::format("depth/{:06}.png", view.index),
                          encode_png(depths, image.width, image.height, 1));
    for_each_index(view.annotations.size(), 1, [&](size_t i) {
      const std::string name = fmt::format("{:06}_{:06}.png", view.index, i);
      context_.write_output("mask/" + name, encode_mask(view.annotations[i].silhouette, image));
      context_.write_output("mask_visib/" + name, encode_mask(view.annotations[i].visible, image));
    });
  }

  ExportContext& context_;
  std::map<uint32_t, Box> model_bounds_;  // by category id
  Json model_descriptions_ = Json::object();
  std::mutex mutex_;  // guards views_
  std::map<uint32_t, ViewEntry> views_;
};

}  // namespace

std::filesystem::path get_bop_image_path(uint32_t view_index, const std::string& extension) {
  return fmt::format("rgb/{:06}{}", view_index, extension);
}

std::unique_ptr<Exporter> make_bop_exporter(ExportContext& context) {
  return std::make_unique<BopExporter>(context);
}

}  // namespace tiletrace
