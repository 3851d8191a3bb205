// Tests traversal with both devices' box tests.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <random>
#include <set>

#include "host/scene_build/bvh/binary_tree.h"
#include "host/support/error.h"
#include "renderer/geometry/surface.h"
#include "tests/support/test_scenes.h"
#include "tests/support/tracers.h"

namespace tiletrace {
namespace {

// A brute-force reference: intersects every triangle by Cramer's rule, in double precision.
double compute_reference_distance(const Scene& scene, const Ray& ray) {
  using Row = std::array<double, 3>;
  const auto subtract = [](Vec3 a, Vec3 b) {
    return Row{double{a.x} - b.x, double{a.y} - b.y, double{a.z} - b.z};
  };
  const auto triple_product = [](const Row& a, const Row& b, const Row& c) {
    return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
  };
  double nearest = INFINITY;
  const Row negated_direction = subtract(splat(0), ray.direction);
  for (const Instance& instance : scene.instances) {
    const Mesh& mesh = scene.shapes[instance.shape].meshes[0];
    for (const auto& corners : mesh.triangles) {
      const auto corner = [&](int i) {
        return transform_point(instance.to_world, mesh.positions[corners[i]]);
      };
      const Row to_b = subtract(corner(1), corner(0));
      const Row to_c = subtract(corner(2), corner(0));
      const Row to_origin = subtract(ray.origin, corner(0));
      const double denominator = triple_product(to_b, to_c, negated_direction);
      const double u = triple_product(to_origin, to_c, negated_direction) / denominator;
      const double v = triple_product(to_b, to_origin, negated_direction) / denominator;
      const double t = triple_product(to_b, to_c, to_origin) / denominator;
      if (u >= 0 && v >= 0 && u + v <= 1 && t > 0) nearest = std::min(nearest, t);
    }
  }
  return nearest;
}

void expect_queue_matches_single_rays(const SceneView& view) {
  TestRandom random(6);
  std::vector<Ray> rays(1003);
  for (Ray& ray : rays)
    ray = {sample_cube_point(random), sample_cube_point(random), random.get_1d()};
  const std::vector<Hit> closest = cast_rays<Query::Closest>(view, rays);
  const std::vector<Hit> any = cast_rays<Query::Any>(view, rays);
  for (size_t i = 0; i < rays.size(); ++i) {
    const Hit expected = kTracers[1].closest(view, {rays[i].origin, rays[i].direction});
    ASSERT_EQ(std::tie(closest[i].u, closest[i].v, closest[i].instance),
              std::tie(expected.u, expected.v, expected.instance));
    ASSERT_EQ(any[i].primitive == kInvalidIndex,
              kTracers[1].any(view, rays[i]).primitive == kInvalidIndex);
  }
}

void expect_matches_reference(const Scene& scene, int ray_count, Features features) {
  const SceneData scene_data = build_scene_data(Scene(scene));
  ASSERT_EQ(scene_data.features, features);
  const SceneView view = scene_data.get_host_view();
  TestRandom random(5);
  int hit_count = 0;
  for (int i = 0; i < ray_count; ++i) {
    Ray ray{sample_cube_point(random) * 1.2F, normalize(sample_cube_point(random))};
    if (i % 4 == 1) ray.direction = normalize({ray.direction.x, 0, ray.direction.z});
    if (i % 8 == 2) ray.direction = {0, 0, -1};
    const double expected = compute_reference_distance(scene, ray);
    hit_count += std::isfinite(expected) ? 1 : 0;
    for (const Tracer& tracer : kTracers) {
      const Hit hit = tracer.closest(view, ray);
      ASSERT_EQ(hit.primitive != kInvalidIndex, std::isfinite(expected))
          << tracer.name << " ray " << i;
      ASSERT_EQ(tracer.any(view, ray).primitive != kInvalidIndex, std::isfinite(expected))
          << tracer.name;
      if (hit.primitive == kInvalidIndex) continue;
      const Vec3 point = compute_surface_interaction<kAllFeatures>(view, ray, hit).position;
      ASSERT_NEAR(length(point - ray.origin), expected, 2e-4) << tracer.name << " ray " << i;
      const auto t_max = static_cast<float>(expected);
      ASSERT_NE(tracer.any(view, {ray.origin, ray.direction, t_max + 1e-3F}).primitive,
                kInvalidIndex);
      ASSERT_EQ(tracer.any(view, {ray.origin, ray.direction, t_max - 1e-3F}).primitive,
                kInvalidIndex);
    }
  }
  EXPECT_GT(hit_count, ray_count / 4);
  expect_queue_matches_single_rays(view);
}

TEST(Traversal, MatchesBruteForceReference) {
  TestRandom random;
  Scene scene;
  add_mesh(scene, make_random_triangles(6000, random), {});
  expect_matches_reference(scene, 3000, 0);
}

TEST(Traversal, MatchesBruteForceReferenceWithInstances) {
  TestRandom random;
  std::vector<Transform> transforms(140);
  for (Transform& transform : transforms) {
    const Vec3 mirror{random.get_1d() < 0.5F ? -0.2F : 0.2F, 0.1F, 0.15F};
    transform = make_translation(sample_cube_point(random)) *
                make_rotation(normalize(sample_cube_point(random)), 2) * make_scaling(mirror);
  }
  Scene scene;
  add_mesh(scene, make_random_triangles(2000, random), {}, transforms);
  add_mesh(scene, make_random_triangles(300, random), {});
  expect_matches_reference(scene, 150, kFeatureInstances);
}

TEST(Traversal, IsWatertightAtSharedEdgesAndVertices) {
  for (const Transform& transform : {Transform{}, make_translation({3000, -500, 70}),
                                     make_scaling(splat(1e-4F)), make_scaling({900, 1, 30})}) {
    TestRandom random;
    Mesh sphere = make_closed_sphere(40, 0.05F, random);
    for (Vec3& position : sphere.positions) position = transform_point(transform, position);
    Scene scene;
    add_mesh(scene, sphere, {});
    const SceneData scene_data = build_scene_data(std::move(scene));
    const SceneView view = scene_data.get_host_view();
    for (const auto& corners : sphere.triangles) {
      const Vec3 origin = transform_point(transform, sample_cube_point(random) * 0.3F);
      const Vec3 a = sphere.positions[corners[0]];
      for (const Vec3 target : {a, mix(a, sphere.positions[corners[1]], random.get_1d())}) {
        for (const Tracer& tracer : kTracers) {
          ASSERT_NE(tracer.closest(view, {origin, target - origin}).primitive, kInvalidIndex)
              << tracer.name;
        }
      }
    }
  }
}

TEST(Traversal, RayOffsetPreventsSelfIntersection) {
  for (const float scale : {1e-4F, 1.0F, 1e5F}) {
    TestRandom random;
    for (int i = 0; i < 300; ++i) {
      const Vec3 offset = sample_cube_point(random) * (i % 2 == 0 ? 0.0F : 1000.0F);
      const Vec3 a = (sample_cube_point(random) + offset) * scale;
      const Vec3 b = (sample_cube_point(random) + offset) * scale;
      Mesh sliver;
      add_triangle(sliver, a, b,
                   mix(a, b, 0.3F) +
                       sample_cube_point(random) * (scale * powf(0.1F, static_cast<float>(i % 4))));
      Scene scene;
      add_mesh(scene, sliver, {});
      const SceneData scene_data = build_scene_data(std::move(scene));
      const SceneView view = scene_data.get_host_view();
      for (int j = 0; j < 100; ++j) {
        const Vec2 barycentrics{random.get_1d() * 0.5F, random.get_1d() * 0.5F};
        const auto surface = compute_surface_interaction<kAllFeatures>(
            view, {}, {barycentrics.x, barycentrics.y, 0});
        const Vec3 out = normalize(sample_cube_point(random));
        const Ray ray{offset_ray_origin(surface, -out, out, false), out};
        ASSERT_EQ(kTracers[1].any(view, ray).primitive, kInvalidIndex)
            << "scale " << scale << ", triangle " << i;
      }
    }
  }
}

TEST(Traversal, HandlesEmptyScenesAndDuplicateTriangles) {
  const SceneData empty = build_scene_data({});
  Mesh duplicates;
  for (int i = 0; i < 5000; ++i) add_triangle(duplicates, {-1, -1, 0}, {1, -1, 0}, {0, 1, 0});
  for (int i = 0; i < 90; ++i) {
    const float x = powf(1.4F, static_cast<float>(i));
    add_triangle(duplicates, {x, 0, 0}, {1.1F * x, 0, 0}, {x, 0.1F * x, 0});
  }
  Scene scene;
  add_mesh(scene, duplicates, {});
  const SceneData scene_data = build_scene_data(std::move(scene));
  for (const Tracer& tracer : kTracers) {
    EXPECT_EQ(tracer.closest(empty.get_host_view(), {{0, 0, 1}, {0, 0, -1}}).primitive,
              kInvalidIndex);
    EXPECT_NE(tracer.closest(scene_data.get_host_view(), {{0, 0, 1}, {0, 0, -1}}).primitive,
              kInvalidIndex);
  }
}

TEST(Bvh, IsIndependentOfThreadCount) {
  TestRandom random;
  Scene scene;
  add_mesh(scene, make_random_triangles(80'000, random), {});
  const auto build = [&scene](int thread_count) {
    const SceneData scene_data =
        tbb::task_arena(thread_count).execute([&] { return build_scene_data(Scene(scene)); });
    const auto bytes = [](const auto& array) {
      return std::string(reinterpret_cast<const char*>(array.begin()),
                         reinterpret_cast<const char*>(array.end()));
    };
    return bytes(scene_data.nodes) + bytes(scene_data.primitives);
  };
  EXPECT_TRUE(build(1) == build(tbb::this_task_arena::max_concurrency()));
}

// Sums the inner nodes' areas. Also collects the leaves, and checks that boxes contain their
// children.
double sum_inner_areas(const BinaryTree& tree, uint32_t index, std::multiset<uint32_t>& leaves) {
  const BinaryNode& node = tree.nodes[index];
  if (is_leaf(node)) {
    leaves.insert(node.first);
    return 0;
  }
  const Bounds child_bounds =
      merge(tree.nodes[node.first].get_bounds(), tree.nodes[node.second].get_bounds());
  EXPECT_EQ(merge(child_bounds, node.get_bounds()).get_half_area(),
            node.get_bounds().get_half_area());
  return node.get_bounds().get_half_area() + sum_inner_areas(tree, node.first, leaves) +
         sum_inner_areas(tree, node.second, leaves);
}

TEST(Bvh, ReinsertionReducesAreaAndPreservesLeaves) {
  TestRandom random;
  Scene scene;
  add_mesh(scene, make_closed_sphere(30, 0, random), {});
  const SceneData scene_data = build_scene_data(std::move(scene));
  std::vector<Primitive> primitives(scene_data.primitives.begin(), scene_data.primitives.end());
  std::shuffle(primitives.begin(), primitives.end(), std::mt19937(1));
  BinaryTree tree = build_binary_tree(primitives, 0);
  std::multiset<uint32_t> before;
  std::multiset<uint32_t> after;
  const double initial_area = sum_inner_areas(tree, 0, before);
  reinsert_largest_nodes(tree, tree.nodes.size());
  EXPECT_LT(sum_inner_areas(tree, 0, after), initial_area / 4);
  EXPECT_EQ(before, after);
}

TEST(BuildScene, ReportsTheTriangleWithAnOutOfRangeVertex) {
  for (const auto& [x, expected_text] : {std::pair{2e15F, "2e+15"}, std::pair{NAN, "nan"}}) {
    Mesh mesh;
    add_triangle(mesh, {0, 0, 0}, {1, 0, 0}, {0, 1, 0});
    add_triangle(mesh, {0, 0, 0}, {x, 0, 0}, {0, 1, 0});
    Scene scene;
    add_mesh(scene, mesh, {});
    EXPECT_THAT(
        [&] { build_scene_data(Scene(scene)); },
        testing::ThrowsMessage<Error>(testing::AllOf(testing::StartsWith("object 0, triangle 1: "),
                                                     testing::HasSubstr(expected_text))));
  }
}

TEST(CosSin, IsAccurateToSinglePrecision) {
  for (int i = -10'000; i <= 10'000; ++i) {
    const float angle = kPi * static_cast<float>(i) / 10'000;
    ASSERT_NEAR(cos_sin(angle).x, std::cos(double{angle}), 1.5e-7);
    ASSERT_NEAR(cos_sin(angle).y, std::sin(double{angle}), 1.5e-7);
  }
}

TEST(HalfPair, RoundsToNearestEven) {
  EXPECT_EQ(make_half_pair(1, -2), 0xC0003C00U);
  EXPECT_EQ(make_half_pair(65504, 65520), 0x7C007BFFU);
  EXPECT_EQ(make_half_pair(0x1p-24F, 0x1p-25F), 0x00000001U);
  EXPECT_EQ(make_half_pair(1 + 0x1p-11F, 1 + 0x3p-11F), 0x3C023C00U);
}

}  // namespace
}  // namespace tiletrace
