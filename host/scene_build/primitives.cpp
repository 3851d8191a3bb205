#include "host/scene_build/primitives.h"

#include <fmt/format.h>

#include <algorithm>

#include "host/scene/bounds.h"
#include "host/scene/transform_scene.h"
#include "host/scene_build/build_stages.h"
#include "host/support/error.h"
#include "host/support/parallel.h"
#include "renderer/bvh/primitive_bounds.h"
#include "renderer/geometry/surface.h"

namespace tiletrace {
namespace {

// Keeps areas and volumes within the range of float.
constexpr float kMaxCoordinateSum = 1e15F;

class MeshWriter {
 public:
  MeshWriter(const MeshRange& range, uint32_t material_tag, SceneData& scene_data)
      : range_(range), mesh_(*range.mesh), material_tag_(material_tag), scene_data_(scene_data) {}

  // Writes the triangle's attributes, and returns its primitive.
  Primitive write_triangle(size_t triangle_index) const {
    const uint32_t index = range_.first_triangle + triangle_index;
    Corners corners = mesh_.triangles[triangle_index];
    if (handedness_ < 0) std::swap(corners[1], corners[2]);
    if (mesh_.raw_normals && has_reversed_normals(corners)) std::swap(corners[1], corners[2]);
    const Triangle t = transform_triangle(range_.to_world, get_positions(corners));
    const Vec3 sum = abs(t.a) + abs(t.b) + abs(t.c);
    if (!is_finite(sum) || max_component(sum) >= kMaxCoordinateSum) {
      throw Error(
          fmt::format("object {}, triangle {}: the absolute world-space vertex coordinates sum to "
                      "({:g}, {:g}, {:g}); each sum must be finite and below {:g}",
                      range_.object, triangle_index, sum.x, sum.y, sum.z, kMaxCoordinateSum));
    }
    uint32_t material_tag = material_tag_ | (mesh_.raw_normals ? kRawNormalsTag : 0);
    if (has_diagonals_) material_tag |= find_diagonals(corners) << kDiagonalsShift;
    if (write_normals(corners, t, scene_data_.normals[index])) material_tag |= kVertexNormalsTag;
    if (!scene_data_.uvs.empty()) scene_data_.uvs[index] = get_uvs(corners, mesh_.uvs[0]);
    if (!scene_data_.second_uvs.empty()) {
      scene_data_.second_uvs[index] = get_uvs(corners, mesh_.uvs[mesh_.uvs[1].empty() ? 0 : 1]);
    }
    if (!scene_data_.tangents.empty()) scene_data_.tangents[index] = get_tangents(corners);
    if (!scene_data_.colors.empty()) scene_data_.colors[index] = get_colors(corners);
    const auto kind = static_cast<PrimitiveKind>(material_tag >> kKindShift);
    return make_primitive(kind, t, index, material_tag & kTagMask, kNoLight);
  }

 private:
  using Corners = std::array<uint32_t, 3>;

  Triangle get_positions(const Corners& c) const {
    return {mesh_.positions[c[0]], mesh_.positions[c[1]], mesh_.positions[c[2]]};
  }

  // Bit i is set if the edge opposite corner i is a diagonal.
  uint32_t find_diagonals(const Corners& c) const {
    const auto is_diagonal = [this](uint32_t a, uint32_t b) {
      return std::ranges::binary_search(mesh_.diagonals, std::array{min(a, b), max(a, b)}) ? 1U
                                                                                           : 0U;
    };
    return is_diagonal(c[1], c[2]) | is_diagonal(c[2], c[0]) << 1 | is_diagonal(c[0], c[1]) << 2;
  }

  // Whether the vertex normals point to the back side of the winding order.
  bool has_reversed_normals(const Corners& c) const {
    if (mesh_.normals.empty()) return false;
    const Triangle t = get_positions(c);
    const Vec3 sum = mesh_.normals[c[0]] + mesh_.normals[c[1]] + mesh_.normals[c[2]];
    return dot(sum, cross(t.b - t.a, t.c - t.a)) * handedness_ < 0;
  }

  // Returns whether any vertex normal differs from the geometric normal.
  bool write_normals(const Corners& corners, const Triangle& t, TriangleNormals& output) const {
    output = {{0, 0, 0}, range_.object};
    if (mesh_.normals.empty()) return false;
    const Vec3 face_normal = normalize_or(cross(t.b - t.a, t.c - t.a), {0, 0, 1});
    const float sign = !mesh_.raw_normals && has_reversed_normals(corners) ? -1.0F : 1.0F;
    bool differs = false;
    for (int i = 0; i < 3; ++i) {
      Vec3 normal = transform_vector(normal_transform_, mesh_.normals[corners[i]]);
      normal = normalize_or(normal * sign, face_normal);
      if (!mesh_.raw_normals && dot(normal, face_normal) <= 0) normal = face_normal;
      differs |= length_squared(normal - face_normal) > 1e-8F;
      output.packed[i] = pack_unit_vector<16>(normal);
    }
    return differs;
  }

