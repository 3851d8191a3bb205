// tinyobjloader parses malformed numbers as zero, and lacks line continuations, trailing comments
// and line numbers. Each statement is therefore validated and normalized first.
#include "host/import/obj/chunk.h"

#include <fmt/core.h>
#include <tiny_obj_loader.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <unordered_map>

#include "host/import/obj/statements.h"
#include "host/import/obj/tokens.h"

namespace tiletrace::obj {
namespace {

constexpr std::string_view kInfinityToken = "1e99";  // tinyobjloader parses "inf" as 0
constexpr size_t kMrgbDigitCount = 8;                // MMRRGGBB
constexpr std::string_view kLabels[] = {"vertex", "UV", "normal"};  // by Counter
constexpr ParseWarning kIndexWarnings[] = {ParseWarning::VertexIndex, ParseWarning::UvIndex,
                                           ParseWarning::NormalIndex};

// Statements that do not affect the image.
constexpr std::string_view kIgnoredKeywords[] = {
    "vp",     "vw",       "vc",     "mg",         "lod",      "bevel", "c_interp", "maplib",
    "usemap", "d_interp", "cstype", "deg",        "bmat",     "step",  "curv",     "curv2",
    "parm",   "trim",     "hole",   "scrv",       "sp",       "end",   "con",      "ctech",
    "stech",  "t",        "group",  "shadow_obj", "trace_obj"};

class ChunkParser {
 public:
  ChunkParser(std::string_view text, const StatementCounts& preceding, const StatementCounts& total,
              const std::filesystem::path& file, bool reads_capsules, Attributes& attributes)
      : reader_(text, preceding[kLine]),
        total_(total),
        file_(file),
        reads_capsules_(reads_capsules),
        attributes_(attributes),
        normalized_counts_(preceding),
        parsed_counts_(preceding) {
    normalized_.reserve(text.size() + 1);
    chunk_.runs.emplace_back();
  }

  Chunk parse_statements() {
    while (reader_.read_statement()) normalize_statement();
    tinyobj::callback_t callbacks;
    callbacks.vertex_cb = [](void* self, float x, float y, float z, float) {
      static_cast<ChunkParser*>(self)->store_position({x, y, z});
    };
    callbacks.texcoord_cb = [](void* self, float u, float v, float) {
      static_cast<ChunkParser*>(self)->store_attribute(&Attributes::uvs, kUv, {u, v, 0});
    };
    callbacks.normal_cb = [](void* self, float x, float y, float z) {
      static_cast<ChunkParser*>(self)->store_attribute(&Attributes::normals, kNormal, {x, y, z});
    };
    callbacks.index_cb = [](void* self, tinyobj::index_t* corners, int count) {
      static_cast<ChunkParser*>(self)->add_face({corners, static_cast<size_t>(count)});
    };
    chunk_.corners.reserve(corner_count_);
    TextStream stream(normalized_);
    tinyobj::LoadObjWithCallback(stream, callbacks, this);
    return std::move(chunk_);
  }

 private:
  void normalize_statement() {
    line_ = reader_.line;
    const std::string_view arguments = reader_.arguments;
    if (reader_.has_keyword("f"))
      return normalize_face(strip_comment(arguments), Topology::Polygons);
    if (reader_.has_keyword("v")) return normalize_position(strip_comment(arguments));
    if (reader_.has_keyword("vt")) return normalize_numbers("vt", strip_comment(arguments), 1, 2);
    if (reader_.has_keyword("vn")) return normalize_numbers("vn", strip_comment(arguments), 3, 3);
    if (reader_.has_keyword("l")) return normalize_capsules(arguments, Topology::Lines);
    if (reader_.has_keyword("p")) return normalize_capsules(arguments, Topology::Points);
    if (reader_.has_keyword("s")) return set_smoothing(strip_comment(arguments));
    if (reader_.has_keyword("o")) return start_object(trim_whitespace(arguments));
    if (reader_.has_keyword("g")) return set_group(trim_whitespace(arguments));
    if (reader_.has_keyword("usemtl")) return set_material(std::string(trim_whitespace(arguments)));
    if (reader_.has_keyword("mtllib"))
      return chunk_.libraries.push_back({std::string(arguments), line_});
    if (reader_.has_keyword("#mrgb")) return read_mrgb_colors(trim_whitespace(arguments));
    if (reader_.has_keyword("surf"))
      return add_warning(ParseWarning::Freeform, "free-form surfaces are ignored");
    const auto is_current = [&](std::string_view name) { return reader_.has_keyword(name); };
    if (reader_.keyword[0] == '#' || std::ranges::any_of(kIgnoredKeywords, is_current)) return;
    add_warning(ParseWarning::UnknownKeyword,
                "ignored the unknown statement " + quote_excerpt(reader_.keyword));
  }

