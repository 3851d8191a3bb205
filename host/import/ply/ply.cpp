#include "host/import/mesh/formats.h"

#include <utility>

#include "host/import/image_set.h"
#include "host/import/mesh/diagonals.h"
#include "host/import/ply/capsules.h"
#include "host/support/files.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNoSurfaces = "the file has no surfaces: it contains no faces";

struct Model {
  Mesh vertices;
  ply::Faces faces;
  std::vector<LocatedText> textures;
  std::optional<InvalidPosition> invalid_position;
  std::vector<Mesh> capsule_meshes;
};

const ply::Element* find_element(const ply::Header& header, ply::Element::Names names) {
  const auto found = std::ranges::find_if(header.elements, [names](const ply::Element& element) {
    return element.count > 0 && std::ranges::count(names, element.name) > 0;
  });
  return found == header.elements.end() ? nullptr : &*found;
}

void check_color_attribute(const ply::Header& header, const std::string& attribute) {
  std::vector<std::string> names;
  for (const ply::Element& element : header.elements) {
    for (const ply::Property& property : element.properties) {
      if (!property.length_type) names.push_back(property.name);
    }
  }
  if (attribute.empty() || std::ranges::count(names, to_lowercase(attribute)) > 0) return;
  throw Error({header.file}, "--color-by: the file has no scalar property " +
                                 quote_excerpt(attribute) + "; it has " +
                                 join_names(names, std::identity()));
}

// In a file with faces, edges usually repeat their outlines, so they are drawn only on request.
Model read_model(const fs::path& path, const ImportOptions& options, Warnings& warnings) {
  const MappedFile mapped(path);
  const ply::Header header = ply::read_header(mapped.get_text(), path);
  const ply::Element* vertices = find_element(header, {"vertex"});
  const ply::Element* faces = find_element(header, {"face", "tristrips"});
  const ply::Element* edges = find_element(header, {"edge"});
  if (vertices == nullptr) throw Error({path}, "the file has no surfaces: it contains no vertices");
  check_color_attribute(header, options.color_attribute);

  const auto blocks = ply::find_blocks(header, warnings);
  const auto get_blocks = [&](const ply::Element* element) {
    return std::span(blocks[element - header.elements.data()]);
  };
  auto [mesh, invalid_position] =
      read_vertices(header, *vertices, get_blocks(vertices), options, warnings);
  Model model{std::move(mesh), {}, header.textures, std::move(invalid_position)};
  if (faces != nullptr) {
    model.faces =
        read_faces(header, *faces, get_blocks(faces), model.vertices.positions, options, warnings);
    if (model.faces.triangles.empty()) throw Error({path}, kNoSurfaces);
    if (!options.point_radius) return model;
  } else {
    check_mesh_size(vertices->count, 0, path);
  }
  const ply::Edges lines = edges == nullptr ? ply::Edges{}
                                            : read_edges(header, *edges, get_blocks(edges),
                                                         vertices->count, options, warnings);
  model.capsule_meshes = make_capsule_meshes(
      faces == nullptr ? std::exchange(model.vertices, {}) : model.vertices, model.faces, lines);
  return model;
}

Mesh make_indexed_mesh(Model model) {
  model.vertices.triangles = std::move(model.faces.triangles);
  store_diagonals(model.faces.diagonal_masks, model.vertices);
  return std::move(model.vertices);
}

// Creates one vertex per corner of the selected triangles, to store per-face attributes.
Mesh make_unshared_mesh(const Model& model, const std::vector<uint32_t>& selection) {
  const ply::Faces& faces = model.faces;
  const size_t corner_count = 3 * selection.size();
  const auto gather_corners = [&](const auto& values) {
    return tabulate(values.empty() ? 0 : corner_count,
                    [&](size_t i) { return values[faces.triangles[selection[i / 3]][i % 3]]; });
  };
  const auto get_face_uv = [&](size_t i) { return faces.uvs[selection[i / 3]][i % 3]; };
  const auto get_face_color = [&](size_t i) { return faces.colors[selection[i / 3]]; };
  const auto get_face_scalar = [&](size_t i) { return faces.scalars[selection[i / 3]]; };
  const auto get_diagonal_mask = [&](size_t i) { return faces.diagonal_masks[selection[i]]; };
  Mesh mesh;
  mesh.positions = gather_corners(model.vertices.positions);
  mesh.normals = gather_corners(model.vertices.normals);
  mesh.uvs[0] = faces.uvs.empty() ? gather_corners(model.vertices.uvs[0])
                                  : tabulate(corner_count, get_face_uv);
  mesh.colors = faces.colors.empty() ? gather_corners(model.vertices.colors)
                                     : tabulate(corner_count, get_face_color);
  mesh.scalars = faces.scalars.empty() ? gather_corners(model.vertices.scalars)
                                       : tabulate(corner_count, get_face_scalar);
  mesh.triangles = make_sequential_triangles(selection.size());
  if (!faces.diagonal_masks.empty())
    store_diagonals(tabulate(selection.size(), get_diagonal_mask), mesh);
  return mesh;
}

