#include "host/import/obj/mtl.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "host/support/text.h"

namespace tiletrace::obj {
namespace {

namespace fs = std::filesystem;

// A mtllib statement may list several files, and their names may contain spaces, so a name ends
// only at ".mtl". Some programs put a backslash before each space.
std::vector<std::string> split_names(std::string_view remaining) {
  std::vector<std::string> names;
  while (!(remaining = trim_whitespace(remaining)).empty() &&
         (names.empty() || remaining[0] != '#')) {
    const std::string_view start = remaining;
    for (std::string word;
         !remaining.empty() && !word.ends_with(".mtl") && !word.ends_with(".mtl\"");) {
      word = to_lowercase(consume_word(remaining));
    }
    std::string& name = names.emplace_back();
    for (const char c : start.substr(0, start.size() - remaining.size())) {
      if (c == ' ' && name.ends_with('\\')) name.pop_back();
      name += c;
    }
  }
  return names;
}

// The names that exporters write for faces that have no material.
bool is_default_name(std::string_view name) {
  const std::string text = to_lowercase(name);
  return text.empty() || text == "none" || text == "(null)" || text == "default";
}

// For the fallback lookup. A comment needs a space after its "#", since 3ds Max writes "Material
// #25".
std::string normalize_name(std::string_view name) {
  return to_lowercase(remove_quotes(trim_whitespace(name.substr(0, name.find("# ")))));
}

class MaterialLibrary {
 public:
  MaterialLibrary(const fs::path& model, FileResolver& resolver, Warnings& warnings)
      : model_(model), resolver_(resolver), warnings_(warnings) {}

  void add_files(const LocatedText& statement) {
    for (const std::string& name : split_names(statement.text)) {
      if (!names_.insert(name).second) continue;
      if (const auto file = resolver_.resolve_file({name, {model_, statement.line}}, warnings_)) {
        read_file(*file);
      } else {
        is_complete = false;
        warnings_.add({model_, statement.line},
                      "cannot find the material file " + quote_excerpt(name));
      }
    }
  }

  // Users rename a model and its MTL file together, and the statement keeps the old name.
  void add_file_with_model_stem() {
    const FileReference reference{model_.stem().string() + ".mtl", {model_}};
    if (const auto file = resolver_.resolve_file(reference, warnings_)) read_file(*file);
  }

  const MtlMaterial* find_material(const std::string& name) const {
    if (const auto found = by_name_.find(name); found != by_name_.end())
      return &materials[found->second];
    const auto found = by_normalized_name_.find(normalize_name(name));
    return found == by_normalized_name_.end() ? nullptr : &materials[found->second];
  }

  std::vector<MtlMaterial> materials;
  std::set<fs::path> files;
  bool is_complete = true;

 private:
  // Of two materials with one name, the first is used.
  void read_file(const fs::path& file) {
    if (!canonical_files_.insert(fs::weakly_canonical(file)).second) return;
    files.insert(file);
    std::set<std::string> image_names;
    for (MtlMaterial& material : read_mtl(file, warnings_)) {
      for (const std::string& name : material.image_names) {
        if (image_names.insert(name).second)
          resolver_.find_file(material.make_reference(name, 0, model_));
      }
      by_name_.try_emplace(material.name, materials.size());
      by_normalized_name_.try_emplace(normalize_name(material.name), materials.size());
      materials.push_back(std::move(material));
    }
  }

  const fs::path& model_;
  FileResolver& resolver_;
  Warnings& warnings_;
  std::set<std::string> names_;
  std::set<fs::path> canonical_files_;
  std::unordered_map<std::string, size_t> by_name_;
  std::unordered_map<std::string, size_t> by_normalized_name_;
};

}  // namespace

std::vector<MtlMaterial> find_materials(const fs::path& model, const Geometry& geometry,
                                        Scene& scene, FileResolver& resolver, Warnings& warnings) {
  const bool lacks_usemtl = geometry.materials.size() == 1 && !geometry.materials[0];
  MaterialLibrary library(model, resolver, warnings);
  for (const LocatedText& statement : geometry.libraries) library.add_files(statement);
  if (library.files.empty() && !lacks_usemtl) library.add_file_with_model_stem();
  scene.source_files.insert(scene.source_files.end(), library.files.begin(), library.files.end());
  // Some scanners omit usemtl if there is only one material.
  if (lacks_usemtl && library.materials.size() == 1) return std::move(library.materials);

  std::vector<MtlMaterial> materials;
  std::vector<LocatedText> undefined;
  // The material of a file without newmtl applies to all faces that have no other.
  const auto unnamed = std::ranges::find(library.materials, true, &MtlMaterial::lacks_newmtl);
  for (const MaterialName& name : geometry.materials) {
    const MtlMaterial* found = name ? library.find_material(name->text) : nullptr;
    if (found == nullptr && unnamed != library.materials.end()) found = &*unnamed;
    materials.push_back(found != nullptr ? *found : MtlMaterial{});
    if (found == nullptr && name && !is_default_name(name->text)) undefined.push_back(*name);
  }
  // A missing file has already been reported.
  if (!undefined.empty() && library.is_complete) {
    std::string message = "no material file defines " + quote_excerpt(undefined[0].text);
    if (undefined.size() > 1) message += " or " + std::to_string(undefined.size() - 1) + " others";
    warnings.add({model, undefined[0].line}, message);
  }
  return materials;
}

}  // namespace tiletrace::obj
