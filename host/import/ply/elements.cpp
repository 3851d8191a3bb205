#include "host/import/ply/records.h"

#include <fmt/core.h>

#include "host/import/mesh/diagonals.h"
#include "host/import/ply/colors.h"
#include "host/scene/file_point.h"

namespace tiletrace::ply {
namespace {

Vec3 get_vector(const std::vector<double>& values, const std::array<size_t, 3>& indices,
                Vec3 origin = {0, 0, 0}) {
  return convert_to_scene_space({values[indices[0]], values[indices[1]], values[indices[2]]},
                                origin);
}

constexpr const char* kNonFiniteAttribute = "a normal, UV or color is not finite; read as 0";

Vec3 zero_if_not_finite(Vec3 value, bool& was_replaced) {
  if (is_finite(value)) return value;
  was_replaced = true;
  return splat(0);
}

// The recoverable errors in one block of vertices.
struct VertexErrors {
  std::optional<Cursor> invalid_record;  // the first with an invalid position
  size_t invalid_vertex = 0;
  bool has_non_finite_attribute = false;
};

std::optional<InvalidPosition> find_invalid_position(std::span<const VertexErrors> errors) {
  for (const VertexErrors& block : errors) {
    if (!block.invalid_record) continue;
    return InvalidPosition{fmt::format("vertex {}", block.invalid_vertex),
                           block.invalid_record->compute_line_number()};
  }
  return std::nullopt;
}

Vec2 get_xy(Vec3 value) { return {value.x, value.y}; }

// Stores a scalar, or skips a list.
void read_property(const Property& property, Cursor& cursor, double& value) {
  if (property.length_type) {
    cursor.skip_property(property);
  } else {
    value = cursor.read_value(property.type);
  }
}

// Reads the next record into one value for each property.
void read_scalars(const Element& element, Cursor& cursor, std::span<double> values) {
  cursor.begin_record();
  for (size_t i = 0; i < values.size(); ++i)
    read_property(element.properties[i], cursor, values[i]);
}

Vec4 read_color(const ColorProperties& properties, std::span<const double> values,
                bool& was_replaced) {
  const Vec4 color = properties.get_color(values);
  return with_w(zero_if_not_finite(xyz(color), was_replaced), color.w);
}

std::optional<size_t> find_scalar_property(const Element& element, const ImportOptions& options) {
  if (options.color_attribute.empty()) return std::nullopt;
  return element.find_property({to_lowercase(options.color_attribute)});
}

uint32_t validate_index(double value, size_t vertex_count, const Cursor& cursor) {
  if (value >= 0 && value < static_cast<double>(vertex_count)) {
    const auto index = static_cast<uint32_t>(value);
    if (index == value) return index;
  }
  cursor.throw_error(fmt::format("vertex index {} is out of range: the file has {} vertices", value,
                                 vertex_count));
}

class FaceReader {
 public:
  FaceReader(const Header& header, const Element& element, std::span<const Vec3> positions,
             const ImportOptions& options)
      : header_(header),
        element_(element),
        positions_(positions),
        is_strip_(element.name == "tristrips"),
        keeps_diagonals_(options.keeps_diagonals && !is_strip_),
        indices_property_(
            element.find_property({"vertex_indices", "vertex_index", "vertex_ids"}, true)),
        uv_property_(element.find_property({"texcoord"}, true)),
        texture_property_(element.find_property({"texnumber"})),
        scalar_property_(find_scalar_property(element, options)),
        color_properties_(element),
        values_(element.properties.size()),
        triangulator_(header.file) {
    if (!indices_property_) throw Error({header.file}, "the faces lack the list vertex_indices");
  }

  Faces read_block(const Block& block) {
    Cursor cursor(header_, block.data);
    faces_.triangles.reserve(block.record_count);
    for (size_t i = 0; i < block.record_count; ++i) {
      read_record(cursor);
      if (is_strip_) {
        add_strips();
      } else if (indices_.size() == 3) {
        add_triangle({0, 1, 2});
      } else if (indices_.size() > 3) {
        add_polygon();
      } else {
        ++faces_.short_face_count;
      }
    }
    return std::move(faces_);
  }

