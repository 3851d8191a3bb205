// MTL materials: parsing, lookup by name, textures and conversion to Material.
#pragma once

#include <tiny_obj_loader.h>

#include <map>

#include "host/import/image_set.h"
#include "host/import/obj/geometry.h"

namespace tiletrace::obj {

struct MtlMaterial {
  std::string name;
  std::filesystem::path file;
  tinyobj::material_t values;
  // The line of each statement that is present, by canonical keyword. tinyobjloader's defaults
  // are indistinguishable from values in the file.
  std::map<std::string_view, size_t> lines;
  bool is_from_blender = false;          // Blender redefines Ns, map_Ns, refl and Tf
  std::vector<std::string> image_names;  // of all its maps, including unsupported ones
  bool lacks_newmtl = false;

  bool contains(std::string_view keyword) const { return lines.contains(keyword); }
  Location get_location(std::string_view keyword) const { return {file, lines.at(keyword)}; }

  // An image is relative to the MTL file, or else to the model.
  FileReference make_reference(const std::string& image_name, size_t line,
                               const std::filesystem::path& model) const {
    FileReference reference{image_name, {file, line}};
    if (file.parent_path() != model.parent_path())
      reference.directories.push_back(model.parent_path());
    return reference;
  }
};

// A statement with an invalid value is ignored, with a warning. A file without newmtl defines one
// material.
std::vector<MtlMaterial> read_mtl(const std::filesystem::path& file, Warnings& warnings);

// One for each of Geometry::materials; an empty material represents the default. Adds to the
// scene's sources.
std::vector<MtlMaterial> find_materials(const std::filesystem::path& model,
                                        const Geometry& geometry, Scene& scene,
                                        FileResolver& resolver, Warnings& warnings);

// Loads the materials' images up front, since a map's interpretation can depend on its texels.
class MtlTextures {
 public:
  MtlTextures(const std::vector<MtlMaterial>& materials, const std::filesystem::path& model,
              Scene& scene, FileResolver& resolver, Warnings& warnings);

  // Adds the texture of a statement such as "map_Kd" to the scene and returns its index.
  // kInvalidIndex if the statement or its image is missing, or the image is corrupt.
  uint32_t add_texture(const MtlMaterial& material, std::string_view keyword);

  // Whether the image is a tangent-space normal map rather than a height map.
  bool is_normal_map(uint32_t texture) const;

 private:
  Scene& scene_;
  ImageSet images_;
  std::map<std::pair<const MtlMaterial*, std::string_view>, uint32_t> image_indices_;
};

// docs/meshes.md lists the rules.
Material convert_material(const MtlMaterial& mtl, MtlTextures& textures, Warnings& warnings);

}  // namespace tiletrace::obj
