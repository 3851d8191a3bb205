#include "host/batch/splits.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "host/support/json.h"
#include "host/support/limits.h"
#include "host/support/value_parser.h"

namespace tiletrace {
namespace {

// Each view goes to the split that is farthest below its share of the views so far.
class SplitSequence {
 public:
  explicit SplitSequence(const SplitWeights& weights) : weights_(weights) {}

  size_t get_split(size_t view_index) {
    while (splits_.size() <= view_index) {
      for (size_t i = 0; i < kSplitCount; ++i) deficits_[i] += weights_[i];
      const auto split = std::ranges::max_element(deficits_) - deficits_.begin();
      for (const uint32_t weight : weights_) deficits_[split] -= weight;
      splits_.push_back(split);
    }
    return splits_[view_index];
  }

 private:
  SplitWeights weights_;
  std::array<int64_t, kSplitCount> deficits_{};
  std::vector<uint8_t> splits_;  // by view
};

}  // namespace

SplitWeights parse_split_weights(std::string_view text) {
  const std::vector<std::string_view> parts = split_list(text, ",:");
  if (parts.size() != kSplitCount) throw_invalid_value("TRAIN,VAL,TEST, such as 8,1,1", text);
  const auto parse_weight = [&parts](size_t index, uint32_t min_value) {
    return parse_count(parts[index], min_value, limits::kMaxViewCount);
  };
  return {parse_weight(0, 1), parse_weight(1, 0), parse_weight(2, 0)};
}

std::array<std::string, kSplitCount> format_split_files(std::string_view transforms_json,
                                                        const SplitWeights& weights) {
  Json common = Json::parse(transforms_json);
  Json frames = std::exchange(common["frames"], Json::array());
  std::array<Json, kSplitCount> files;
  files.fill(common);
  SplitSequence sequence(weights);
  for (size_t i = 0; i < frames.size(); ++i) {
    Json& frame = frames[i];
    // The loaders append ".png".
    const std::filesystem::path path = frame["file_path"].get<std::string>();
    frame["file_path"] = "./" + path.parent_path().append(path.stem().native()).native();
    const size_t split = sequence.get_split(frame.value("view", i));
    files[split]["frames"].push_back(std::move(frame));
  }
  std::array<std::string, kSplitCount> texts;
  std::ranges::transform(files, texts.begin(), [](const Json& file) { return format_json(file); });
  return texts;
}

}  // namespace tiletrace