 private:
  void read_record(Cursor& cursor) {
    cursor.begin_record();
    for (size_t i = 0; i < values_.size(); ++i) {
      const Property& property = element_.properties[i];
      if (i == indices_property_) {
        indices_.resize(cursor.read_length(property));
        for (uint32_t& index : indices_) {
          const double value = cursor.read_value(property.type);
          index = is_strip_ && value == -1 ? kInvalidIndex
                                           : validate_index(value, positions_.size(), cursor);
        }
      } else if (i == uv_property_) {
        uvs_.resize(cursor.read_length(property));
        for (float& value : uvs_) value = static_cast<float>(cursor.read_value(property.type));
      } else {
        read_property(property, cursor, values_[i]);
      }
    }
  }

  void add_polygon() {
    polygon_.clear();
    for (const uint32_t index : indices_) polygon_.push_back(positions_[index]);
    for (const TriangleIndices& corners : triangulator_.triangulate_polygon(polygon_))
      add_triangle(corners);
  }

  // An index of -1 starts a new strip.
  void add_strips() {
    uint32_t length = 0;
    for (uint32_t i = 0; i < indices_.size(); ++i) {
      length = indices_[i] == kInvalidIndex ? 0 : length + 1;
      const uint32_t parity = length % 2;  // the winding alternates
      if (length >= 3) add_triangle({i - 1 - parity, i - 2 + parity, i});
    }
  }

  Vec2 get_uv(size_t corner) {
    if (2 * corner + 1 >= uvs_.size()) return {0, 0};
    return get_xy(zero_if_not_finite({uvs_[2 * corner], uvs_[2 * corner + 1], 0},
                                     faces_.has_non_finite_attribute));
  }

  void add_triangle(const TriangleIndices& corners) {
    faces_.triangles.push_back({indices_[corners[0]], indices_[corners[1]], indices_[corners[2]]});
    if (uv_property_)
      faces_.uvs.push_back({get_uv(corners[0]), get_uv(corners[1]), get_uv(corners[2])});
    if (color_properties_.has_color()) {
      faces_.colors.push_back(
          read_color(color_properties_, values_, faces_.has_non_finite_attribute));
    }
    if (scalar_property_) faces_.scalars.push_back(static_cast<float>(values_[*scalar_property_]));
    if (keeps_diagonals_)
      faces_.diagonal_masks.push_back(get_diagonal_mask(corners, indices_.size()));
    if (texture_property_) {
      const double index = values_[*texture_property_];
      const bool is_valid = index >= 0 && index < static_cast<double>(header_.textures.size());
      faces_.textures.push_back(is_valid ? static_cast<uint32_t>(index) : kInvalidIndex);
    }
  }

