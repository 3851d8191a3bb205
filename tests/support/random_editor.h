// Seeded random scenes and edits.
#pragma once

#include <algorithm>

#include "host/scene/names.h"
#include "host/scene/scene_editor.h"
#include "tests/support/test_scenes.h"

namespace tiletrace {

class RandomEditor {
 public:
  explicit RandomEditor(uint32_t seed) {
    for (uint32_t i = 0; i < 1000 * seed; ++i) random_.get_1d();
  }

  // Has copied and instanced shapes, a world sphere, a hierarchy, and coincident surfaces.
  Scene make_scene() {
    Scene scene;
    for (int i = 0; i < 4; ++i) add_mesh(scene, make_mesh(), make_material());
    add_mesh(scene, scene.shapes[0].meshes[0], make_material());
    add_mesh(scene, make_mesh(), make_material(), {make_transform(), make_transform()});
    scene.shapes.push_back({.spheres = {{.radius = 0.2F}}});
    scene.instances.push_back({static_cast<uint32_t>(scene.shapes.size() - 1), make_transform()});
    scene.spheres.push_back({.center = {0.5F, 0.5F, 0}, .radius = 0.3F, .material = 1});
    scene.environment = Environment{splat(0.5F)};
    scene.cameras.push_back({.to_world = make_translation({0, 0, 4})});
    complete_names(scene);
    scene.nodes[2].parent = scene.nodes[3].parent = 1;
    return scene;
  }

  void apply_edit(SceneEditor& editor) {
    const Scene& scene = editor.get_scene();
    const uint32_t node = select_index(scene.nodes.size());
    const uint32_t material = select_index(scene.materials.size());
    if (scene.nodes[node].name.empty()) return add_node(editor);
    switch (select_index(12)) {
      case 0: return editor.set_transform(node, make_transform());
      case 1: return editor.set_visible(node, select_index(3) != 0);
      case 2: return editor.assign_material(node, material);
      case 3: return editor.remove_node(node);
      case 4: return add_node(editor);
      case 5:
      case 6: return deform_node(editor, node);
      case 7: editor.set_material(scene.material_names[material], make_material()); return;
      case 8: return editor.set_base_color(material, make_color());
      case 9: return editor.set_color_texture(material, make_image());
      case 10: return editor.set_punctual_lights(make_lights());
      default: {
        const Bitmap image = make_image();
        editor.set_environment(make_color(),
                               image.width == 0 ? nullptr : std::make_shared<Bitmap>(image));
      }
    }
  }

  // Some are mirrored, and some are singular.
  Transform make_transform() {
    Vec3 scale = sample_cube_point(random_) * 1.5F;
    if (select_index(20) == 0) scale.y = 0;
    return make_translation(sample_cube_point(random_)) *
           make_rotation({0, 0.6F, 0.8F}, 6 * random_.get_1d()) * make_scaling(scale);
  }

  // For about half of the nodes, parents first. The result points into `storage`.
  std::vector<NodeTransforms> make_view_transforms(const Scene& scene, uint32_t view_count,
                                                   std::vector<Transform>& storage) {
    storage.resize(scene.nodes.size() * view_count);
    std::ranges::generate(storage, [this] { return make_transform(); });
    std::vector<NodeTransforms> transforms;
    for (uint32_t node = 0; node < scene.nodes.size(); ++node) {
      if (scene.nodes[node].name.empty() || select_index(2) == 0) continue;
      transforms.push_back({node, {&storage[size_t{node} * view_count], view_count}});
    }
    return transforms;
  }

 private:
  uint32_t select_index(size_t count) { return to_word(random_.get_1d() * to_float(count)); }
  Vec3 make_color() { return abs(sample_cube_point(random_)); }

  Mesh make_mesh() {
    if (select_index(2) == 0)
      return make_random_triangles(static_cast<int>(select_index(60)), random_);
    Mesh mesh = make_closed_sphere(2 + select_index(4), 0.2F, random_);
    mesh.normals = mesh.positions;
    for (Vec3& position : mesh.positions) position *= 0.4F;
    return mesh;
  }

  Material make_material() {
    const ColorInput color{make_color()};
    constexpr auto kPrincipled = MaterialKind::Principled;
    switch (select_index(8)) {
      case 0: return {.color = color};
      case 1:
      case 2: return make_emitter(4 * color.value);
      case 3: return {.alpha_mode = AlphaMode::Blend, .color = color, .opacity = {0.5F}};
      case 4: return {.kind = kPrincipled, .color = color, .transmission = {1}};
      case 5: return {.kind = MaterialKind::Dielectric, .absorption = color.value};
      case 6: return {.kind = MaterialKind::Plastic, .color = color};
      default: return {.kind = kPrincipled, .color = color, .roughness = {random_.get_1d()}};
    }
  }

  Bitmap make_image() {
    Bitmap image{.width = 4 * select_index(3), .height = 4, .is_linear = select_index(2) == 0};
    for (uint32_t i = 0; i < image.width * 4; ++i) image.floats.push_back(with_w(make_color(), 1));
    return image;
  }

  std::vector<PunctualLight> make_lights() {
    std::vector<PunctualLight> lights(select_index(4));
    for (PunctualLight& light : lights) {
      light = {static_cast<PunctualLight::Kind>(select_index(3)), make_color(),
               sample_cube_point(random_) * 2};
    }
    return lights;
  }

  void add_node(SceneEditor& editor) {
    const std::string name = "added_" + std::to_string(select_index(8));
    if (std::ranges::count(editor.get_scene().nodes, name, &Node::name) > 0) return;
    editor.add_node(name, {{make_mesh()}}, make_material(), make_transform());
  }

  // Small displacements lead to a refit, and large ones to a new tree.
  void deform_node(SceneEditor& editor, uint32_t node) {
    if (std::ranges::count(editor.get_scene().instances, node, &Instance::node) != 1) return;
    const float weight = select_index(3) == 0 ? 0.9F : 0.02F;
    std::vector<Vec3> positions;
    for (const Mesh& mesh : editor.get_shape(node).meshes) {
      for (const Vec3& position : mesh.positions) {
        positions.push_back(mix(position, sample_cube_point(random_), weight));
      }
    }
    editor.set_vertices(node, positions, {});
  }

  TestRandom random_;
};

}  // namespace tiletrace
