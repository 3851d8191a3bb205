#include "host/import/fbx/fbx.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/import/fbx/poses.h"
#include "host/import/fbx/skinning.h"
#include "host/import/fbx/wrap_modes.h"
#include "host/import/model/convert.h"
#include "host/import/model/helper_process.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace fbx {
namespace {

using model::Model;
using model::ModelNode;

constexpr uint32_t kMinVersion = 7100;

// Cameras look along +x, and lights along -y.
constexpr Transform kCameraToModel{{0, 0, 1}, {0, 1, 0}, {-1, 0, 0}, {0, 0, 0}};
constexpr Transform kLightToModel{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, {0, 0, 0}};

float get_unit_in_meters(const PropertyTable& settings) {
  const float centimeters = settings.get_float("UnitScaleFactor");
  return (centimeters > 0 ? centimeters : 1) / 100;
}

// Converts to meters, with +y up and +z toward the viewer.
Transform read_root_transform(const PropertyTable& settings) {
  const auto read_axis = [&](const std::string& name, float fallback) {
    const float axis = settings.get_float(name, fallback);
    const float sign = settings.get_number(name + "Sign") < 0 ? -1 : 1;
    return Vec3{axis == 0 ? sign : 0, axis == 1 ? sign : 0, axis == 2 ? sign : 0};
  };
  const Transform axes{read_axis("CoordAxis", 0), read_axis("UpAxis", 1),
                       read_axis("FrontAxis", 2)};
  return make_scaling(splat(get_unit_in_meters(settings))) *
         (determinant(axes) != 0 ? inverse(axes) : Transform{});
}

model::ModelCamera read_camera(const PropertyTable& properties, float ortho_unit) {
  enum ApertureMode : uint8_t { Both, Horizontal, Vertical, FocalLength, Count };
  constexpr float kMillimetersPerInch = 25.4F;
  model::ModelCamera camera;
  camera.aspect = properties.get_float("AspectWidth") / properties.get_float("AspectHeight", 1);
  const size_t mode = properties.get_choice("ApertureMode", Count);
  camera.fov = properties.get_float(mode == Both ? "FieldOfViewX" : "FieldOfView", 40);
  if (mode == Vertical) camera.fov_axis = Camera::FovAxis::Y;
  if (mode == FocalLength) {
    const float film_width = kMillimetersPerInch * properties.get_float("FilmWidth", 1.417F);
    camera.fov =
        2 * std::atan2(film_width / 2, properties.get_float("FocalLength", 35)) / radians(1);
  }
  if (properties.get_number("CameraProjectionType") == 1) {
    camera.fov_axis = Camera::FovAxis::X;
    camera.ortho_extent = ortho_unit * properties.get_float("OrthoZoom", 1);
  }
  return camera;
}

// An area or volume light becomes a point light.
model::ModelLight read_light(const PropertyTable& properties) {
  using enum PunctualLight::Kind;
  constexpr PunctualLight::Kind kKinds[] = {Point, Sun, Spot};
  const float intensity = properties.get_number("CastLightOnObject", 1) != 0
                              ? properties.get_float("Intensity", 100)
                              : 0;
  return {0, kKinds[properties.get_choice("LightType", std::size(kKinds))],
          properties.get_vector("Color", splat(1)) * (intensity / 100),
          radians(properties.get_float("InnerAngle")) / 2,
          radians(properties.get_float("OuterAngle", 45)) / 2};
}

// For a material that assimp omits, because no first instance of a mesh has it.
model::MaterialProperties read_diffuse_material(const Object& object) {
  model::MaterialProperties material{std::string(object.name)};
  material.values["$clr.diffuse"] =
      object.properties.get_vector("DiffuseColor", Material().color.value) *
      object.properties.get_float("DiffuseFactor", 1);
  for (const auto& [source, property] : object.inputs) {
    if (property == "DiffuseColor" && source->type == "Texture")
      material.textures["$tex.diffuse"].file_name =
          source->record->find_child("RelativeFilename").get_value(0).bytes;
  }
  return material;
}

// The clusters of the model's skin, or the channels of its blend shapes.
std::vector<const Object*> find_deformer_parts(const Object& model,
                                               std::string_view deformer_subtype,
                                               std::string_view part_subtype) {
  std::vector<const Object*> parts;
  for (const Object* geometry : model.find_sources("Geometry", "Mesh")) {
    for (const Object* deformer : geometry->find_sources("Deformer", deformer_subtype))
      std::ranges::copy(deformer->find_sources("Deformer", part_subtype),
                        std::back_inserter(parts));
  }
  return parts;
}

class HierarchyBuilder {
 public:
  HierarchyBuilder(const Document& document, Model& model)
      : document_(document), model_(model), assimp_nodes_(std::exchange(model.nodes, {})) {}

