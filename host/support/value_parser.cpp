#include "host/support/value_parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/support/text.h"

namespace tiletrace {

void throw_invalid_value(std::string_view expected, std::string_view text) {
  throw UsageError(fmt::format("expected {}, not {}", expected, quote_excerpt(text)));
}

uint32_t parse_count(std::string_view text, uint32_t min_value, uint32_t max_value) {
  const std::optional<int64_t> value = parse_integer(trim_whitespace(text));
  if (!value || *value < min_value || *value > max_value) {
    throw_invalid_value(fmt::format("an integer from {} to {}", min_value, max_value), text);
  }
  return *value;
}

float parse_number(std::string_view text, float min_value, float max_value) {
  const std::optional<float> value = parse_float(trim_whitespace(text));
  if (!value || *value < min_value || *value > max_value) {
    throw_invalid_value(fmt::format("a number from {:g} to {:g}", min_value, max_value), text);
  }
  return *value;
}

float parse_seconds(std::string_view text) {
  constexpr std::pair<std::string_view, float> kUnits[] = {{"", 1},   {"s", 1},    {"ms", 0.001F},
                                                           {"m", 60}, {"min", 60}, {"h", 3600}};
  const std::string time = to_lowercase(trim_whitespace(text));
  for (const auto& [unit, seconds] : kUnits) {
    if (!time.ends_with(unit)) continue;
    const std::optional<float> value =
        parse_float(trim_whitespace(std::string_view(time).substr(0, time.size() - unit.size())));
    if (value && *value > 0) return *value * seconds;
  }
  throw_invalid_value("a time above zero, such as 30, 90s, 5m or 2h", text);
}

size_t parse_choice(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, to_lowercase(trim_whitespace(text)));
  if (found != names.end()) return found - names.begin();
  const std::string list = join_names(names.first(names.size() - 1), std::identity());
  throw_invalid_value(fmt::format("{} or {}", list, names.back()), text);
}

bool parse_switch(std::string_view text) {
  constexpr std::string_view kNames[] = {"true", "false"};
  return parse_choice(text, kNames) == 0;
}

Shard parse_shard(std::string_view text, uint32_t max_value) {
  const auto parts = split_list(text, "/");
  if (parts.size() != 2) throw_invalid_value("I/N, with I from 0 to N-1", text);
  const uint32_t count = parse_count(parts[1], 1, max_value);
  return {parse_count(parts[0], 0, count - 1), count};
}

std::vector<std::string_view> split_list(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    std::string_view field = trim_whitespace(text.substr(start, end - start));
    if (field.empty()) throw_invalid_value("a value on both sides of each separator", text);
    while (!field.empty()) parts.push_back(consume_word(field));
    start = end + 1;
  }
  return parts;
}

}  // namespace tiletrace
