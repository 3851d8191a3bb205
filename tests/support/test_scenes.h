// Small scenes that tests build in memory.
#pragma once

#include "host/scene_build/scene_builder.h"
#include "tests/support/chi_square.h"

namespace tiletrace {

inline SceneData build_scene_data(Scene&& scene) {
  return std::move(*SceneBuilder(scene).get_data());
}

inline Vec3 sample_cube_point(TestRandom& random) {
  return Vec3{random.get_1d(), random.get_1d(), random.get_1d()} * 2 - splat(1);
}

inline void add_triangle(Mesh& mesh, Vec3 a, Vec3 b, Vec3 c) {
  const auto first_vertex = static_cast<uint32_t>(mesh.positions.size());
  mesh.positions.insert(mesh.positions.end(), {a, b, c});
  mesh.triangles.push_back({first_vertex, first_vertex + 1, first_vertex + 2});
}

inline void add_mesh(Scene& scene, Mesh mesh, const Material& material,
                     const std::vector<Transform>& transforms = {Transform{}}) {
  mesh.material = scene.materials.size();
  scene.materials.push_back(material);
  for (const Transform& to_world : transforms) {
    scene.instances.push_back({static_cast<uint32_t>(scene.shapes.size()), to_world});
  }
  scene.shapes.push_back({{std::move(mesh)}});
}

// Triangles of random size and aspect ratio, each with its first vertex in [-1, 1]^3.
inline Mesh make_random_triangles(int triangle_count, TestRandom& random) {
  Mesh mesh;
  for (int i = 0; i < triangle_count; ++i) {
    const Vec3 corner = sample_cube_point(random);
    const float length = powf(random.get_1d(), 8) + 0.03F;
    add_triangle(mesh, corner, corner + sample_cube_point(random) * length,
                 corner + sample_cube_point(random) * 0.1F);
  }
  return mesh;
}

// A watertight UV sphere at the origin, with vertex radii in [1, 1 + max_displacement].
inline Mesh make_closed_sphere(uint32_t ring_count, float max_displacement, TestRandom& random) {
  Mesh mesh;
  const uint32_t segment_count = 2 * ring_count;
  const auto get_index = [&](uint32_t ring, uint32_t segment) {
    return ring * segment_count + (ring == 0 || ring == ring_count ? 0 : segment % segment_count);
  };
  for (uint32_t ring = 0; ring <= ring_count; ++ring) {
    for (uint32_t segment = 0; segment < segment_count; ++segment) {
      const float theta = kPi * static_cast<float>(ring) / static_cast<float>(ring_count);
      const float phi = kPi * static_cast<float>(segment) / static_cast<float>(ring_count);
      const Vec3 direction{sinf(theta) * cosf(phi), sinf(theta) * sinf(phi), cosf(theta)};
      mesh.positions.push_back(direction * (1 + max_displacement * random.get_1d()));
      if (ring == ring_count) continue;
      mesh.triangles.push_back({get_index(ring, segment), get_index(ring + 1, segment),
                                get_index(ring + 1, segment + 1)});
      mesh.triangles.push_back({get_index(ring, segment), get_index(ring + 1, segment + 1),
                                get_index(ring, segment + 1)});
    }
  }
  return mesh;
}

inline Material make_emitter(Vec3 radiance) {
  Material material;
  material.emission.value = radiance;
  return material;
}

}  // namespace tiletrace
