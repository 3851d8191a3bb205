// Reads the TOML of config files and presets.
#pragma once

#include <toml++/toml.h>

#include "host/engine/render_options.h"

namespace tiletrace {

toml::table parse_toml(const std::filesystem::path& path);

std::string normalize_option_name(std::string_view key);

// Returns the value in command-line syntax.
std::string format_toml_value(const toml::node& node);

// `node` is a table of names and values, or one or more "NAME=VALUE" strings.
void add_toml_defines(RenderOptions& options, const toml::node& node);

// Calls read_entry(option name, value). A UsageError becomes an Error at the entry's line.
void for_each_toml_entry(
    const toml::table& table, const std::filesystem::path& path,
    const std::function<void(const std::string&, const toml::node&)>& read_entry);

}  // namespace tiletrace
