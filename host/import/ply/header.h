// The header of a PLY file.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "host/import/mesh/common.h"

namespace tiletrace::ply {

enum class Format : uint8_t { Ascii, LittleEndian, BigEndian };
enum class Type : uint8_t {
  Int8,
  Uint8,
  Int16,
  Uint16,
  Int32,
  Uint32,
  Int64,
  Uint64,
  Float,
  Double
};

inline size_t get_type_size(Type type) {
  constexpr uint8_t kSizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 4, 8};
  return kSizes[static_cast<int>(type)];
}

struct Property {
  std::string name;  // in lower case
  Type type = Type::Float;
  std::optional<Type> length_type;  // only a list has one
};

struct Element {
  std::string name;  // in lower case
  size_t count = 0;
  std::vector<Property> properties;

  // The index of the first scalar or list property with one of these names.
  using Names = std::initializer_list<std::string_view>;
  std::optional<size_t> find_property(Names names, bool is_list = false) const;
};

struct Header {
  std::filesystem::path file;
  Format format = Format::Ascii;
  std::vector<Element> elements;
  std::vector<LocatedText> textures;  // from "comment TextureFile"
  std::string_view text;              // the entire file
  std::string_view body;
};

Header read_header(std::string_view bytes, const std::filesystem::path& file);

}  // namespace tiletrace::ply
