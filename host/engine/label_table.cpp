#include "host/engine/label_table.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "host/image/output_policy.h"
#include "host/scene/object_ids.h"
#include "host/support/json.h"

namespace tiletrace {

bool has_id_pass(std::span<const Pass> passes) {
  return std::ranges::count(passes, Pass::Kind::Id, &Pass::kind) > 0;
}

std::filesystem::path get_label_table_path(const std::filesystem::path& image_file) {
  return image_file.parent_path() / (image_file.stem().native() + "_labels.json");
}

LabelTable make_label_table(const Scene& scene) {
  LabelTable table{.material_names = scene.material_names};
  for (const uint32_t node : assign_object_ids(scene).nodes) {
    table.object_names.push_back(node == kInvalidIndex ? "" : scene.nodes[node].name);
    table.object_categories.push_back(node == kInvalidIndex ? "" : scene.nodes[node].category);
  }
  return table;
}

std::string format_label_table(const LabelTable& table) {
  Json objects = Json::array();
  for (size_t i = 0; i < table.object_names.size(); ++i) {
    if (table.object_names[i].empty()) continue;
    const std::string& category = table.object_categories[i];
    objects.push_back({{"id", i + 1},
                       {"name", table.object_names[i]},
                       {"category", category.empty() ? Json() : Json(category)}});
  }
  Json materials = Json::array();
  for (const std::string& name : table.material_names) {
    materials.push_back({{"id", materials.size() + 1}, {"name", name}});
  }
  return sign_json(format_json(
      {{"version", 1}, {"objects", std::move(objects)}, {"materials", std::move(materials)}}));
}

}  // namespace tiletrace
