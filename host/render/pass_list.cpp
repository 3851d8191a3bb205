#include "host/render/pass_list.h"

#include <algorithm>
#include <set>

#include "host/support/text.h"
#include "host/support/value_parser.h"
#include "renderer/integrator/passes.h"

namespace tiletrace {
namespace {

constexpr Pass kPasses[] = {
    {"depth", Pass::Kind::Length, offsetof(PassPixel, depth), "Z"},
    {"distance", Pass::Kind::Length, offsetof(PassPixel, distance), "Y"},
    {"normal", Pass::Kind::Direction, offsetof(PassPixel, normal), "XYZ"},
    {"albedo", Pass::Kind::Color, offsetof(PassPixel, albedo), "RGB"},
    {"roughness", Pass::Kind::Fraction, offsetof(PassPixel, roughness), "Y"},
    {"metallic", Pass::Kind::Fraction, offsetof(PassPixel, metallic), "Y"},
    {"object", Pass::Kind::Id, offsetof(PassPixel, object), "Y"},
    {"material", Pass::Kind::Id, offsetof(PassPixel, material), "Y"},
    {"position", Pass::Kind::Coordinate, offsetof(CoordinatePixel, position), "XYZ",
     PassGroup::Coordinates},
    {"object_position", Pass::Kind::Coordinate, offsetof(CoordinatePixel, object_position), "XYZ",
     PassGroup::Coordinates},
    {"uv", Pass::Kind::Coordinate, offsetof(CoordinatePixel, uv), "UV", PassGroup::Coordinates},
    {"filtered_albedo", Pass::Kind::Color, offsetof(PassPixel, albedo), "RGB", PassGroup::Filtered},
    {"filtered_normal", Pass::Kind::Direction, offsetof(PassPixel, normal), "XYZ",
     PassGroup::Filtered},
    {"forward_flow", Pass::Kind::Flow, offsetof(FlowPixel, forward), "XY", PassGroup::Flow},
    {"backward_flow", Pass::Kind::Flow, offsetof(FlowPixel, backward), "XY", PassGroup::Flow},
};

// Also accepts "Normals", "object_id" and "object-position".
std::string parse_pass_name(std::string_view word) {
  std::string name = to_lowercase(word);
  std::ranges::replace(name, '-', '_');
  if (name.ends_with('s') && name != "roughness") name.pop_back();
  if (name.ends_with("_id")) name.resize(name.size() - 3);
  if (name == "all" || name == "none" || name == "flow" ||
      std::ranges::find(kPasses, name, &Pass::name) != std::end(kPasses)) {
    return name;
  }
  throw_invalid_value(join_names(kPasses, &Pass::name) + ", flow, all or none", word);
}

}  // namespace

std::vector<Pass> parse_passes(std::string_view text) {
  std::set<std::string> names;
  for (const std::string_view word : split_list(text)) {
    if (*names.insert(parse_pass_name(word)).first == "none") names.clear();
  }
  std::vector<Pass> passes;
  for (const Pass& pass : kPasses) {
    const bool is_in_all = pass.group == PassGroup::Surface && names.contains("all");
    const bool is_in_flow = pass.group == PassGroup::Flow && names.contains("flow");
    if (is_in_all || is_in_flow || names.contains(std::string(pass.name))) passes.push_back(pass);
  }
  return passes;
}

bool has_pass_group(std::span<const Pass> passes, PassGroup group) {
  return std::ranges::count(passes, group, &Pass::group) > 0;
}

}  // namespace tiletrace