  const Header& header_;
  const Element& element_;
  std::span<const Vec3> positions_;
  bool is_strip_;
  bool keeps_diagonals_;
  std::optional<size_t> indices_property_, uv_property_, texture_property_, scalar_property_;
  ColorProperties color_properties_;
  std::vector<double> values_;
  std::vector<uint32_t> indices_;
  std::vector<float> uvs_;
  std::vector<Vec3> polygon_;
  Triangulator triangulator_;
  Faces faces_;
};

}  // namespace

Vertices read_vertices(const Header& header, const Element& element, std::span<const Block> blocks,
                       const ImportOptions& options, Warnings& warnings) {
  const PropertyIndices position = find_vector_properties(element, {"x"}, {"y"}, {"z"});
  const PropertyIndices normal =
      find_vector_properties(element, {"nx", "normal_x"}, {"ny", "normal_y"}, {"nz", "normal_z"});
  const Element::Names u_names = {"u", "s", "texture_u", "texture_s"};
  const PropertyIndices uv =
      find_vector_properties(element, u_names, {"v", "t", "texture_v", "texture_t"}, u_names);
  const ColorProperties color(element);
  const std::optional<size_t> scalar = find_scalar_property(element, options);
  if (!position) throw Error({header.file}, "element 'vertex' lacks property x, y or z");
  check_mesh_size(0, element.count, header.file);

  Mesh mesh;
  resize_prefaulted(mesh.positions, element.count);
  resize_prefaulted(mesh.normals, normal ? element.count : 0);
  resize_prefaulted(mesh.uvs[0], uv ? element.count : 0);
  resize_prefaulted(mesh.colors, color.has_color() ? element.count : 0);
  resize_prefaulted(mesh.scalars, scalar ? element.count : 0);
  std::vector<VertexErrors> errors(blocks.size());
  run_in_parallel(blocks.size(), [&](size_t block_index) {
    const Block& block = blocks[block_index];
    Cursor cursor(header, block.data);
    std::vector<double> values(element.properties.size());
    VertexErrors& error = errors[block_index];
    const auto get_attribute = [&](const PropertyIndices& indices) {
      return zero_if_not_finite(get_vector(values, *indices), error.has_non_finite_attribute);
    };
    for (size_t i = block.first_record; i < block.first_record + block.record_count; ++i) {
      read_scalars(element, cursor, values);
      mesh.positions[i] = get_vector(values, *position, options.origin);
      if (!is_valid_position(mesh.positions[i]) && !error.invalid_record) {
        error.invalid_record.emplace(cursor);
        error.invalid_vertex = i;
      }
      if (normal) mesh.normals[i] = get_attribute(normal);
      if (color.has_color())
        mesh.colors[i] = read_color(color, values, error.has_non_finite_attribute);
      if (scalar) mesh.scalars[i] = static_cast<float>(values[*scalar]);
      if (uv) mesh.uvs[0][i] = get_xy(get_attribute(uv));
    }
  });
  if (std::ranges::any_of(errors, &VertexErrors::has_non_finite_attribute))
    warnings.add({header.file}, kNonFiniteAttribute);
  color.linearize_colors(mesh.colors);
  return {std::move(mesh), find_invalid_position(errors)};
}

Faces read_faces(const Header& header, const Element& element, std::span<const Block> blocks,
                 std::span<const Vec3> positions, const ImportOptions& options,
                 Warnings& warnings) {
  std::vector<Faces> parts(blocks.size());
  run_in_parallel(blocks.size(), [&](size_t i) {
    parts[i] = FaceReader(header, element, positions, options).read_block(blocks[i]);
  });
  Faces faces{concatenate(parts, &Faces::triangles), concatenate(parts, &Faces::uvs),
              concatenate(parts, &Faces::colors),    concatenate(parts, &Faces::textures),
              concatenate(parts, &Faces::scalars),   concatenate(parts, &Faces::diagonal_masks)};
  for (const Faces& part : parts) {
    faces.short_face_count += part.short_face_count;
    if (part.has_non_finite_attribute) warnings.add({header.file}, kNonFiniteAttribute);
  }
  if (faces.short_face_count > 0) {
    warnings.add({header.file},
                 fmt::format("skipped {} of {} faces, which have fewer than 3 vertices",
                             faces.short_face_count, element.count));
  }
  check_mesh_size(faces.triangles.size(), 0, header.file);
  ColorProperties(element).linearize_colors(faces.colors);
  return faces;
}

Edges read_edges(const Header& header, const Element& element, std::span<const Block> blocks,
                 size_t vertex_count, const ImportOptions& options, Warnings& warnings) {
  const auto start = element.find_property({"vertex1"}), end = element.find_property({"vertex2"});
  if (!start || !end)
    throw Error({header.file}, "element 'edge' lacks property vertex1 or vertex2");
  check_mesh_size(element.count, 0, header.file);
  const ColorProperties color(element);
  const std::optional<size_t> scalar = find_scalar_property(element, options);
  Edges edges;
  bool has_non_finite_color = false;
  std::vector<double> values(element.properties.size());
  for (const Block& block : blocks) {
    Cursor cursor(header, block.data);
    for (size_t i = 0; i < block.record_count; ++i) {
      read_scalars(element, cursor, values);
      if (values[*start] == values[*end]) continue;
      for (const size_t property : {*start, *end})
        edges.vertices.push_back(validate_index(values[property], vertex_count, cursor));
      if (color.has_color())
        edges.colors.push_back(read_color(color, values, has_non_finite_color));
      if (scalar) edges.scalars.push_back(static_cast<float>(values[*scalar]));
    }
  }
  if (has_non_finite_color) warnings.add({header.file}, kNonFiniteAttribute);
  color.linearize_colors(edges.colors);
  return edges;
}

}  // namespace tiletrace::ply
