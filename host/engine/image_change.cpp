// If both films have the same distribution, a pixel's difference d is symmetric about 0. The
// statistic sum(d) / sqrt(sum(d^2)) then exceeds t with a probability below exp(-t^2 / 2), even
// with fireflies (Efron 1969, "Student's t-test under symmetry conditions").
#include "host/engine/image_change.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "host/support/parallel.h"

namespace tiletrace {
namespace {

constexpr uint32_t kCellSize = 8;  // pixels; a multiple of kBlockSize
constexpr double kMinStatistic = 6;
constexpr double kMinRelativeDifference = 0.005;
// In dark regions, differences are relative to this fraction of the image's mean.
constexpr double kDarkFraction = 0.1;
// The preview and the two sets of repeated cells each take this fraction of the stored paths, or
// kMinPathCount if that is more.
constexpr double kPathFraction = 0.01;
constexpr double kMinPathCount = 1 << 21;
constexpr size_t kMinCellCount = 8;

// Sums over the pixels of a region, for one channel.
struct Moments {
  double pixel_count = 0;
  double value = 0;  // the larger of the two films' values
  double difference = 0;
  double squared_difference = 0;

  void add(const Moments& other) {
    pixel_count += other.pixel_count;
    value += other.value;
    difference += other.difference;
    squared_difference += other.squared_difference;
  }
};

using Cell = std::array<Moments, 4>;  // red, green, blue and alpha

struct CellGrid {
  uint32_t cell_size;
  uint32_t column_count;
  uint32_t row_count;
  std::vector<Cell> cells;

  CellGrid(const Region& region, uint32_t size)
      : cell_size(size),
        column_count((region.width + size - 1) / size),
        row_count((region.height + size - 1) / size),
        cells(size_t{column_count} * row_count) {}

  size_t get_index(size_t x, size_t y) const {
    return y / cell_size * column_count + x / cell_size;
  }

  Region get_region(size_t index, const Region& film_region) const {
    const uint32_t x = index % column_count * cell_size;
    const uint32_t y = index / column_count * cell_size;
    return {x, y, min(cell_size, film_region.width - x), min(cell_size, film_region.height - y)};
  }
};

CellGrid compare_cells(const Film& first, const Film& second) {
  const Region& region = first.region;
  CellGrid grid(region, kCellSize);
  for_each_index(grid.cells.size(), 256, [&](size_t index) {
    const Region area = grid.get_region(index, region);
    for (size_t i = 0; i < get_pixel_count(area); ++i) {
      const size_t pixel = (area.y + i / area.width) * region.width + area.x + i % area.width;
      if (first.sums[pixel].sample_count == 0 || second.sums[pixel].sample_count == 0) continue;
      const Vec4 a = resolve_pixel(first.sums[pixel]);
      const Vec4 b = resolve_pixel(second.sums[pixel]);
      const auto add_channel = [&](size_t channel, double u, double v) {
        grid.cells[index][channel].add({1, std::max(u, v), v - u, (v - u) * (v - u)});
      };
      add_channel(0, a.x, b.x);
      add_channel(1, a.y, b.y);
      add_channel(2, a.z, b.z);
      add_channel(3, a.w, b.w);
    }
  });
  return grid;
}

CellGrid merge_cells(const CellGrid& grid, const Region& region, uint32_t cell_size) {
  CellGrid merged(region, cell_size);
  for (size_t i = 0; i < grid.cells.size(); ++i) {
    const Region area = grid.get_region(i, region);
    Cell& cell = merged.cells[merged.get_index(area.x, area.y)];
    for (size_t channel = 0; channel < cell.size(); ++channel) {
      cell[channel].add(grid.cells[i][channel]);
    }
  }
  return merged;
}

Cell sum_cells(const CellGrid& grid, const Region& region) {
  return merge_cells(grid, region, max(region.width, region.height)).cells.front();
}

double get_relative_difference(const Moments& cell, const Moments& total) {
  if (cell.difference == 0) return 0;
  const double dark_value = kDarkFraction * total.value * cell.pixel_count / total.pixel_count;
  return std::abs(cell.difference) / std::max(cell.value, dark_value);
}

// A revision may sample rare paths better. The older film then lacks them in most cells, and has
// fireflies in a few, so a cell's relative noise is taken to be at least the entire image's.
double get_statistic(const Moments& cell, const Moments& total) {
  if (cell.difference == 0) return 0;
  const double brightness =
      std::min(1.0, cell.value / cell.pixel_count / (total.value / total.pixel_count));
  const double pooled = total.squared_difference * cell.pixel_count / total.pixel_count;
  return std::abs(cell.difference) /
         std::sqrt(std::max(cell.squared_difference, pooled * brightness * brightness));
}

// The cells in descending order of their evidence for a change.
std::vector<size_t> rank_cells(const CellGrid& grid, const Region& region) {
  const Cell total = sum_cells(grid, region);
  std::vector<double> scores(grid.cells.size());
  for (size_t i = 0; i < scores.size(); ++i) {
    for (size_t channel = 0; channel < total.size(); ++channel) {
      const Moments& cell = grid.cells[i][channel];
      if (get_relative_difference(cell, total[channel]) < kMinRelativeDifference) continue;
      scores[i] =
          std::max(scores[i], std::abs(cell.difference) / std::sqrt(cell.squared_difference));
    }
  }
  std::vector<size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&scores](size_t i) { return scores[i]; });
  return order;
}

