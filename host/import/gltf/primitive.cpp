#include "host/import/gltf/primitive.h"

#include <tbb/parallel_invoke.h>

#include <atomic>
#include <utility>

#include "host/import/gltf/accessor.h"
#include "host/import/gltf/draco.h"
#include "host/import/gltf/topology.h"
#include "host/import/mesh/blocks.h"
#include "host/import/mesh/validation.h"
#include "host/scene/capsules.h"
#include "host/scene/rig.h"
#include "host/support/memory.h"

namespace tiletrace::gltf {
namespace {

using TriangleIndices = std::array<uint32_t, 3>;

// A vertex attribute with its morph targets.
struct Attribute {
  Accessor base;
  std::vector<std::pair<Accessor, uint32_t>> targets;  // with the target's index
};

// A set is JOINTS_n and WEIGHTS_n, which give up to four joint influences per vertex.
uint32_t count_influence_sets(const Json& primitive) {
  uint32_t count = 0;
  while (primitive["attributes"]["JOINTS_" + std::to_string(count)]) ++count;
  return count;
}

// Errors are thrown outside the parallel loops, so that they are deterministic.
class PrimitiveDecoder {
 public:
  PrimitiveDecoder(const Document& document, const Json& primitive, const Pose& pose)
      : document_(document),
        primitive_(primitive),
        pose_(pose),
        draco_(decode_draco(document, primitive)),
        mode_(draco_ ? Mode::Triangles : read_mode(primitive)) {}

  Mesh decode(const MaterialBinding& binding) {
    const Accessor positions = open_accessor("POSITION", 3);
    positions.check_stored_count();
    stored_vertex_count_ = positions.size();
    mesh_.material = binding.material;
    const std::optional<Accessor> indices = open_indices();
    read_triangles(indices);
    if (mode_ >= Mode::Triangles) check_zero_fill(positions, indices);
    compact_vertices();
    read_scalars();
    read_attributes(binding);
    if (is_deformed()) apply_pose();
    remove_invalid_vertices();
    if (mode_ < Mode::Triangles) convert_triangles_to_capsules(mesh_, mode_ == Mode::Points);
    return std::move(mesh_);
  }

 private:
  bool has_attribute(const std::string& name) const { return bool(primitive_["attributes"][name]); }

  Accessor open_accessor(const std::string& name, uint32_t component_count) const {
    Accessor found = draco_ && draco_->attributes.contains(name)
                         ? draco_->attributes.at(name)
                         : Accessor(document_, primitive_["attributes"][name], component_count);
    found.check_min_count(stored_vertex_count_);
    return found;
  }

  float get_morph_weight(uint32_t target) const {
    return target < pose_.morph_weights.size() ? pose_.morph_weights[target] : 0;
  }

  std::optional<Attribute> open_attribute(const std::string& name, uint32_t component_count) const {
    if (!has_attribute(name)) return std::nullopt;
    Attribute result{open_accessor(name, component_count)};
    const Json targets = primitive_["targets"];
    for (uint32_t i = 0; i < targets.size(); ++i) {
      if (!pose_.keeps_deformation && get_morph_weight(i) == 0) continue;
      const Json index = targets.get_element(i)[name];
      if (!index) continue;
      result.targets.emplace_back(Accessor(document_, index, component_count), i);
      result.targets.back().first.check_min_count(stored_vertex_count_);
    }
    return result;
  }

  // The surface can be rendered without any attribute but its positions.
  std::optional<Attribute> open_optional_attribute(const std::string& name,
                                                   uint32_t component_count) const {
    std::optional<Attribute> result;
    document_.read_optional(name + " is ignored",
                            [&] { result = open_attribute(name, component_count); });
    return result;
  }

  // Removes the triangles that have such a vertex, with a warning.
  template <class Predicate>
  void remove_triangles(const Predicate& is_invalid_vertex, std::string_view problem) {
    const size_t total_count = mesh_.triangles.size();
    const size_t count = std::erase_if(mesh_.triangles, [&](const TriangleIndices& triangle) {
      return std::ranges::any_of(triangle, is_invalid_vertex);
    });
    document_.add_warning(fmt::format("{} has {}; {} of {} {} are dropped",
                                      primitive_.get_json_path(), problem, count, total_count,
                                      mode_ < Mode::Triangles ? "points or lines" : "triangles"));
  }

