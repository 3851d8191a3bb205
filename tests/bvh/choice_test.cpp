#include <gtest/gtest.h>

#include "host/engine/bvh_choice.h"

namespace tiletrace {
namespace {

TEST(BvhChoice, LargeMeshesWithShortRendersBuildOnTheGpu) {
  EXPECT_EQ(choose_bvh_builder({10'000'000, 16, 0.05, 0.1}), BvhBuilder::Ploc);
  EXPECT_EQ(choose_bvh_builder({500'000, 2, 0.05, 0}), BvhBuilder::Ploc);
}

TEST(BvhChoice, SmallMeshesAndLongRendersBuildOnTheCpu) {
  EXPECT_EQ(choose_bvh_builder({10'000, 1, 0.001, 0}), BvhBuilder::SpatialSplits);
  EXPECT_EQ(choose_bvh_builder({10'000'000, 16, 60, 0}), BvhBuilder::SpatialSplits);
}

TEST(BvhChoice, ABuildThatStartupHidesRunsOnTheCpu) {
  EXPECT_EQ(choose_bvh_builder({3'000'000, 16, 0.01, 0}), BvhBuilder::Ploc);
  EXPECT_EQ(choose_bvh_builder({3'000'000, 16, 0.01, 0.25}), BvhBuilder::SpatialSplits);
}

}  // namespace
}  // namespace tiletrace
