#include "host/engine/toml_file.h"

#include <algorithm>

#include "host/support/files.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

// The offset of the last character of the string literal that starts at `start`.
size_t find_string_end(std::string_view text, size_t start) {
  const char quote = text[start];
  const bool is_multiline = text.substr(start, 3) == std::string(3, quote);
  const std::string_view delimiter = text.substr(start, is_multiline ? 3 : 1);
  size_t offset = start + delimiter.size();
  while (offset < text.size() && !text.substr(offset).starts_with(delimiter)) {
    offset += quote == '"' && text[offset] == '\\' ? 2 : 1;
  }
  // The content of a multiline string may itself end in quotes.
  return is_multiline ? std::min(text.find_first_not_of(quote, offset), text.size()) - 1 : offset;
}

// toml++ recurses once for each level of a dotted key, and does not limit the depth.
void check_toml_depth(std::string_view text, const fs::path& path) {
  std::vector<size_t> bracket_depths{0};
  size_t depth = 0;
  for (size_t offset = 0; offset < text.size(); ++offset) {
    const char c = text[offset];
    if (c == '"' || c == '\'') offset = find_string_end(text, offset);
    if (c == '#') offset = std::min(text.find('\n', offset), text.size()) - 1;
    if (c == '.') ++depth;
    if (c == '[' || c == '{') bracket_depths.push_back(++depth);
    if ((c == ']' || c == '}') && bracket_depths.size() > 1) bracket_depths.pop_back();
    if (c == ',' || c == '\n') depth = bracket_depths.back();
    if (depth > limits::kMaxNestingDepth) {
      throw Error(
          {path, get_line_number(text, offset)},
          fmt::format("dotted keys, arrays and tables exceed the nesting limit of {} levels",
                      limits::kMaxNestingDepth));
    }
  }
}

}  // namespace

toml::table parse_toml(const fs::path& path) {
  const MappedFile file(path);
  check_toml_depth(file.get_text(), path);
  try {
    return toml::parse(file.get_text());
  } catch (const toml::parse_error& error) {
    throw Error({path, error.source().begin.line}, std::string(error.description()));
  }
}

std::string format_toml_value(const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (!node.is_array()) throw UsageError("expected a string, a number, true, false or a list");
  std::string list;
  for (const toml::node& item : *node.as_array())
    list += (list.empty() ? "" : ",") + format_toml_value(item);
  return list;
}

std::string normalize_option_name(std::string_view key) {
  std::string name = to_lowercase(trim_whitespace(key));
  std::ranges::replace(name, '_', '-');
  return name == "d" ? "define" : name;
}

void add_toml_defines(RenderOptions& options, const toml::node& node) {
  if (const toml::table* table = node.as_table()) {
    for (const auto& [name, value] : *table)
      options.import.defines[std::string(name)] = format_toml_value(value);
  } else if (const toml::array* list = node.as_array()) {
    for (const toml::node& item : *list) set_option(options, {"define", format_toml_value(item)});
  } else {
    set_option(options, {"define", format_toml_value(node)});
  }
}

void for_each_toml_entry(
    const toml::table& table, const fs::path& path,
    const std::function<void(const std::string&, const toml::node&)>& read_entry) {
  for (const auto& [key, node] : table) {
    try {
      read_entry(normalize_option_name(key), node);
    } catch (const UsageError& error) {
      const std::string message = error.what();
      throw Error({path, node.source().begin.line},
                  message.substr(message.starts_with("--") ? 2 : 0));
    }
  }
}

}  // namespace tiletrace