  void remove_invalid_vertices() {
    const auto is_invalid = [&](size_t i) { return !is_valid_position(mesh_.positions[i]); };
    if (!any_of_items(vertex_count_, is_invalid)) return;
    remove_triangles(is_invalid, "a position that is not finite or exceeds 3e14");
    for_each_item(vertex_count_, [&](size_t i) {
      if (is_invalid(i)) mesh_.positions[i] = splat(0);
    });
  }

  std::optional<Accessor> open_indices() const {
    if (draco_) return draco_->indices;
    if (!primitive_["indices"]) return std::nullopt;
    Accessor indices(document_, primitive_["indices"], 1);
    indices.check_unsigned();
    indices.check_stored_count();
    return indices;
  }

  void read_triangles(const std::optional<Accessor>& indices) {
    const size_t index_count = indices ? indices->size() : stored_vertex_count_;
    if (mode_ == Mode::Triangles && index_count % 3 != 0) {
      document_.add_warning(fmt::format("{} has {} triangle corners; the last {} are ignored",
                                        primitive_.get_json_path(), index_count, index_count % 3));
    }
    mesh_.triangles.resize(get_triangle_count(mode_, index_count));
    std::atomic<bool> is_out_of_range = false;
    for_each_item(mesh_.triangles.size(), [&](size_t i) {
      TriangleIndices triangle = get_triangle_corners(mode_, i, index_count);
      for (uint32_t& corner : triangle) {
        if (indices) corner = indices->read_index(corner);
        if (corner >= stored_vertex_count_) is_out_of_range = true;
      }
      mesh_.triangles[i] = triangle;
    });
    if (!is_out_of_range) return;
    remove_triangles([&](uint32_t vertex) { return vertex >= stored_vertex_count_; },
                     fmt::format("an index out of range for {} vertices", stored_vertex_count_));
    if (mesh_.triangles.empty())
      primitive_["indices"].throw_error("is out of range for {} vertices", stored_vertex_count_);
  }

  // An interrupted write leaves NUL bytes up to the buffer's end. Zeros are valid data, unless they
  // are all three indices or positions of a triangle.
  void check_zero_fill(const Accessor& positions, const std::optional<Accessor>& indices) const {
    const size_t position_count = positions.count_elements_before_zero_suffix(document_);
    const auto is_lost = [&](const TriangleIndices& triangle) {
      return std::ranges::min(triangle) >= position_count;
    };
    if ((indices && indices->count_elements_before_zero_suffix(document_) + 3 <= indices->size()) ||
        (position_count < positions.size() && std::ranges::any_of(mesh_.triangles, is_lost))) {
      document_.add_warning(
          "a buffer ends in NUL bytes in place of triangles, so the file is probably truncated or "
          "corrupt and data is missing");
    }
  }

  // Some exporters share one vertex buffer among thousands of primitives. Each primitive keeps only
  // the vertices that it references; otherwise memory would be quadratic in the file size.
  void compact_vertices() {
    vertex_count_ = stored_vertex_count_;
    if (3 * mesh_.triangles.size() >= stored_vertex_count_) return;
    for (const TriangleIndices& triangle : mesh_.triangles) {
      used_vertices_.insert(used_vertices_.end(), triangle.begin(), triangle.end());
    }
    std::ranges::sort(used_vertices_);
    used_vertices_.erase(std::unique(used_vertices_.begin(), used_vertices_.end()),
                         used_vertices_.end());
    for (TriangleIndices& triangle : mesh_.triangles) {
      for (uint32_t& corner : triangle) {
        corner = std::ranges::lower_bound(used_vertices_, corner) - used_vertices_.begin();
      }
    }
    vertex_count_ = used_vertices_.size();
  }

  size_t get_accessor_index(size_t vertex) const {
    return used_vertices_.empty() ? vertex : used_vertices_[vertex];
  }