  void append_token(std::string_view word) { (normalized_ += ' ') += word; }

  void end_statement() {
    normalized_ += '\n';
    lines_.push_back(line_);
  }

  void normalize_position(std::string_view remaining) {
    normalized_ += 'v';
    for (int axis = 0; axis < 3; ++axis) {
      const std::string_view word = consume_word(remaining);
      if (!is_decimal(word)) {
        if (!is_non_finite_word(word)) throw_error(describe_invalid_number(word));
        append_token(kInfinityToken);
      } else if (const float origin = attributes_.origin[axis]; origin != 0) {
        const std::optional<double> value = parse_double(word);
        append_token(value ? fmt::format("{:.9g}", *value - origin) : std::string(word));
      } else {
        append_token(word);
      }
    }
    end_statement();
    if (!remaining.empty() && total_[kMrgbColor] == 0) read_color(remaining);
    ++normalized_counts_[kPosition];
  }

  // A single additional number is a weight, which only free-form surfaces use.
  void read_color(std::string_view remaining) {
    const std::array words{consume_word(remaining), consume_word(remaining),
                           consume_word(remaining)};
    if (words[2].empty()) return;
    const auto red = parse_float(words[0]);
    const auto green = parse_float(words[1]);
    const auto blue = parse_float(words[2]);
    if (!red || !green || !blue)
      return add_warning(ParseWarning::BadNumber, "a vertex color is not a number");
    attributes_.colors[normalized_counts_[kPosition]] = {*red, *green, *blue, 1};
    chunk_.has_colors = true;
  }

  void read_mrgb_colors(std::string_view digits) {
    for (; digits.size() >= kMrgbDigitCount; digits.remove_prefix(kMrgbDigitCount)) {
      const size_t vertex = normalized_counts_[kMrgbColor]++;
      uint32_t bits = 0;
      const char* end = digits.data() + kMrgbDigitCount;
      if (std::from_chars(digits.data(), end, bits, 16).ptr != end) continue;
      if (vertex >= total_[kPosition]) return;
      const Vec3 bytes{float(bits >> 16 & 255), float(bits >> 8 & 255), float(bits & 255)};
      attributes_.colors[vertex] = {bytes.x / 255, bytes.y / 255, bytes.z / 255, 1};
      chunk_.has_colors = true;
    }
  }

  // Exporters write NaN for the normals and UVs of degenerate faces, where they have no effect.
  void normalize_numbers(const char* keyword, std::string_view remaining, int min_count,
                         int max_count) {
    normalized_ += keyword;
    for (int i = 0; i < max_count; ++i) {
      std::string_view word = consume_word(remaining);
      if (word.empty() && i >= min_count) break;
      if (!is_decimal(word)) {
        if (!is_non_finite_word(word)) throw_error(describe_invalid_number(word));
        add_warning(ParseWarning::BadNumber, describe_invalid_number(word) + "; read as 0");
        word = "0";
      }
      append_token(word);
    }
    end_statement();
  }

