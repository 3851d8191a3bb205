// The JSON file that maps the ids of the object and material passes to names and categories.
#pragma once

#include <span>

#include "host/render/pass_list.h"
#include "host/scene/scene.h"

namespace tiletrace {

bool has_id_pass(std::span<const Pass> passes);

// "a/b_labels.json" for "a/b.png".
std::filesystem::path get_label_table_path(const std::filesystem::path& image_file);

// Each list is indexed by id - 1.
struct LabelTable {
  std::vector<std::string> object_names;       // empty for a removed object
  std::vector<std::string> object_categories;  // empty unless the object is a placed model
  std::vector<std::string> material_names;
};

LabelTable make_label_table(const Scene& scene);

// The text is signed, as the overwrite policy requires of a derived file.
std::string format_label_table(const LabelTable& table);

}  // namespace tiletrace