  std::vector<Binding> build_hierarchy() {
    model_.add_node(kInvalidIndex, read_root_transform(document_.get_settings()));
    for (uint32_t i = 0; i < model_.materials.size(); ++i)
      material_indices_.emplace(model_.materials[i].name, i);
    const std::vector<const Object*> objects = match_objects();
    // Binding i - 1 belongs to assimp's node i, and the root has none.
    for (size_t i = 1; i < objects.size(); ++i) add_model(*objects[i], assimp_nodes_[i]);
    bind_skins();
    attach_skinned_instances();
    for (const Binding& binding : bindings_) add_attributes(binding);
    remove_hidden_meshes();
    restore_material_factors();
    return std::move(bindings_);
  }

 private:
  // assimp creates a node for each connected model, in the order of the connections.
  std::vector<const Object*> match_objects() const {
    std::vector<const Object*> objects{&document_.get_root()};
    std::vector<size_t> input_indices(assimp_nodes_.size());
    for (size_t i = 1; i < assimp_nodes_.size(); ++i) {
      const ModelNode& node = assimp_nodes_[i];
      const std::vector<Connection>& inputs = objects[node.pose.parent]->inputs;
      size_t& index = input_indices[node.pose.parent];
      const auto is_match = [&node](const Connection& input) {
        return input.property.empty() && input.source->type == "Model" &&
               node.name.ends_with(input.source->name);
      };
      while (index < inputs.size() && !is_match(inputs[index])) ++index;
      if (index == inputs.size())
        throw Error({document_.get_path()},
                    "the connections of the model " + quote_excerpt(node.name) + " are invalid");
      objects.push_back(inputs[index++].source);
    }
    return objects;
  }

  void add_model(const Object& object, const ModelNode& source) {
    Binding binding{&object, source.pose.parent - 1};
    const bool has_parent = binding.parent != kInvalidIndex;
    uint32_t parent_node = has_parent ? bindings_[binding.parent].node : 0;
    if (has_parent && needs_compensation_node(object))
      parent_node = binding.compensation_node = model_.add_node(parent_node, {});
    binding.node = model_.add_node(parent_node, {});
    node_indices_.emplace(&object, binding.node);
    ModelNode& node = model_.nodes.back();
    node.name = object.name;
    node.meshes = source.meshes;
    node.materials = source.materials;
    node.geometry_to_node = read_geometric_transform(object);
    if (!node.meshes.empty()) {
      assign_instance_materials(object, node);
      binding.blend_channels = read_blend_channels(object, node);
    }
    bindings_.push_back(std::move(binding));
  }

  // assimp gives all instances of a mesh the materials of the first.
  void assign_instance_materials(const Object& object, ModelNode& node) {
    const Object& first = *first_instances_.try_emplace(node.meshes[0], &object).first->second;
    if (&first == &object) return;
    const std::vector<const Object*> old_slots = first.find_sources("Material");
    const std::vector<const Object*> new_slots = object.find_sources("Material");
    for (uint32_t& material : node.materials) {
      const size_t slot =
          std::ranges::find(old_slots, model_.materials[material].name, &Object::name) -
          old_slots.begin();
      if (slot >= std::min(old_slots.size(), new_slots.size()) ||
          new_slots[slot] == old_slots[slot])
        continue;
      const auto [entry, is_new] = material_indices_.try_emplace(std::string(new_slots[slot]->name),
                                                                 model_.materials.size());
      if (is_new) model_.materials.push_back(read_diffuse_material(*new_slots[slot]));
      material = entry->second;
    }
  }

  std::vector<BlendChannel> read_blend_channels(const Object& object, const ModelNode& node) {
    std::vector<BlendChannel> channels;
    size_t total_count = 0;
    for (const Object* channel : find_deformer_parts(object, "BlendShape", "BlendShapeChannel")) {
      const size_t shape_count = channel->find_sources("Geometry", "Shape").size();
      // Blender writes a weight for each vertex here.
      std::vector<double> full_weights =
          shape_count > 1 ? document_.read_array(*channel, "FullWeights") : std::vector<double>();
      full_weights.resize(shape_count, 100);
      channels.push_back({channel, std::move(full_weights)});
      total_count += shape_count;
    }
    if (total_count == model_.meshes[node.meshes[0]].deformation.morph_targets.size())
      return channels;
    model_.warnings.push_back("cannot read the blend shapes of " + quote_excerpt(object.name) +
                              "; ignoring them");
    return {};
  }

  // assimp finds joints by name, which need not be unique. The clusters identify them.
  void bind_skins() {
    for (model::ModelMesh& mesh : model_.meshes) {
      for (uint32_t& joint : mesh.skin.joints) joint = joint == 0 ? 0 : bindings_[joint - 1].node;
    }
    for (const auto& [first_mesh, object] : first_instances_) {
      std::vector<uint32_t> joints;
      for (const Object* cluster : find_deformer_parts(*object, "Skin", "Cluster")) {
        const std::vector<const Object*> links = cluster->find_sources("Model");
        if (!links.empty() && node_indices_.contains(links[0]))
          joints.push_back(node_indices_[links[0]]);
      }
      for (const uint32_t mesh : model_.nodes[node_indices_[object]].meshes) {
        auto& [source, deformation, skin] = model_.meshes[mesh];
        if (joints.empty() || skin.joints.size() != joints.size()) continue;
        skin.joints = joints;
        deformation.dual_quaternion_weights = read_dual_quaternion_weights(
            document_, *object->find_sources("Geometry", "Mesh").front(), source.positions);
      }
    }
  }

