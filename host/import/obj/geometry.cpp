#include "host/import/obj/geometry.h"

#include <set>
#include <utility>

#include "host/import/mesh/common.h"
#include "host/import/mesh/diagonals.h"
#include "host/import/obj/layout.h"
#include "host/scene/capsules.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace::obj {
namespace {

namespace fs = std::filesystem;

std::vector<Chunk> parse_chunks(std::string_view text, const fs::path& file, ReadMode mode,
                                const ImportOptions& options, Attributes& attributes) {
  const auto chunk_texts = split_into_chunks(text, kTextChunkSize);
  std::vector<StatementCounts> preceding(chunk_texts.size());
  run_in_parallel(chunk_texts.size(),
                  [&](size_t i) { preceding[i] = count_statements(chunk_texts[i]); });
  StatementCounts total{};
  for (StatementCounts& counts : preceding) {
    for (size_t i = 0; i < kCounterCount; ++i) total[i] += std::exchange(counts[i], total[i]);
  }
  check_mesh_size(0, std::max({total[kPosition], total[kUv], total[kNormal]}), file);
  attributes = {ZeroedBuffer<Vec3>(total[kPosition]), ZeroedBuffer<Vec2>(total[kUv]),
                ZeroedBuffer<Vec3>(total[kNormal]), ZeroedBuffer<Vec4>(total[kPosition]),
                options.origin};
  // Beside faces, lines and points are usually the loose edges and vertices of a modeler.
  const bool reads_capsules = mode == ReadMode::Full && (total[kFace] == 0 || options.point_radius);

  std::vector<Chunk> chunks(chunk_texts.size());
  run_in_parallel(chunk_texts.size(), [&](size_t i) {
    chunks[i] = parse_chunk(chunk_texts[i], preceding[i], total, file, reads_capsules, attributes);
  });
  return chunks;
}

// Texture coordinates, a skipped statement or lost data suggest that a file should have surfaces.
bool is_point_cloud(const std::vector<Chunk>& chunks, const Attributes& attributes,
                    std::string_view text) {
  const auto has_skipped_surface = [](const Chunk& chunk) {
    return chunk.warnings.contains(ParseWarning::ShortFace) ||
           chunk.warnings.contains(ParseWarning::Freeform);
  };
  return !attributes.positions.empty() && attributes.uvs.empty() &&
         std::ranges::none_of(chunks, has_skipped_surface) && !find_zero_fill(text);
}

void check_file_without_faces(const std::vector<Chunk>& chunks, const fs::path& file,
                              bool allows_no_faces) {
  for (const Chunk& chunk : chunks) {
    const auto found = chunk.warnings.find(ParseWarning::VertexIndex);
    if (found != chunk.warnings.end())
      throw Error({file, found->second.line}, found->second.text + ", and no face remains");
  }
  if (!allows_no_faces) throw Error({file}, "the file has no surfaces: no f statements");
}

std::vector<Chunk> read_chunks(const fs::path& file, ReadMode mode, const ImportOptions& options,
                               Attributes& attributes, Warnings& warnings) {
  const MappedFile mapped(file);
  const std::string_view text = get_utf8_text(mapped.get_text(), file);
  return parse_checking_zero_fill(text, file, warnings, [&] {
    std::vector<Chunk> chunks = parse_chunks(text, file, mode, options, attributes);
    if (std::ranges::all_of(chunks, std::ranges::empty, &Chunk::corners)) {
      check_file_without_faces(chunks, file,
                               mode == ReadMode::Full && is_point_cloud(chunks, attributes, text));
    }
    return chunks;
  });
}

bool has_smoothing(const std::vector<RunLayout>& layouts) {
  return std::ranges::any_of(layouts,
                             [](const RunLayout& run) { return run.smoothing_group != 0; });
}

void store_triangles(const Chunk& chunk, std::span<const RunLayout> layouts, ReadMode mode,
                     const fs::path& file, Geometry& geometry) {
  Triangulator triangulator(file);
  std::vector<Vec3> polygon;
  const auto triangulate_face = [&](std::span<const Corner> face) {
    if (face.size() == 3 || mode == ReadMode::GeometryOnly)
      return triangulator.triangulate_fan(face.size());
    polygon.clear();
    for (const Corner& corner : face)
      polygon.push_back(geometry.attributes.positions[corner.position]);
    return triangulator.triangulate_polygon(polygon);
  };

  const Corner* corners = chunk.corners.data();
  const uint32_t* corner_count = chunk.face_corner_counts.data();
  for (size_t run = 0; run < chunk.runs.size(); ++run) {
    size_t triangle_index = layouts[run].first_triangle;
    for (size_t i = 0; i < chunk.runs[run].face_count; ++i, corners += *corner_count++) {
      for (const TriangleIndices& triangle : triangulate_face({corners, *corner_count})) {
        for (int k = 0; k < 3; ++k) geometry.corners[3 * triangle_index + k] = corners[triangle[k]];
        if (!geometry.smoothing_groups.empty())
          geometry.smoothing_groups[triangle_index] = layouts[run].smoothing_group;
        if (!geometry.diagonal_masks.empty() && *corner_count > 3)
          geometry.diagonal_masks[triangle_index] = get_diagonal_mask(triangle, *corner_count);
        ++triangle_index;
      }
    }
  }
}

// One attribute of a mesh's vertices, or an empty vector if no vertex has it.
template <typename T>
std::vector<T> gather_attribute(const ZeroedBuffer<T>& values, uint32_t Corner::*index,
                                std::span<const Corner> corners,
                                const std::vector<uint32_t>& vertices) {
  const auto get_index = [&](size_t i) { return corners[vertices[i]].*index; };
  const auto has_value = [&](size_t i) { return get_index(i) != kInvalidIndex; };
  if (values.empty() || !any_of_items(vertices.size(), has_value)) return {};
  return tabulate(vertices.size(),
                  [&](size_t i) { return has_value(i) ? values[get_index(i)] : T{}; });
}

}  // namespace