  static TriangleUvs get_uvs(const Corners& c, const std::vector<Vec2>& uvs) {
    if (uvs.empty()) return {{{0, 0}, {1, 0}, {0, 1}}};
    return {{uvs[c[0]], uvs[c[1]], uvs[c[2]]}};
  }

  TriangleTangents get_tangents(const Corners& corners) const {
    if (mesh_.tangents.empty()) return {};
    TriangleTangents tangents{{}, mesh_.tangents[corners[0]].w < 0 ? -handedness_ : handedness_};
    for (int i = 0; i < 3; ++i) {
      Vec3 tangent = transform_vector(range_.to_world, xyz(mesh_.tangents[corners[i]]));
      tangent = normalize_or(tangent, {0, 0, 0});
      if (tangent == splat(0)) return {};
      tangents.packed[i] = pack_unit_vector<16>(tangent);
    }
    return tangents;
  }

  TriangleColors get_colors(const Corners& c) const {
    constexpr Vec4 kWhite{1, 1, 1, 1};
    if (mesh_.colors.empty()) return {{kWhite, kWhite, kWhite}};
    return {{mesh_.colors[c[0]], mesh_.colors[c[1]], mesh_.colors[c[2]]}};
  }

  const MeshRange& range_;
  const Mesh& mesh_;
  uint32_t material_tag_;
  SceneData& scene_data_;
  bool has_diagonals_ =
      !mesh_.diagonals.empty() && scene_data_.materials[mesh_.material].has_wireframe;
  Transform normal_transform_ = make_normal_transform(range_.to_world);
  float handedness_ = swaps_handedness(range_.to_world) ? -1.0F : 1.0F;
};

}  // namespace

std::vector<uint32_t> make_material_tags(std::span<const Material> materials) {
  if (materials.size() > kMaxMaterialCount) {
    throw Error(fmt::format("the scene has {} materials; the maximum is {}", materials.size(),
                            kMaxMaterialCount));
  }
  const std::vector<bool> is_transmissive = find_transmissive_materials(materials);
  std::vector<uint32_t> tags;
  for (uint32_t i = 0; i < materials.size(); ++i) {
    const AlphaMode mode = materials[i].alpha_mode;
    const bool is_cutout = mode == AlphaMode::Cutout || mode == AlphaMode::Blend;
    const PrimitiveKind kind = is_cutout ? PrimitiveKind::CutoutTriangle : PrimitiveKind::Triangle;
    tags.push_back(i | (is_transmissive[i] ? kTransmissiveTag : 0) |
                   (static_cast<uint32_t>(kind) << kKindShift));
  }
  return tags;
}

void write_triangles(const MeshRange& range, std::span<const uint32_t> material_tags,
                     Primitive* output, SceneData& scene_data) {
  const MeshWriter writer(range, material_tags[range.mesh->material], scene_data);
  for_each_index(range.mesh->triangles.size(), 2048,
                 [&](size_t i) { output[i] = writer.write_triangle(i); });
}

// The object id of an instanced sphere is unused, since a hit reports the instance's id.
void write_spheres(std::span<const Sphere> spheres, uint32_t first_sphere, uint32_t first_object,
                   std::span<const uint32_t> material_tags, Primitive* output,
                   SceneData& scene_data) {
  uint32_t index = first_sphere;
  for (const Sphere& sphere : spheres) {
    const Triangle vertices{sphere.center, splat(sphere.radius), splat(0)};
    const uint32_t tag =
        (material_tags[sphere.material] & kTagMask) | (sphere.raw_normals ? kRawNormalsTag : 0);
    *output++ = make_primitive(PrimitiveKind::Sphere, vertices, index, tag, kNoLight);
    scene_data.spheres[index] = {sphere.orientation, sphere.flip_normals ? -1.0F : 1.0F,
                                 first_object + index};
    ++index;
  }
}

Primitive make_instance_primitive(uint32_t index, const Transform& to_world,
                                  const Box& shape_bounds) {
  const Box box = transform_box(to_world, shape_bounds);
  const Triangle vertices{splat(uint_as_float(index)), box.low, box.high};
  return make_primitive(PrimitiveKind::Instance, vertices, index, 0, kNoLight);
}

void store_bvh(const Bvh& bvh, std::span<const Primitive> primitives, uint32_t node_offset,
               uint32_t primitive_offset, SceneData& scene_data) {
  for_each_index(bvh.nodes.size(), 4096, [&](size_t i) {
    WideNode& node = scene_data.nodes[node_offset + i] = bvh.nodes[i];
    node.child_base_index += node_offset;
    node.primitive_base_index += primitive_offset;
  });
  for_each_index(bvh.primitive_indices.size(), 4096, [&](size_t i) {
    scene_data.primitives[primitive_offset + i] =
        make_leaf_primitive(primitives[bvh.primitive_indices[i]]);
  });
}

}  // namespace tiletrace
