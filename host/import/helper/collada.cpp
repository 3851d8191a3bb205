// Collada. The XML is normalized for assimp, and supplies the names and cameras that assimp loses.
#include <fmt/core.h>

#include <cmath>
#include <pugixml.hpp>
#include <sstream>

#include "host/import/helper/readers.h"
#include "host/support/text.h"

namespace tiletrace::model {
namespace {

using ElementsById = std::map<std::string, pugi::xml_node, std::less<>>;

pugi::xml_node find_element(const ElementsById& elements, std::string_view id) {
  const auto found = elements.find(id);
  return found == elements.end() ? pugi::xml_node() : found->second;
}

pugi::xml_node follow_url(const ElementsById& elements, pugi::xml_attribute url) {
  const std::string_view text = url.value();
  return find_element(elements, text.substr(text.starts_with('#') ? 1 : 0));
}

// assimp names a node after its id, so each node gets one.
ElementsById index_elements(const pugi::xml_document& document) {
  ElementsById elements;
  for (const pugi::xpath_node& match : document.select_nodes("//node|//camera|//controller")) {
    pugi::xml_node element = match.node();
    if (!element.attribute("id")) {
      element.append_attribute("id") = fmt::format("${}", elements.size()).c_str();
      if (!element.attribute("name"))
        element.append_attribute("name") = element.attribute("sid").value();
    }
    elements.emplace(element.attribute("id").value(), element);
  }
  return elements;
}

// assimp 5.2 fails on every morph controller, so each is replaced by its base mesh. Returns whether
// there was one.
bool remove_morphs(const pugi::xml_document& document, const ElementsById& elements) {
  const pugi::xpath_node_set morphs =
      document.select_nodes("/COLLADA/library_controllers/controller/morph");
  if (morphs.empty()) return false;
  for (const pugi::xpath_node& match :
       document.select_nodes("//instance_controller/@url|//skin/@source")) {
    const pugi::xml_node morph = follow_url(elements, match.attribute()).child("morph");
    if (morph) match.attribute().set_value(morph.attribute("source").value());
  }
  // Deleting the controllers would invalidate `elements`.
  for (const pugi::xpath_node& morph : morphs) morph.node().parent().set_name("extra");
  return true;
}

// assimp's default is a matrix of zeros.
void add_missing_bind_shapes(const pugi::xml_document& document) {
  for (const pugi::xpath_node& skin : document.select_nodes(
           "/COLLADA/library_controllers/controller/skin[not(bind_shape_matrix)]"))
    skin.node().prepend_child("bind_shape_matrix").text() = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1";
}

// The first three rows of a matrix in row-major order.
Transform read_matrix(pugi::xml_node element) {
  if (!element) return {};
  std::string_view words = element.child_value();
  std::array<float, 12> m{};
  for (float& entry : m) entry = parse_float(consume_word(words)).value_or(0);
  return {{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}, {m[3], m[7], m[11]}};
}

// Blender writes a mesh's local transform as its bind shape matrix, which must be its world
// transform. The nodes' names must still be their ids.
void repair_blender_bind_shapes(const ElementsById& elements, Model& model) {
  std::vector<Transform> to_world(model.nodes.size());  // without the root's unit and up axis
  for (size_t i = 1; i < model.nodes.size(); ++i) {
    const ModelNode& node = model.nodes[i];
    const Transform& parent = to_world[node.pose.parent];
    to_world[i] = parent * node.pose.to_parent;
    const pugi::xml_attribute url =
        find_element(elements, node.name).child("instance_controller").attribute("url");
    const Transform shape =
        read_matrix(follow_url(elements, url).child("skin").child("bind_shape_matrix"));
    if (!std::isnormal(determinant(shape))) continue;
    for (const uint32_t mesh : node.meshes) {
      for (Transform& pose : model.meshes[mesh].skin.inverse_bind_poses)
        pose = pose * inverse(shape) * parent * shape;
    }
  }
}

float read_number(pugi::xml_node element) {
  return parse_float(trim_whitespace(element.child_value())).value_or(0);
}

// The specification permits any two of the horizontal extent, the vertical one and their ratio.
void read_optics(pugi::xml_node technique, float unit, ModelCamera& camera) {
  const pugi::xml_node orthographic = technique.child("orthographic");
  const pugi::xml_node projection = orthographic ? orthographic : technique.child("perspective");
  const float x = read_number(projection.child(orthographic ? "xmag" : "xfov"));
  const float y = read_number(projection.child(orthographic ? "ymag" : "yfov"));
  camera.fov_axis = x > 0 ? Camera::FovAxis::X : Camera::FovAxis::Y;
  camera.fov = orthographic ? 0 : (x > 0 ? x : y);
  camera.ortho_extent = orthographic ? 2 * unit * (x > 0 ? x : y) : 0;
  camera.aspect = read_number(projection.child("aspect_ratio"));
  if (x > 0 && y > 0)
    camera.aspect = orthographic ? x / y : std::tan(radians(x / 2)) / std::tan(radians(y / 2));
}

void restore_names_and_cameras(const ElementsById& elements, Model& model) {
  const auto get_name = [&](const std::string& id) -> std::string {
    const pugi::xml_attribute name = find_element(elements, id).attribute("name");
    return name ? name.value() : id;
  };
  const float unit = length(model.nodes[0].pose.to_parent.x);
  for (ModelCamera& camera : model.cameras) {
    const pugi::xml_attribute url =
        find_element(elements, camera.name).child("instance_camera").attribute("url");
    read_optics(follow_url(elements, url).child("optics").child("technique_common"), unit, camera);
    camera.name = get_name(camera.name);
  }
  for (ModelNode& node : model.nodes) node.name = get_name(node.name);
}

// Without clips, all animations of the file play together.
void merge_clips(std::vector<AnimationClip>& clips) {
  if (clips.size() < 2) return;
  AnimationClip merged;
  for (AnimationClip& clip : clips)
    std::ranges::move(clip.channels, std::back_inserter(merged.channels));
  clips = {std::move(merged)};
}

}  // namespace

Model read_collada(Assimp::Importer& importer, const std::filesystem::path& path,
                   std::string_view bytes) {
  pugi::xml_document document;
  // assimp rejects some numbers that whitespace precedes.
  const pugi::xml_parse_result result = document.load_buffer(
      bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  if (!result) {
    throw Error({path, get_line_number(bytes, std::min<size_t>(result.offset, bytes.size()))},
                std::string("invalid XML: ") + result.description());
  }
  const pugi::xml_node root = document.child("COLLADA");
  if (!root) throw Error({path}, "the root element is not <COLLADA>");
  const ElementsById elements = index_elements(document);
  const bool has_morphs = remove_morphs(document, elements);
  add_missing_bind_shapes(document);
  std::ostringstream normalized;
  document.save(normalized, "", pugi::format_raw);

  Model model = read_with_assimp(importer, path, normalized.view());
  if (has_morphs)
    model.warnings.emplace_back(
        "morph targets are not supported in Collada files; using the base meshes");
  if (model.is_from_blender()) repair_blender_bind_shapes(elements, model);
  restore_names_and_cameras(elements, model);
  if (!root.child("library_animation_clips").child("animation_clip")) merge_clips(model.clips);
  return model;
}

}  // namespace tiletrace::model
