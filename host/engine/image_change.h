// Measures whether the samples of two renderer revisions converge to different images.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "host/render/adaptive.h"

namespace tiletrace {

// A significant difference between the means of two films over a region, in one channel.
struct ImageChange {
  Region region;  // relative to the films' top left corner
  double relative_difference = 0;
};

// "by 12% in the 16x16 pixels at 32,48"
std::string describe_change(const ImageChange& change);

// Compares progressive films of one region, on the pixels that have samples in both. The test has a
// negligible false positive rate for any noise distribution, provided that both films have the
// same.
std::optional<ImageChange> find_image_change(const Film& first, const Film& second);

// Renders each block's first samples, up to its count, to a new film.
using RenderBlocks = std::function<Film(const SampleCounts&)>;

// Renders the samples of `stored` again, and compares them. For a large film, it renders only about
// 3% of them, in the regions where a preview differs most and in evenly distributed ones.
std::optional<ImageChange> measure_image_change(const Film& stored, const RenderBlocks& render);

}  // namespace tiletrace
