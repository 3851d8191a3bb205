// Accumulates the samples of one frame as exact sums.
#pragma once

#include <map>

#include "host/image/image.h"
#include "host/render/scheduler.h"
#include "host/render/tiles.h"

namespace tiletrace {

// The pixels of a square block always have the same sample count.
constexpr uint32_t kBlockSize = 2;

inline uint32_t count_blocks(uint32_t pixel_count) {
  return (pixel_count + kBlockSize - 1) / kBlockSize;
}

// Checkpoints store this layout.
struct FilmBlock {
  uint32_t sample_count = 0;  // of each pixel
  float variance = 0;         // of one sample, relative to the pixel's value
  float variance_weight = 0;  // 0 while the variance is unknown
};

class Film {
 public:
  Film() = default;
  // A progressive film keeps every pixel's sum and every block's variance, so that it can be saved
  // and sampled further. Variance is measured at `exposure`.
  static Film make_progressive(const Region& region, float exposure = 0);
  // A fixed-count film keeps sums only for the tiles in progress, so it needs no more memory than
  // its image.
  Film(const Region& area, uint32_t sample_count)
      : region(area), final_sample_count_(sample_count), image_(area.width, area.height) {}

  // Repetitions of a tile must be adjacent. For a progressive film, tiles consist of whole blocks.
  void add_results(const TileResults& results);
  // A fixed-count film moves image_ into the return value.
  Image resolve_image();

  bool is_progressive() const { return final_sample_count_ == 0; }
  bool is_complete() const { return path_count_ == get_pixel_count(region) * final_sample_count_; }
  double get_mean_sample_count() const;

  Region region;
  std::vector<PixelSum> sums;     // of a progressive film, in row-major order
  std::vector<FilmBlock> blocks;  // likewise
  bool is_light_missing = false;  // after adaptive sampling; the variances are then meaningless

 private:
  void resolve_tile(const Tile& tile, std::span<const PixelSum> added, PixelSum* partial_sums);
  void accumulate_block(std::span<const Tile> repetitions, std::span<const PixelSum> added,
                        uint32_t first_x, uint32_t first_y);
  void accumulate_tile(std::span<const Tile> tiles, std::span<const PixelSum> added);

  float error_epsilon_ = 0;
  uint32_t final_sample_count_ = 0;
  uint64_t path_count_ = 0;
  Image image_;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<PixelSum>> partial_sums_;  // by tile origin
};

}  // namespace tiletrace
