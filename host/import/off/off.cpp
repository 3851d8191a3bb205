// Geomview's Object File Format, in its text form.
#include <fmt/core.h>

#include <cmath>

#include "host/import/mesh/formats.h"
#include "host/import/mesh/triangulate.h"
#include "host/import/mesh/validation.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

class OffReader {
 public:
  OffReader(std::string_view text, const fs::path& path, Warnings& warnings)
      : remaining_(text), path_(path), warnings_(warnings) {}

  Mesh read_mesh() {
    read_keyword();
    if (trim_whitespace(line_).empty()) advance_line("the vertex and face counts");
    const size_t vertex_count = read_integer("a vertex count");
    const size_t face_count = read_integer("a face count");
    for (size_t i = 0; i < vertex_count; ++i) read_vertex();
    for (size_t i = 0; i < face_count; ++i) read_face();
    if (find_line())
      warnings_.add({path_, line_number_},
                    "ignoring data after the last face that the header declares");
    if (mesh_.triangles.empty()) throw Error({path_}, "the file has no surfaces: no faces");
    check_mesh_size(mesh_.triangles.size(), mesh_.positions.size(), path_);
    if (!face_colors_.empty() && mesh_.colors.empty()) apply_face_colors();
    decode_colors(mesh_.colors, has_byte_range(mesh_.colors) ? 255 : 1);
    if (invalid_position_)
      drop_invalid_triangles({&mesh_, 1}, *invalid_position_, path_, warnings_);
    return std::move(mesh_);
  }

 private:
  [[noreturn]] void throw_error(const std::string& message) const {
    throw Error({path_, line_number_}, message);
  }

  // Moves to the next line that is neither blank nor a comment.
  bool find_line() {
    for (line_ = {}; line_.empty() && !remaining_.empty(); ++line_number_) {
      line_ = consume_line(remaining_);
      line_ = trim_whitespace(line_.substr(0, line_.find('#')));
    }
    return !line_.empty();
  }

  void advance_line(std::string_view expected) {
    if (!find_line()) throw_error(fmt::format("the file is truncated: expected {}", expected));
  }

  // The keyword is optional. In ModelNet's files, no space separates it from the vertex count.
  void read_keyword() {
    advance_line("the keyword OFF");
    if (is_digit(line_.front())) return;
    const std::string header = to_lowercase(line_);
    std::string_view rest = header;
    const auto consume_prefix = [&rest](std::string_view prefix) {
      const bool is_present = rest.starts_with(prefix);
      if (is_present) rest.remove_prefix(prefix.size());
      return is_present;
    };
    consume_prefix("st");
    has_colors_ = consume_prefix("c");
    has_normals_ = consume_prefix("n");
    has_colors_ |= consume_prefix("c");
    if (!consume_prefix("off") || rest.ends_with("binary"))
      throw_error("expected OFF, COFF, NOFF or CNOFF in text form, but found " +
                  quote_excerpt(line_));
    line_.remove_prefix(line_.size() - rest.size());
  }

  size_t read_integer(std::string_view expected, size_t max_value = UINT32_MAX) {
    const std::string_view word = consume_word(line_);
    const std::optional<int64_t> value = parse_integer(word);
    if (value && *value >= 0 && static_cast<size_t>(*value) <= max_value) return *value;
    throw_error(fmt::format("expected {} from 0 to {}, but found {}", expected, max_value,
                            word.empty() ? "the end of the line" : quote_excerpt(word)));
  }

  float read_number() {
    const std::string_view word = consume_word(line_);
    const std::optional<double> value = parse_double(word);
    if (!value && !is_non_finite_word(word)) throw_error(describe_invalid_number(word));
    return static_cast<float>(value.value_or(NAN));
  }

  Vec3 read_vector() { return {read_number(), read_number(), read_number()}; }

  Vec3 read_attribute() {
    const Vec3 value = read_vector();
    return is_finite(value) ? value : splat(0);
  }

  void read_vertex() {
    advance_line("another vertex");
    mesh_.positions.push_back(read_vector());
    if (!invalid_position_ && !is_valid_position(mesh_.positions.back()))
      invalid_position_ = {fmt::format("vertex {}", mesh_.positions.size() - 1), line_number_};
    if (has_normals_) mesh_.normals.push_back(normalize_or(read_attribute(), splat(0)));
    if (has_colors_) mesh_.colors.push_back(with_w(read_attribute(), 1));
  }

  void read_face() {
    advance_line("another face");
    if (mesh_.positions.empty()) throw_error("the file has faces but no vertices");
    corners_.clear();
    polygon_.clear();
    for (size_t count = read_integer("a corner count"); count > 0; --count) {
      corners_.push_back(read_integer("a vertex index", mesh_.positions.size() - 1));
      polygon_.push_back(mesh_.positions[corners_.back()]);
    }
    if (corners_.size() < 3) return;
    const size_t first_triangle = mesh_.triangles.size();
    for (const auto& [a, b, c] : triangulator_.triangulate_polygon(polygon_))
      mesh_.triangles.push_back({corners_[a], corners_[b], corners_[c]});
    // A single number is an index into a color map that the file does not contain.
    std::string_view rest = line_;
    consume_word(rest);
    if (consume_word(rest).empty()) return;
    face_colors_.resize(first_triangle);
    face_colors_.resize(mesh_.triangles.size(), read_attribute());
  }

  // Gives each triangle its own vertices. Faces without a color are white.
  void apply_face_colors() {
    face_colors_.resize(mesh_.triangles.size());
    const size_t corner_count = 3 * mesh_.triangles.size();
    for (std::vector<Vec3>* values : {&mesh_.positions, &mesh_.normals}) {
      *values = tabulate(values->empty() ? 0 : corner_count,
                         [&](size_t i) { return (*values)[mesh_.triangles[i / 3][i % 3]]; });
    }
    mesh_.triangles = make_sequential_triangles(mesh_.triangles.size());
    const bool has_bytes = std::ranges::any_of(
        face_colors_, [](const auto& color) { return color && max_component(*color) >= 2; });
    mesh_.colors = tabulate(corner_count, [&](size_t i) {
      return with_w(face_colors_[i / 3].value_or(splat(has_bytes ? 255 : 1)), 1);
    });
  }

  std::string_view remaining_;
  std::string_view line_;
  size_t line_number_ = 0;
  const fs::path& path_;
  Warnings& warnings_;
  bool has_normals_ = false;
  bool has_colors_ = false;
  Mesh mesh_;
  std::vector<std::optional<Vec3>> face_colors_;  // by triangle
  std::optional<InvalidPosition> invalid_position_;
  Triangulator triangulator_{path_};
  std::vector<uint32_t> corners_;
  std::vector<Vec3> polygon_;
};

}  // namespace

Scene import_off(const fs::path& path, const ImportOptions&, Warnings& warnings) {
  const MappedFile file(path);
  const std::string_view text = get_utf8_text(file.get_text(), path);
  Scene scene{.materials = {Material()}};
  Mesh& mesh = add_single_shape(scene, path.stem().string(), 1)[0];
  mesh = parse_checking_zero_fill(text, path, warnings,
                                  [&] { return OffReader(text, path, warnings).read_mesh(); });
  use_vertex_colors(mesh, scene.materials[0]);
  return scene;
}

}  // namespace tiletrace
