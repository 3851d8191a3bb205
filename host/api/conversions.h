// Validates the public interface's values, and converts them. Errors name the argument.
#pragma once

#include "host/api/tiletrace/tiletrace.h"
#include "host/scene/scene.h"

namespace tiletrace {

float check_range(float value, std::string_view name, float min_value, float max_value);
Vec3 convert_color(const std::array<float, 3>& color, std::string_view name, float max_value);
Material convert_material(const PbrMaterial& input);
std::vector<Vec3> convert_vectors(std::span<const std::array<float, 3>> input,
                                  std::string_view name);
Mesh convert_mesh(const TriangleMesh& input, uint32_t material);
Transform convert_matrix(const Matrix4& matrix);
Matrix4 convert_transform(const Transform& transform);
Bitmap convert_image(const ImageView& image);
PunctualLight convert_light(const LightDescription& light);

}  // namespace tiletrace
