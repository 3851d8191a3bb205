// The readers of the helper process. They open no file, and throw Error for invalid input.
#pragma once

#include <assimp/Importer.hpp>

#include "host/import/model/model.h"
#include "host/support/error.h"

struct aiMaterial;
struct aiMesh;

namespace tiletrace::model {

// `importer` owns assimp's copy of the model afterward.
Model read_with_assimp(Assimp::Importer& importer, const std::filesystem::path& path,
                       std::string_view bytes);
Model read_collada(Assimp::Importer& importer, const std::filesystem::path& path,
                   std::string_view bytes);
Model read_3mf(const std::filesystem::path& path, std::string_view bytes);

// Triangulates the polygons and merges equal vertices. Does not fill Skin::joints.
ModelMesh convert_mesh(const aiMesh& source, const std::filesystem::path& path);

// How an exporter writes the transforms of textures.
struct UvConvention {
  float rotation_unit = 1;  // in counterclockwise radians
  bool has_reciprocal_scale = false;
};

MaterialProperties convert_material(const aiMaterial& source, const aiScene& scene,
                                    UvConvention convention);

}  // namespace tiletrace::model
