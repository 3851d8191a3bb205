#include "host/import/fbx/records.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "host/import/mesh/common.h"
#include "host/support/text.h"

namespace tiletrace::fbx {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBinarySignature = "Kaydara FBX Binary";
constexpr size_t kVersionOffset = 23;
constexpr uint32_t kFirstVersionWith64BitOffsets = 7500;
constexpr uint32_t kMaxRecordDepth = 64;
constexpr size_t kMaxDeflateRatio = 1032;

template <class T>
T load_value(const char* data) {
  T value;
  std::memcpy(&value, data, sizeof value);
  return value;
}

// Type codes are uppercase for a number, and lowercase for an array. Others have the size 0.
size_t get_number_size(char type) {
  const size_t index = std::string_view("bcyifld").find(to_lowercase(type));
  return index == std::string_view::npos ? 0 : std::array{1, 1, 2, 4, 4, 8, 8}[index];
}

Value load_number(char type, const char* data) {
  const auto make_integer = [](int64_t value) {
    return Value{.integer = value, .number = static_cast<double>(value)};
  };
  switch (to_lowercase(type)) {
    case 'f': return {.number = load_value<float>(data)};
    case 'd': return {.number = load_value<double>(data)};
    case 'l': return make_integer(load_value<int64_t>(data));
    case 'i': return make_integer(load_value<int32_t>(data));
    case 'y': return make_integer(load_value<int16_t>(data));
    default: return make_integer(*data & 1);
  }
}

class BinaryParser {
 public:
  BinaryParser(std::string_view bytes, const fs::path& path) : bytes_(bytes), path_(path) {
    has_wide_offsets_ = read_number<uint32_t>() >= kFirstVersionWith64BitOffsets;
  }

  // A list ends with a record of zeros, or at `end`.
  void parse_children(Record& parent, size_t end, uint32_t depth) {
    if (depth > kMaxRecordDepth) throw_error();
    while (offset_ < end) {
      const uint64_t record_end = read_offset();
      if (record_end == 0) return;
      const uint64_t value_count = read_offset();
      read_offset();
      Record& record = parent.children.emplace_back();
      record.name = read_bytes(read_number<uint8_t>());
      for (uint64_t i = 0; i < value_count; ++i) record.values.push_back(read_value());
      if (record_end > end) throw_error();
      parse_children(record, record_end, depth + 1);
      if (record_end < offset_) throw_error();
      offset_ = record_end;
    }
  }

 private:
  [[noreturn]] void throw_error() const {
    throw Error({path_}, fmt::format("the file is truncated or corrupt at byte {}", offset_));
  }

  std::string_view read_bytes(size_t size) {
    if (offset_ + size > bytes_.size()) throw_error();
    offset_ += size;
    return bytes_.substr(offset_ - size, size);
  }

  template <class T>
  T read_number() {
    return load_value<T>(read_bytes(sizeof(T)).data());
  }

  uint64_t read_offset() {
    return has_wide_offsets_ ? read_number<uint64_t>() : read_number<uint32_t>();
  }

  Value read_value() {
    const char type = read_number<char>();
    if (type == 'S' || type == 'R')
      return {.kind = Value::Kind::String, .bytes = read_bytes(read_number<uint32_t>())};
    if (get_number_size(type) == 0) throw_error();
    if (type != to_lowercase(type))
      return load_number(type, read_bytes(get_number_size(type)).data());
    Value array{Value::Kind::BinaryArray, type};
    array.element_count = read_number<uint32_t>();
    array.is_compressed = read_number<uint32_t>() != 0;
    array.bytes = read_bytes(read_number<uint32_t>());
    return array;
  }

  std::string_view bytes_;
  const fs::path& path_;
  size_t offset_ = kVersionOffset;
  bool has_wide_offsets_ = false;
};

// A record is `Name: value, value { children }`, and an array is `Name: *count { a: 1,2,3 }`.
class TextParser {
 public:
  TextParser(std::string_view text, const fs::path& path)
      : text_(text), remaining_(text), path_(path) {}

  void parse_children(Record& parent, uint32_t depth) {
    if (depth > kMaxRecordDepth) throw_error("records are nested too deeply");
    for (std::string_view token = read_token(); token != (depth > 0 ? "}" : "");
         token = read_token()) {
      if (token.empty()) throw_error("the file is truncated: expected '}'");
      if (token.size() > 1 && token.ends_with(':')) {
        parent.children.push_back({token.substr(0, token.size() - 1)});
      } else if (parent.children.empty() || token == "}") {
        throw_error("expected a record's name, but found " + quote_excerpt(token));
      } else if (token == "{") {
        parse_children(parent.children.back(), depth + 1);
      } else {
        parent.children.back().values.push_back(parse_value(token));
      }
    }
  }

 private:
  [[noreturn]] void throw_error(const std::string& message) const {
    throw Error({path_, get_line_number(text_, text_.size() - remaining_.size())}, message);
  }

  std::string_view consume_bytes(size_t size) {
    const std::string_view bytes = remaining_.substr(0, size);
    remaining_.remove_prefix(bytes.size());
    return bytes;
  }

