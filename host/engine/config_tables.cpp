#include "host/engine/config_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "host/engine/vector_parser.h"
#include "host/scene/names.h"
#include "host/support/text.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

constexpr float kMaxStrength = 1e20F;

// Records the keys that the parser requests, and so finds those that it does not know.
class TableReader {
 public:
  explicit TableReader(const ConfigTable& table) : table_(table) {}

  const Location& get_location() const { return table_.location; }

  const ConfigEntry* find_entry(std::string_view key) {
    if (std::ranges::count(known_keys_, key) == 0) known_keys_.push_back(key);
    const auto found = std::ranges::find(table_.entries, key, &ConfigEntry::key);
    return found == table_.entries.end() ? nullptr : &*found;
  }

  // Returns parse(value, bounds...), or nothing if the key is absent.
  template <class Parse, class... Bounds>
  auto find_value(std::string_view key, Parse parse, Bounds... bounds) {
    const ConfigEntry* entry = find_entry(key);
    try {
      return entry != nullptr ? std::optional(parse(entry->value, bounds...)) : std::nullopt;
    } catch (const UsageError& error) {
      throw_error(key, error.what());
    }
  }

  template <class Parse>
  auto get_value(std::string_view key, Parse parse) {
    if (auto value = find_value(key, parse)) return *value;
    throw Error(table_.location,
                fmt::format("this [[{}]] table needs the key {}", table_.name, key));
  }

  // `key` must be present.
  [[noreturn]] void throw_error(std::string_view key, std::string_view message) {
    throw Error(find_entry(key)->location, fmt::format("{}: {}", key, message));
  }

  void reject_combination(std::string_view key, std::string_view other_key) {
    if (find_entry(key) == nullptr || find_entry(other_key) == nullptr) return;
    throw_error(other_key, fmt::format("cannot be combined with {}", key));
  }

  void reject_unknown_keys() const {
    for (const ConfigEntry& entry : table_.entries) {
      if (std::ranges::count(known_keys_, entry.key) > 0) continue;
      throw Error(entry.location,
                  fmt::format("unknown key {}; this [[{}]] table takes {}, and options must "
                              "precede the first table",
                              quote_excerpt(entry.key), table_.name, fmt::join(known_keys_, ", ")));
    }
  }

 private:
  const ConfigTable& table_;
  std::vector<std::string_view> known_keys_;
};

std::string parse_name(std::string_view text) {
  if (trim_whitespace(text).empty()) throw_invalid_value("a non-empty string", text);
  return std::string(text);
}

// One number stands for all components.
template <size_t kSize>
std::array<float, kSize> parse_components(std::string_view text, float min_value, float max_value) {
  const std::vector<std::string_view> parts = split_list(text);
  if (parts.size() != 1 && parts.size() != kSize) {
    throw_invalid_value(fmt::format("a number, or a list of {} numbers", kSize), text);
  }
  std::array<float, kSize> values{};
  for (size_t i = 0; i < kSize; ++i) {
    values[i] = parse_number(parts[i % parts.size()], min_value, max_value);
  }
  return values;
}

Vec3 parse_factors(std::string_view text, float min_value, float max_value) {
  const auto [x, y, z] = parse_components<3>(text, min_value, max_value);
  return {x, y, z};
}

Vec3 parse_scale(std::string_view text) {
  const Vec3 scale = parse_factors(text, -kMaxLength, kMaxLength);
  if (min_component(abs(scale)) == 0) throw_invalid_value("nonzero factors", text);
  return scale;
}

Vec2 parse_area_size(std::string_view text) {
  const auto [width, height] = parse_components<2>(text, 1e-9F, 1e9F);
  return {width, height};
}

float parse_length(std::string_view text) { return parse_number(text, 1 / kMaxLength, kMaxLength); }

Vec3 parse_direction(std::string_view text) {
  const Vec3 direction = normalize_or(parse_vector(text), splat(0));
  if (direction == splat(0)) throw_invalid_value("a nonzero vector", text);
  return direction;
}

