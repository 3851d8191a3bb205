// Primitives for the BVH builders, and a tree in host memory.
#pragma once

#include <vector>

#include "renderer/bvh/bvh_storage.h"
#include "renderer/bvh/primitive_bounds.h"

namespace tiletrace {

inline void append_triangle(std::vector<Primitive>& primitives, const Triangle& triangle) {
  const auto index = static_cast<uint32_t>(primitives.size());
  primitives.push_back(make_primitive(PrimitiveKind::Triangle, triangle, index, 0, kNoLight));
}

// A height field over the unit square. `phase` changes only the heights.
inline std::vector<Primitive> make_terrain(uint32_t triangle_count, float phase) {
  const auto column_count = static_cast<uint32_t>(std::sqrt(0.5 * triangle_count)) + 1;
  const auto get_vertex = [&](uint32_t column, uint32_t row) {
    const float x = to_float(column) / to_float(column_count);
    const float z = to_float(row) / to_float(column_count);
    const float noise = to_unit_float(hash(column, row)) / to_float(column_count);
    return Vec3{x, 0.1F * sinf(9 * x + phase) * cosf(7 * z) + noise, z};
  };
  std::vector<Primitive> primitives;
  primitives.reserve(triangle_count);
  for (uint32_t i = 0; i < triangle_count; ++i) {
    const uint32_t column = i / 2 % column_count;
    const uint32_t row = i / 2 / column_count;
    append_triangle(primitives, {get_vertex(column + 1, row), get_vertex(column, row + 1),
                                 get_vertex(column + i % 2, row + i % 2)});
  }
  return primitives;
}

// Long, thin and diagonal triangles in the unit cube, which both builders split.
inline void append_slivers(std::vector<Primitive>& primitives, uint32_t count, float height) {
  for (uint32_t i = 0; i < count; ++i) {
    const Vec3 end{1, to_unit_float(hash(i, 1U)), to_unit_float(hash(i, 2U))};
    append_triangle(primitives, {{0, height, 1 - end.z}, end, end + Vec3{0, 0.01F, 0}});
  }
}

// One tree in host memory, after some unused entries.
struct TestTree {
  static constexpr uint32_t kNodeOffset = 5;
  static constexpr uint32_t kPrimitiveOffset = 7;

  std::vector<WideNode> nodes;
  std::vector<Primitive> primitives;
  std::vector<uint32_t> primitive_indices;
  Box bounds;

  BvhStorage allocate_storage(uint32_t node_count, uint32_t primitive_count) {
    nodes.assign(kNodeOffset + node_count, {});
    primitives.assign(kPrimitiveOffset + primitive_count, {});
    primitive_indices.assign(primitive_count, 0);
    return get_storage();
  }

  BvhStorage get_storage() {
    return {.nodes = nodes.data(),
            .primitives = primitives.data(),
            .primitive_indices = primitive_indices.data(),
            .node_offset = kNodeOffset,
            .node_count = static_cast<uint32_t>(nodes.size()) - kNodeOffset,
            .primitive_offset = kPrimitiveOffset,
            .primitive_count = static_cast<uint32_t>(primitive_indices.size())};
  }
};

template <class T>
bool has_equal_bytes(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && (a.empty() || memcmp(static_cast<const void*>(a.data()), b.data(),
                                                      a.size() * sizeof(T)) == 0);
}

inline bool is_identical(const TestTree& a, const TestTree& b) {
  return has_equal_bytes(a.nodes, b.nodes) && has_equal_bytes(a.primitives, b.primitives) &&
         a.primitive_indices == b.primitive_indices && a.bounds.low == b.bounds.low &&
         a.bounds.high == b.bounds.high;
}

// Inputs that make clustering slow or its trees deep, and every kind of invalid primitive.
inline std::vector<std::vector<Primitive>> make_difficult_inputs(uint32_t count) {
  std::vector<std::vector<Primitive>> inputs(6);
  for (uint32_t i = 0; i < count; ++i) {
    const float x = to_float(i);
    const float size = expf(30 * x / to_float(count));
    append_triangle(inputs[0], {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}});                    // identical
    append_triangle(inputs[1], {{x, 0, 0}, {x + 1, 0, 0}, {x + 2, 0, 0}});            // collinear
    append_triangle(inputs[2], {{-size, -size, 0}, {size, -size, 0}, {0, size, 0}});  // nested
    append_triangle(inputs[3],
                    {{size, 0, 0}, {1.001F * size, 0, 0}, {size, 1, 0}});  // growing gaps
  }
  for (float size = 1e-12F; inputs[4].size() < 300; size *= 1.2F) {  // a chain of single merges
    append_triangle(inputs[4], {{-size, -size, 0}, {size, -size, 0}, {0, size, 0}});
  }
  inputs[5] = make_terrain(100, 0);
  for (const float x : {NAN, INFINITY, -3e38F, 1e25F}) {
    append_triangle(inputs[5], {{x, 0, 0}, {1, 0, 0}, {0, 1, 0}});
  }
  inputs[5].push_back(make_primitive(PrimitiveKind::Sphere, {{1, 2, 3}, splat(0.5F), {}}, 0, 0, 0));
  for (const Box& box : {Box{splat(-2), splat(-1)}, Box{}}) {
    inputs[5].push_back(make_primitive(PrimitiveKind::Instance, {{}, box.low, box.high}, 0, 0, 0));
  }
  return inputs;
}

}  // namespace tiletrace
