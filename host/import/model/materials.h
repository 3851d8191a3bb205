// Converts a model's material properties. docs/models.md lists the rules.
#pragma once

#include "host/import/image_set.h"
#include "host/import/model/shading_models.h"

namespace tiletrace::model {

// Adds the materials that meshes use to a scene.
class MaterialSet {
 public:
  MaterialSet(const Model& model, const std::filesystem::path& path, Scene& scene,
              FileResolver& resolver, Warnings& warnings)
      : model_(model), path_(path), scene_(scene), resolver_(resolver), warnings_(warnings) {}

  // Gives the mesh Model::materials[index], and removes its colors if that does not use them.
  void assign_material(uint32_t index, Mesh& mesh);

  // Decodes the images, and completes the materials, whose interpretation depends on the texels.
  void load_textures();

 private:
  Material convert_material(const MaterialProperties& properties);
  uint32_t add_texture(const TextureReference& reference, TextureKind kind);
  void interpret_textures(Material& material);

  const Model& model_;
  const std::filesystem::path& path_;
  Scene& scene_;
  FileResolver& resolver_;
  Warnings& warnings_;
  ImageSet images_{warnings_};
  // By the model's material, and by whether the mesh has colors.
  std::map<std::pair<uint32_t, bool>, uint32_t> indices_;
};

}  // namespace tiletrace::model
