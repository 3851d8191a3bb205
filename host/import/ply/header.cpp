#include "host/import/ply/header.h"

#include <algorithm>

#include "host/support/text.h"

namespace tiletrace::ply {
namespace {

constexpr std::pair<std::string_view, Type> kTypes[] = {
    {"char", Type::Int8},     {"int8", Type::Int8},     {"uchar", Type::Uint8},
    {"uint8", Type::Uint8},   {"short", Type::Int16},   {"int16", Type::Int16},
    {"ushort", Type::Uint16}, {"uint16", Type::Uint16}, {"int", Type::Int32},
    {"int32", Type::Int32},   {"uint", Type::Uint32},   {"uint32", Type::Uint32},
    {"int64", Type::Int64},   {"uint64", Type::Uint64}, {"float", Type::Float},
    {"float32", Type::Float}, {"double", Type::Double}, {"float64", Type::Double},
};

constexpr std::pair<std::string_view, Format> kFormats[] = {
    {"ascii", Format::Ascii},
    {"binary_little_endian", Format::LittleEndian},
    {"binary_big_endian", Format::BigEndian},
};

template <typename Table>
auto find_by_name(const Table& table, std::string_view word, const char* label,
                  const Location& location) {
  for (const auto& [name, value] : table) {
    if (equals_ignoring_case(name, word)) return value;
  }
  throw Error(location, std::string("unknown ") + label + " " + quote_excerpt(word));
}

Element read_element(std::string_view remaining, const Location& location) {
  Element element{.name = to_lowercase(consume_word(remaining))};
  const std::string_view word = consume_word(remaining);
  const int64_t count = parse_integer(word).value_or(-1);
  if (count < 0) throw Error(location, "invalid element count " + quote_excerpt(word));
  element.count = count;
  return element;
}

Property read_property(std::string_view remaining, const Location& location) {
  Property property;
  std::string_view word = consume_word(remaining);
  if (equals_ignoring_case(word, "list")) {
    property.length_type = find_by_name(kTypes, consume_word(remaining), "type", location);
    word = consume_word(remaining);
  }
  property.type = find_by_name(kTypes, word, "type", location);
  property.name = to_lowercase(consume_word(remaining));
  return property;
}

// Binary data may begin with the byte of a line feed, which is not part of a CR LF if the header's
// lines end in CR.
std::string_view find_body(std::string_view last_line, std::string_view remaining,
                           bool ends_in_cr) {
  const char* line_end = last_line.data() + last_line.size();
  const bool consumed_body_byte = ends_in_cr && remaining.data() - line_end == 2;
  return consumed_body_byte ? std::string_view(remaining.data() - 1, remaining.size() + 1)
                            : remaining;
}

}  // namespace

std::optional<size_t> Element::find_property(Names names, bool is_list) const {
  for (size_t i = 0; i < properties.size(); ++i) {
    const Property& property = properties[i];
    if (property.length_type.has_value() == is_list && std::ranges::count(names, property.name))
      return i;
  }
  return std::nullopt;
}

Header read_header(std::string_view bytes, const std::filesystem::path& file) {
  Header header{.file = file, .text = get_utf8_text(bytes, file)};
  if (header.text.empty()) throw Error({file}, "the file is empty");
  std::string_view remaining = header.text;
  if (!equals_ignoring_case(consume_word(remaining), "ply")) {
    throw Error({file}, "not a PLY file: it does not begin with 'ply'");
  }
  Location location{file, get_line_number(header.text, header.text.size() - remaining.size())};
  bool has_format = false;
  for (; !remaining.empty(); ++location.line) {
    const std::string_view line = consume_line(remaining);
    std::string_view words = line;
    const std::string keyword = to_lowercase(consume_word(words));
    if (keyword == "format") {
      header.format = find_by_name(kFormats, consume_word(words), "format", location);
      has_format = true;
    } else if (keyword == "element") {
      header.elements.push_back(read_element(words, location));
    } else if (keyword == "property") {
      if (header.elements.empty()) throw Error(location, "a property comes before any element");
      header.elements.back().properties.push_back(read_property(words, location));
    } else if (keyword == "comment" && equals_ignoring_case(consume_word(words), "TextureFile")) {
      header.textures.push_back({std::string(trim_whitespace(words)), location.line});
    } else if (keyword == "end_header") {
      if (!has_format) throw Error(location, "the header has no format line");
      header.body = find_body(line, remaining, *(line.data() - 1) == '\r');
      return header;
    }
  }
  throw Error({file}, "the file ends before end_header");
}

}  // namespace tiletrace::ply