  // Only UVs and colors are morphed here, with the default weights. They are not animated.
  template <typename Value, typename Convert>
  void fill_attribute(std::vector<Value>& values, const std::optional<Attribute>& source,
                      Convert convert) const {
    if (!source) return;
    values.resize(vertex_count_);
    for_each_item(vertex_count_, [&](size_t i) {
      const size_t index = get_accessor_index(i);
      Vec4 value = source->base.read_vec4(index, {0, 0, 0, 1});
      for (const auto& [offsets, target] : source->targets) {
        if (const float weight = get_morph_weight(target); weight != 0)
          value = value + offsets.read_vec4(index) * weight;
      }
      values[i] = convert(value);
    });
  }

  // Primitives and targets can share accessors, so the file size is no bound.
  void add_deformation_bytes(size_t vertex_size) {
    deformation_byte_count_ += vertex_size * vertex_count_;
    check_allocation_size("the size of a primitive's morph targets and joint weights",
                          deformation_byte_count_, UINT64_MAX, document_.get_location());
  }

  // Moves the attribute's targets to the deformation.
  void extract_morph_targets(std::optional<Attribute>& source,
                             std::vector<Vec3> MorphTarget::*member) {
    if (!source || source->targets.empty()) return;
    add_deformation_bytes(source->targets.size() * sizeof(Vec3));
    deformation_.morph_targets.resize(primitive_["targets"].size());
    for (const auto& [offsets, target] : std::exchange(source->targets, {})) {
      fill_attribute(deformation_.morph_targets[target].*member, Attribute{offsets},
                     [](Vec4 v) { return xyz(v); });
    }
  }

  void read_scalars() {
    for (const std::string& name : primitive_["attributes"].get_keys()) {
      if (!document_.is_color_attribute(name)) continue;
      fill_attribute(mesh_.scalars, open_attribute(name, 1), [](Vec4 v) { return v.x; });
    }
  }

  void read_attributes(const MaterialBinding& binding) {
    auto positions = open_attribute("POSITION", 3);
    auto normals = open_optional_attribute("NORMAL", 3);
    // The specification ignores tangents that come without normals.
    auto tangents =
        normals && binding.needs_tangents ? open_optional_attribute("TANGENT", 3) : std::nullopt;
    auto colors = open_optional_attribute("COLOR_0", 3);
    if (colors) colors->base.set_normalized();
    std::array<std::optional<Attribute>, 2> uvs;
    for (size_t slot = 0; slot < binding.uv_sets.size(); ++slot) {
      uvs[slot] = open_optional_attribute("TEXCOORD_" + std::to_string(binding.uv_sets[slot]), 2);
      if (!uvs[slot]) mesh_.uvs[slot].resize(vertex_count_);
    }
    extract_morph_targets(positions, &MorphTarget::positions);
    extract_morph_targets(normals, &MorphTarget::normals);
    extract_morph_targets(tangents, &MorphTarget::tangents);

    // A deformation normalizes after it has added the morph targets.
    const auto to_normal = [&](Vec4 v) {
      return is_deformed() ? xyz(v) : normalize_or(xyz(v), {});
    };
    const auto to_tangent = [&](Vec4 v) { return with_w(to_normal(v), v.w < 0 ? -1 : 1); };
    // Exporters write NaNs into unused UVs.
    const auto to_uv = [](Vec4 v) {
      return is_finite(xyz(v)) && std::isfinite(v.w) ? Vec2{v.x, v.y} : Vec2{};
    };
    const auto to_color = [](Vec4 v) {
      return Vec4{saturate(v.x), saturate(v.y), saturate(v.z), saturate(v.w)};
    };
    tbb::parallel_invoke(
        [&] { fill_attribute(mesh_.positions, positions, [](Vec4 v) { return xyz(v); }); },
        [&] { fill_attribute(mesh_.normals, normals, to_normal); },
        [&] { fill_attribute(mesh_.tangents, tangents, to_tangent); },
        [&] { fill_attribute(mesh_.colors, colors, to_color); },
        [&] { fill_attribute(mesh_.uvs[0], uvs[0], to_uv); },
        [&] { fill_attribute(mesh_.uvs[1], uvs[1], to_uv); });
  }

