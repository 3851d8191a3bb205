// The tree is built top-down with binned splits.
#include "host/scene_build/light_tree.h"

#include <algorithm>

#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr int kBinCount = 12;
constexpr uint32_t kMaxHeuristicDepth = 40;  // deeper nodes are split at the middle index

// Dimensions 0 to 2 are the light's position, and 3 to 5 its emission axis.
float get_coordinate(const LightSource& source, int dimension) {
  return dimension < 3 ? get_center(source.box)[dimension] : source.axis[dimension - 3];
}

struct LightBounds {
  Box box;
  Box axes;
  double intensity = 0;

  void add(const LightBounds& other) {
    *this = {merge(box, other.box), merge(axes, other.axes), intensity + other.intensity};
  }

  // The error of a cluster's importance grows with its intensity, size and range of axes.
  double get_cost() const {
    return intensity * length_squared(box.high - box.low) *
           (1 + 0.3F * length(axes.high - axes.low));
  }
};

struct LightSplit {
  double cost = INFINITY;
  int dimension = 0;
  float low = 0;
  float scale = 0;
  int first_right_bin = 0;

  int get_bin(const LightSource& source) const {
    const float position = (get_coordinate(source, dimension) - low) * scale;
    return static_cast<int>(clamp(position, 0, kBinCount - 1));
  }
};

// Replaces `best` if a split along `dimension` has a lower cost.
void update_best_split(std::span<const LightSource> sources, int dimension, LightSplit& best) {
  float low = kLargeFloat;
  float high = -kLargeFloat;
  for (const LightSource& source : sources) {
    low = min(low, get_coordinate(source, dimension));
    high = max(high, get_coordinate(source, dimension));
  }
  if (!(high > low)) return;
  const LightSplit binning{INFINITY, dimension, low, kBinCount / (high - low)};
  LightBounds bins[kBinCount];
  for (const LightSource& source : sources) {
    bins[binning.get_bin(source)].add({source.box, {source.axis, source.axis}, source.intensity});
  }
  LightBounds right[kBinCount + 1];
  for (int bin = kBinCount - 1; bin > 0; --bin) (right[bin] = right[bin + 1]).add(bins[bin]);
  LightBounds left;
  for (int bin = 1; bin < kBinCount; ++bin) {
    left.add(bins[bin - 1]);
    if (is_empty(left.box) || is_empty(right[bin].box)) continue;
    const double cost = left.get_cost() + right[bin].get_cost();
    if (cost < best.cost) best = {cost, dimension, low, binning.scale, bin};
  }
}

// Returns the number of sources in the left partition.
size_t partition_sources(std::span<LightSource> sources, uint32_t depth) {
  if (sources.size() <= 2 || depth >= kMaxHeuristicDepth) return sources.size() / 2;
  LightSplit best;
  for (int dimension = 0; dimension < 6; ++dimension) update_best_split(sources, dimension, best);
  if (best.cost == INFINITY) return sources.size() / 2;
  const auto is_left = [&best](const LightSource& source) {
    return best.get_bin(source) < best.first_right_bin;
  };
  return std::partition(sources.begin(), sources.end(), is_left) - sources.begin();
}

void compute_cluster(std::span<const LightSource> sources, LightCluster& cluster,
                     float& cone_chord) {
  Box box;
  Vec3 axis_sum{0, 0, 0};
  float intensity = 0;
  for (const LightSource& source : sources) {
    box = merge(box, source.box);
    axis_sum = madd(source.axis, source.intensity, axis_sum);
    // The mean projected area of a one-sided face over all directions is a quarter of its area.
    intensity += source.intensity * (source.axis == splat(0) ? 1.0F : 0.25F);
  }
  const Vec3 axis = normalize_or(axis_sum, {0, 0, 1});
  intensity += 0.75F * dot(axis_sum, axis);
  cluster = {get_center(box), 0.5F * length(box.high - box.low), axis, intensity};
  cone_chord = 0;
  for (const LightSource& source : sources) {
    cone_chord = max(cone_chord, source.axis == splat(0) ? 2.0F : length(source.axis - axis));
  }
}

void build_subtree(std::span<LightSource> sources, uint32_t first_light, LightNode* node,
                   uint32_t depth) {
  if (sources.size() < 2) return;
  const size_t left_count = partition_sources(sources, depth);
  node->split = first_light + left_count;
  const auto build_child = [&](int side, auto subset, uint32_t first, LightNode* child) {
    compute_cluster(subset, node->clusters[side], node->cone_chords[side]);
    build_subtree(subset, first, child, depth + 1);
  };
  const auto build_left = [&] { build_child(0, sources.first(left_count), first_light, node + 1); };
  invoke_parallel_if(sources.size() > 256, build_left, [&] {
    build_child(1, sources.subspan(left_count), node->split, node + left_count);
  });
}

}  // namespace

std::vector<LightNode> build_light_tree(std::span<LightSource> sources) {
  std::vector<LightNode> nodes(sources.empty() ? 0 : sources.size() - 1);
  build_subtree(sources, 0, nodes.data(), 0);
  return nodes;
}

}  // namespace tiletrace