// The capsule meshes, and one mesh for each texture in use. Mesh::material is the texture index, or
// kInvalidIndex.
std::vector<Mesh> make_meshes(Model model) {
  ply::Faces& faces = model.faces;
  // MeshLab can write both; vertex colors have the higher resolution.
  if (!model.vertices.colors.empty()) faces.colors.clear();
  if (!model.vertices.scalars.empty()) faces.scalars.clear();
  const uint32_t default_texture = model.textures.empty() ? kInvalidIndex : 0;
  std::vector<Mesh> meshes = std::move(model.capsule_meshes);
  for (Mesh& mesh : meshes) mesh.material = kInvalidIndex;
  if (faces.uvs.empty() && faces.colors.empty() && faces.textures.empty() &&
      faces.scalars.empty()) {
    meshes.push_back(make_indexed_mesh(std::move(model)));
    meshes.back().material = default_texture;
    return meshes;
  }
  std::vector<std::map<uint32_t, std::vector<uint32_t>>> block_buckets(
      get_block_count(faces.triangles.size()));
  for_each_item(faces.triangles.size(), [&](size_t i) {
    block_buckets[i / kBlockSize][faces.textures.empty() ? default_texture : faces.textures[i]]
        .push_back(i);
  });
  std::map<uint32_t, std::vector<std::vector<uint32_t>>> by_texture;
  for (auto& block : block_buckets) {
    for (auto& [texture, triangles] : block) by_texture[texture].push_back(std::move(triangles));
  }
  for (auto& [texture, parts] : by_texture) {
    meshes.push_back(make_unshared_mesh(model, concatenate(parts)));
    meshes.back().material = texture;
  }
  return meshes;
}

// Capsules are always opaque.
void use_vertex_alpha(const Mesh& mesh, Material& material) {
  const std::vector<Vec4>& colors = mesh.colors;
  if (!any_of_items(colors.size(), [&](size_t i) { return colors[i].w < 1; })) return;
  if (mesh.capsules.empty()) material.alpha_mode = AlphaMode::Blend;
}

}  // namespace

Scene import_ply(const fs::path& path, const ImportOptions& options, Warnings& warnings) {
  Model model = read_model(path, options, warnings);
  const std::optional<InvalidPosition> invalid_position = model.invalid_position;
  const std::vector<LocatedText> textures = model.textures;
  Scene scene;
  std::vector<Mesh>& meshes = add_single_shape(scene, path.stem().string(), 0);
  meshes = make_meshes(std::move(model));
  if (invalid_position) drop_invalid_triangles(meshes, *invalid_position, path, warnings);
  std::erase_if(meshes, has_no_primitives);
  ImageSet images(warnings);
  std::vector<uint32_t> mesh_images(meshes.size(), kInvalidIndex);
  for (size_t i = 0; i < meshes.size(); ++i) {
    if (meshes[i].material == kInvalidIndex || meshes[i].uvs[0].empty()) continue;
    const LocatedText& texture = textures[meshes[i].material];
    mesh_images[i] = images.add_file(*options.resolver, {texture.text, {path, texture.line}});
  }
  for (const LocatedText& texture : textures) options.resolver->find_file({texture.text, {path}});
  images.load_images(scene);
  for (size_t i = 0; i < meshes.size(); ++i) {
    Material& material = scene.materials.emplace_back();
    if (images.is_loaded(mesh_images[i])) {
      material.color = {splat(1), static_cast<uint32_t>(scene.textures.size())};
      scene.textures.push_back({.image = mesh_images[i], .srgb = true});
    }
    use_vertex_colors(meshes[i], material);
    use_vertex_alpha(meshes[i], material);
    meshes[i].material = i;
    flip_v(meshes[i]);
  }
  return scene;
}

Mesh read_ply_mesh(const fs::path& path, Warnings& warnings) {
  Model model = read_model(path, {.keeps_diagonals = true}, warnings);
  if (model.faces.triangles.empty()) throw Error({path}, kNoSurfaces);
  for (Vec4& color : model.vertices.colors) color.w = 1;
  const std::optional<InvalidPosition> invalid_position = model.invalid_position;
  Mesh mesh = make_indexed_mesh(std::move(model));
  if (invalid_position) drop_invalid_triangles({&mesh, 1}, *invalid_position, path, warnings);
  return mesh;
}

}  // namespace tiletrace
