// NeRF's camera files for training, validation and testing.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace tiletrace {

constexpr size_t kSplitCount = 3;
constexpr std::array<const char*, kSplitCount> kSplitFileNames{
    "transforms_train.json", "transforms_val.json", "transforms_test.json"};

// The relative view counts of the splits.
using SplitWeights = std::array<uint32_t, kSplitCount>;

// Throws UsageError.
SplitWeights parse_split_weights(std::string_view text);

// Divides the frames of a transforms.json among the splits, and returns the text of each one's
// file. The views are interleaved, so that every split covers the entire layout.
std::array<std::string, kSplitCount> format_split_files(std::string_view transforms_json,
                                                        const SplitWeights& weights);

}  // namespace tiletrace
