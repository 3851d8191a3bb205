#include "host/api/conversions.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/support/error.h"
#include "host/support/limits.h"

namespace tiletrace {
namespace {

constexpr float kMaxCoordinate = 1e14F;

Vec3 convert_vector(const std::array<float, 3>& vector, std::string_view name) {
  const auto check = [name](float x) {
    return check_range(x, name, -kMaxCoordinate, kMaxCoordinate);
  };
  return {check(vector[0]), check(vector[1]), check(vector[2])};
}

}  // namespace

float check_range(float value, std::string_view name, float min_value, float max_value) {
  if (value >= min_value && value <= max_value) return value;
  throw UsageError(
      fmt::format("{} is {}, and must be from {} to {}", name, value, min_value, max_value));
}

Vec3 convert_color(const std::array<float, 3>& color, std::string_view name, float max_value) {
  return {check_range(color[0], name, 0, max_value), check_range(color[1], name, 0, max_value),
          check_range(color[2], name, 0, max_value)};
}

Material convert_material(const PbrMaterial& input) {
  return {.kind = MaterialKind::Principled,
          .thin = false,
          .ior = check_range(input.ior, "ior", 1, 10),
          .color = {convert_color(input.color, "color", 1)},
          .emission = {convert_color(input.emission, "emission", 1e9F)},
          .roughness = {check_range(input.roughness, "roughness", 0, 1)},
          .metallic = {check_range(input.metallic, "metallic", 0, 1)},
          .transmission = {check_range(input.transmission, "transmission", 0, 1)}};
}

std::vector<Vec3> convert_vectors(std::span<const std::array<float, 3>> input,
                                  std::string_view name) {
  std::vector<Vec3> vectors;
  vectors.reserve(input.size());
  for (const auto& [x, y, z] : input) {
    if (!is_finite({x, y, z}) || max_component(abs(Vec3{x, y, z})) > kMaxCoordinate) {
      throw UsageError(
          fmt::format("{} {} is not finite, or exceeds {}", name, vectors.size(), kMaxCoordinate));
    }
    vectors.push_back({x, y, z});
  }
  return vectors;
}

Mesh convert_mesh(const TriangleMesh& input, uint32_t material) {
  const size_t vertex_count = input.positions.size();
  if (!input.normals.empty() && input.normals.size() != vertex_count) {
    throw UsageError(
        fmt::format("there are {} normals for {} positions", input.normals.size(), vertex_count));
  }
  for (const auto& triangle : input.triangles) {
    if (const uint32_t max_index = std::ranges::max(triangle); max_index >= vertex_count) {
      throw UsageError(fmt::format("a triangle uses vertex {}, but the vertex count is {}",
                                   max_index, vertex_count));
    }
  }
  return {.positions = convert_vectors(input.positions, "position"),
          .normals = convert_vectors(input.normals, "normal"),
          .triangles = input.triangles,
          .material = material};
}

Transform convert_matrix(const Matrix4& matrix) {
  if (matrix[3] != std::array<float, 4>{0, 0, 0, 1}) {
    throw UsageError("the last row of to_world must be 0, 0, 0, 1; the matrix is stored by rows");
  }
  const auto get_column = [&matrix](int i) {
    return convert_vector({matrix[0][i], matrix[1][i], matrix[2][i]}, "an entry of to_world");
  };
  return {get_column(0), get_column(1), get_column(2), get_column(3)};
}

Matrix4 convert_transform(const Transform& transform) {
  const auto& [x, y, z, origin] = transform;
  return {{{x.x, y.x, z.x, origin.x},
           {x.y, y.y, z.y, origin.y},
           {x.z, y.z, z.z, origin.z},
           {0, 0, 0, 1}}};
}

Bitmap convert_image(const ImageView& image) {
  const auto& [width, height, pixels] = image;
  const size_t pixel_count = size_t{width} * height;
  if (std::max(width, height) > limits::kMaxImageDimension || pixels.size() != 4 * pixel_count) {
    throw UsageError(
        fmt::format("the image is {}x{} with {} values; it needs 4 values per pixel, and at most "
                    "{} pixels per side",
                    width, height, pixels.size(), limits::kMaxImageDimension));
  }
  if (pixel_count == 0) return {};
  Bitmap bitmap{.width = width, .height = height, .is_linear = true};
  bitmap.floats.reserve(pixel_count);
  const auto read_value = [&image](size_t i) {
    return check_range(image.pixels[i], "a value of the image", 0, 1e15F);
  };
  for (size_t i = 0; i < pixels.size(); i += 4) {
    bitmap.floats.push_back(
        {read_value(i), read_value(i + 1), read_value(i + 2), read_value(i + 3)});
  }
  return bitmap;
}

PunctualLight convert_light(const LightDescription& light) {
  using enum LightDescription::Kind;
  const Vec3 direction = normalize_or(convert_vector(light.direction, "direction"), splat(0));
  if (direction == splat(0)) throw UsageError("direction is zero");
  const float outer_angle = check_range(light.outer_angle, "outer_angle", 0, 180);
  return {.kind = light.kind == Point
                      ? PunctualLight::Kind::Point
                      : (light.kind == Spot ? PunctualLight::Kind::Spot : PunctualLight::Kind::Sun),
          .strength = convert_color(light.strength, "strength", 1e15F),
          .position = convert_vector(light.position, "position"),
          .direction = direction,
          .inner_angle = radians(check_range(light.inner_angle, "inner_angle", 0, outer_angle)),
          .outer_angle = radians(outer_angle)};
}

}  // namespace tiletrace
