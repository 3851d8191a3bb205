// Imports a scene file of any supported format as a Scene.
#pragma once

#include <map>

#include "host/import/file_resolver.h"
#include "host/scene/scene.h"
#include "host/support/error.h"

namespace tiletrace {

struct ImportOptions {
  std::map<std::string, std::string> defines;  // -D NAME=VALUE, for Mitsuba scenes
  uint32_t camera_index = 0;  // index of the Mitsuba sensor whose film sets SceneSettings
  Vec3 origin{0, 0, 0};       // set by import_scene: the importer subtracts it from all positions
  bool backface_culling = true;  // of glTF's single-sided materials and OBJ's outline shells
  bool keeps_uvs = false;        // also those that no texture reads
  ReadPolicy read_policy;
  FileResolver* resolver = nullptr;   // set by import_scene
  bool loads_animation = false;       // see host/scene/rig.h
  std::optional<float> point_radius;  // of points and lines, in world space; 0 removes them
  std::string color_attribute;   // x, y, z, or the vertex or face scalar that fills Mesh::scalars
  bool keeps_diagonals = false;  // fill Mesh::diagonals
  std::string variant;           // of KHR_materials_variants; empty for the default materials
  std::string camera_name;       // if not empty, replaces camera_index
};

// Chooses the importer by the file's extension. Throws Error, with file and line.
Scene import_scene(const std::filesystem::path& path, const ImportOptions& options,
                   Warnings& warnings);

bool is_scene_file(const std::filesystem::path& path);

}  // namespace tiletrace
