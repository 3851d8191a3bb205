// Tests the parallel builder and the refit, with the stages that the GPU also runs.
#include <gtest/gtest.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "tests/support/host_trees.h"

namespace tiletrace {
namespace {

// The SAH cost, with a primitive test as expensive as a node test, relative to the root's area.
double compute_sah_cost(const TestTree& tree) {
  double cost = 0;
  for (const WideNode& node : tree.nodes) {
    for (uint32_t lane = 0; lane < 8; ++lane) {
      const uint32_t test_count = count_bits(node.slots >> (4 * get_lane_slot(lane)) & 15);
      cost += double{get_half_area(decode_child_bounds(node, lane))} * test_count;
    }
  }
  return cost / get_half_area(tree.bounds);
}

TEST(Ploc, BuildsValidTreesOfEverySize) {
  for (const uint32_t count : {0, 1, 2, 3, 4, 8, 9, 16, 17, 25, 257, 4097, 70'000}) {
    const std::vector<Primitive> input = make_terrain(count, 0);
    TestTree tree = build_host_ploc_tree(input);
    EXPECT_EQ(find_tree_error(tree, input), "") << count << " primitives";
    EXPECT_LE(tree.get_storage().node_count, get_max_node_count(count));
    EXPECT_EQ(tree.primitive_indices.size(), count);
  }
}

TEST(Ploc, BuildsValidTreesFromDifficultInputs) {
  const auto inputs = make_difficult_inputs(20'000);
  for (size_t i = 0; i < inputs.size(); ++i) {
    for (const TriangleSplits splits : {TriangleSplits::Disabled, TriangleSplits::Enabled}) {
      const TestTree tree = build_host_ploc_tree(inputs[i], splits);
      EXPECT_EQ(find_tree_error(tree, inputs[i]), "") << "input " << i;
    }
  }
}

TEST(Ploc, SplitsLooseTrianglesWithinTheBudget) {
  for (const uint32_t count : {0, 1, 50, 3000}) {
    std::vector<Primitive> input;
    append_slivers(input, count, 0);
    const TestTree tree = build_host_ploc_tree(input, TriangleSplits::Enabled);
    EXPECT_EQ(find_tree_error(tree, input), "");
    EXPECT_LE(tree.primitive_indices.size(), get_max_leaf_entry_count(count));
    EXPECT_TRUE(is_identical(tree, build_host_tree(input, BvhBuilder::Ploc)));
  }
  std::vector<Primitive> input = make_terrain(3000, 0);
  append_slivers(input, 50, 0);
  EXPECT_LT(compute_sah_cost(build_host_ploc_tree(input, TriangleSplits::Enabled)),
            0.7 * compute_sah_cost(build_host_ploc_tree(input)));
}

TEST(Ploc, IsIndependentOfThreadCount) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 8);
  std::vector<Primitive> input = make_terrain(100'000, 0);
  append_slivers(input, 100, 0);
  const auto build_tree = [&](int thread_count) {
    return tbb::task_arena(thread_count).execute([&] {
      return build_host_ploc_tree(input, TriangleSplits::Enabled);
    });
  };
  EXPECT_TRUE(is_identical(build_tree(1), build_tree(8)));
}

TEST(Ploc, HasNearlyTheCostOfSpatialSplits) {
  const std::vector<Primitive> input = make_terrain(20'000, 0);
  EXPECT_LT(compute_sah_cost(build_host_ploc_tree(input)),
            1.2 * compute_sah_cost(build_host_tree(input, BvhBuilder::SpatialSplits)));
}

TEST(Refit, ContainsTheChangedPrimitivesOfEitherBuilder) {
  const auto make_input = [](float phase) {
    std::vector<Primitive> input = make_terrain(5000, phase);
    append_slivers(input, 20, phase);
    return input;
  };
  for (const BvhBuilder builder : {BvhBuilder::SpatialSplits, BvhBuilder::Ploc}) {
    TestTree tree = build_host_tree(make_input(0), builder);
    const std::vector<Primitive> changed_input = make_input(2);
    EXPECT_GT(tree.primitive_indices.size(), changed_input.size());
    EXPECT_NE(find_tree_error(tree, changed_input), "");
    refit_host_tree(tree, changed_input);
    EXPECT_EQ(find_tree_error(tree, changed_input), "");
  }
}

TEST(Refit, RestoresTrianglesThatWereDegenerate) {
  const std::vector<Primitive> input = make_terrain(1000, 0);
  std::vector<Primitive> points;
  for (const Primitive& primitive : input) {
    const Vec3 vertex = get_vertices(primitive).a;
    append_triangle(points, {vertex, vertex, vertex});
  }
  TestTree tree = build_host_ploc_tree(points);
  EXPECT_TRUE(is_empty(tree.bounds));
  refit_host_tree(tree, input);
  EXPECT_EQ(find_tree_error(tree, input), "");
  EXPECT_LT(compute_sah_cost(tree), 1.5 * compute_sah_cost(build_host_ploc_tree(input)));
}

TEST(TreeValidator, DetectsABoxThatIsTooSmall) {
  const std::vector<Primitive> input = make_terrain(100, 0);
  TestTree tree = build_host_ploc_tree(input);
  tree.nodes.back().step_z /= 2;
  EXPECT_NE(find_tree_error(tree, input), "");
}

}  // namespace
}  // namespace tiletrace
