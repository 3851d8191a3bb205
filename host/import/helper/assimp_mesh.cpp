#include <assimp/mesh.h>
#include <meshoptimizer.h>

#include <algorithm>

#include "host/import/helper/readers.h"
#include "host/import/mesh/triangulate.h"
#include "host/support/hash.h"

namespace tiletrace::model {
namespace {

constexpr uint32_t kMaxInfluenceCount = 32;

Vec3 convert_vector(const aiVector3D& v) { return {v.x, v.y, v.z}; }

// Keeps each vertex's largest weights.
MeshDeformation read_influences(const aiMesh& source) {
  MeshDeformation result;
  const std::span bones(source.mBones, source.mNumBones);
  std::vector<uint32_t> counts(bones.empty() ? 0 : source.mNumVertices);
  for (const aiBone* bone : bones) {
    for (const aiVertexWeight& weight : std::span(bone->mWeights, bone->mNumWeights))
      result.influence_count = std::max(result.influence_count, ++counts.at(weight.mVertexId));
  }
  const size_t width = result.influence_count =
      std::min(result.influence_count, kMaxInfluenceCount);
  result.influences.resize(width * source.mNumVertices);
  for (uint32_t joint = 0; joint < bones.size(); ++joint) {
    for (const auto& [vertex, weight] :
         std::span(bones[joint]->mWeights, bones[joint]->mNumWeights)) {
      const auto slots = std::span(result.influences).subspan(vertex * width, width);
      const auto smallest = std::ranges::min_element(slots, {}, &JointInfluence::weight);
      if (weight > smallest->weight && std::isfinite(weight)) *smallest = {joint, weight};
    }
  }
  return result;
}

// Distinguishes vertices that have equal attributes but move differently.
std::vector<uint64_t> hash_deformations(const aiMesh& source, const MeshDeformation& skin) {
  std::vector<uint64_t> hashes(source.mNumVertices);
  std::string key;
  for (size_t i = 0; i < hashes.size(); ++i) {
    key.assign(reinterpret_cast<const char*>(skin.influences.data() + i * skin.influence_count),
               skin.influence_count * sizeof(JointInfluence));
    for (const aiAnimMesh* target : std::span(source.mAnimMeshes, source.mNumAnimMeshes)) {
      if (target->mNumVertices == source.mNumVertices)
        key.append(reinterpret_cast<const char*>(target->mVertices + i), sizeof(aiVector3D));
    }
    hashes[i] = hash_bytes(key);
  }
  return hashes;
}

// assimp gives each corner its own vertex.
struct VertexMap {
  std::vector<unsigned> merged_indices;  // by source vertex
  std::vector<unsigned> source_indices;  // by merged vertex

