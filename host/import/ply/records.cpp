#include "host/import/ply/records.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

namespace tiletrace::ply {
namespace {

using Blocks = std::vector<Block>;

[[noreturn]] void throw_truncated(const Header& header, const Element& element) {
  throw Error({header.file}, "the file is too short for element " + quote_excerpt(element.name) +
                                 " with count " + std::to_string(element.count));
}

void warn_of_surplus(const Header& header, size_t count, const char* unit, Warnings& warnings) {
  warnings.add({header.file}, fmt::format("ignored {} {} after the last element: an element count "
                                          "in the header is too low, so faces may be missing",
                                          count, unit));
}

// Removes up to `max_count` records from `text`, and returns the number removed.
size_t skip_lines(std::string_view& text, size_t max_count) {
  size_t count = 0;
  while (count < max_count && !text.empty()) count += !trim_whitespace(consume_line(text)).empty();
  return count;
}

std::vector<Blocks> find_ascii_blocks(const Header& header, Warnings& warnings) {
  std::vector<std::string_view> chunks = split_into_chunks(header.body, kTextChunkSize);
  std::vector<size_t> record_counts(chunks.size());
  run_in_parallel(chunks.size(), [&](size_t i) {
    std::string_view text = chunks[i];
    record_counts[i] = skip_lines(text, SIZE_MAX);
  });
  std::vector<Blocks> element_blocks;
  size_t chunk = 0;
  for (const Element& element : header.elements) {
    Blocks& blocks = element_blocks.emplace_back();
    for (size_t first = 0; first < element.count && !element.properties.empty();) {
      if (chunk == chunks.size()) throw_truncated(header, element);
      const size_t count = std::min(record_counts[chunk], element.count - first);
      blocks.push_back({chunks[chunk], first, count});
      first += count;
      record_counts[chunk] -= count;
      if (record_counts[chunk] == 0) {
        ++chunk;
      } else {
        skip_lines(chunks[chunk], count);
      }
    }
  }
  if (const size_t count = std::reduce(record_counts.begin(), record_counts.end()); count > 0)
    warn_of_surplus(header, count, "line(s)", warnings);
  return element_blocks;
}

// The size of every record, if all lists are as long as those of the first. That is the usual
// case, and unlike a sequential scan it can be checked in parallel.
std::optional<size_t> find_uniform_record_size(const Header& header, const Element& element,
                                               std::string_view data) {
  std::vector<std::pair<size_t, size_t>> length_fields;  // offset and size
  Cursor cursor(header, data);
  for (const Property& property : element.properties) {
    const size_t offset = data.size() - cursor.get_remaining().size();
    if (property.length_type)
      length_fields.emplace_back(offset, get_type_size(*property.length_type));
    cursor.skip_property(property);
  }
  const size_t size = data.size() - cursor.get_remaining().size();
  if (size == 0 || element.count > data.size() / size) return std::nullopt;
  for (const auto& field : length_fields) {
    const auto has_different_length = [&](size_t record) {
      const char* first = data.data() + field.first;
      return !std::equal(first, first + field.second, first + record * size);
    };
    if (any_of_items(element.count, has_different_length)) return std::nullopt;
  }
  return size;
}

// Removes the element's records from `data`.
Blocks take_binary_blocks(const Header& header, const Element& element, std::string_view& data) {
  size_t min_record_size = 0;
  for (const Property& property : element.properties) {
    min_record_size += get_type_size(property.length_type.value_or(property.type));
  }
  if (min_record_size == 0 || element.count == 0) return {};
  if (element.count > data.size() / min_record_size) throw_truncated(header, element);

  const std::optional<size_t> size = find_uniform_record_size(header, element, data);
  Blocks blocks;
  for (size_t first = 0; first < element.count; first += kBlockSize) {
    const size_t count = std::min(kBlockSize, element.count - first);
    blocks.push_back({data, first, count});
    Cursor cursor(header, data.substr(count * size.value_or(0)));
    for (size_t i = 0; i < count && !size; ++i) {
      for (const Property& property : element.properties) cursor.skip_property(property);
    }
    data = cursor.get_remaining();
  }
  return blocks;
}

}  // namespace

std::vector<Blocks> find_blocks(const Header& header, Warnings& warnings) {
  if (header.format == Format::Ascii) return find_ascii_blocks(header, warnings);
  std::vector<Blocks> element_blocks;
  element_blocks.reserve(header.elements.size());
  std::string_view data = header.body;
  for (const Element& element : header.elements) {
    element_blocks.push_back(take_binary_blocks(header, element, data));
  }
  constexpr std::string_view kPadding("\0\r\n \x1A", 5);
  if (data.find_first_not_of(kPadding) != std::string_view::npos)
    warn_of_surplus(header, data.size(), "byte(s)", warnings);
  return element_blocks;
}

double Cursor::read_word() {
  const std::string_view word = consume_word(line_);
  if (const std::optional<double> value = parse_double(word)) return *value;
  if (is_non_finite_word(word)) return NAN;
  throw_error(describe_invalid_number(word));
}

size_t Cursor::compute_line_number() const {
  return is_ascii_ ? get_line_number(header_.text, line_.data() - header_.text.data()) : 0;
}

void Cursor::throw_error(const std::string& message) const {
  throw Error({header_.file, compute_line_number()}, message);
}

void Cursor::throw_invalid_length() const {
  throw_error(is_ascii_ ? "a list's length is negative or exceeds its line"
                        : "the file is too short for the elements that its header declares");
}

}  // namespace tiletrace::ply
