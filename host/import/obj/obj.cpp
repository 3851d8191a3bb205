#include "host/import/mesh/formats.h"

#include "host/import/mesh/common.h"
#include "host/import/obj/glass_panes.h"
#include "host/import/obj/mtl.h"
#include "host/scene/names.h"

namespace tiletrace {
namespace {

void fill_missing_colors(Mesh& mesh, Vec3 color) {
  for_each_item(mesh.colors.size(), [&](size_t i) {
    if (mesh.colors[i].w == 0) mesh.colors[i] = with_w(color, 1);
  });
}

// Some exporters write transparency as d, which makes the entire model invisible.
void make_invisible_model_opaque(const std::vector<obj::MtlMaterial>& mtls, Scene& scene,
                                 Warnings& warnings) {
  for (size_t i = 0; i < mtls.size(); ++i) {
    if (scene.materials[i].opacity.value > 0 || !mtls[i].contains("d") || mtls[i].contains("Tr"))
      return;
  }
  warnings.add(mtls[0].get_location("d"), "d 0 makes the entire model invisible; using d 1");
  for (Material& material : scene.materials) {
    material.opacity = {1};
    material.alpha_mode = AlphaMode::Opaque;
  }
}

// One for each group, or one for a file of vertices.
std::vector<Mesh> make_meshes(const obj::Geometry& geometry) {
  std::vector<Mesh> meshes(geometry.groups.size());
  run_in_parallel(meshes.size(), [&](size_t i) {
    meshes[i] = obj::make_mesh(geometry, geometry.groups[i]);
    meshes[i].material = geometry.groups[i].material;
    flip_v(meshes[i]);
  });
  if (meshes.empty()) meshes.push_back(obj::make_point_mesh(geometry));
  return meshes;
}

// If any mesh of a material has vertex colors, the material's color moves to the other vertices.
void apply_vertex_colors(std::vector<Mesh>& meshes, std::vector<Material>& materials) {
  for (Mesh& mesh : meshes) {
    Material& material = materials[mesh.material];
    if (material.color.texture != kInvalidIndex) mesh.colors.clear();
    material.vertex_colors |= !mesh.colors.empty();
  }
  run_in_parallel(meshes.size(), [&](size_t i) {
    const Material& material = materials[meshes[i].material];
    if (!material.vertex_colors) return;
    meshes[i].colors.resize(meshes[i].positions.size());
    fill_missing_colors(meshes[i], material.color.value);
  });
  for (Material& material : materials) {
    if (material.vertex_colors) material.color.value = splat(1);
  }
}

// Each object becomes one shape with one instance, whose index is its object id.
void add_objects(const obj::Geometry& geometry, std::vector<Mesh> meshes,
                 const std::string& fallback_name, Scene& scene) {
  scene.shapes.resize(geometry.object_names.size());
  for (size_t i = 0; i < meshes.size(); ++i) {
    const uint32_t object = geometry.groups.empty() ? 0 : geometry.groups[i].object;
    if (!has_no_primitives(meshes[i])) scene.shapes[object].meshes.push_back(std::move(meshes[i]));
  }
  for (size_t i = 0; i < scene.shapes.size(); ++i) {
    if (scene.shapes[i].meshes.empty()) continue;
    const std::string& name = geometry.object_names[i];
    const uint32_t node = add_node(scene, {name.empty() ? fallback_name : name});
    scene.instances.push_back(
        {.shape = static_cast<uint32_t>(scene.instances.size()), .node = node});
  }
  std::erase_if(scene.shapes, [](const Shape& shape) { return shape.meshes.empty(); });
}

// A material that no newmtl statement defines has the name from its usemtl statement, if any.
std::vector<std::string> get_material_names(const obj::Geometry& geometry,
                                            const std::vector<obj::MtlMaterial>& mtls) {
  std::vector<std::string> names;
  for (size_t i = 0; i < mtls.size(); ++i) {
    const obj::MaterialName& reference = geometry.materials[i];
    names.push_back(mtls[i].name.empty() && reference ? reference->text : mtls[i].name);
  }
  return names;
}

}  // namespace

Scene import_obj(const std::filesystem::path& path, const ImportOptions& options,
                 Warnings& warnings) {
  obj::Geometry geometry = obj::read_geometry(path, obj::ReadMode::Full, options, warnings);
  obj::add_smooth_normals(geometry);

  Scene scene;
  const auto mtls = obj::find_materials(path, geometry, scene, *options.resolver, warnings);
  obj::MtlTextures textures(mtls, path, scene, *options.resolver, warnings);
  for (const obj::MtlMaterial& material : mtls) {
    scene.materials.push_back(obj::convert_material(material, textures, warnings));
  }
  scene.material_names = get_material_names(geometry, mtls);
  make_invisible_model_opaque(mtls, scene, warnings);

  std::vector<Mesh> meshes = make_meshes(geometry);
  if (geometry.invalid_position)
    drop_invalid_triangles(meshes, *geometry.invalid_position, path, warnings);
  apply_vertex_colors(meshes, scene.materials);
  obj::mark_glass_panes(meshes, scene.materials);
  add_objects(geometry, std::move(meshes), make_fallback_name(path.stem().string()), scene);
  return scene;
}

Mesh read_obj_mesh(const std::filesystem::path& path, Warnings& warnings) {
  const auto geometry =
      obj::read_geometry(path, obj::ReadMode::GeometryOnly, {.keeps_diagonals = true}, warnings);
  Mesh mesh = obj::make_mesh(geometry, geometry.groups[0]);
  if (geometry.invalid_position)
    drop_invalid_triangles({&mesh, 1}, *geometry.invalid_position, path, warnings);
  fill_missing_colors(mesh, splat(1));
  return mesh;
}

}  // namespace tiletrace