  // As in Maya, each instance of a skinned mesh shows it relative to the mesh's bind pose.
  void attach_skinned_instances() {
    std::map<uint32_t, size_t> instance_counts;
    for (const ModelNode& node : model_.nodes) {
      if (!node.meshes.empty()) ++instance_counts[node.meshes[0]];
    }
    for (const Binding& binding : bindings_) {
      ModelNode& node = model_.nodes[binding.node];
      if (node.meshes.empty() || instance_counts[node.meshes[0]] < 2) continue;
      const auto clusters = find_deformer_parts(*binding.object, "Skin", "Cluster");
      if (clusters.empty()) continue;
      const Transform bind_pose =
          model_.nodes[0].pose.to_parent * read_bind_pose(document_, *clusters[0]);
      if (std::isnormal(determinant(bind_pose))) node.skinned_to_node = inverse(bind_pose);
    }
  }

  void add_attributes(const Binding& binding) {
    // The FBX SDK's orthographic views are 30 units wide at a zoom of 1. Blender writes meters.
    const float ortho_unit =
        model_.is_from_blender() ? 1 : 30 * get_unit_in_meters(document_.get_settings());
    for (const Object* attribute : binding.object->find_sources("NodeAttribute")) {
      // The Producer cameras are the viewports of MotionBuilder.
      if (attribute->subtype == "Camera" && !binding.object->name.starts_with("Producer ")) {
        model::ModelCamera& camera =
            model_.cameras.emplace_back(read_camera(attribute->properties, ortho_unit));
        camera.name = binding.object->name;
        camera.node = model_.add_node(binding.node, kCameraToModel);
      } else if (attribute->subtype == "Light") {
        model_.lights.push_back(read_light(attribute->properties));
        model_.lights.back().node = model_.add_node(binding.node, kLightToModel);
      }
    }
  }

  // Blender's visibility applies only to its viewport. If all meshes are hidden, all are shown.
  void remove_hidden_meshes() {
    std::vector<bool> is_hidden;
    bool has_visible_mesh = false;
    for (const Binding& binding : bindings_) {
      is_hidden.push_back(binding.object->properties.get_number("Visibility", 1) == 0 ||
                          (binding.parent != kInvalidIndex && is_hidden[binding.parent]));
      has_visible_mesh |= !is_hidden.back() && !model_.nodes[binding.node].meshes.empty();
    }
    if (model_.is_from_blender() || !has_visible_mesh) return;
    for (size_t i = 0; i < bindings_.size(); ++i) {
      if (is_hidden[i]) model_.nodes[bindings_[i].node].meshes.clear();
    }
  }

  // assimp multiplies the colors by their factors. Some exporters leave DiffuseFactor at 0, and
  // EmissiveFactor also applies to a texture.
  void restore_material_factors() {
    for (const Object* material : document_.find_objects("Material")) {
      const auto found = material_indices_.find(material->name);
      if (found == material_indices_.end()) continue;
      std::map<std::string, Vec3>& values = model_.materials[found->second].values;
      values["emissivefactor"] = splat(material->properties.get_float("EmissiveFactor", 1));
      if (material->properties.get_number("DiffuseFactor", 1) == 0)
        values["$clr.diffuse"] =
            material->properties.get_vector("DiffuseColor", Material().color.value);
    }
  }

  const Document& document_;
  Model& model_;
  std::vector<ModelNode> assimp_nodes_;
  std::vector<Binding> bindings_;
  std::map<const Object*, uint32_t> node_indices_;
  std::map<uint32_t, const Object*> first_instances_;  // by the first mesh of a geometry
  std::map<std::string, uint32_t, std::less<>> material_indices_;
};

}  // namespace
}  // namespace fbx

void complete_fbx_model(const fbx::Document& document, bool loads_animation, model::Model& model) {
  const std::vector<fbx::Binding> bindings =
      fbx::HierarchyBuilder(document, model).build_hierarchy();
  fbx::set_stored_pose(bindings, model);
  fbx::set_wrap_modes(document, model);
  if (loads_animation) fbx::add_clips(document, bindings, model);
}

Scene import_fbx(const std::filesystem::path& path, const ImportOptions& options,
                 Warnings& warnings) {
  const MappedFile file(path);
  const std::string_view bytes = file.get_text();
  if (const uint32_t version = fbx::read_version(bytes, path); version < fbx::kMinVersion) {
    throw Error({path},
                fmt::format("FBX version {}.{} ({}) is not supported; export the file as FBX 7.1 "
                            "(2011) or later, or convert it with Autodesk's FBX Converter",
                            version / 1000, version / 100 % 10, version));
  }
  const fbx::Document document(bytes, path);
  model::Model model = model::read_in_helper(path, bytes, model::get_helper_settings(bytes.size()));
  complete_fbx_model(document, options.loads_animation, model);
  return convert_model(std::move(model), path, options, warnings);
}

}  // namespace tiletrace
