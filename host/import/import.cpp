#include "host/import/import.h"

#include <algorithm>
#include <set>

#include "host/import/fbx/fbx.h"
#include "host/import/gltf/gltf.h"
#include "host/import/mesh/formats.h"
#include "host/import/mesh/validation.h"
#include "host/import/mitsuba/mitsuba.h"
#include "host/import/model/convert.h"
#include "host/import/scn/scn.h"
#include "host/scene/bounds.h"
#include "host/scene/capsules.h"
#include "host/scene/decals.h"
#include "host/scene/names.h"
#include "host/scene/outline_shells.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

// The program that a format's files are authored for.
enum class Conventions : uint8_t {
  RayTracer,
  Rasterizer,
  RasterizerWithoutSidedness,  // the format cannot mark a material as single-sided
};

struct Importer {
  std::string_view extension;
  Scene (*read)(const std::filesystem::path&, const ImportOptions&, Warnings&);
  Conventions conventions = Conventions::Rasterizer;
  bool supports_origin = false;  // the format has more precision than a float
};

constexpr Importer kImporters[] = {
    {".obj", import_obj, Conventions::RasterizerWithoutSidedness, true},
    {".ply", import_ply, Conventions::Rasterizer, true},
    {".stl", import_stl},
    {".off", import_off},
    {".scn", import_scn, Conventions::RayTracer},
    {".xml", import_mitsuba, Conventions::RayTracer},
    {".glb", import_gltf, Conventions::Rasterizer, true},
    {".gltf", import_gltf, Conventions::Rasterizer, true},
    {".vrm", import_gltf, Conventions::Rasterizer, true},
    {".fbx", import_fbx, Conventions::RasterizerWithoutSidedness},
    {".dae", import_with_helper, Conventions::RasterizerWithoutSidedness},
    {".3ds", import_with_helper, Conventions::RasterizerWithoutSidedness},
    {".3mf", import_with_helper},
};

std::string describe_unsupported_format(std::string_view extension) {
  if (extension == ".blend") {
    return "Blender files are not supported; convert the file with: blender -b FILE.blend "
           "--python-expr \"import bpy; bpy.ops.export_scene.gltf(filepath='OUT.glb')\"";
  }
  if (extension.starts_with(".usd")) {
    return "USD files are not supported; convert the file to .glb in Blender, with File > Import > "
           "Universal Scene Description and then File > Export > glTF 2.0";
  }
  if (extension == ".ktx2") {
    return "a KTX2 file is an image, not a scene; to use it as a texture, convert it with "
           "'ktx extract IMAGE.ktx2 IMAGE.png' from Khronos's KTX-Software";
  }
  return "unknown scene format; the supported extensions are " +
         join_names(kImporters, &Importer::extension);
}

bool is_far_from_origin(const Box& box) {
  constexpr float kMaxDistanceToExtentRatio = 256;
  return !is_empty(box) && is_finite(get_center(box)) &&
         max_component(abs(get_center(box))) >
             kMaxDistanceToExtentRatio * max_component(box.high - box.low);
}

// The bounds of a vertex subset, which suffice to show that most models are near the origin.
Box estimate_bounds(const Scene& scene) {
  constexpr size_t kSampleCount = 64;
  Box box;
  if (scene.instances.empty()) return box;
  const Instance& instance = scene.instances.front();
  for (const Mesh& mesh : scene.shapes[instance.shape].meshes) {
    for (size_t i = 0; i < mesh.capsules.size(); i += 1 + mesh.capsules.size() / kSampleCount) {
      box = merge(box, compute_capsule_bounds(mesh, i, instance.to_world));
    }
    for (size_t i = 0; i < mesh.triangles.size(); i += 1 + mesh.triangles.size() / kSampleCount) {
      box = merge(box, transform_point(instance.to_world, mesh.positions[mesh.triangles[i][0]]));
    }
  }
  return box;
}

// A model far from the origin relative to its extent loses precision in floats, so it is reread
// relative to its center.
Scene read_recentered(const Importer& importer, const std::filesystem::path& path,
                      ImportOptions& options, Warnings& warnings) {
  Scene scene = importer.read(path, options, warnings);
  if (!importer.supports_origin || !is_far_from_origin(estimate_bounds(scene))) return scene;
  const Box box = compute_bounds(scene);
  if (!is_far_from_origin(box)) return scene;
  scene = {};
  options.origin = get_center(box);
  scene = importer.read(path, options, warnings);
  scene.origin = options.origin;
  return scene;
}

// Models are authored in rasterizers, in which a decal's depth equals its surface's and an outline
// shell casts no shadow. Scenes for ray tracers are rendered as they are.
void apply_rasterizer_conventions(const Importer& importer, const ImportOptions& options,
                                  Scene& scene) {
  if (!options.backface_culling) {
    for (Material& material : scene.materials) material.culls_back_faces = false;
  }
  if (importer.conventions == Conventions::RayTracer) return;
  if (count_meshes(scene) < 2 && std::ranges::none_of(scene.materials, &Material::culls_back_faces))
    return;
  const ShellMaterials shell_materials =
      importer.conventions == Conventions::RasterizerWithoutSidedness && options.backface_culling
          ? ShellMaterials::Black
          : ShellMaterials::SingleSided;
  const TriangleSearch search(scene);
  if (mark_outline_shells(scene, search, shell_materials)) {
    offset_decals(scene, TriangleSearch(scene));
  } else if (count_meshes(scene) > 1) {
    offset_decals(scene, search);
  }
}

const Importer* find_importer(const std::filesystem::path& path) {
  const Importer* found =
      std::ranges::find(kImporters, get_lowercase_extension(path), &Importer::extension);
  return found == std::end(kImporters) ? nullptr : found;
}

}  // namespace

bool is_scene_file(const std::filesystem::path& path) { return find_importer(path) != nullptr; }

Scene import_scene(const std::filesystem::path& path, const ImportOptions& options,
                   Warnings& warnings) {
  const Importer* importer = find_importer(path);
  if (importer == nullptr)
    throw Error({path}, describe_unsupported_format(get_lowercase_extension(path)));
  FileResolver resolver(path, options.read_policy);
  ImportOptions importer_options = options;
  importer_options.resolver = &resolver;
  Scene scene = read_recentered(*importer, path, importer_options, warnings);
  assign_capsule_radii(scene, options.point_radius);
  check_surface_area(scene, path, warnings);
  scene.referenced_files.assign(resolver.get_named_files().begin(),
                                resolver.get_named_files().end());
  scene.source_files.push_back(path);
  std::set<std::filesystem::path> unique_sources;
  std::erase_if(scene.source_files, [&unique_sources](const auto& source) {
    return !unique_sources.insert(source).second;
  });
  apply_rasterizer_conventions(*importer, options, scene);
  complete_names(scene);
  return scene;
}

}  // namespace tiletrace
