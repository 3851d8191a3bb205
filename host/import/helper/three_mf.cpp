// The 3D Manufacturing Format, with its materials and production extensions. assimp 5.2 aborts on
// the latter, which current slicers write, and loses units, names and colors.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <pugixml.hpp>
#include <unordered_map>

#include "host/import/helper/readers.h"
#include "host/import/helper/zip_archive.h"
#include "host/scene/transform_scene.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace::model {
namespace {

namespace fs = std::filesystem;
using Element = pugi::xml_node;

constexpr std::pair<std::string_view, float> kUnitsInMeters[] = {
    {"micron", 1e-6F}, {"millimeter", 1e-3F}, {"centimeter", 1e-2F},
    {"inch", 0.0254F}, {"foot", 0.3048F},     {"meter", 1}};

// Removes the namespace prefix.
std::string_view get_local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

struct Resource {
  Element element;
  std::vector<Element> children;
};

// One XML document of the archive. Resource ids are local to it.
struct Part {
  fs::path label;
  std::string text;
  pugi::xml_document document;
  std::unordered_map<uint32_t, Resource> resources;

  [[noreturn]] void throw_error(Element element, const std::string& message) const {
    const size_t offset = std::min<size_t>(element.offset_debug(), text.size());
    throw Error({label, get_line_number(text, offset)}, message);
  }

  // A missing attribute gives `fallback`.
  uint32_t read_index(Element element, const char* name, size_t count = kInvalidIndex,
                      int64_t fallback = -1) const {
    const pugi::xml_attribute attribute = element.attribute(name);
    const int64_t index =
        attribute ? parse_integer(trim_whitespace(attribute.value())).value_or(-1) : fallback;
    if (static_cast<uint64_t>(index) < count) return index;
    throw_error(element,
                fmt::format("<{}> has {}={}, but expected an index below {}", element.name(), name,
                            quote_excerpt(attribute.value()), count));
  }

  float parse_number(Element element, std::string_view word) const {
    const std::optional<float> value = parse_float(trim_whitespace(word));
    if (!value) throw_error(element, describe_invalid_number(word));
    return *value;
  }

  float read_number(Element element, const char* name) const {
    return parse_number(element, element.attribute(name).value());
  }

  // "#RRGGBB" or "#RRGGBBAA", as sRGB and alpha.
  Vec4 read_color(Element element, const char* name) const {
    const std::string_view color = element.attribute(name).value();
    const char* end = color.data() + color.size();
    uint32_t bits = 0;
    if ((color.size() != 7 && color.size() != 9) ||
        std::from_chars(color.data() + 1, end, bits, 16).ptr != end)
      throw_error(element, "expected a color such as #RRGGBB, but found " + quote_excerpt(color));
    if (color.size() == 7) bits = bits << 8 | 255;
    const auto get_byte = [bits](int shift) {
      return static_cast<float>(bits >> shift & 255) / 255;
    };
    return {get_byte(24), get_byte(16), get_byte(8), get_byte(0)};
  }

  Transform read_transform(Element element) const {
    std::string_view words = trim_whitespace(element.attribute("transform").value());
    if (words.empty()) return {};
    const auto read_word = [&] { return parse_number(element, consume_word(words)); };
    const auto read_column = [&] { return Vec3{read_word(), read_word(), read_word()}; };
    return {read_column(), read_column(), read_column(), read_column()};
  }

  const Resource& find_resource(Element referrer, uint32_t id) const {
    const auto found = resources.find(id);
    if (found == resources.end())
      throw_error(referrer, fmt::format("no resource has the id {}", id));
    return found->second;
  }
};

// The triangles of an object that have one material.
struct MeshBuilder {
  Mesh mesh;
  std::unordered_map<uint64_t, uint32_t> vertices;  // by position index and property index
};

class ThreeMfReader {
 public:
  ThreeMfReader(const fs::path& path, std::string_view bytes)
      : path_(path), archive_(path, bytes) {}