// Selects the first `count` cells of `order`, and as many that follow the golden ratio sequence.
std::vector<bool> select_cells(const std::vector<size_t>& order, size_t count) {
  std::vector<bool> is_selected(order.size());
  for (size_t i = 0; i < std::min(count, order.size()); ++i) {
    is_selected[order[i]] = true;
    is_selected[uint64_t{static_cast<uint32_t>(i * 0x9E3779B9U)} * order.size() >> 32] = true;
  }
  return is_selected;
}

}  // namespace

std::string describe_change(const ImageChange& change) {
  const auto [x, y, width, height] = change.region;
  return fmt::format("by {:.3g}% in the {}x{} pixels at {},{}", 100 * change.relative_difference,
                     width, height, x, y);
}

// Tests cells of every power-of-two size, and reports the most significant of the largest size.
std::optional<ImageChange> find_image_change(const Film& first, const Film& second) {
  const Region& region = first.region;
  CellGrid grid = compare_cells(first, second);
  const Cell total = sum_cells(grid, region);
  std::optional<ImageChange> change;
  for (;; grid = merge_cells(grid, region, 2 * grid.cell_size)) {
    double max_statistic = kMinStatistic;
    for (size_t i = 0; i < grid.cells.size(); ++i) {
      for (size_t channel = 0; channel < total.size(); ++channel) {
        const Moments& cell = grid.cells[i][channel];
        const double difference = get_relative_difference(cell, total[channel]);
        const double statistic = get_statistic(cell, total[channel]);
        if (difference < kMinRelativeDifference || statistic <= max_statistic) continue;
        max_statistic = statistic;
        change = {grid.get_region(i, region), difference};
      }
    }
    if (grid.cells.size() == 1) return change;
  }
}

std::optional<ImageChange> measure_image_change(const Film& stored, const RenderBlocks& render) {
  SampleCounts counts(stored.blocks.size());
  std::ranges::transform(stored.blocks, counts.begin(), &FilmBlock::sample_count);
  const double mean_count = stored.get_mean_sample_count();
  const double path_count = mean_count * static_cast<double>(stored.sums.size());
  if (path_count <= 3 * kMinPathCount) return find_image_change(stored, render(counts));

  const double fraction = std::max(kPathFraction, kMinPathCount / path_count);
  const auto preview_count = static_cast<uint32_t>(std::ceil(fraction * mean_count));
  SampleCounts preview_counts = counts;
  for (uint32_t& count : preview_counts) count = min(count, preview_count);
  const CellGrid grid = compare_cells(stored, render(preview_counts));

  const auto cell_count = static_cast<size_t>(fraction * static_cast<double>(grid.cells.size()));
  const std::vector<bool> is_selected =
      select_cells(rank_cells(grid, stored.region), std::max(cell_count, kMinCellCount));
  const size_t column_count = count_blocks(stored.region.width);
  for (size_t i = 0; i < counts.size(); ++i) {
    const size_t cell =
        grid.get_index(i % column_count * kBlockSize, i / column_count * kBlockSize);
    if (!is_selected[cell]) counts[i] = 0;
  }
  return find_image_change(stored, render(counts));
}

}  // namespace tiletrace
