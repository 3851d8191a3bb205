#include "host/batch/output_names.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "host/support/hash.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;
using Group = std::span<NamedScene* const>;

// With a hash suffix, a name stays within the file system limit of 255 bytes.
constexpr size_t kMaxNameBytes = 200;

template <class Rename>
void resolve_collisions(std::vector<NamedScene>& scenes, Rename rename) {
  std::unordered_map<std::string, std::vector<NamedScene*>> groups;
  for (NamedScene& scene : scenes) groups[to_lowercase(scene.name)].push_back(&scene);
  for (const auto& [name, group] : groups) {
    if (group.size() > 1) rename(group);
  }
}

// Omits the leading and trailing directories that are common to all paths.
void prepend_directories(Group group) {
  std::vector<std::vector<fs::path>> directories;
  for (const NamedScene* scene : group) {
    const fs::path parent = scene->input.parent_path().relative_path();
    directories.emplace_back(parent.begin(), parent.end());
  }
  const auto count_common = [&directories](auto get_name) {
    size_t count = 0;
    const auto matches = [&](const auto& names) {
      return count < names.size() && get_name(names, count) == get_name(directories[0], count);
    };
    while (std::ranges::all_of(directories, matches)) ++count;
    return count;
  };
  const size_t prefix_count = count_common([](const auto& names, size_t i) { return names[i]; });
  const size_t suffix_count =
      count_common([](const auto& names, size_t i) { return names[names.size() - 1 - i]; });
  for (size_t i = 0; i < group.size(); ++i) {
    std::string prefix;
    for (size_t j = prefix_count; j + suffix_count < directories[i].size(); ++j)
      prefix += directories[i][j].string() + "_";
    group[i]->name.insert(0, prefix);
  }
}

void append_extensions(Group group) {
  for (NamedScene* scene : group) {
    std::string extension = scene->input.extension().string();
    std::ranges::replace(extension, '.', '_');
    scene->name += extension;
  }
}

// A leading dot would hide the directory or escape --output, and .jsonl is reserved for the logs.
std::string sanitize_name(std::string name) {
  if (name.empty() || name.starts_with('.')) name.insert(0, "_");
  if (name.ends_with(".jsonl")) name += '_';
  size_t size = std::min(name.size(), kMaxNameBytes);
  while (size > 1 && (name[size] & 0xC0) == 0x80) --size;  // a UTF-8 continuation byte
  return name.substr(0, size);
}

}  // namespace

std::string get_default_name(const fs::path& input) { return sanitize_name(input.stem()); }

std::string get_hashed_name(const NamedScene& scene) {
  return scene.name + "-" + hash_to_hex(scene.input.native()).substr(0, 12);
}

std::vector<NamedScene> assign_output_names(std::vector<BatchInput> inputs) {
  std::vector<NamedScene> scenes;
  scenes.reserve(inputs.size());
  for (BatchInput& input : inputs) {
    std::string stem = input.input.stem().string();
    scenes.push_back({std::move(input), std::move(stem)});
  }
  resolve_collisions(scenes, prepend_directories);
  resolve_collisions(scenes, append_extensions);
  for (NamedScene& scene : scenes) scene.name = sanitize_name(std::move(scene.name));
  resolve_collisions(scenes, [](Group group) {
    for (NamedScene* scene : group) scene->name = get_hashed_name(*scene);
  });
  return scenes;
}

}  // namespace tiletrace
