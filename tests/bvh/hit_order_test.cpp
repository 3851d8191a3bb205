// Tests that hits depend on neither the tree nor the traversal loop.
#include <gtest/gtest.h>

#include <tuple>

#include "tests/support/chi_square.h"
#include "tests/support/host_trees.h"
#include "tests/support/tracers.h"

namespace tiletrace {
namespace {

// The object order differs from the order of the geometry indices.
uint32_t get_test_object(uint32_t geometry_index) { return hash(geometry_index) % 3; }

// Overlapping triangles of very different sizes in the planes y = 0 and x = 1, with duplicates,
// reversed duplicates, slivers and degenerate triangles.
std::vector<Primitive> make_coplanar_triangles(const Transform& transform) {
  TestRandom random;
  std::vector<Primitive> primitives;
  for (uint32_t i = 0; i < 400; ++i) {
    const Vec2 center = random.get_2d();
    const float size = i % 50 < 2 ? 300 : 0.3F * random.get_1d();
    const auto sample_vertex = [&] {
      const Vec2 p = center + (random.get_2d() - Vec2{0.5F, 0.5F}) * size;
      return transform_point(transform, i % 2 == 0 ? Vec3{p.x, 0, p.y} : Vec3{1, p.x, p.y});
    };
    const Triangle t{sample_vertex(), sample_vertex(), sample_vertex()};
    append_triangle(primitives, t);
    if (i % 3 == 0) append_triangle(primitives, t);
    if (i % 5 == 0) append_triangle(primitives, {t.a, t.c, t.b});
    if (i % 9 == 0) append_triangle(primitives, {t.a, t.b, mix(t.b, t.c, 0.05F)});
    if (i % 7 == 0) append_triangle(primitives, {t.a, t.b, t.b});
  }
  return primitives;
}

// A third of the rays start within rounding distance of the plane y = 0. t_max is for shadow rays,
// which end on that plane.
std::vector<Ray> make_rays(const Transform& transform) {
  TestRandom random(2);
  std::vector<Ray> rays;
  for (uint32_t i = 0; i < 600; ++i) {
    const float height = i % 3 == 0 ? 1e-6F : powf(0.001F, random.get_1d());
    const Vec3 origin{random.get_1d(), height, random.get_1d()};
    const Vec3 slope{4 * random.get_1d() - 2, i % 6 == 0 ? 1.0F : -1.0F, 4 * random.get_1d() - 2};
    rays.push_back(
        {transform_point(transform, origin), transform_vector(transform, slope), height});
  }
  return rays;
}

struct ReferenceHit {
  float t = kLargeFloat;
  uint32_t geometry_index = kInvalidIndex;
  bool is_tie = false;
};

// Applies the leaf test to every primitive, without a tree.
template <Query kQuery>
ReferenceHit find_reference_hit(const std::vector<Primitive>& primitives, const Ray& ray) {
  const Vec3 direction = clamp_ray_direction(ray.direction);
  const ShearedRay sheared = make_sheared_ray(ray.origin, direction, splat(1) / direction);
  ReferenceHit best;
  for (uint32_t i = 0; i < primitives.size(); ++i) {
    const Vec4* rows = primitives[i].rows;
    const Intersection hit = intersect_primitive<0, kQuery>(
        sheared, ray.t_max, rows[sheared.row_x], rows[sheared.row_y], rows[sheared.row_z]);
    if (!hit.found || hit.t > best.t || is_behind_origin(sheared, primitives[i])) continue;
    best.is_tie = hit.t == best.t;
    if (!best.is_tie || get_test_object(i) >= get_test_object(best.geometry_index)) {
      best = {hit.t, i, best.is_tie};
    }
  }
  return best;
}

// A tree, which is also the scene's root, with its triangles' objects.
struct TestScene {
  TestTree tree;
  std::vector<TriangleNormals> normals;

  explicit TestScene(TestTree source) : tree(std::move(source)) {
    tree.nodes[0] = tree.nodes[TestTree::kNodeOffset];
    for (uint32_t i = 0; i < tree.primitives.size() + 100; ++i)
      normals.push_back({{}, get_test_object(i)});
  }

  SceneView get_view() const {
    return {.nodes = tree.nodes.data(),
            .primitives = tree.primitives.data(),
            .normals = normals.data()};
  }

