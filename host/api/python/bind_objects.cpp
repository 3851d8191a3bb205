// The queries and edits of objects.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "host/api/conversions.h"
#include "host/api/python/bindings.h"
#include "host/scene/bounds.h"
#include "host/scene/capsules.h"
#include "host/scene/vertex_normals.h"

namespace tiletrace::python {
namespace {

using namespace nb::literals;

using IndexArray = nb::ndarray<const uint32_t, nb::c_contig, nb::device::cpu>;
using Triangle = std::array<uint32_t, 3>;
using Name = const std::string&;

std::vector<Vec3> convert_optional_vectors(const std::optional<FloatArray>& array,
                                           std::string_view name) {
  return array ? convert_vectors(get_rows<Triple>(*array), name) : std::vector<Vec3>{};
}

Mesh make_triangle_mesh(const FloatArray& vertices, const IndexArray& faces,
                        const std::optional<FloatArray>& normals,
                        const std::optional<FloatArray>& uvs, bool is_smooth) {
  Mesh mesh{.positions = convert_vectors(get_rows<Triple>(vertices), "vertices: row"),
            .normals = convert_optional_vectors(normals, "normals: row")};
  const std::span<const Triangle> triangles = get_rows<Triangle>(faces);
  mesh.triangles.assign(triangles.begin(), triangles.end());
  if (uvs) {
    for (const auto& [u, v] : get_rows<std::array<float, 2>>(*uvs)) mesh.uvs[0].push_back({u, v});
  }
  if (is_smooth && !normals) compute_vertex_normals(mesh);
  return mesh;
}

Mesh make_point_mesh(const FloatArray& positions, const std::optional<FloatArray>& radii) {
  constexpr float kMinRadius = 1e-14F;
  constexpr float kMaxRadius = 1e14F;
  Mesh mesh{.positions = convert_vectors(get_rows<Triple>(positions), "positions: row")};
  convert_to_points(mesh);
  if (!radii) {
    mesh.radii.assign(mesh.positions.size(), choose_point_radius(mesh.positions));
    return mesh;
  }
  for (const float radius : get_rows<float>(*radii)) {
    mesh.radii.push_back(check_range(radius, "radius", kMinRadius, kMaxRadius));
  }
  return mesh;
}

// `colors` is V x 3 or V x 4. 8-bit red, green and blue are sRGB.
void set_vertex_colors(Mesh& mesh, const PixelArray& colors) {
  const size_t channel_count = colors.shape(1);
  const auto read_channel = [&](size_t vertex, size_t channel) {
    if (channel == channel_count) return 1.0F;
    const size_t index = vertex * channel_count + channel;
    if (colors.itemsize() > 1) {
      return check_range(static_cast<const float*>(colors.data())[index], "a value of colors", 0,
                         1);
    }
    const float value = static_cast<float>(static_cast<const uint8_t*>(colors.data())[index]) / 255;
    return channel < 3 ? srgb_to_linear(value) : value;
  };
  mesh.colors.resize(colors.shape(0));
  for (size_t i = 0; i < mesh.colors.size(); ++i) {
    mesh.colors[i] = {read_channel(i, 0), read_channel(i, 1), read_channel(i, 2),
                      read_channel(i, 3)};
  }
}

// Moves from `mesh`. A material that it is given starts to read vertex colors if there are any.
void add_mesh(PythonScene& scene, Name name, Mesh& mesh,
              const std::optional<std::string>& material_name, const FloatArray& matrix) {
  SceneEditor& editor = scene.get_editor();
  const Transform to_world = convert_transforms(scene, matrix).front();
  const bool has_colors = !mesh.colors.empty();
  Material material = material_name
                          ? scene.get_scene().materials[editor.find_material(*material_name)]
                          : convert_material(has_colors ? PbrMaterial{{1, 1, 1}} : PbrMaterial{});
  material.vertex_colors = material.vertex_colors || has_colors;
  material = scene.apply_figure_style(material);
  Shape shape;
  shape.meshes.push_back(std::move(mesh));
  editor.add_node(name, std::move(shape),
                  editor.set_material(material_name.value_or(name + "/material"), material),
                  to_world);
  scene.invalidate_framing();
}

nb::list add_model(PythonScene& scene, const nb::bytes& path, ModelPlacement placement,
                   const FilePoint& position, const std::optional<FloatArray>& matrix) {
  const std::filesystem::path file = convert_path(path);
  placement.position = convert_to_scene_space(position, scene.get_scene().origin);
  placement.z_up = placement.z_up || scene.get_options().z_up;
  std::optional<Transform> to_world;
  if (matrix) to_world = convert_transforms(scene, *matrix).front();
  std::vector<std::string> warnings;
  {
    const nb::gil_scoped_release release;
    Scene model = scene.import_model(file, warnings);
    scene.invalidate_framing();
    scene.get_editor().add_model(std::move(model), placement, to_world);
  }
  return decode_messages(warnings);
}

void remove_object(PythonScene& scene, Name name) {
  scene.get_editor().remove_node(scene.get_editor().find_node(name));
  scene.invalidate_framing();
}

std::vector<std::string> list_objects(PythonScene& scene) {
  std::vector<std::string> names;
  for (const Node& node : scene.get_scene().nodes) {
    if (!node.name.empty()) names.push_back(node.name);
  }
  return names;
}

std::optional<std::string> get_parent(PythonScene& scene, Name name) {
  const std::vector<Node>& nodes = scene.get_scene().nodes;
  const uint32_t parent = nodes[scene.get_editor().find_node(name)].parent;
  return parent == kInvalidIndex ? std::nullopt : std::optional(nodes[parent].name);
}

// Calls visit(instance, shape) for the geometry of the object and of its descendants. A sphere in
// world space counts as a static instance.
template <class Visit>
void visit_instances(PythonScene& scene, Name name, const Visit& visit) {
  const Scene& description = scene.get_scene();
  const uint32_t node = scene.get_editor().find_node(name);
  for (const uint32_t index : scene.get_editor().list_instances(node)) {
    const Instance& instance = description.instances[index];
    visit(instance, description.shapes[instance.shape]);
  }
  for (const Sphere& sphere : description.spheres) {
    if (sphere.node == node) visit(Instance{}, Shape{.spheres = {sphere}});
  }
}

template <bool Instance::*kFlag>
bool has_instance_flag(PythonScene& scene, Name name) {
  bool is_set = false;
  visit_instances(scene, name, [&is_set](const Instance& instance, const Shape& /*shape*/) {
    is_set = is_set || instance.*kFlag;
  });
  return is_set;
}

std::optional<std::array<Triple, 2>> compute_object_bounds(PythonScene& scene, Name name) {
  Box bounds;
  visit_instances(scene, name, [&bounds](const Instance& instance, const Shape& shape) {
    bounds = merge(bounds, compute_bounds(shape, instance.to_world));
  });
  if (is_empty(bounds)) return std::nullopt;
  const Vec3 origin = scene.get_scene().origin;
  return std::array{make_triple(bounds.low + origin), make_triple(bounds.high + origin)};
}

std::vector<std::string> list_object_materials(PythonScene& scene, Name name) {
  std::set<uint32_t> materials;
  visit_instances(scene, name, [&materials](const Instance& /*instance*/, const Shape& shape) {
    for (const Mesh& mesh : shape.meshes) materials.insert(mesh.material);
    for (const Sphere& sphere : shape.spheres) materials.insert(sphere.material);
  });
  std::vector<std::string> names;
  names.reserve(materials.size());
  for (const uint32_t index : materials) names.push_back(scene.get_scene().material_names[index]);
  return names;
}

NumpyArray get_faces(PythonScene& scene, Name name) {
  const SceneEditor& editor = scene.get_editor();
  std::vector<Triangle> faces;
  uint32_t offset = 0;
  for (const Mesh& mesh : editor.get_shape(editor.find_node(name)).meshes) {
    for (const auto& [a, b, c] : mesh.triangles)
      faces.push_back({a + offset, b + offset, c + offset});
    offset += mesh.positions.size();
  }
  return make_numpy_array<uint32_t>(std::move(faces), {3});
}

void set_vertices(PythonScene& scene, Name name, const FloatArray& vertices,
                  const std::optional<FloatArray>& normals) {
  const nb::gil_scoped_release release;
  SceneEditor& editor = scene.get_editor();
  scene.run_job([&] {
    editor.set_vertices(editor.find_node(name),
                        convert_vectors(get_rows<Triple>(vertices), "vertices: row"),
                        convert_optional_vectors(normals, "normals: row"));
  });
}

void set_transform(PythonScene& scene, Name name, const FloatArray& matrix) {
  SceneEditor& editor = scene.get_editor();
  editor.set_transform(editor.find_node(name), convert_transforms(scene, matrix).front());
}

void set_visible(PythonScene& scene, Name name, bool is_visible) {
  scene.get_editor().set_visible(scene.get_editor().find_node(name), is_visible);
}

void set_dynamic(PythonScene& scene, Name name, bool is_dynamic) {
  SceneEditor& editor = scene.get_editor();
  if (is_dynamic) return editor.make_dynamic(editor.find_node(name));
  editor.make_static(editor.find_node(name));
}

void assign_material(PythonScene& scene, Name name, Name material) {
  SceneEditor& editor = scene.get_editor();
  editor.assign_material(editor.find_node(name), editor.find_material(material));
}

ModelPlacement make_placement(Name name, Name category, std::optional<float> size,
                              const Triple& scale, bool z_up, const Triple& rotation,
                              bool on_floor) {
  return {.name = name,
          .category = category,
          .z_up = z_up,
          .size = size,
          .scale = {scale[0], scale[1], scale[2]},
          .rotation = {rotation[0], rotation[1], rotation[2]},
          .on_floor = on_floor};
}

}  // namespace

std::vector<Transform> convert_transforms(PythonScene& scene, const FloatArray& matrices) {
  std::vector<Transform> transforms;
  transforms.reserve(matrices.size() / 16);
  for (Matrix4 matrix : get_rows<Matrix4>(matrices)) {
    matrix[3] = kIdentityMatrix[3];
    transforms.push_back(scene.convert_to_scene(convert_matrix(matrix)));
  }
  return transforms;
}

void bind_objects(nb::module_& module, SceneClass& scene_class) {
  nb::class_<Mesh>(module, "Mesh").def("set_colors", set_vertex_colors);
  const nb::class_<ModelPlacement> placement_class(module, "ModelPlacement");
  module
      .def("make_triangle_mesh", make_triangle_mesh, "vertices"_a, "faces"_a, "normals"_a.none(),
           "uvs"_a.none(), "is_smooth"_a)
      .def("make_point_mesh", make_point_mesh, "positions"_a, "radii"_a.none())
      .def("make_placement", make_placement, "name"_a, "category"_a, "size"_a.none(), "scale"_a,
           "z_up"_a, "rotation"_a, "on_floor"_a);
  scene_class.def("list_objects", list_objects)
      .def("has_object",
           [](PythonScene& scene, Name name) { return scene.get_editor().has_node(name); })
      .def("get_parent", get_parent)
      .def("get_transform", &PythonScene::get_transform)
      .def("set_transform", set_transform)
      .def("get_vertices",
           [](PythonScene& scene, Name name) {
             return make_numpy_array<float>(scene.get_positions(name), {3});
           })
      .def("set_vertices", set_vertices, "name"_a, "vertices"_a, "normals"_a.none())
      .def("get_faces", get_faces)
      .def("compute_bounds", compute_object_bounds)
      .def("is_visible", has_instance_flag<&Instance::is_visible>)
      .def("set_visible", set_visible)
      .def("is_dynamic", has_instance_flag<&Instance::is_dynamic>)
      .def("set_dynamic", set_dynamic)
      .def("list_object_materials", list_object_materials)
      .def("assign_material", assign_material)
      .def("remove_object", remove_object)
      .def("add_mesh", add_mesh, "name"_a, "mesh"_a, "material"_a.none(), "matrix"_a)
      .def("add_model", add_model, "path"_a, "placement"_a, "position"_a, "matrix"_a.none());
}

}  // namespace tiletrace::python