Geometry read_geometry(const fs::path& file, ReadMode mode, const ImportOptions& options,
                       Warnings& warnings) {
  Geometry geometry;
  std::vector<Chunk> chunks = read_chunks(file, mode, options, geometry.attributes, warnings);
  std::set<ParseWarning> reported;
  for (const Chunk& chunk : chunks) {
    for (const auto& [warning, message] : chunk.warnings) {
      if (reported.insert(warning).second) warnings.add({file, message.line}, message.text);
    }
    std::ranges::copy(chunk.libraries, std::back_inserter(geometry.libraries));
    if (!geometry.invalid_position) geometry.invalid_position = chunk.invalid_position;
  }
  ZeroedBuffer<Vec4>& colors = geometry.attributes.colors;
  if (std::ranges::none_of(chunks, &Chunk::has_colors)) colors = {};
  decode_colors(colors, has_byte_range(colors) ? 255 : 1);

  const auto layouts = lay_out_runs(chunks, mode, geometry);
  if (geometry.groups.empty()) {
    check_mesh_size(geometry.attributes.positions.size(), 0, file);
    geometry.materials.emplace_back();
    geometry.object_names.emplace_back();
    return geometry;
  }
  const size_t triangle_count =
      geometry.groups.back().first_triangle + geometry.groups.back().triangle_count;
  check_mesh_size(triangle_count, 0, file);
  geometry.corners = ZeroedBuffer<Corner>(3 * triangle_count);
  if (options.keeps_diagonals) geometry.diagonal_masks = ZeroedBuffer<uint8_t>(triangle_count);
  if (std::ranges::any_of(chunks, &Chunk::lacks_normals) &&
      std::ranges::any_of(layouts, has_smoothing)) {
    geometry.smoothing_groups = ZeroedBuffer<uint32_t>(triangle_count);
  }
  run_in_parallel(chunks.size(), [&](size_t i) {
    store_triangles(std::exchange(chunks[i], {}), layouts[i], mode, file, geometry);
  });
  return geometry;
}

Mesh make_mesh(const Geometry& geometry, const TriangleGroup& group) {
  const auto corners = geometry.corners.subspan(3 * group.first_triangle, 3 * group.triangle_count);
  auto [vertices, triangles] = weld_corners(corners);
  const Attributes& attributes = geometry.attributes;
  Mesh mesh{.triangles = std::move(triangles)};
  mesh.positions = gather_attribute(attributes.positions, &Corner::position, corners, vertices);
  mesh.uvs[0] = gather_attribute(attributes.uvs, &Corner::uv, corners, vertices);
  mesh.normals = gather_attribute(attributes.normals, &Corner::normal, corners, vertices);
  mesh.colors = gather_attribute(attributes.colors, &Corner::position, corners, vertices);
  const auto has_color = [&](size_t i) { return mesh.colors[i].w != 0; };
  if (!any_of_items(mesh.colors.size(), has_color)) mesh.colors.clear();
  if (!geometry.diagonal_masks.empty()) {
    store_diagonals(geometry.diagonal_masks.subspan(group.first_triangle, group.triangle_count),
                    mesh);
  }
  if (group.topology != Topology::Polygons)
    convert_triangles_to_capsules(mesh, group.topology == Topology::Points);
  return mesh;
}

Mesh make_point_mesh(const Geometry& geometry) {
  const Attributes& attributes = geometry.attributes;
  Mesh mesh;
  mesh.positions.assign(attributes.positions.begin(), attributes.positions.end());
  mesh.colors.assign(attributes.colors.begin(), attributes.colors.end());
  convert_to_points(mesh);
  return mesh;
}

}  // namespace tiletrace::obj
