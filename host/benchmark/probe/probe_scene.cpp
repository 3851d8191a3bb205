

#include <algorithm>

#include "host/benchmark/probe/chains.h"
#include "host/benchmark/probe/count_work.h"
#include "host/benchmark/probe/microbenchmarks.h"

namespace tiletrace {
namespace {

constexpr uint32_t kCountedPathCount = 50'000;
constexpr double kSecondsPerRender = 0.25;
// A node has eight boxes of six planes, and each plane takes a multiplication and an addition.
constexpr double kFlopPerNode = 8 * 6 * 2;

Cell make_ratio_cell(uint64_t count, uint64_t total) {
  return {total == 0 ? 0 : 1.0 * count / total, 2};
}

size_t get_bvh_bytes(uint64_t node_count, uint64_t primitive_count) {
  return node_count * sizeof(WideNode) + primitive_count * sizeof(Primitive);
}

// Returns the rate in Mpaths/s. Without --spp, it reduces the frame's sample count to bound the
// time.
Summary measure_render(Harness& harness, RenderEngine& engine, FrameSettings& frame) {
  const auto render = [&] { return engine.render_frame(frame); };
  const uint32_t max_sample_count = frame.sample_count;
  if (!engine.get_config().options.sample_count) frame.sample_count = 1;
  RenderResult first = render();
  while (frame.sample_count < max_sample_count &&
         first.stats.render_seconds < kSecondsPerRender / 2) {
    frame.sample_count = std::min(2 * frame.sample_count, max_sample_count);
    first = render();
  }
  const uint64_t path_count = first.image.pixels.size() * frame.sample_count;
  RenderResult last;
  const auto run = [&] { return (last = render()).stats.render_seconds; };
  const auto check = [&] {
    return last.stats.totals.path_count == path_count && last.image.pixels == first.image.pixels;
  };
  return harness.measure({"paths", "Mpaths/s"}, {1e-6 * path_count, run, check});
}

}  // namespace

std::vector<NamedCell> probe_scene(Harness& harness, RenderEngine& engine, bool is_gpu) {
  FrameSettings frame = make_frame_settings(engine.get_scene(), engine.get_config().options);
  const std::shared_ptr<const SceneData> scene = engine.build_scene({&frame, 1});
  engine.upload_scene();
  const Summary path_rate = measure_render(harness, engine, frame);
  const TraversalWork work = count_traversal_work(*scene, frame, is_gpu, kCountedPathCount);
  const size_t bytes = get_bvh_bytes(scene->nodes.size(), scene->primitives.size());
  const RayWork& path = work.path_rays;
  const RayWork& shadow = work.shadow_rays;
  const uint64_t ray_count = path.ray_count + shadow.ray_count;
  const uint64_t node_count = path.node_count + shadow.node_count;
  const uint64_t primitive_count = path.primitive_count + shadow.primitive_count;
  const auto add_rate = [&](const ProbeRow& row, double count) {
    harness.add_derived_row(row, path_rate, 1e6 * kGiga * count / work.path_count);
  };
  const ReferenceRate chase = harness.find_reference("chase", get_working_set_row_name(bytes));
  add_rate({"rays", "G rays/s", harness.find_reference("queue", kWarpAppendRow)}, ray_count);
  add_rate({"nodes and triangles", "G loads/s", chase}, node_count + primitive_count);
  add_rate({"their bytes, mostly cached", "GB/s", harness.find_reference("memory", kWideReadRow)},
           get_bvh_bytes(node_count, primitive_count));
  add_rate({"distances to boxes' planes", "GFLOP/s", harness.find_reference("fma", kFmaRow)},
           kFlopPerNode * node_count);
  return {{"spp", frame.sample_count},
          {"BVH KiB", bytes / 1024.0},
          {"rays per path", make_ratio_cell(ray_count, work.path_count)},
          {"nodes per ray", make_ratio_cell(node_count, ray_count)},
          {"triangles per ray", make_ratio_cell(primitive_count, ray_count)},
          {"shadow rays per path", make_ratio_cell(shadow.ray_count, work.path_count)},
          {"nodes per shadow ray", make_ratio_cell(shadow.node_count, shadow.ray_count)},
          {"triangles per shadow ray", make_ratio_cell(shadow.primitive_count, shadow.ray_count)}};
}

}  // namespace tiletrace