  bool is_deformed() const { return !pose_.joints.empty() || !deformation_.morph_targets.empty(); }

  void read_influences() {
    const uint32_t count = deformation_.influence_count = 4 * count_influence_sets(primitive_);
    add_deformation_bytes(count * sizeof(JointInfluence));
    deformation_.influences.resize(count * vertex_count_);
    std::atomic<bool> is_out_of_range = false;
    for (uint32_t set = 0; set < count / 4; ++set) {
      const Accessor joints = open_accessor("JOINTS_" + std::to_string(set), 1);
      const Accessor weights = open_accessor("WEIGHTS_" + std::to_string(set), 1);
      for_each_item(vertex_count_, [&](size_t i) {
        const Vec4 j = joints.read_vec4(get_accessor_index(i));
        const Vec4 w = weights.read_vec4(get_accessor_index(i));
        JointInfluence* output = &deformation_.influences[i * count + size_t{4} * set];
        for (const auto [joint, weight] : {Vec2{j.x, w.x}, {j.y, w.y}, {j.z, w.z}, {j.w, w.w}}) {
          if (!(weight > 0)) continue;
          if (!(joint >= 0 && joint < static_cast<float>(pose_.joints.size())))
            return is_out_of_range.store(true);
          *output++ = {static_cast<uint32_t>(joint), weight};
        }
      });
    }
    if (is_out_of_range)
      primitive_.throw_error("has an index out of range for {} joints", pose_.joints.size());
  }

  void apply_pose() {
    if (!pose_.joints.empty()) read_influences();
    apply_default_pose(mesh_, std::move(deformation_),
                       {pose_.morph_weights, pose_.joints, pose_.unskinned_transform},
                       pose_.keeps_deformation);
  }

  const Document& document_;
  const Json& primitive_;
  const Pose& pose_;
  std::optional<DracoMesh> draco_;
  Mode mode_;
  size_t stored_vertex_count_ = 0;
  size_t vertex_count_ = 0;
  std::vector<uint32_t> used_vertices_;  // accessor indices; empty if all vertices are kept
  Mesh mesh_;
  MeshDeformation deformation_;
  uint64_t deformation_byte_count_ = 0;
};

}  // namespace

bool is_decodable(const Document& document, const Json& primitive) {
  if (read_mode(primitive) < Mode::Triangles &&
      primitive.get_extension("KHR_draco_mesh_compression")) {
    document.add_warning("points and lines with Draco compression are ignored");
    return false;
  }
  return bool(primitive["attributes"]["POSITION"]);
}

PrimitiveSize read_primitive_size(const Document& document, const Json& primitive,
                                  const Pose& pose) {
  const auto read_count = [&document](const Json& index) {
    return index.dereference(document["accessors"])["count"].get_integer();
  };
  const Json attributes = primitive["attributes"];
  const Json corners = primitive["indices"] ? primitive["indices"] : attributes["POSITION"];
  uint64_t triangle_count = get_triangle_count(read_mode(primitive), read_count(corners));
  if (triangle_count == 0) return {0, 0};
  const DracoHeader draco = read_draco_header(document, primitive);
  triangle_count = std::max<uint64_t>(triangle_count, draco.face_count);
  const uint64_t vertex_count =
      std::min(std::max<uint64_t>(read_count(attributes["POSITION"]), draco.point_count),
               3 * triangle_count);
  const size_t morphed_size = sizeof(Vec3) + (attributes["NORMAL"] ? sizeof(Vec3) : 0);
  size_t vertex_size = morphed_size + (attributes["COLOR_0"] ? sizeof(Vec4) : 0);
  if (pose.keeps_deformation) {
    vertex_size += primitive["targets"].size() * morphed_size +
                   4 * sizeof(JointInfluence) * count_influence_sets(primitive);
  }
  return {triangle_count,
          sizeof(Mesh) + triangle_count * sizeof(TriangleIndices) + vertex_count * vertex_size};
}

Mesh decode_primitive(const Document& document, const Json& primitive, const Pose& pose,
                      const MaterialBinding& binding) {
  return PrimitiveDecoder(document, primitive, pose).decode(binding);
}

}  // namespace tiletrace::gltf