  uint32_t get_hit_geometry_index(const Hit& hit) const {
    return hit.primitive == kInvalidIndex ? kInvalidIndex
                                          : get_geometry_index(tree.primitives[hit.primitive]);
  }
};

// Each builder's tree, as built and after a refit from other positions.
std::vector<TestScene> make_scenes(const std::vector<Primitive>& primitives) {
  std::vector<TestScene> scenes;
  for (const BvhBuilder builder : {BvhBuilder::SpatialSplits, BvhBuilder::Ploc}) {
    scenes.emplace_back(build_host_tree(primitives, builder));
    TestTree tree = build_host_tree(make_coplanar_triangles(make_scaling({1, 4, 0.5F})), builder);
    refit_host_tree(tree, primitives);
    scenes.emplace_back(std::move(tree));
  }
  return scenes;
}

void expect_hits_match_reference(const Transform& transform) {
  const std::vector<Primitive> primitives = make_coplanar_triangles(transform);
  const std::vector<TestScene> scenes = make_scenes(primitives);
  uint32_t tie_count = 0;
  for (const Ray& shadow_ray : make_rays(transform)) {
    const Ray ray{shadow_ray.origin, shadow_ray.direction};
    const ReferenceHit expected = find_reference_hit<Query::Closest>(primitives, ray);
    const bool is_occluded =
        find_reference_hit<Query::Any>(primitives, shadow_ray).geometry_index != kInvalidIndex;
    tie_count += expected.is_tie ? 1 : 0;
    for (size_t i = 0; i < scenes.size(); ++i) {
      const SceneView view = scenes[i].get_view();
      for (const Tracer& tracer : kTracers) {
        ASSERT_EQ(scenes[i].get_hit_geometry_index(tracer.closest(view, ray)),
                  expected.geometry_index)
            << tracer.name << ", scene " << i << ", t " << expected.t;
        ASSERT_EQ(tracer.any(view, shadow_ray).primitive != kInvalidIndex, is_occluded)
            << tracer.name << ", scene " << i;
      }
    }
  }
  EXPECT_GT(tie_count, 40);
}

TEST(HitOrder, IsIndependentOfTheTreeOnAxisAlignedPlanes) {
  expect_hits_match_reference({});
  expect_hits_match_reference(make_translation({40, -3, 7}));
}

TEST(HitOrder, IsIndependentOfTheTreeOnTiltedPlanes) {
  expect_hits_match_reference(make_rotation(normalize(Vec3{1, 2, 3}), 1));
  expect_hits_match_reference(make_rotation({1, 0, 0}, kPi / 2));  // tilted only by rounding
}

TEST(HitOrder, TheHighestObjectWinsAmongCoincidentInstances) {
  const std::vector<Primitive> shape = make_terrain(50, 0);
  TestTree shape_tree = build_host_ploc_tree(shape);
  std::vector<DeviceInstance> instances;
  std::vector<Primitive> world;
  for (const uint32_t object : {3, 9, 1, 4}) {
    const Triangle vertices{splat(uint_as_float(instances.size())), shape_tree.bounds.low,
                            shape_tree.bounds.high};
    world.push_back(make_primitive(PrimitiveKind::Instance, vertices, 0, 0, kNoLight));
    instances.push_back({{}, {}, TestTree::kNodeOffset, object});
  }
  // The top-level tree fits in the entries before the shape's tree.
  uint32_t indices[4];
  build_ploc_bvh(world, TriangleSplits::Disabled, [&](uint32_t node_count, uint32_t entry_count) {
    return BvhStorage{shape_tree.nodes.data(),
                      shape_tree.primitives.data(),
                      indices,
                      0,
                      node_count,
                      0,
                      entry_count};
  });
  const SceneView view{shape_tree.nodes.data(), shape_tree.primitives.data(), instances.data()};
  for (const Tracer& tracer : kTracers) {
    EXPECT_EQ(tracer.closest(view, {{0.3F, 2, 0.3F}, {0, -1, 0}}).instance, 1) << tracer.name;
  }
}

TEST(HitOrder, ATriangleAtTMaxIsNotHit) {
  std::vector<Primitive> primitives;
  append_triangle(primitives, {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}});
  const TestScene scene(build_host_ploc_tree(primitives));
  const auto trace = kTracers[1].closest;
  EXPECT_EQ(trace(scene.get_view(), {{0.25F, 0.25F, 1}, {0, 0, -1}, 1}).primitive, kInvalidIndex);
  EXPECT_NE(trace(scene.get_view(), {{0.25F, 0.25F, 1}, {0, 0, -1}, 1.000001F}).primitive,
            kInvalidIndex);
}

}  // namespace
}  // namespace tiletrace
