#include "host/import/mitsuba/mesh_job.h"

namespace tiletrace::mitsuba {
namespace {

// The relative error of a disk's area is then 1e-4.
constexpr uint32_t kSegmentCount = 256;

uint32_t add_vertex(Mesh& mesh, Vec3 position, Vec2 uv) {
  mesh.positions.push_back(position);
  mesh.uvs[0].push_back(uv);
  return uint32_t(mesh.positions.size() - 1);
}

void add_square(Mesh& mesh, Vec3 center, Vec3 u_axis, Vec3 v_axis) {
  const auto add_corner = [&](float u, float v) {
    return add_vertex(mesh, center + u_axis * (2 * u - 1) + v_axis * (2 * v - 1), {u, v});
  };
  std::array<uint32_t, 4> corners{add_corner(0, 0), add_corner(1, 0), add_corner(1, 1),
                                  add_corner(0, 1)};
  if (dot(cross(u_axis, v_axis), center) < 0) std::swap(corners[1], corners[3]);
  mesh.triangles.push_back({corners[0], corners[1], corners[2]});
  mesh.triangles.push_back({corners[0], corners[2], corners[3]});
  mesh.diagonals.push_back({corners[0], corners[2]});
}

// The last point equals the first exactly, so that the seam is closed.
Vec3 get_circle_point(uint32_t segment) {
  const float angle = 2 * kPi * float(segment % kSegmentCount) / kSegmentCount;
  return {cosf(angle), sinf(angle), 0};
}

}  // namespace

Mesh make_rectangle() {
  Mesh mesh;
  add_square(mesh, {0, 0, 0}, {1, 0, 0}, {0, 1, 0});
  return mesh;
}

Mesh make_cube() {
  constexpr Vec3 kX{1, 0, 0}, kY{0, 1, 0}, kZ{0, 0, 1};
  Mesh mesh;
  add_square(mesh, kX, kY, -kZ);
  add_square(mesh, -kX, kY, kZ);
  add_square(mesh, kY, -kX, -kZ);
  add_square(mesh, -kY, kZ, kX);
  add_square(mesh, kZ, kY, kX);
  add_square(mesh, -kZ, -kY, kX);
  return mesh;
}

// u is the radius and v the angle.
Mesh make_disk() {
  Mesh mesh;
  for (uint32_t i = 0; i < kSegmentCount; ++i) {
    const auto v = float(i);
    mesh.triangles.push_back(
        {add_vertex(mesh, {0, 0, 0}, {0, (v + 0.5F) / kSegmentCount}),
         add_vertex(mesh, get_circle_point(i), {1, v / kSegmentCount}),
         add_vertex(mesh, get_circle_point(i + 1), {1, (v + 1) / kSegmentCount})});
    mesh.diagonals.insert(mesh.diagonals.end(), {{3 * i, 3 * i + 1}, {3 * i, 3 * i + 2}});
  }
  return mesh;
}

// u is the angle and v the height.
Mesh make_cylinder() {
  Mesh mesh;
  for (uint32_t i = 0; i <= kSegmentCount; ++i) {
    for (const float height : {0.0F, 1.0F}) {
      add_vertex(mesh, get_circle_point(i) + Vec3{0, 0, height},
                 {float(i) / kSegmentCount, height});
      mesh.normals.push_back(get_circle_point(i));
    }
  }
  for (uint32_t i = 0; i < 2 * kSegmentCount; i += 2) {
    mesh.triangles.push_back({i, i + 2, i + 3});
    mesh.triangles.push_back({i, i + 3, i + 1});
    // Only the rims are edges of the shape.
    mesh.diagonals.insert(mesh.diagonals.end(), {{i, i + 1}, {i, i + 3}, {i + 2, i + 3}});
  }
  return mesh;
}

}  // namespace tiletrace::mitsuba
