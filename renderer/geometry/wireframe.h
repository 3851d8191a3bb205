// Polygon edges as lines of constant width in the image, found from the triangle at a hit.
#pragma once

#include "renderer/camera/camera.h"
#include "renderer/geometry/surface.h"

namespace tiletrace {

// Whether the image of `point` is within `max_distance` of the image of the line through `start`
// and `end`. The points are in camera space, and the distance is in units of the screen window.
TT_FUNC bool is_near_line(Vec3 point, Vec3 start, Vec3 end, float max_distance, bool orthographic) {
  // The plane that the camera projects to the line.
  const Vec3 view = orthographic ? Vec3{0, 0, 1} : start;
  const Vec3 normal = normalize_or(cross(view, end - start), {0, 0, 0});
  const float depth = orthographic ? 1.0F : fabsf(point.z);
  return fabsf(dot(normal, point - start)) <
         max_distance * depth * sqrtf(square(normal.x) + square(normal.y));
}

// `position` is the hit in world space, and `width` is in pixels. Each of an edge's two triangles
// draws half of its line.
TT_FUNC bool is_on_wireframe(const SceneView& scene, const CameraView& camera, const Hit& hit,
                             Vec3 position, float width) {
  const Primitive primitive = load(scene.primitives + hit.primitive);
  if (!is_triangle(get_kind(primitive.rows[0]))) return false;
  Triangle t = get_vertices(primitive);
  if (hit.instance != kInvalidIndex)
    t = transform_triangle(scene.instances[hit.instance].to_world, t);
  const auto to_camera = [&camera](Vec3 point) {
    return transform_transposed(camera.to_world, point - camera.to_world.origin);
  };
  const uint32_t diagonals = get_tag(primitive.rows[1]) >> kDiagonalsShift;
  const float max_distance = 0.5F * width * camera.pixel_size.x;
  const auto is_on_edge = [&](uint32_t opposite_vertex, Vec3 start, Vec3 end) {
    return (diagonals >> opposite_vertex & 1) == 0 &&
           is_near_line(to_camera(position), to_camera(start), to_camera(end), max_distance,
                        camera.orthographic);
  };
  return is_on_edge(0, t.b, t.c) || is_on_edge(1, t.c, t.a) || is_on_edge(2, t.a, t.b);
}

}  // namespace tiletrace
