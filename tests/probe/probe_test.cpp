
#include <gmock/gmock.h>

#include <set>

#include "host/benchmark/probe/chains.h"
#include "host/benchmark/probe/convolution.h"
#include "host/benchmark/probe/count_work.h"
#include "host/benchmark/probe/probe_report.h"

namespace tiletrace {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Experiment make_constant_experiment(double rate) {
  return {rate, [] { return 1.0; }, [] { return true; }};
}

TEST(Harness, TakesTheMedianAndExcludesTheWarmUp) {
  const double seconds[] = {100, 1, 2, 4, 0.5, 8};
  size_t run_count = 0;
  Harness harness;
  const Summary rate =
      harness.measure({}, {8, [&] { return seconds[run_count++]; }, [] { return true; }});
  EXPECT_EQ(rate.count, 5);
  EXPECT_EQ(rate.median, 4);
  EXPECT_EQ(rate.min, 1);
  EXPECT_GT(rate.robust_stddev, 0);
}

TEST(Harness, ReportsNoRateForAnIncorrectResult) {
  Harness harness;
  harness.begin_test("fma", true);
  EXPECT_THAT(
      [&] {
        harness.measure({"row"}, {1, [] { return 1.0; }, [] { return false; }});
      },
      testing::ThrowsMessage<Error>(HasSubstr("fma, row: the GPU computed an incorrect result")));
  EXPECT_TRUE(harness.get_measurements().empty());
}

TEST(Harness, ReferenceRateComesFromTheSameDevice) {
  Harness harness;
  harness.begin_test("chase", true);
  harness.measure({"row"}, make_constant_experiment(50));
  harness.begin_test("scene", false);
  EXPECT_EQ(harness.find_reference("chase", "row").value, 0);
  harness.begin_test("scene", true);
  EXPECT_EQ(harness.find_reference("chase", "row").value, 50);
}

TEST(Harness, VerifiedSampleCoversEveryLaneAndBothEnds) {
  const uint32_t count = 1 << 18;
  for (uint32_t lane = 0; lane < 32; ++lane) {
    EXPECT_FALSE(verify_sample(count, [lane](uint32_t i) { return i % 32 != lane; }));
  }
  EXPECT_FALSE(verify_sample(count, [](uint32_t i) { return i != 0; }));
  EXPECT_FALSE(verify_sample(count, [](uint32_t i) { return i != count - 1; }));
}

TEST(PointerChains, EachIsOneShuffledCycleThroughItsOwnElements) {
  const PointerChains chains(3, 500, 16);
  std::set<uint32_t> elements;
  uint32_t link = chains.get_link(4, 7);
  uint32_t sum = 0;
  int adjacent_count = 0;
  for (int step = 0; step < 500; ++step) {
    const uint32_t next = chains.get_links()[link];
    adjacent_count += next / 16 == link / 16 + 1 ? 1 : 0;
    elements.insert(next / 16);
    sum += link = next;
  }
  EXPECT_EQ(link, chains.get_link(4, 7));
  EXPECT_EQ(elements.size(), 500);
  EXPECT_EQ(*elements.begin(), 500);
  EXPECT_EQ(*elements.rbegin(), 999);
  EXPECT_LT(adjacent_count, 10);
  EXPECT_EQ(sum, chains.compute_checksum(4, 7, 500));
  EXPECT_NE(sum, chains.compute_checksum(4, 7, 499));
}

TEST(PointerChains, SelectsTheSmallestWorkingSetThatContainsTheBvh) {
  EXPECT_EQ(get_working_set_row_name(100), "in 16 KiB");
  EXPECT_EQ(get_working_set_row_name(4 << 20), "in 4 MiB");
  EXPECT_EQ(get_working_set_row_name((4 << 20) + 1), "in 16 MiB");
  EXPECT_EQ(get_working_set_row_name(size_t{1} << 40), "in 512 MiB");
}

TEST(ConvolutionProblem, RejectsAnUnfilteredImage) {
  const ConvolutionProblem problem;
  EXPECT_FALSE(problem.verify_output(problem.image));
}

TEST(CountWork, MatchesTheRayCountOfARender) {
  const OptionArgument options[] = {{"size", "64x48"}, {"spp", "16"}};
  Warnings warnings;
  const RenderConfig config = make_render_config(TILETRACE_SOURCE_DIR "/scenes/lamps.xml", options);
  RenderContext context(config.options);
  RenderEngine engine(context, config, warnings);
  FrameSettings frame = make_frame_settings(engine.get_scene(), config.options);
  const std::shared_ptr<const SceneData> scene = engine.build_scene({&frame, 1});
  engine.upload_scene();
  const SchedulerTotals totals = engine.render_frame(frame).stats.totals;
  const TraversalWork work =
      count_traversal_work(*scene, frame, context.get_device().get_info().is_gpu, 10'000);
  const double rays_per_path = 1.0 * totals.ray_count / totals.path_count;
  EXPECT_NEAR((work.path_rays.ray_count + work.shadow_rays.ray_count) / 1e4, rays_per_path,
              0.03 * rays_per_path);
  EXPECT_GE(work.path_rays.node_count, work.path_rays.ray_count);
  EXPECT_GT(work.shadow_rays.primitive_count, 0);
}

TEST(Report, ShowsBothDevicesInOneRow) {
  Harness harness;
  harness.begin_test("chase", true);
  harness.measure({"in 4 MiB", "G loads/s", {"bus", 600, true}, 4 << 20},
                  make_constant_experiment(150));
  harness.begin_test("chase", false);
  harness.measure({"in 4 MiB", "G loads/s", {}, 4 << 20}, make_constant_experiment(0.25));
  ProbeReport report{"<gpu>", "CPU"};
  report.measurements = harness.get_measurements();
  EXPECT_THAT(format_probe_text(report),
              ContainsRegex("G loads/s +150 +0.0% +0.250 +0.0% +25.0% +bus"));
  EXPECT_THAT(format_probe_json(report), HasSubstr("\"limit\": 600"));
  EXPECT_THAT(format_probe_html(report), testing::Not(HasSubstr("<gpu>")));
  EXPECT_THAT(format_probe_html(report), HasSubstr("<svg"));
}

}  // namespace
}  // namespace tiletrace
