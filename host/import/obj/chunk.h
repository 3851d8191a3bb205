// Parses one chunk of an OBJ file, independently of the others.
#pragma once

#include <map>
#include <optional>

#include "host/import/mesh/validation.h"
#include "host/import/obj/weld.h"

namespace tiletrace::obj {

// The indices of StatementCounts. kMrgbColor counts the colors in ZBrush's #MRGB comments.
enum Counter : uint8_t { kPosition, kUv, kNormal, kMrgbColor, kFace, kLine, kCounterCount };
using StatementCounts = std::array<size_t, kCounterCount>;

// The entire file's vertex data. Each chunk writes its own range.
struct Attributes {
  ZeroedBuffer<Vec3> positions;
  ZeroedBuffer<Vec2> uvs;
  ZeroedBuffer<Vec3> normals;
  ZeroedBuffer<Vec4> colors;  // one per position; w is 0 where the file gives none
  Vec3 origin{0, 0, 0};       // subtracted from all positions
};

// The group of faces that follow no g statement, or one without a name.
constexpr std::string_view kDefaultGroupName = "default";

// A line segment is stored as the face (a, b, b), and a point as (a, a, a).
enum class Topology : uint8_t { Polygons, Lines, Points };

// Consecutive faces with the same object, group, material, smoothing group and topology.
struct FaceRun {
  uint32_t material =
      kInvalidIndex;  // in Chunk::materials; kInvalidIndex: inherited from the previous chunk
  std::optional<uint32_t> smoothing_group;  // 0 is off; nullopt: inherited likewise
  uint32_t group_name = kInvalidIndex;   // in Chunk::group_names, if a g statement precedes the run
  uint32_t object_name = kInvalidIndex;  // in Chunk::object_names, if an o statement does
  size_t face_count = 0;
  size_t triangle_count = 0;
  Topology topology = Topology::Polygons;
};

// Recoverable errors. Each is reported once, at its first occurrence.
enum class ParseWarning : uint8_t {
  BadNumber,
  ShortFace,
  VertexIndex,
  UvIndex,
  NormalIndex,
  Freeform,
  UnknownKeyword
};

struct Chunk {
  std::vector<Corner> corners;
  std::vector<uint32_t> face_corner_counts;
  std::vector<FaceRun> runs;  // never empty; the last holds the state at the chunk's end
  std::vector<LocatedText> materials;
  std::vector<std::string> group_names;
  std::vector<std::string> object_names;
  std::vector<LocatedText> libraries;  // the arguments of mtllib statements
  std::optional<InvalidPosition> invalid_position;
  bool has_colors = false;
  bool lacks_normals = false;  // at some corner
  std::map<ParseWarning, LocatedText> warnings;
};

// A fast first pass, which gives each chunk its offsets in Attributes.
StatementCounts count_statements(std::string_view text);

// `preceding` counts the statements before `text`, and `total` those of the entire file. Without
// `reads_capsules`, l and p statements are ignored.
Chunk parse_chunk(std::string_view text, const StatementCounts& preceding,
                  const StatementCounts& total, const std::filesystem::path& file,
                  bool reads_capsules, Attributes& attributes);

}  // namespace tiletrace::obj
