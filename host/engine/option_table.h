// The row type of the option tables. Parsers, help, checkpoint fingerprints and batch records all
// derive from the rows.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

#include "host/support/value_parser.h"

namespace tiletrace {

// An option as the user wrote it. A switch's value is "true" or "false".
struct OptionArgument {
  std::string name;  // without dashes
  std::string value;
  std::filesystem::path base_directory;  // the base directory of a relative path
};

struct OptionSpec {
  std::string name;
  std::string placeholder;  // of the value, in the help; empty for a switch
  std::string help;
};

// Canonical values by option name: equal values have equal text, however they were spelled.
using OptionValues = std::map<std::string, std::string>;

enum class OptionEffect : uint8_t {
  None,     // only on the process
  Output,   // on the output files, but not on the value of any sample
  Camera,   // on samples, through the camera alone
  Samples,  // on samples
};

enum class OptionScope : uint8_t {
  PerRender,  // may differ between the renders of a loaded scene
  Load,       // is applied while the scene loads, so the APIs reject a later change
};

template <class Options>
struct OptionBinding {
  std::function<void(Options&, const OptionArgument&)> parse;
  // Returns empty text for an unset value. It may be null if the option's effect is None.
  std::function<std::string(const Options&)> format;
};

template <class Options>
struct OptionRow {
  const char* name;
  const char* placeholder;
  OptionEffect effect;
  const char* help;
  OptionBinding<Options> binding;
  OptionScope scope = OptionScope::PerRender;
};

// Other types overload this in their own namespace.
template <class Value>
std::string format_value(Value value) {
  if constexpr (std::is_floating_point_v<Value>) value += 0;  // converts -0 to 0
  return fmt::format("{}", value);
}

template <class Value, size_t kSize>
std::string format_value(const std::array<Value, kSize>& values) {
  std::string text;
  for (const Value& value : values)
    text.append(text.empty() ? "" : ",").append(format_value(value));
  return text;
}

template <class Value>
std::string format_value(const std::optional<Value>& value) {
  return value ? format_value(*value) : "";
}

// Binds an option to `member`, which it sets to parse_value(text, bounds...).
template <class Options, class Value>
OptionBinding<Options> bind_member(Value Options::*member, auto parse_value, auto... bounds) {
  const auto parse = [=](Options& options, const OptionArgument& argument) {
    options.*member = parse_value(argument.value, bounds...);
  };
  return {parse, [member](const Options& options) { return format_value(options.*member); }};
}

// Returns the argument's row, or null if there is none. Throws UsageError, with a message that
// starts with the option's flag.
template <class Options>
const OptionRow<Options>* parse_option(std::span<const OptionRow<Options>> rows, Options& options,
                                       const OptionArgument& argument) {
  const auto row = std::ranges::find(rows, argument.name, &OptionRow<Options>::name);
  if (row == rows.end()) return nullptr;
  parse_with_name("--" + argument.name, [&] { row->binding.parse(options, argument); });
  return &*row;
}

std::vector<OptionSpec> get_option_specs(const auto& rows) {
  std::vector<OptionSpec> specs;
  for (const auto& row : rows) specs.push_back({row.name, row.placeholder, row.help});
  return specs;
}

// The values of the rows that affect the output.
template <class Rows, class Options>
OptionValues format_options(const Rows& rows, const Options& options) {
  OptionValues values;
  for (const auto& row : rows) {
    if (row.effect != OptionEffect::None) values[row.name] = row.binding.format(options);
  }
  return values;
}

}  // namespace tiletrace
