// Procedural meshes and scenes for the tests of host/scene.
#pragma once

#include <cmath>

#include "host/scene/scene.h"

namespace tiletrace {

// The surface get_position(u, v) over [0, 1]^2. Its front faces point along d/du x d/dv.
template <class GetPosition>
Mesh make_grid(uint32_t cell_count, const GetPosition& get_position) {
  Mesh mesh;
  const auto size = static_cast<float>(cell_count);
  for (uint32_t y = 0; y <= cell_count; ++y) {
    for (uint32_t x = 0; x <= cell_count; ++x) {
      mesh.positions.push_back(get_position(x / size, y / size));
      if (x == cell_count || y == cell_count) continue;
      const uint32_t i = y * (cell_count + 1) + x;
      mesh.triangles.push_back({i, i + 1, i + cell_count + 2});
      mesh.triangles.push_back({i, i + cell_count + 2, i + cell_count + 1});
    }
  }
  return mesh;
}

// Faces +z.
inline Mesh make_square(float half_size, Vec3 center = {0, 0, 0}, uint32_t cell_count = 1) {
  return make_grid(cell_count, [&](float u, float v) {
    return center + Vec3{2 * u - 1, 2 * v - 1, 0} * half_size;
  });
}

inline Mesh make_sphere(float radius) {
  return make_grid(12, [&](float u, float v) {
    const float ring = v == 0 || v == 1 ? 0 : sinf(kPi * v);
    const float angle = u == 1 ? 0 : 2 * kPi * u;
    return Vec3{ring * cosf(angle), ring * sinf(angle), -cosf(kPi * v)} * radius;
  });
}

inline Mesh flip_faces(Mesh mesh) {
  for (auto& triangle : mesh.triangles) std::swap(triangle[1], triangle[2]);
  return mesh;
}

inline Mesh join_meshes(Mesh mesh, const Mesh& other) {
  const auto base = static_cast<uint32_t>(mesh.positions.size());
  mesh.positions.insert(mesh.positions.end(), other.positions.begin(), other.positions.end());
  for (const auto& [a, b, c] : other.triangles)
    mesh.triangles.push_back({base + a, base + b, base + c});
  return mesh;
}

// The faces have separate vertices. The last face is at +z.
inline Mesh make_box(Vec3 half_size, Vec3 center = {0, 0, 0}) {
  const Vec3 axes[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  Mesh box;
  for (int i = 0; i < 3; ++i) {
    for (const float sign : {-1.0F, 1.0F}) {
      box = join_meshes(box, make_grid(1, [&](float u, float v) {
                          return center + ((axes[i] + axes[(i + 1) % 3] * (2 * u - 1)) * sign +
                                           axes[(i + 2) % 3] * (2 * v - 1)) *
                                              half_size;
                        }));
    }
  }
  return box;
}

// Mesh i gets shape i, instance i and material i.
inline Scene make_scene(const std::vector<Mesh>& meshes, const Transform& to_world = {}) {
  Scene scene;
  for (uint32_t i = 0; i < meshes.size(); ++i) {
    scene.shapes.push_back({{meshes[i]}, {}});
    scene.shapes[i].meshes[0].material = i;
    scene.instances.push_back({i, to_world});
    scene.materials.emplace_back();
  }
  return scene;
}

}  // namespace tiletrace
