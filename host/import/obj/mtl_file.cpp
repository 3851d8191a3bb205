// tinyobjloader requires canonical keywords, three numbers for every color and for -s and -o, and
// the file name last. Each material is normalized to that form first.
#include "host/import/obj/mtl.h"

#include "host/import/mesh/common.h"
#include "host/import/obj/statements.h"
#include "host/support/files.h"

namespace tiletrace::obj {
namespace {

constexpr std::string_view kColorKeywords[] = {"Kd", "Ks", "Ke", "Tf"};
constexpr std::string_view kScalarKeywords[] = {"Ns", "Ni", "d",  "Tr",  "illum", "Pr",
                                                "Pm", "Ps", "Pc", "Pcr", "aniso", "anisor"};
constexpr std::string_view kMapKeywords[] = {"map_Kd", "map_Ks", "map_Ke", "map_Ns",
                                             "map_d",  "map_Pr", "map_Pm", "map_Ps",
                                             "bump",   "norm",   "refl",   "map_Ka"};
// Lowercase alias and canonical keyword.
constexpr std::pair<std::string_view, std::string_view> kAliases[] = {
    {"kt", "Tf"},           {"map_opacity", "map_d"}, {"map_bump", "bump"}, {"map_norm", "norm"},
    {"map_normal", "norm"}, {"map_kn", "norm"},       {"map_refl", "refl"}};

struct MapOption {
  std::string_view name;
  int number_count;  // 0 for an option that takes a word
  std::string_view default_value = "0";
};

constexpr MapOption kMapOptions[] = {
    {"-s", 3, "1"}, {"-o", 3},       {"-t", 3},     {"-mm", 2, "1"},    {"-bm", 1},
    {"-boost", 1},  {"-texres", 1},  {"-clamp", 0}, {"-blendu", 0},     {"-blendv", 0},
    {"-cc", 0},     {"-imfchan", 0}, {"-type", 0},  {"-colorspace", 0},
};

std::string_view peek_word(std::string_view text) { return consume_word(text); }

// Removes an option and its values from the front of `remaining`, if present, and appends it to
// `options`.
bool take_option(std::string_view& remaining, std::string& options) {
  std::string_view lookahead = remaining;
  const std::string word = to_lowercase(consume_word(lookahead));
  const auto* option = std::ranges::find(kMapOptions, word, &MapOption::name);
  if (option == std::end(kMapOptions)) return false;
  if (option->number_count > 0 && !parse_float(peek_word(lookahead))) return false;
  std::string values = option->number_count == 0 ? " " + to_lowercase(consume_word(lookahead)) : "";
  for (int i = 0; i < option->number_count; ++i) {
    (values += ' ') +=
        parse_float(peek_word(lookahead)) ? consume_word(lookahead) : option->default_value;
  }
  // tinyobjloader would parse -cc as the start of the name.
  if (word != "-cc") options += " " + word + values;
  remaining = lookahead;
  return true;
}

// Empty if no file is named. Options may come before or after the name, and a "#" starts a
// comment only after the name's extension.
std::string_view parse_map_arguments(std::string_view remaining, std::string& options) {
  while (take_option(remaining, options)) {
  }
  const std::string_view start = remaining = trim_whitespace(remaining);
  std::string_view name;
  bool has_extension = false;
  while (!peek_word(remaining).empty() && !(has_extension && peek_word(remaining)[0] == '#')) {
    if (take_option(remaining, options)) continue;
    has_extension |= consume_word(remaining).find('.') != std::string_view::npos;
    name = start.substr(0, start.size() - remaining.size());
  }
  return name;
}

// Empty after a warning. A single number is replicated to all channels.
std::string normalize_numbers(std::string_view remaining, int count, const Location& location,
                              Warnings& warnings) {
  if (equals_ignoring_case(peek_word(remaining), "-halo")) consume_word(remaining);
  std::string_view after_first = remaining;
  const std::string_view first = consume_word(after_first);
  const bool is_gray = peek_word(after_first).empty();
  std::string numbers;
  for (int i = 0; i < count; ++i) {
    const std::string_view word = is_gray ? first : consume_word(remaining);
    if (!parse_float(word)) {
      warnings.add(location, describe_invalid_number(word) + "; the statement is ignored");
      return "";
    }
    (numbers += ' ') += word;
  }
  return numbers;
}

// Returns the statement's canonical keyword if it is among `keywords`, or else null.
const std::string_view* find_keyword(std::span<const std::string_view> keywords,
                                     const StatementReader& statement) {
  std::string_view name = statement.keyword;
  for (const auto& [alias, canonical] : kAliases)
    name = statement.has_keyword(alias) ? canonical : name;
  const auto found = std::ranges::find_if(
      keywords, [&](auto keyword) { return equals_ignoring_case(keyword, name); });
  return found == keywords.end() ? nullptr : &*found;
}

void normalize_statement(const StatementReader& statement, MtlMaterial& material,
                         std::string& normalized, Warnings& warnings) {
  const std::string_view* color = find_keyword(kColorKeywords, statement);
  const std::string_view* keyword = color ? color : find_keyword(kScalarKeywords, statement);
  std::string values;
  if (keyword != nullptr) {
    values = normalize_numbers(strip_comment(statement.arguments), color ? 3 : 1,
                               {material.file, statement.line}, warnings);
  } else {
    keyword = find_keyword(kMapKeywords, statement);
    if (!keyword && !to_lowercase(statement.keyword).starts_with("map_") &&
        !statement.has_keyword("disp") && !statement.has_keyword("decal"))
      return;
    const std::string& name =
        material.image_names.emplace_back(parse_map_arguments(statement.arguments, values));
    values = name.empty() ? "" : values + " " + name;
  }
  if (keyword == nullptr || values.empty()) return;
  material.lines[*keyword] = statement.line;
  normalized.append(*keyword).append(values).append("\n");
}

// Some scanners write their only texture as map_Ka, with a Kd that is missing, black or white.
void use_ambient_map_as_diffuse(MtlMaterial& material) {
  tinyobj::material_t& values = material.values;
  const Vec3 kd{values.diffuse[0], values.diffuse[1], values.diffuse[2]};
  if (!material.contains("map_Ka") || material.contains("map_Kd") ||
      (material.contains("Kd") && kd != splat(0) && kd != splat(1)))
    return;
  material.lines["map_Kd"] = material.lines.at("map_Ka");
  values.diffuse_texname = values.ambient_texname;
  values.diffuse_texopt = values.ambient_texopt;
}

void parse_values(const std::string& normalized, MtlMaterial& material) {
  std::map<std::string, int> material_indices;
  std::vector<tinyobj::material_t> parsed;
  std::string text = "newmtl material\n" + normalized;
  TextStream stream(text);
  tinyobj::LoadMtl(&material_indices, &parsed, &stream, nullptr, nullptr);
  material.values = std::move(parsed.at(0));
  use_ambient_map_as_diffuse(material);
}

std::vector<MtlMaterial> parse_materials(std::string_view text, const std::filesystem::path& file,
                                         Warnings& warnings) {
  // The first entry collects the statements that precede any newmtl.
  std::vector<MtlMaterial> materials{{.file = file, .lacks_newmtl = true}};
  std::vector<std::string> normalized(1);
  for (StatementReader statement(text); statement.read_statement();) {
    if (statement.has_keyword("newmtl")) {
      materials.push_back({std::string(trim_whitespace(statement.arguments)),
                           file,
                           {},
                           {},
                           materials[0].is_from_blender});
      normalized.emplace_back();
    } else if (materials.size() == 1 && statement.has_keyword("#")) {
      materials[0].is_from_blender |= peek_word(statement.arguments) == "Blender";
    } else {
      normalize_statement(statement, materials.back(), normalized.back(), warnings);
    }
  }
  run_in_parallel(materials.size(), [&](size_t i) { parse_values(normalized[i], materials[i]); });
  if (const auto& lines = materials[0].lines; !lines.empty()) {
    if (materials.size() == 1) return materials;
    const auto& [keyword, line] = *lines.begin();
    warnings.add({file, line}, "ignored " + quote_excerpt(keyword) + " before the first newmtl");
  }
  materials.erase(materials.begin());
  return materials;
}

}  // namespace

std::vector<MtlMaterial> read_mtl(const std::filesystem::path& file, Warnings& warnings) {
  const MappedFile mapped(file);
  const std::string_view text = get_utf8_text(mapped.get_text(), file);
  return parse_checking_zero_fill(text, file, warnings,
                                  [&] { return parse_materials(text, file, warnings); });
}

}  // namespace tiletrace::obj