  void normalize_capsules(std::string_view arguments, Topology topology) {
    if (!reads_capsules_) return;
    std::string_view remaining = strip_comment(arguments);
    std::string_view previous = topology == Topology::Lines ? consume_word(remaining) : "";
    for (std::string_view word; !(word = consume_word(remaining)).empty(); previous = word) {
      const std::string_view start = topology == Topology::Lines ? previous : word;
      normalize_face(fmt::format("{0} {1} {1}", start, word), topology);
    }
  }

  void normalize_face(std::string_view remaining, Topology topology) {
    if (chunk_.runs.back().topology != topology) begin_run().topology = topology;
    const size_t start = normalized_.size();
    normalized_ += 'f';
    size_t corner_count = 0;
    for (std::string_view word; !(word = consume_word(remaining)).empty(); ++corner_count) {
      if (!is_corner(word))
        throw_error(quote_excerpt(word) + " is not a face vertex such as 1 or 1/2/3");
      // After a trailing slash, tinyobjloader would continue into the next corner.
      while (word.ends_with('/')) word.remove_suffix(1);
      append_token(word);
    }
    if (corner_count < 3) {
      normalized_.resize(start);
      return add_warning(ParseWarning::ShortFace, "skipped a face with fewer than 3 vertices");
    }
    end_statement();
    corner_count_ += corner_count;
    ++chunk_.runs.back().face_count;
    chunk_.runs.back().triangle_count += corner_count - 2;
  }

  FaceRun& begin_run() {
    const FaceRun last = chunk_.runs.back();
    if (last.face_count > 0) {
      chunk_.runs.push_back({last.material, last.smoothing_group});
      run_ends_.push_back(lines_.size());
    }
    return chunk_.runs.back();
  }

  void set_smoothing(std::string_view remaining) {
    const std::string_view word = consume_word(remaining);
    const int64_t group = parse_integer(word).value_or(equals_ignoring_case(word, "on"));
    begin_run().smoothing_group = static_cast<uint32_t>(group);
  }

  void start_object(std::string_view name) {
    begin_run().object_name = chunk_.object_names.size();
    chunk_.object_names.emplace_back(name);
  }

  void set_group(std::string_view name) {
    begin_run().group_name = chunk_.group_names.size();
    chunk_.group_names.emplace_back(name.empty() ? kDefaultGroupName : name);
  }

  void set_material(const std::string& name) {
    const auto [found, is_new] = material_indices_.try_emplace(name, chunk_.materials.size());
    if (is_new) chunk_.materials.push_back({name, line_});
    begin_run().material = found->second;
  }

  // tinyobjloader calls this, store_attribute or add_face for each normalized statement, in order.
  void store_position(Vec3 position) {
    line_ = lines_[parsed_statement_count_++];
    attributes_.positions[parsed_counts_[kPosition]++] = position;
    if (is_valid_position(position) || chunk_.invalid_position) return;
    chunk_.invalid_position = {fmt::format("vertex {}", parsed_counts_[kPosition]), line_};
  }

  template <typename T>
  void store_attribute(ZeroedBuffer<T> Attributes::*values, Counter kind, Vec3 value) {
    line_ = lines_[parsed_statement_count_++];
    if (!is_finite(value)) {
      add_warning(ParseWarning::BadNumber, "a value exceeds the range of a float; read as 0");
      value = splat(0);
    }
    std::memcpy(&(attributes_.*values)[parsed_counts_[kind]++], &value, sizeof(T));
  }

  void add_face(std::span<const tinyobj::index_t> indices) {
    line_ = lines_[parsed_statement_count_++];
    const size_t first = chunk_.corners.size();
    std::array<bool, 3> is_out_of_range{};  // by Counter
    for (const tinyobj::index_t& index : indices) {
      chunk_.corners.push_back({resolve_index(index.vertex_index, kPosition, is_out_of_range),
                                resolve_index(index.texcoord_index, kUv, is_out_of_range),
                                resolve_index(index.normal_index, kNormal, is_out_of_range)});
    }
    if (is_out_of_range[kPosition]) return drop_face(indices.size());
    for (Corner& corner : std::span(chunk_.corners).subspan(first)) {
      if (is_out_of_range[kUv]) corner.uv = kInvalidIndex;
      if (is_out_of_range[kNormal]) corner.normal = kInvalidIndex;
      chunk_.lacks_normals |= corner.normal == kInvalidIndex;
    }
    chunk_.face_corner_counts.push_back(indices.size());
  }

