// Detects corrupt data in mesh files, and removes what cannot be rendered.
#pragma once

#include <optional>
#include <span>

#include "host/import/mesh/common.h"

namespace tiletrace {

// Matches the C libraries' representations of NaN and infinity, such as -nan(ind) and 1.#INF.
bool is_non_finite_word(std::string_view word);

// False for NaN, and for magnitudes that the scene build rejects, such as the sentinel FLT_MAX.
inline bool is_valid_position(Vec3 position) {
  constexpr float kMaxCoordinate = 3e14F;
  return is_finite(position) && max_component(abs(position)) <= kMaxCoordinate;
}

// The first invalid position of a file.
struct InvalidPosition {
  std::string vertex_label;  // such as "vertex 7"
  size_t line = 0;
};

// Removes the triangles and capsules that have an invalid position, replaces those positions with a
// valid one, and adds one warning. A mesh may become empty. Throws Error if all do.
void drop_invalid_triangles(std::span<Mesh> meshes, const InvalidPosition& first_invalid,
                            const std::filesystem::path& file, Warnings& warnings);

// Adds a warning if the scene consists of triangles alone, and all of them are degenerate.
void check_surface_area(const Scene& scene, const std::filesystem::path& file, Warnings& warnings);

// Describes the first run of NUL bytes in a text file. An interrupted write or download leaves
// such a run in place of the data. A single NUL is only a string terminator.
std::optional<LocatedText> find_zero_fill(std::string_view text);

// Returns parse(). Zero-filled text adds a warning, or is appended to an Error as its likely cause.
template <typename Parse>
auto parse_checking_zero_fill(std::string_view text, const std::filesystem::path& file,
                              Warnings& warnings, const Parse& parse) {
  const std::optional<LocatedText> zero_fill = find_zero_fill(text);
  if (!zero_fill) return parse();
  warnings.add({file, zero_fill->line}, zero_fill->text);
  try {
    return parse();
  } catch (const Error& error) {
    throw Error(std::string(error.what()) + "; at line " + std::to_string(zero_fill->line) + ", " +
                zero_fill->text);
  }
}

}  // namespace tiletrace