// The vector from `origin` to the point that the key "target" holds.
std::optional<Vec3> find_target_offset(TableReader& table, const FilePoint& origin) {
  const std::optional<FilePoint> target = table.find_value("target", parse_point);
  if (!target) return std::nullopt;
  const auto subtract = [&](int axis) {
    return static_cast<float>((*target)[axis] - origin[axis]);
  };
  const Vec3 offset{subtract(0), subtract(1), subtract(2)};
  if (normalize_or(offset, splat(0)) == splat(0)) {
    table.throw_error("target", "must differ from the position of the light or camera");
  }
  return offset;
}

ComposedObject parse_object(TableReader& table, const fs::path& file) {
  ComposedObject object{.location = table.get_location()};
  ModelPlacement& placement = object.placement;
  placement.name = table.find_value("name", parse_name).value_or("");
  placement.category = table.find_value("category", parse_name).value_or(file.stem());
  placement.size = table.find_value("size", parse_length);
  placement.scale = table.find_value("scale", parse_scale).value_or(splat(1));
  table.reject_combination("size", "scale");
  placement.rotation = table.find_value("rotation", parse_vector).value_or(splat(0));
  object.position = table.find_value("position", parse_point).value_or(FilePoint{});
  placement.on_floor = table.find_value("on_floor", parse_switch).value_or(false);
  object.z_up = table.find_value("z_up", parse_switch);
  return object;
}

void parse_cone(TableReader& table, PunctualLight& light) {
  const float outer = table.find_value("outer_angle", parse_number, 0.001F, 90).value_or(45);
  const float inner = table.find_value("inner_angle", parse_number, 0, outer).value_or(0);
  light.outer_angle = radians(outer);
  light.inner_angle = radians(inner);
}

// A spot light's power is that of the point light with the same intensity, as in Blender.
Vec3 parse_strength(TableReader& table, const ComposedLight& source) {
  const Vec3 color = table.find_value("color", parse_factors, 0, 1e9F).value_or(splat(1));
  const float strength = table.find_value("strength", parse_number, 0, kMaxStrength).value_or(1);
  if (source.light.kind == PunctualLight::Kind::Sun) return color * strength;
  const std::optional<float> power = table.find_value("power", parse_number, 0, 1e9F);
  table.reject_combination("strength", "power");
  const std::optional<Vec2>& size = source.area_size;
  return color * (power ? *power / (kPi * (size ? size->x * size->y : 4)) : strength);
}

ComposedLight parse_light(TableReader& table) {
  using Kind = PunctualLight::Kind;
  static constexpr std::string_view kTypeNames[] = {"point", "spot", "sun", "area"};  // by Kind
  const size_t type =
      table.get_value("type", [](std::string_view text) { return parse_choice(text, kTypeNames); });
  const bool is_area = kTypeNames[type] == "area";
  ComposedLight result;
  PunctualLight& light = result.light;
  if (is_area) {
    result.area_size = table.find_value("size", parse_area_size).value_or(Vec2{1, 1});
  } else {
    light.kind = static_cast<Kind>(type);
  }
  if (light.kind != Kind::Sun) result.position = table.get_value("position", parse_point);
  if (is_area || light.kind != Kind::Point) {
    light.direction = table.find_value("direction", parse_direction).value_or(light.direction);
  }
  if (is_area || light.kind == Kind::Spot) {
    const std::optional<Vec3> offset = find_target_offset(table, result.position);
    if (offset) light.direction = normalize(*offset);
    table.reject_combination("direction", "target");
  }
  if (light.kind == Kind::Spot) parse_cone(table, light);
  light.strength = parse_strength(table, result);
  return result;
}