  // Removes the face of the last parsed statement.
  void drop_face(size_t corner_count) {
    chunk_.corners.resize(chunk_.corners.size() - corner_count);
    const auto run_end = std::ranges::lower_bound(run_ends_, parsed_statement_count_);
    FaceRun& run = chunk_.runs[run_end - run_ends_.begin()];
    --run.face_count;
    run.triangle_count -= corner_count - 2;
  }

  // A negative index is relative to the count at the face's line. 0 is an omitted UV or normal.
  uint32_t resolve_index(int index, Counter kind, std::array<bool, 3>& is_out_of_range) {
    if (index == 0 && kind != kPosition) return kInvalidIndex;
    const size_t resolved = index < 0 ? parsed_counts_[kind] + index : size_t{0} + index - 1;
    if (resolved < total_[kind]) return resolved;
    is_out_of_range[kind] = true;
    if (!chunk_.warnings.contains(kIndexWarnings[kind]))
      add_warning(kIndexWarnings[kind], describe_invalid_index(index, kind));
    return kInvalidIndex;
  }

  std::string describe_invalid_index(int index, Counter kind) const {
    if (kind != kPosition && total_[kind] == 0)
      return fmt::format("faces refer to {}s, but the file has none", kLabels[kind]);
    const std::string reason = index == 0  ? "indices start at 1"
                               : index < 0 ? std::to_string(parsed_counts_[kind]) + " precede it"
                                           : "the file has " + std::to_string(total_[kind]);
    return fmt::format("{} index {} is out of range: {}; {}", kLabels[kind], index, reason,
                       kind == kPosition
                           ? "such faces are dropped"
                           : fmt::format("the {}s of such faces are ignored", kLabels[kind]));
  }

  [[noreturn]] void throw_error(const std::string& message) const {
    throw Error({file_, line_}, message);
  }

  void add_warning(ParseWarning warning, const std::string& message) {
    if (!chunk_.warnings.contains(warning)) chunk_.warnings[warning] = {message, line_};
  }

  StatementReader reader_;
  const StatementCounts& total_;
  const std::filesystem::path& file_;
  bool reads_capsules_;
  Attributes& attributes_;
  StatementCounts normalized_counts_;
  StatementCounts parsed_counts_;
  std::string normalized_;
  std::vector<size_t> lines_;     // of each normalized statement
  std::vector<size_t> run_ends_;  // the statement count at the end of each run but the last
  size_t parsed_statement_count_ = 0;
  size_t corner_count_ = 0;
  size_t line_ = 0;
  std::unordered_map<std::string, uint32_t> material_indices_;
  Chunk chunk_;
};

}  // namespace

StatementCounts count_statements(std::string_view text) {
  StatementCounts counts{};
  StatementReader statements(text);
  while (statements.read_statement()) {
    counts[kPosition] += statements.has_keyword("v");
    counts[kFace] += statements.has_keyword("f");
    counts[kUv] += statements.has_keyword("vt");
    counts[kNormal] += statements.has_keyword("vn");
    if (statements.has_keyword("#mrgb"))
      counts[kMrgbColor] += trim_whitespace(statements.arguments).size() / kMrgbDigitCount;
  }
  counts[kLine] = statements.get_line_count();
  return counts;
}

Chunk parse_chunk(std::string_view text, const StatementCounts& preceding,
                  const StatementCounts& total, const std::filesystem::path& file,
                  bool reads_capsules, Attributes& attributes) {
  return ChunkParser(text, preceding, total, file, reads_capsules, attributes).parse_statements();
}

}  // namespace tiletrace::obj