  template <class Read>
  auto gather_values(const Read& read) const {
    std::vector<decltype(read(0))> values(source_indices.size());
    std::ranges::transform(source_indices, values.begin(), read);
    return values;
  }
};

VertexMap merge_vertices(const aiMesh& source, const MeshDeformation& skin) {
  std::vector<meshopt_Stream> streams;
  const auto add_stream = [&streams](const auto* values) {
    if (values != nullptr) streams.push_back({values, sizeof *values, sizeof *values});
  };
  for (const aiVector3D* values :
       {source.mVertices, source.mNormals, source.mTextureCoords[0], source.mTextureCoords[1]})
    add_stream(values);
  add_stream(source.mColors[0]);
  const bool is_deformed = source.HasBones() || source.mNumAnimMeshes > 0;
  const auto hashes = is_deformed ? hash_deformations(source, skin) : std::vector<uint64_t>();
  if (is_deformed) add_stream(hashes.data());

  // The library expects the vertex count of a triangle list.
  const size_t count = source.mNumVertices;
  std::vector<unsigned> indices((count + 2) / 3 * 3);
  for (size_t i = 0; i < count; ++i) indices[i] = i;
  VertexMap map{std::vector<unsigned>(count)};
  map.source_indices.resize(meshopt_generateVertexRemapMulti(map.merged_indices.data(),
                                                             indices.data(), indices.size(), count,
                                                             streams.data(), streams.size()));
  for (size_t i = 0; i < count; ++i) map.source_indices[map.merged_indices[i]] = i;
  return map;
}

void add_faces(const aiMesh& source, const VertexMap& map, const std::filesystem::path& path,
               Mesh& mesh) {
  Triangulator triangulator(path);
  std::vector<uint32_t> corners;
  std::vector<Vec3> polygon;
  mesh.triangles.reserve(source.mNumFaces);
  for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
    corners.clear();
    for (const unsigned index : std::span(face.mIndices, face.mNumIndices))
      corners.push_back(map.merged_indices.at(index));
    if (corners.size() == 3) mesh.triangles.push_back({corners[0], corners[1], corners[2]});
    if (corners.size() <= 3) continue;
    polygon.clear();
    for (const uint32_t corner : corners) polygon.push_back(mesh.positions[corner]);
    for (const TriangleIndices& triangle : triangulator.triangulate_polygon(polygon)) {
      mesh.triangles.push_back({corners[triangle[0]], corners[triangle[1]], corners[triangle[2]]});
      // Each diagonal occurs once in each direction.
      for (size_t i = 0; i < 3; ++i) {
        const uint32_t from = triangle[i];
        const uint32_t to = triangle[(i + 1) % 3];
        if (corners[from] < corners[to] && (from + 1) % corners.size() != to)
          mesh.diagonals.push_back({corners[from], corners[to]});
      }
    }
  }
}

// Exporters fill an unpainted color layer with black or white.
bool has_painted_colors(const aiMesh& source) {
  if (source.mColors[0] == nullptr) return false;
  const auto are_all_gray = [&source](float level) {
    return std::ranges::all_of(
        std::span(source.mColors[0], source.mNumVertices),
        [=](const auto& c) { return c.r == level && c.g == level && c.b == level; });
  };
  return !are_all_gray(0) && !are_all_gray(1);
}

MorphTarget read_morph_target(const aiMesh& source, const aiAnimMesh& shape, const VertexMap& map) {
  const auto gather_offsets = [&](const aiVector3D* values, const aiVector3D* base) {
    if (values == nullptr || base == nullptr || shape.mNumVertices != source.mNumVertices)
      return std::vector<Vec3>();
    return map.gather_values([=](size_t i) {
      const Vec3 offset = convert_vector(values[i] - base[i]);
      return is_finite(offset) ? offset : splat(0);
    });
  };
  return {gather_offsets(shape.mVertices, source.mVertices),
          gather_offsets(shape.mNormals, source.mNormals)};
}

}  // namespace

ModelMesh convert_mesh(const aiMesh& source, const std::filesystem::path& path) {
  if (!source.HasPositions()) return {};
  const MeshDeformation skin = read_influences(source);
  const VertexMap map = merge_vertices(source, skin);
  ModelMesh result;
  Mesh& mesh = result.mesh;
  mesh.positions = map.gather_values([&](size_t i) { return convert_vector(source.mVertices[i]); });
  if (source.HasNormals())
    mesh.normals = map.gather_values([&](size_t i) { return convert_vector(source.mNormals[i]); });
  for (size_t set = 0; set < mesh.uvs.size() && source.HasTextureCoords(set); ++set) {
    const aiVector3D* uvs = source.mTextureCoords[set];
    mesh.uvs[set] = map.gather_values([uvs](size_t i) { return Vec2{uvs[i].x, uvs[i].y}; });
  }
  if (has_painted_colors(source)) {
    const aiColor4D* colors = source.mColors[0];
    mesh.colors = map.gather_values([colors](size_t i) {
      return Vec4{colors[i].r, colors[i].g, colors[i].b, 1};
    });
  }
  add_faces(source, map, path, mesh);

  MeshDeformation& deformation = result.deformation;
  deformation.influence_count = skin.influence_count;
  for (const size_t vertex : map.source_indices) {
    const auto first = skin.influences.begin() + vertex * skin.influence_count;
    deformation.influences.insert(deformation.influences.end(), first,
                                  first + skin.influence_count);
  }
  for (const aiAnimMesh* shape : std::span(source.mAnimMeshes, source.mNumAnimMeshes))
    deformation.morph_targets.push_back(read_morph_target(source, *shape, map));
  return result;
}

}  // namespace tiletrace::model