  Model read_model() {
    const Part& part = load_part(find_root_name());
    const Element root = part.document.document_element();
    const std::string_view unit = root.attribute("unit").as_string("millimeter");
    const auto* entry =
        std::ranges::find(kUnitsInMeters, unit, [](const auto& row) { return row.first; });
    if (entry == std::end(kUnitsInMeters))
      part.throw_error(root, "unknown unit " + quote_excerpt(unit));
    model_.add_node(kInvalidIndex, kZUpToYUp * make_scaling(splat(entry->second)));
    for (const Element item : root.child("build").children("item")) add_object(part, item, 0, 1);
    return std::move(model_);
  }

 private:
  std::string find_root_name() {
    for (const Element relationship : load_part("_rels/.rels").document.document_element()) {
      if (std::string_view(relationship.attribute("Type").value()).ends_with("/3dmodel"))
        return relationship.attribute("Target").value();
    }
    throw Error({path_}, "the archive has no 3D model");
  }

  const Part& load_part(const std::string& name) {
    const auto [entry, is_new] = parts_.try_emplace(name);
    Part& part = entry->second;
    if (!is_new) return part;
    part.label = fmt::format("{} ({})", path_.string(), name);
    part.text = archive_.read_entry(name);
    const pugi::xml_parse_result result =
        part.document.load_buffer(part.text.data(), part.text.size());
    if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
    if (!result) {
      throw Error({part.label,
                   get_line_number(part.text, std::min<size_t>(result.offset, part.text.size()))},
                  std::string("invalid XML: ") + result.description());
    }
    for (const Element element : part.document.document_element().child("resources")) {
      if (element.attribute("id"))
        part.resources[part.read_index(element, "id")] = {element,
                                                          {element.begin(), element.end()}};
    }
    return part;
  }

  // `reference` is an <item> or a <component>.
  void add_object(const Part& referring_part, Element reference, uint32_t parent, uint32_t depth) {
    if (depth > limits::kMaxNodeDepth) {
      referring_part.throw_error(
          reference, fmt::format("components form a cycle or exceed the nesting limit of {}",
                                 limits::kMaxNodeDepth));
    }
    const pugi::xml_attribute part_name = reference.find_attribute(
        [](pugi::xml_attribute attribute) { return get_local_name(attribute.name()) == "path"; });
    const Part& part = part_name ? load_part(part_name.value()) : referring_part;
    const uint32_t id = referring_part.read_index(reference, "objectid");
    const Element object = part.find_resource(part_name ? Element() : reference, id).element;
    const uint32_t index = model_.add_node(parent, referring_part.read_transform(reference));
    const auto [entry, is_new] = meshes_.try_emplace(object);
    if (is_new) entry->second = read_meshes(part, object);
    ModelNode& node = model_.nodes[index];
    node.name = object.attribute("name").as_string(fmt::format("object_{}", id).c_str());
    node.meshes = entry->second;
    for (const uint32_t mesh : node.meshes)
      node.materials.push_back(model_.meshes[mesh].mesh.material);
    for (const Element component : object.child("components").children("component"))
      add_object(part, component, index, depth + 1);
  }

  std::vector<uint32_t> read_meshes(const Part& part, Element object) {
    std::vector<Vec3> positions;
    for (const Element vertex : object.child("mesh").child("vertices").children("vertex"))
      positions.push_back({part.read_number(vertex, "x"), part.read_number(vertex, "y"),
                           part.read_number(vertex, "z")});
    std::map<uint32_t, MeshBuilder> builders;  // by material
    for (const Element triangle : object.child("mesh").child("triangles").children("triangle"))
      add_triangle(part, object, triangle, positions, builders);
    std::vector<uint32_t> indices;
    for (auto& [material, builder] : builders) {
      indices.push_back(model_.meshes.size());
      model_.meshes.push_back({std::move(builder.mesh)});
    }
    return indices;
  }

