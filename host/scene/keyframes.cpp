#include "host/scene/keyframes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tiletrace {
namespace {

using Interpolation = AnimationChannel::Interpolation;
using Value = std::span<const float>;

class Keyframes {
 public:
  explicit Keyframes(const AnimationChannel& channel)
      : values_(channel.values),
        stride_(channel.interpolation == Interpolation::Cubic ? 3 : 1),
        width_(values_.size() / (stride_ * channel.times.size())) {}

  Value get_value(size_t key) const { return get_element(key * stride_ + stride_ / 2); }
  Value get_incoming_tangent(size_t key) const { return get_element(3 * key); }
  Value get_outgoing_tangent(size_t key) const { return get_element(3 * key + 2); }

 private:
  Value get_element(size_t index) const { return values_.subspan(index * width_, width_); }

  Value values_;
  size_t stride_;  // elements for each key
  size_t width_;   // floats for each element
};

struct WeightedValue {
  Value value;
  double weight;
};

std::vector<float> sum_values(std::initializer_list<WeightedValue> terms) {
  std::vector<float> result(terms.begin()->value.size());
  for (size_t i = 0; i < result.size(); ++i) {
    double sum = 0;
    for (const auto& [value, weight] : terms) sum += value[i] * weight;
    result[i] = static_cast<float>(sum);
  }
  return result;
}

double compute_dot_product(Value a, Value b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Spherical linear interpolation along the shorter arc, up to a scale factor.
std::vector<float> interpolate_rotations(Value a, Value b, double fraction) {
  constexpr double kMinAngle = 1e-3;
  const double a_norm = std::sqrt(compute_dot_product(a, a));
  const double b_norm = std::sqrt(compute_dot_product(b, b));
  if (a_norm == 0 || b_norm == 0) return sum_values({{a, 1 - fraction}, {b, fraction}});
  const double cosine = compute_dot_product(a, b) / (a_norm * b_norm);
  const double angle = std::max(std::acos(std::min(std::abs(cosine), 1.0)), kMinAngle);
  const auto get_weight = [angle](double t) { return std::sin(t * angle) / std::sin(angle); };
  return sum_values({{a, get_weight(1 - fraction) / a_norm},
                     {b, std::copysign(get_weight(fraction), cosine) / b_norm}});
}

}  // namespace

std::vector<float> sample_channel(const AnimationChannel& channel, double time) {
  const Keyframes keys(channel);
  const std::vector<float>& times = channel.times;
  // In single precision, so that frame 1 at 24 fps reaches a key that is stored as 1/24.
  const size_t next = std::ranges::upper_bound(times, static_cast<float>(time)) - times.begin();
  const size_t key = std::max<size_t>(next, 1) - 1;
  const Value first = keys.get_value(key);
  if (next == 0 || next == times.size() || channel.interpolation == Interpolation::Step)
    return {first.begin(), first.end()};

  const Value second = keys.get_value(next);
  const double interval = double{times[next]} - times[key];
  const double t = std::clamp((time - times[key]) / interval, 0.0, 1.0);
  if (channel.interpolation == Interpolation::Cubic) {
    const double second_weight = t * t * (3 - 2 * t);
    return sum_values({{first, 1 - second_weight},
                       {keys.get_outgoing_tangent(key), interval * t * (1 - t) * (1 - t)},
                       {second, second_weight},
                       {keys.get_incoming_tangent(next), interval * t * t * (t - 1)}});
  }
  return channel.property == AnimationChannel::Property::Rotation
             ? interpolate_rotations(first, second, t)
             : sum_values({{first, 1 - t}, {second, t}});
}

float get_duration(const AnimationClip& clip) {
  float duration = 0;
  for (const AnimationChannel& channel : clip.channels)
    duration = std::max(duration, channel.times.back());
  return duration;
}

}  // namespace tiletrace
