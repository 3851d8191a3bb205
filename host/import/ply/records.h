// Splits a PLY file's body into blocks of records, and reads their values and elements.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "host/import/import.h"
#include "host/import/mesh/triangulate.h"
#include "host/import/mesh/validation.h"
#include "host/import/ply/header.h"
#include "host/support/text.h"

namespace tiletrace::ply {

// Records of one element, which can be read independently of the others.
struct Block {
  std::string_view data;  // begins with the first record, and may extend past the last
  size_t first_record = 0;
  size_t record_count = 0;
};

// The blocks of each element. Checks that the file is long enough to hold every record, and
// warns if it holds more.
std::vector<std::vector<Block>> find_blocks(const Header& header, Warnings& warnings);

class Cursor {
 public:
  Cursor(const Header& header, std::string_view data)
      : header_(header),
        remaining_(data),
        is_ascii_(header.format == Format::Ascii),
        swaps_bytes_((header.format == Format::BigEndian) !=
                     (std::endian::native == std::endian::big)) {}

  // In an ASCII file, each record is one line.
  void begin_record() {
    if (!is_ascii_) return;
    do {
      line_ = consume_line(remaining_);
    } while (!remaining_.empty() && trim_whitespace(line_).empty());
  }

  double read_value(Type type) {
    if (is_ascii_) return read_word();
    switch (type) {
      case Type::Int8: return load_value<int8_t>();
      case Type::Uint8: return load_value<uint8_t>();
      case Type::Int16: return load_value<int16_t>();
      case Type::Uint16: return load_value<uint16_t>();
      case Type::Int32: return load_value<int32_t>();
      case Type::Uint32: return load_value<uint32_t>();
      case Type::Int64: return static_cast<double>(load_value<int64_t>());
      case Type::Uint64: return static_cast<double>(load_value<uint64_t>());
      case Type::Float: return load_value<float>();
      default: return load_value<double>();
    }
  }

  // The property's value count in this record: a list's length, or 1.
  size_t read_length(const Property& property) {
    if (!property.length_type) return 1;
    const double length = read_value(*property.length_type);
    const size_t remaining_size = is_ascii_ ? line_.size() : remaining_.size();
    if (!(length >= 0 && length <= static_cast<double>(remaining_size))) throw_invalid_length();
    return static_cast<size_t>(length);
  }

  void skip_property(const Property& property) {
    const size_t length = read_length(property);
    if (!is_ascii_) take_bytes(length * get_type_size(property.type));
    for (size_t i = 0; is_ascii_ && i < length; ++i) consume_word(line_);
  }

  std::string_view get_remaining() const { return remaining_; }

  // The current record's line, or 0 in a binary file. Linear in the record's offset.
  size_t compute_line_number() const;

  [[noreturn]] void throw_error(const std::string& message) const;

 private:
  const char* take_bytes(size_t size) {
    if (size > remaining_.size()) throw_invalid_length();
    remaining_.remove_prefix(size);
    return remaining_.data() - size;
  }

  template <typename T>
  T load_value() {
    std::array<char, sizeof(T)> bytes;
    std::memcpy(bytes.data(), take_bytes(sizeof(T)), sizeof(T));
    if (swaps_bytes_) [[unlikely]]
      return swap_bytes<T>(bytes);
    return std::bit_cast<T>(bytes);
  }

  template <typename T>
  static T swap_bytes(std::array<char, sizeof(T)> bytes) {
    std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
  }

  double read_word();
  [[noreturn]] void throw_invalid_length() const;

  const Header& header_;
  std::string_view remaining_;
  std::string_view line_;
  bool is_ascii_;
  bool swaps_bytes_;
};

// Each attribute is empty, or has one entry per triangle.
struct Faces {
  std::vector<TriangleIndices> triangles;
  std::vector<std::array<Vec2, 3>> uvs;
  std::vector<Vec4> colors;        // linear
  std::vector<uint32_t> textures;  // in Header::textures, or kInvalidIndex
  std::vector<float> scalars;
  std::vector<uint8_t> diagonal_masks;  // see get_diagonal_mask
  size_t short_face_count = 0;          // skipped faces with fewer than 3 vertices
  bool has_non_finite_attribute = false;
};

// Each attribute is empty, or has one entry per edge.
struct Edges {
  std::vector<uint32_t> vertices;  // two for each edge
  std::vector<Vec4> colors;        // linear
  std::vector<float> scalars;
};

struct Vertices {
  Mesh mesh;  // without triangles
  std::optional<InvalidPosition> invalid_position;
};

// Positions are relative to options.origin, and colors linear.
Vertices read_vertices(const Header& header, const Element& element, std::span<const Block> blocks,
                       const ImportOptions& options, Warnings& warnings);

// Takes a "face" or a "tristrips" element.
Faces read_faces(const Header& header, const Element& element, std::span<const Block> blocks,
                 std::span<const Vec3> positions, const ImportOptions& options, Warnings& warnings);

// Omits the edges whose two vertices are the same.
Edges read_edges(const Header& header, const Element& element, std::span<const Block> blocks,
                 size_t vertex_count, const ImportOptions& options, Warnings& warnings);

}  // namespace tiletrace::ply