  void add_triangle(const Part& part, Element object, Element triangle,
                    const std::vector<Vec3>& positions, std::map<uint32_t, MeshBuilder>& builders) {
    const auto [group, properties] = read_properties(part, object, triangle);
    const std::string_view kind = group == nullptr ? "" : get_local_name(group->element.name());
    const bool has_attributes = kind == "colorgroup" || kind == "texture2dgroup";
    Element definition = has_attributes ? group->element : Element();
    if (kind == "basematerials") definition = group->children[properties[0]];
    if (!kind.empty() && !definition && model_.warnings.empty())
      model_.warnings.push_back(fmt::format("<{}> is not supported; using gray", kind));
    const uint32_t material = get_material_index(part, definition);
    auto& [mesh, vertices] = builders[material];
    mesh.material = material;
    std::array<uint32_t, 3> corners{};
    for (size_t i = 0; i < corners.size(); ++i) {
      const uint32_t position =
          part.read_index(triangle, std::array{"v1", "v2", "v3"}[i], positions.size());
      const uint64_t key = uint64_t{has_attributes ? properties[i] : 0} << 32 | position;
      const auto [entry, is_new] = vertices.try_emplace(key, mesh.positions.size());
      corners[i] = entry->second;
      if (!is_new) continue;
      mesh.positions.push_back(positions[position]);
      if (!has_attributes) continue;
      const Element value = group->children[properties[i]];
      if (kind == "colorgroup") {
        mesh.colors.push_back(part.read_color(value, "color"));
      } else {
        mesh.uvs[0].push_back({part.read_number(value, "u"), part.read_number(value, "v")});
      }
    }
    mesh.triangles.push_back(corners);
  }

  // The triangle's property group, which may be null, and each corner's index into it.
  static std::pair<const Resource*, std::array<uint32_t, 3>> read_properties(const Part& part,
                                                                             Element object,
                                                                             Element triangle) {
    const bool has_own_properties = triangle.attribute("p1");
    const Element owner = has_own_properties && triangle.attribute("pid") ? triangle : object;
    if (!owner.attribute("pid")) return {};
    const Resource& group = part.find_resource(owner, part.read_index(owner, "pid"));
    const size_t count = group.children.size();
    const uint32_t first = has_own_properties ? part.read_index(triangle, "p1", count)
                                              : part.read_index(object, "pindex", count, 0);
    return {&group,
            {first, part.read_index(triangle, "p2", count, first),
             part.read_index(triangle, "p3", count, first)}};
  }

  uint32_t get_material_index(const Part& part, Element definition) {
    const auto [entry, is_new] = materials_.try_emplace(definition, model_.materials.size());
    if (!is_new) return entry->second;
    MaterialProperties& material = model_.materials.emplace_back();
    material.name = definition.attribute("name").value();
    if (definition.attribute("displaycolor")) {
      const Vec4 color = part.read_color(definition, "displaycolor");
      material.values["$clr.diffuse"] = {srgb_to_linear(color.x), srgb_to_linear(color.y),
                                         srgb_to_linear(color.z)};
      // Some exporters write an alpha of 0 for every color.
      if (color.w > 0) material.values["$mat.opacity"] = splat(color.w);
    } else if (definition.attribute("texid")) {
      material.textures["$tex.diffuse"] = read_texture(
          part.find_resource(definition, part.read_index(definition, "texid")).element);
    }
    return entry->second;
  }

  TextureReference read_texture(Element texture) {
    const auto read_wrap = [texture](const char* name) {
      const std::string_view style = texture.attribute(name).as_string("wrap");
      return style == "wrap" ? Wrap::Repeat : (style == "mirror" ? Wrap::Mirror : Wrap::Clamp);
    };
    const auto [entry, is_new] = images_.try_emplace(texture, model_.images.size());
    if (is_new) model_.images.push_back(archive_.read_entry(texture.attribute("path").value()));
    return {.embedded_image = entry->second,
            .wrap_u = read_wrap("tilestyleu"),
            .wrap_v = read_wrap("tilestylev")};
  }

  const fs::path& path_;
  ZipArchive archive_;
  Model model_;
  std::map<std::string, Part> parts_;
  // Indices into the model's arrays, by the defining element.
  std::map<Element, std::vector<uint32_t>> meshes_;
  std::map<Element, uint32_t> materials_;
  std::map<Element, uint32_t> images_;
};

}  // namespace

Model read_3mf(const fs::path& path, std::string_view bytes) {
  return ThreeMfReader(path, bytes).read_model();
}

}  // namespace tiletrace::model
