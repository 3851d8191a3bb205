#include "host/import/mesh/validation.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/support/text.h"

namespace tiletrace {
namespace {

using Corners = std::array<uint32_t, 3>;

// Returns the number of removed triangles and capsules.
size_t remove_invalid_primitives(Mesh& mesh) {
  const auto is_invalid = [&](const auto& corners) {
    return !std::ranges::all_of(corners,
                                [&](uint32_t i) { return is_valid_position(mesh.positions[i]); });
  };
  const size_t removed_count =
      std::erase_if(mesh.triangles, is_invalid) + std::erase_if(mesh.capsules, is_invalid);
  Vec3 replacement = splat(0);
  if (!mesh.triangles.empty()) replacement = mesh.positions[mesh.triangles[0][0]];
  if (!mesh.capsules.empty()) replacement = mesh.positions[mesh.capsules[0][0]];
  for (Vec3& position : mesh.positions) {
    if (!is_valid_position(position)) position = replacement;
  }
  return removed_count;
}

bool has_area(const Mesh& mesh) {
  if (!mesh.capsules.empty()) return true;
  // Rounding leaves an angle of about this many radians between collinear edges.
  constexpr float kMinAngle = 1e-6F;
  return std::ranges::any_of(mesh.triangles, [&](const Corners& corners) {
    const auto get_edge = [&](int corner) {
      return normalize_or(mesh.positions[corners[corner]] - mesh.positions[corners[0]], splat(0));
    };
    return length(cross(get_edge(1), get_edge(2))) > kMinAngle;
  });
}

}  // namespace

bool is_non_finite_word(std::string_view word) {
  const std::string text = to_lowercase(word);
  return std::ranges::any_of(std::array{"nan", "inf", ".#"}, [&](const char* marker) {
    return text.find(marker) != std::string::npos;
  });
}

void drop_invalid_triangles(std::span<Mesh> meshes, const InvalidPosition& first_invalid,
                            const std::filesystem::path& file, Warnings& warnings) {
  size_t total_count = 0;
  size_t dropped_count = 0;
  const bool has_capsules = !std::ranges::all_of(meshes, std::ranges::empty, &Mesh::capsules);
  for (Mesh& mesh : meshes) {
    total_count += mesh.triangles.size() + mesh.capsules.size();
    dropped_count += remove_invalid_primitives(mesh);
  }
  const Location location{file, first_invalid.line};
  const std::string message = fmt::format(
      "the position of {} is not finite or is out of range; dropped {} of {} {} for such "
      "positions",
      first_invalid.vertex_label, dropped_count, total_count,
      has_capsules ? "primitives" : "triangles");
  if (dropped_count == total_count) throw Error(location, message);
  warnings.add(location, message);
}

void check_surface_area(const Scene& scene, const std::filesystem::path& file, Warnings& warnings) {
  if (!scene.spheres.empty()) return;
  size_t triangle_count = 0;
  for (const Shape& shape : scene.shapes) {
    if (!shape.spheres.empty() || std::ranges::any_of(shape.meshes, has_area)) return;
    for (const Mesh& mesh : shape.meshes) triangle_count += mesh.triangles.size();
  }
  if (triangle_count == 0) return;
  warnings.add({file}, fmt::format("no face has any area: {0} of {0} triangles are degenerate, "
                                   "with collinear or coincident vertices",
                                   triangle_count));
}

std::optional<LocatedText> find_zero_fill(std::string_view text) {
  constexpr std::string_view kTwoNuls("\0\0", 2);
  const size_t block_count = (text.size() + kTextChunkSize - 1) / kTextChunkSize;
  std::vector<size_t> offsets(block_count);
  run_in_parallel(block_count, [&](size_t i) {
    offsets[i] = text.substr(0, (i + 1) * kTextChunkSize + 1).find(kTwoNuls, i * kTextChunkSize);
  });
  const size_t begin = offsets.empty() ? std::string_view::npos : std::ranges::min(offsets);
  if (begin == std::string_view::npos) return std::nullopt;
  const size_t end = std::min(text.find_first_not_of('\0', begin), text.size());
  return LocatedText{fmt::format("the text contains {} NUL bytes, so the file is probably "
                                 "truncated or corrupt and data is missing",
                                 end - begin),
                     get_line_number(text, begin)};
}

}  // namespace tiletrace
