#include "host/scene/names.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "host/support/text.h"

namespace tiletrace {
namespace {

constexpr char kFallbackPrefix = '\0';
constexpr size_t kMinSuffixDigitCount = 3;

bool is_printable_ascii(char c) { return c >= ' ' && c <= '~'; }

template <class Range, class GetName>
void make_names_unique(Range& items, const GetName& get_name, std::string_view default_name) {
  UniqueNames names;
  names.reserve_capacity(items.size());
  std::vector<std::string*> fallbacks;
  std::vector<std::string*> duplicates;
  const auto add_or_defer_name = [&](std::string& name) {
    if (!std::ranges::all_of(name, is_printable_ascii)) name = escape_text(name);
    if (!names.try_add_name(name)) duplicates.push_back(&name);
  };
  for (auto& item : items) {
    std::string& name = get_name(item);
    if (name.empty() || name.front() == kFallbackPrefix) {
      fallbacks.push_back(&name);
    } else {
      add_or_defer_name(name);
    }
  }
  for (std::string* name : fallbacks) {
    name->erase(0, 1);
    if (name->empty()) *name = default_name;
    add_or_defer_name(*name);
  }
  // The results need not be added: different pairs of name and suffix give different strings.
  for (std::string* name : duplicates) names.append_suffix(*name);
}

}  // namespace

std::string UniqueNames::add_name(std::string_view name) {
  std::string result = escape_text(name);
  if (try_add_name(result)) return result;
  append_suffix(result);
  try_add_name(result);
  return result;
}

bool UniqueNames::try_add_name(const std::string& name) {
  return last_suffixes_.try_emplace(name, 0).second;
}

void UniqueNames::append_suffix(std::string& name) {
  uint32_t& suffix = last_suffixes_.at(name);
  name += '.';
  const size_t prefix_length = name.size();
  do {
    const std::string digits = std::to_string(++suffix);
    name.resize(prefix_length);
    name.append(kMinSuffixDigitCount - std::min(digits.size(), kMinSuffixDigitCount), '0');
    name += digits;
  } while (last_suffixes_.contains(name));
}

std::string make_fallback_name(std::string_view name) {
  if (name.starts_with(kFallbackPrefix)) return std::string(name);
  return std::string(1, kFallbackPrefix).append(name);
}

uint32_t add_node(Scene& scene, Node node) {
  scene.nodes.push_back(std::move(node));
  return static_cast<uint32_t>(scene.nodes.size() - 1);
}

void complete_names(Scene& scene) {
  scene.nodes.reserve(scene.nodes.size() +
                      std::ranges::count(scene.spheres, kInvalidIndex, &Sphere::node));
  for (Instance& instance : scene.instances) {
    if (instance.node != kInvalidIndex) continue;
    instance.node = add_node(scene, {make_fallback_name("mesh"), kInvalidIndex, instance.to_world});
  }
  for (Sphere& sphere : scene.spheres) {
    if (sphere.node != kInvalidIndex) continue;
    sphere.node = add_node(
        scene, {make_fallback_name("sphere"), kInvalidIndex, make_translation(sphere.center)});
  }
  make_names_unique(
      scene.nodes, [](Node& node) -> std::string& { return node.name; }, "node");
  scene.material_names.resize(scene.materials.size());
  make_names_unique(
      scene.material_names, [](std::string& name) -> std::string& { return name; }, "material");
}

}  // namespace tiletrace