  std::string_view consume_through(char terminator, size_t start) {
    const size_t end = remaining_.find(terminator, start);
    if (end == std::string_view::npos)
      throw_error(fmt::format("the file is truncated: expected '{}'", terminator));
    return consume_bytes(end + 1);
  }

  // Empty at the end of the text. Commas separate tokens as whitespace does.
  std::string_view read_token() {
    const auto is_separator = [](char c) { return is_space(c) || c == ',' || c == ';'; };
    while (!remaining_.empty() && is_separator(remaining_[0]))
      consume_bytes(remaining_[0] == ';' ? remaining_.find_first_of("\r\n") : 1);
    if (remaining_.starts_with('"')) return consume_through('"', 1);
    if (remaining_.starts_with('{') || remaining_.starts_with('}')) return consume_bytes(1);
    size_t size = 0;
    for (const char c : remaining_) {
      if (is_separator(c) || c == '{' || c == '}') break;
      ++size;
      if (c == ':') break;
    }
    return consume_bytes(size);
  }

  Value parse_value(std::string_view token) {
    if (token.starts_with('"')) return {.kind = Value::Kind::String, .bytes = remove_quotes(token)};
    if (token.starts_with('*')) {
      const std::string_view block = consume_through('}', 0);
      const size_t begin = std::min(block.find(':'), block.size() - 1);
      return {.kind = Value::Kind::TextArray,
              .bytes = block.substr(begin, block.size() - 1 - begin)};
    }
    return {.integer = parse_integer(token).value_or(0), .number = parse_double(token).value_or(0)};
  }

  std::string_view text_;
  std::string_view remaining_;
  const fs::path& path_;
};

// Invalid elements become NaN. The text begins with the colon after "a".
std::vector<double> parse_text_array(std::string_view text) {
  std::vector<double> numbers;
  while (!text.empty()) {
    text.remove_prefix(1);
    const size_t size = std::min(text.find(','), text.size());
    const std::string_view word = trim_whitespace(text.substr(0, size));
    if (!word.empty()) numbers.push_back(parse_double(word).value_or(NAN));
    text.remove_prefix(size);
  }
  return numbers;
}

// A corrupt array gives one NaN.
std::vector<double> decode_binary_array(const Value& array) {
  const size_t element_size = get_number_size(array.element_type);
  uLongf size = element_size * array.element_count;
  std::string inflated;
  std::string_view bytes = array.bytes;
  if (array.is_compressed && size <= kMaxDeflateRatio * bytes.size()) {
    inflated.resize(size);
    if (uncompress(reinterpret_cast<Bytef*>(inflated.data()), &size,
                   reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != Z_OK) {
      return {NAN};
    }
    bytes = std::string_view(inflated).substr(0, size);
  }
  if (bytes.size() != element_size * array.element_count) return {NAN};
  std::vector<double> numbers(array.element_count);
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = load_number(array.element_type, bytes.data() + i * element_size).number;
  return numbers;
}

}  // namespace

const Value& Record::get_value(size_t index) const {
  static constexpr Value kEmpty;
  return index < values.size() ? values[index] : kEmpty;
}

const Record& Record::find_child(std::string_view child_name) const {
  static const Record kEmpty;
  const auto found = std::ranges::find(children, child_name, &Record::name);
  return found == children.end() ? kEmpty : *found;
}

uint32_t read_version(std::string_view bytes, const fs::path& path) {
  if (bytes.empty()) throw Error({path}, "the file is empty");
  if (bytes.starts_with(kBinarySignature) && bytes.size() >= kVersionOffset + sizeof(uint32_t))
    return load_value<uint32_t>(bytes.data() + kVersionOffset);
  const std::string_view header = get_utf8_text(bytes, path).substr(0, 1 << 16);
  for (const std::string_view key : {"FBXVersion:", "; FBX "}) {
    const size_t offset = header.find(key);
    if (offset == std::string_view::npos) continue;
    std::string_view remaining = header.substr(offset + key.size());
    // The oldest files have only a comment, such as "; FBX 5.0.0 project file".
    std::string digits(consume_word(remaining));
    if (std::erase(digits, '.') > 0) digits.resize(4, '0');
    if (const std::optional<int64_t> version = parse_integer(digits)) return *version;
  }
  throw Error({path}, "the file has no FBX header");
}

Record parse_records(std::string_view bytes, const fs::path& path) {
  Record root;
  if (bytes.starts_with(kBinarySignature)) {
    BinaryParser(bytes, path).parse_children(root, bytes.size(), 0);
  } else {
    TextParser(skip_bom(bytes), path).parse_children(root, 0);
  }
  return root;
}

std::vector<double> read_array(const Record& record, const fs::path& path, bool permits_nan) {
  const Value& array = record.get_value(0);
  std::vector<double> numbers;
  if (array.kind == Value::Kind::TextArray) numbers = parse_text_array(array.bytes);
  if (array.kind == Value::Kind::BinaryArray) numbers = decode_binary_array(array);
  if (permits_nan ||
      std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); }))
    return numbers;
  throw Error({path}, "the array " + quote_excerpt(record.name) + " is corrupt or not finite");
}

}  // namespace tiletrace::fbx