ComposedCamera parse_camera(TableReader& table) {
  ComposedCamera result{.eye = table.get_value("eye", parse_point)};
  Camera& camera = result.camera;
  table.get_value("target", parse_point);
  const Vec3 offset = *find_target_offset(table, result.eye);
  const std::optional<Vec3> up = table.find_value("up", parse_direction);
  if (up && length(cross(*up, normalize(offset))) < 1e-6F) {
    table.throw_error("up", "is parallel to the view direction");
  }
  const bool is_vertical = fabsf(normalize(offset).y) > 0.99999F;
  camera.to_world =
      look_at(splat(0), offset, up.value_or(is_vertical ? Vec3{0, 0, -1} : Vec3{0, 1, 0}));
  camera.fov = table.find_value("fov", parse_number, 0.001F, 179.9F).value_or(camera.fov);
  const std::optional<float> ortho_height = table.find_value("ortho", parse_length);
  table.reject_combination("fov", "ortho");
  camera.orthographic = ortho_height.has_value();
  camera.ortho_extent = ortho_height.value_or(camera.ortho_extent);
  camera.aperture_radius = table.find_value("aperture", parse_number, 0, kMaxLength).value_or(0);
  camera.focus_distance = table.find_value("focus", parse_length).value_or(length(offset));
  camera.name = table.find_value("name", parse_name).value_or("");
  return result;
}

class CompositionParser {
 public:
  CompositionParser(FileResolver& resolver, std::vector<std::pair<Location, std::string>>& warnings)
      : resolver_(resolver), warnings_(warnings) {}

  void add_table(const ConfigTable& table) {
    TableReader reader(table);
    if (table.name == "object") {
      const uint32_t file_index = find_model_file(reader);
      result_.objects.push_back(parse_object(reader, result_.model_files[file_index]));
      result_.objects.back().file_index = file_index;
      append_fingerprint(table, std::to_string(file_index));
    } else if (table.name == "light") {
      result_.lights.push_back(parse_light(reader));
      append_fingerprint(table, "light");
    } else {
      const std::string& name = result_.cameras.emplace_back(parse_camera(reader)).camera.name;
      if (!name.empty() && !camera_names_.try_add_name(name)) {
        reader.throw_error("name", "another camera is named " + quote_excerpt(name));
      }
    }
    reader.reject_unknown_keys();
  }

  Composition take_result() { return std::move(result_); }

 private:
  uint32_t find_model_file(TableReader& table) {
    const FileReference reference{table.get_value("file", parse_name),
                                  table.find_entry("file")->location, FileReference::Kind::Scene};
    const FileMatch match = resolver_.find_file(reference);
    throw_if_denied(reference, match);
    if (match.path.empty()) {
      table.throw_error("file",
                        "cannot find " + (reference.directories[0] / reference.name).string());
    }
    if (!is_scene_file(match.path)) {
      table.throw_error("file", quote_excerpt(reference.name) + " has no supported model format");
    }
    if (!match.warning.empty()) warnings_.emplace_back(reference.location, match.warning);
    const auto [entry, is_new] = file_indices_.try_emplace(
        get_canonical_path(match.path.parent_path()) / match.path.filename(), file_indices_.size());
    if (is_new) result_.model_files.push_back(match.path);
    return entry->second;
  }

  void append_fingerprint(const ConfigTable& table, const std::string& heading) {
    result_.fingerprint += heading;
    for (const auto& [key, value, location] : table.entries) {
      if (key == "file" || key == "name" || key == "category") continue;
      result_.fingerprint += fmt::format(" {}={}", key, value);
    }
    result_.fingerprint += '\n';
  }

  FileResolver& resolver_;
  std::vector<std::pair<Location, std::string>>& warnings_;
  Composition result_;
  std::map<fs::path, uint32_t> file_indices_;
  UniqueNames camera_names_;
};

}  // namespace

bool is_table_name(std::string_view name) {
  return name == "object" || name == "light" || name == "camera";
}

Composition parse_composition(std::span<const ConfigTable> tables, FileResolver& resolver,
                              std::vector<std::pair<Location, std::string>>& warnings) {
  CompositionParser parser(resolver, warnings);
  for (const ConfigTable& table : tables) parser.add_table(table);
  return parser.take_result();
}

}  // namespace tiletrace
