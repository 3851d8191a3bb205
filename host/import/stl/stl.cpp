#include "host/import/mesh/formats.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "host/import/mesh/validation.h"
#include "host/support/files.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little);
constexpr size_t kCommentSize = 80;
constexpr size_t kHeaderSize = kCommentSize + sizeof(uint32_t);
constexpr size_t kFacetSize = 4 * sizeof(Vec3) + 2;  // a normal, three corners, two attribute bytes

template <typename T>
T load_value(std::string_view bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

// Many binary files begin with "solid" too. They are detected by their size or, if truncated or
// padded, by the zero bytes in their count and first facet.
bool is_ascii(std::string_view bytes) {
  if (bytes.size() >= kHeaderSize &&
      bytes.size() == kHeaderSize + kFacetSize * load_value<uint32_t>(bytes, kCommentSize)) {
    return false;
  }
  const std::string_view prefix = bytes.substr(0, kHeaderSize + kFacetSize);
  if (prefix.size() >= kHeaderSize && prefix.find('\0', kCommentSize) != std::string_view::npos) {
    return bytes.starts_with("\xFF\xFE");  // get_utf8_text reports UTF-16
  }
  std::string_view text = skip_bom(bytes);
  const std::string word = to_lowercase(consume_word(text).substr(0, 5));
  return word == "solid" || word == "facet";
}

// An interrupted write leaves zero bytes in place of facets. One such facet among others is only
// a degenerate triangle.
void check_zero_fill(std::string_view bytes, size_t triangle_count, const fs::path& path,
                     Warnings& warnings) {
  const std::string_view facets = bytes.substr(kHeaderSize, triangle_count * kFacetSize);
  const auto starts_zero_fill = [&](size_t i) {
    return facets.substr(i * kFacetSize, 2 * kFacetSize).find_first_not_of('\0') ==
           std::string_view::npos;
  };
  if (!any_of_items(triangle_count, starts_zero_fill)) return;
  size_t first = 0;
  while (!starts_zero_fill(first)) ++first;
  warnings.add({path}, fmt::format("the data from triangle {} of {} is NUL bytes, so the file is "
                                   "probably truncated or corrupt and faces are missing",
                                   first + 1, triangle_count));
}

std::vector<Vec3> read_binary(std::string_view bytes, const fs::path& path, Warnings& warnings) {
  if (bytes.empty()) throw Error({path}, "the file is empty");
  if (bytes.size() < kHeaderSize) throw Error({path}, "the file is shorter than an STL header");
  size_t triangle_count = load_value<uint32_t>(bytes, kCommentSize);
  const size_t stored_count = (bytes.size() - kHeaderSize) / kFacetSize;
  // A streaming exporter cannot seek back to write the triangle count.
  if (triangle_count == 0 && (bytes.size() - kHeaderSize) % kFacetSize == 0)
    triangle_count = stored_count;
  if (triangle_count != stored_count) {
    const std::string message =
        fmt::format("the header's triangle count is {}, but the file size implies {}",
                    triangle_count, stored_count);
    if (triangle_count > stored_count)
      throw Error({path}, "truncated, or not an STL file: " + message);
    warnings.add({path}, message);
  }
  check_mesh_size(triangle_count, 0, path);
  check_zero_fill(bytes, triangle_count, path, warnings);
  return tabulate(3 * triangle_count, [&](size_t i) {
    return load_value<Vec3>(bytes, kHeaderSize + i / 3 * kFacetSize + (i % 3 + 1) * sizeof(Vec3));
  });
}

// A facet's attribute word holds three 5-bit sRGB components and a flag. A header with "COLOR="
// selects Materialise Magics's convention: red is lowest, and a set flag means the header's color.
// Otherwise it is VisCAM's: blue is lowest, and a set flag means that the color is valid.
std::vector<Vec4> read_corner_colors(std::string_view bytes, size_t triangle_count) {
  constexpr std::string_view kColorKey = "COLOR=";
  constexpr uint16_t kFlag = 0x8000;
  const auto get_attribute = [&](size_t triangle) {
    return load_value<uint16_t>(bytes, kHeaderSize + (triangle + 1) * kFacetSize - 2);
  };
  const size_t key_offset = bytes.substr(0, kCommentSize - 3).find(kColorKey);
  const bool is_magics = key_offset != std::string_view::npos;
  // Most exporters write 0 for no color, which would be black in Magics's convention.
  const bool has_facet_colors = any_of_items(triangle_count, [&](size_t i) {
    return (get_attribute(i) & (is_magics ? UINT16_MAX : kFlag)) != 0;
  });
  Vec3 default_color = Material().color.value;
  if (is_magics) {
    const auto rgb = load_value<std::array<uint8_t, 3>>(bytes, key_offset + kColorKey.size());
    const auto decode = [&](int i) { return srgb_to_linear(static_cast<float>(rgb[i]) / 255); };
    default_color = {decode(0), decode(1), decode(2)};
  }
  if (!has_facet_colors && (!is_magics || default_color == splat(0))) return {};
  std::array<float, 32> levels{};
  for (size_t i = 0; i < levels.size(); ++i) levels[i] = srgb_to_linear(static_cast<float>(i) / 31);
  return tabulate(3 * triangle_count, [&](size_t corner) {
    const uint16_t bits = get_attribute(corner / 3);
    if (!has_facet_colors || ((bits & kFlag) != 0) == is_magics) return with_w(default_color, 1);
    const float low = levels[bits & 31];
    const float high = levels[bits >> 10 & 31];
    return Vec4{is_magics ? low : high, levels[bits >> 5 & 31], is_magics ? high : low, 1};
  });
}

// The name extends to the line end, unless the entire solid is on one line.
size_t measure_solid_name(std::string_view text) {
  size_t end = 0;
  while (end < text.size() && !is_line_end(text[end]) &&
         !text.substr(end).starts_with("facet normal"))
    ++end;
  return end;
}

// The name of an ASCII file's first solid, or else the file's stem.
std::string read_object_name(std::string_view bytes, const fs::path& path) {
  std::string_view text = skip_bom(bytes);
  if (is_ascii(bytes) && equals_ignoring_case(consume_word(text), "solid")) {
    const std::string_view name = trim_whitespace(text.substr(0, measure_solid_name(text)));
    if (!name.empty()) return std::string(name);
  }
  return path.stem().string();
}

// Reads the facets that begin in one chunk of the text, continuing past its end to finish the last
// facet.
class AsciiReader {
 public:
  AsciiReader(std::string_view text, std::string_view chunk, const fs::path& path)
      : text_(text),
        remaining_(text.substr(chunk.data() - text.data())),
        chunk_end_(chunk.data() + chunk.size()),
        is_first_chunk_(chunk.data() == text.data()),
        path_(path) {}

  std::vector<Vec3> read_facets() {
    advance_token();
    // Skip the tokens that belong to the previous chunk's last facet.
    while (!is_first_chunk_ && is_in_chunk() && !is_keyword("facet") && !is_solid_line())
      advance_token();
    while (is_in_chunk() || !(token_.empty() || is_keyword("facet") || is_solid_line())) {
      if (is_solid_line()) {
        skip_name();
      } else {
        read_facet();
      }
    }
    return std::move(corners_);
  }

 private:
  void advance_token() { token_ = consume_word(remaining_); }
  bool is_in_chunk() const { return !token_.empty() && token_.data() < chunk_end_; }
  bool is_keyword(std::string_view keyword) const {
    return token_ == keyword || equals_ignoring_case(token_, keyword);
  }

  bool is_solid_line() const {
    return equals_ignoring_case(token_.substr(0, 5), "solid") ||
           equals_ignoring_case(token_.substr(0, 8), "endsolid") || is_keyword("end") ||
           is_keyword("color");
  }

  void skip_name() {
    remaining_.remove_prefix(measure_solid_name(remaining_));
    advance_token();
  }

  void expect_keyword(std::string_view keyword) {
    if (token_.empty()) throw_error("the file ends in the middle of a facet");
    if (!is_keyword(keyword))
      throw_error("expected '" + std::string(keyword) + "', but found " + quote_excerpt(token_));
    advance_token();
  }

  float read_number() {
    const std::optional<double> value = parse_double(token_);
    if (!value && !is_non_finite_word(token_)) throw_error(describe_invalid_number(token_));
    advance_token();
    return static_cast<float>(value.value_or(NAN));
  }

  void read_facet() {
    expect_keyword("facet");
    // The normal may be missing, or NaN.
    for (int i = 0; i < 4 && !is_keyword("outer"); ++i) advance_token();
    expect_keyword("outer");
    expect_keyword("loop");
    for (int corner = 0; corner < 3; ++corner) {
      expect_keyword("vertex");
      corners_.push_back({read_number(), read_number(), read_number()});
    }
    expect_keyword("endloop");
    expect_keyword("endfacet");
  }

  [[noreturn]] void throw_error(const std::string& message) const {
    throw Error({path_, get_line_number(text_, token_.data() - text_.data())}, message);
  }

  std::string_view text_;
  std::string_view remaining_;
  std::string_view token_;
  const char* chunk_end_;
  bool is_first_chunk_;
  const fs::path& path_;
  std::vector<Vec3> corners_;
};

std::vector<Vec3> read_ascii(std::string_view text, const fs::path& path, Warnings& warnings) {
  const std::vector<std::string_view> chunks = split_into_chunks(text, kTextChunkSize);
  std::vector<std::vector<Vec3>> parts(chunks.size());
  const std::string_view unpadded = text.substr(0, text.find_last_not_of('\0') + 1);
  parse_checking_zero_fill(unpadded, path, warnings, [&] {
    run_in_parallel(chunks.size(),
                    [&](size_t i) { parts[i] = AsciiReader(text, chunks[i], path).read_facets(); });
  });
  text = trim_whitespace(text);
  if (text.size() >= 8 && equals_ignoring_case(text.substr(text.size() - 8), "endfacet")) {
    warnings.add({path}, "endsolid is missing; the file may be truncated");
  }
  return concatenate(parts);
}

std::optional<InvalidPosition> find_invalid_position(const std::vector<Vec3>& corners) {
  if (!any_of_items(corners.size(), [&](size_t i) { return !is_valid_position(corners[i]); }))
    return std::nullopt;
  const size_t corner = std::ranges::find_if_not(corners, is_valid_position) - corners.begin();
  return InvalidPosition{fmt::format("a vertex of triangle {}", corner / 3 + 1)};
}

}  // namespace

Scene import_stl(const fs::path& path, const ImportOptions&, Warnings& warnings) {
  const MappedFile mapped(path);
  const std::string_view bytes = mapped.get_text();
  Scene scene{.materials = {Material()}};
  Mesh& mesh = add_single_shape(scene, read_object_name(bytes, path), 1)[0];
  mesh.positions = is_ascii(bytes) ? read_ascii(get_utf8_text(bytes, path), path, warnings)
                                   : read_binary(bytes, path, warnings);
  if (mesh.positions.empty()) throw Error({path}, "the file has no surfaces: no facets");
  check_mesh_size(mesh.positions.size() / 3, 0, path);
  mesh.triangles = make_sequential_triangles(mesh.positions.size() / 3);
  if (!is_ascii(bytes)) mesh.colors = read_corner_colors(bytes, mesh.triangles.size());
  use_vertex_colors(mesh, scene.materials[0]);
  if (const auto invalid = find_invalid_position(mesh.positions))
    drop_invalid_triangles({&mesh, 1}, *invalid, path, warnings);
  return scene;
}

}  // namespace tiletrace
