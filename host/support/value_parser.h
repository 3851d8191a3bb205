// Parses option values. Each function throws a UsageError that states the expected format.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "host/support/error.h"

namespace tiletrace {

uint32_t parse_count(std::string_view text, uint32_t min_value, uint32_t max_value);
float parse_number(std::string_view text, float min_value, float max_value);
// A time above zero. Its number may be followed by ms, s, m, min or h.
float parse_seconds(std::string_view text);
// Returns the index of `text` in the lowercase `names`, ignoring case.
size_t parse_choice(std::string_view text, std::span<const std::string_view> names);
bool parse_switch(std::string_view text);

// Splits at any of the separators and at spaces. Throws if a part between separators is empty.
std::vector<std::string_view> split_list(std::string_view text, std::string_view separators = ",");

// I/N, with I counted from 0.
struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;
};
Shard parse_shard(std::string_view text, uint32_t max_value);

// Prefixes a UsageError from `parse` with the name of the flag or variable.
template <class Parse>
auto parse_with_name(std::string_view name, const Parse& parse) {
  try {
    return parse();
  } catch (const UsageError& error) {
    throw UsageError(std::string(name) + ": " + error.what());
  }
}

[[noreturn]] void throw_invalid_value(std::string_view expected, std::string_view text);

}  // namespace tiletrace
