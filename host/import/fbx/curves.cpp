#include "host/import/fbx/curves.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "host/support/text.h"

namespace tiletrace::fbx {
namespace {

constexpr double kTicksPerSecond = 46'186'158'000;
constexpr double kMaxFrameCount = 1 << 20;

// The bits of KeyAttrFlags.
constexpr uint32_t kConstant = 0x2;
constexpr uint32_t kCubic = 0x8;
constexpr uint32_t kHoldsNextValue = 0x100;  // with kConstant
constexpr uint32_t kHasStartWeight = 0x1000000;
constexpr uint32_t kHasEndWeight = 0x2000000;

uint32_t convert_to_bits(double integer) {
  return static_cast<uint32_t>(static_cast<int64_t>(std::clamp(integer, -0x1p32, 0x1p32)));
}

double evaluate_bezier(double a, double b, double c, double d, double t) {
  const double s = 1 - t;
  return s * s * (s * a + 3 * t * b) + t * t * (3 * s * c + t * d);
}

double get_frame_rate(const PropertyTable& settings) {
  // By TimeMode. The value 0 stands for CustomFrameRate.
  constexpr double kFrameRates[] = {30, 120, 100,  60,     50, 48, 30, 30,    29.97, 29.97,
                                    25, 24,  1000, 23.976, 0,  96, 72, 59.94, 119.88};
  const double rate = kFrameRates[settings.get_choice("TimeMode", std::size(kFrameRates))];
  const double custom_rate = settings.get_number("CustomFrameRate");
  return std::min(rate > 0 ? rate : (custom_rate >= 1 ? custom_rate : 30), 120.0);
}

}  // namespace

Curve::Curve(const Document& document, const Object& object) {
  const std::vector<double> times = document.read_array(object, "KeyTime");
  const std::vector<double> values = document.read_array(object, "KeyValueFloat");
  if (times.size() != values.size() || !std::ranges::is_sorted(times))
    throw Error({document.get_path()}, "an animation curve has invalid keyframes");
  for (size_t i = 0; i < times.size(); ++i)
    keys_.push_back({times[i] / kTicksPerSecond, values[i]});
  read_interpolation(document, object);
}

// The attributes are run-length encoded. Each has two slopes, two packed weights and a velocity.
void Curve::read_interpolation(const Document& document, const Object& object) {
  const std::vector<double> flags = document.read_array(object, "KeyAttrFlags");
  const std::vector<double> run_lengths = document.read_array(object, "KeyAttrRefCount");
  const Record& data_record = object.record->find_child("KeyAttrDataFloat");
  const std::vector<double> data =
      read_array(data_record, document.get_path(), /*permits_nan=*/true);
  // ASCII files store the bits of each float as an integer.
  const bool is_text = data_record.get_value(0).kind == Value::Kind::TextArray;
  const auto get_bits = [&](size_t i) {
    if (std::isnan(data[i])) return 0U;
    if (is_text && data[i] == std::floor(data[i])) return convert_to_bits(data[i]);
    return std::bit_cast<uint32_t>(static_cast<float>(data[i]));
  };
  const auto decode_weight = [](uint32_t bits) { return std::min((bits & 0xFFFF) / 9999.0, 1.0); };
  auto key = keys_.begin();
  for (size_t run = 0; run < std::min({flags.size(), run_lengths.size(), data.size() / 4}); ++run) {
    for (uint32_t count = convert_to_bits(run_lengths[run]); count > 0 && key != keys_.end();
         --count, ++key) {
      key->flags = convert_to_bits(flags[run]);
      key->start_slope = std::bit_cast<float>(get_bits(4 * run));
      key->end_slope = std::bit_cast<float>(get_bits(4 * run + 1));
      const uint32_t weights = get_bits(4 * run + 2);
      if ((key->flags & kHasStartWeight) != 0) key->start_weight = decode_weight(weights);
      if ((key->flags & kHasEndWeight) != 0) key->end_weight = decode_weight(weights >> 16);
    }
  }
}

float Curve::evaluate(double time) const {
  // Frame times are rounded, and must not fall just before a step.
  constexpr double kTimeTolerance = 1e-4;
  const auto next = std::ranges::upper_bound(keys_, time + kTimeTolerance, {}, &Key::time);
  if (next == keys_.begin()) return static_cast<float>(next->value);
  const Key& key = next[-1];
  if (next == keys_.end() || time < key.time + kTimeTolerance) return static_cast<float>(key.value);
  if ((key.flags & kConstant) != 0)
    return static_cast<float>((key.flags & kHoldsNextValue) != 0 ? next->value : key.value);
  const double duration = next->time - key.time;
  const double fraction = (time - key.time) / duration;
  if ((key.flags & kCubic) == 0)
    return static_cast<float>(std::lerp(key.value, next->value, fraction));
  // Weighted tangents make time a cubic too, which is inverted by bisection.
  double t = fraction;
  if ((key.flags & (kHasStartWeight | kHasEndWeight)) != 0) {
    t = 0.5;
    for (int i = 2; i < 26; ++i) {
      const bool is_late =
          evaluate_bezier(0, key.start_weight, 1 - key.end_weight, 1, t) > fraction;
      t += std::ldexp(is_late ? -1 : 1, -i);
    }
  }
  return static_cast<float>(
      evaluate_bezier(key.value, key.value + key.start_slope * key.start_weight * duration,
                      next->value - key.end_slope * key.end_weight * duration, next->value, t));
}

Timeline::Timeline(const Document& document, const Object& stack) {
  for (const Object* layer : stack.find_sources("AnimationLayer")) add_layer(document, *layer);
  if (!curves_.empty()) set_frames(document, stack);
}

// Only the first layer that has curves is used.
void Timeline::add_layer(const Document& document, const Object& layer) {
  const bool is_ignored = !curves_.empty();
  for (const Object* node : layer.find_sources("AnimationCurveNode")) {
    for (const auto& [source, component] : node->inputs) {
      if (source->type != "AnimationCurve" || curves_.contains(source)) continue;
      Curve curve(document, *source);
      if (curve.is_empty()) continue;
      has_ignored_layers_ |= is_ignored;
      if (is_ignored) return;
      curves_.emplace(source, std::move(curve));
      curve_nodes_.insert(node);
    }
  }
}

void Timeline::set_frames(const Document& document, const Object& stack) {
  double first_key_time = INFINITY;
  double last_key_time = -INFINITY;
  for (const auto& [object, curve] : curves_) {
    first_key_time = std::min(first_key_time, curve.get_start_time());
    last_key_time = std::max(last_key_time, curve.get_end_time());
  }
  start_time_ = stack.properties.get_number("LocalStart") / kTicksPerSecond;
  double end_time = stack.properties.get_number("LocalStop") / kTicksPerSecond;
  if (end_time <= start_time_) {
    start_time_ = first_key_time;
    end_time = last_key_time;
  }
  const double duration = std::max(std::min(end_time, last_key_time) - start_time_, 0.0);
  const double rate = get_frame_rate(document.get_settings());
  const double last_frame = std::ceil(duration * rate - 0.01);
  if (last_frame > kMaxFrameCount) {
    throw Error({document.get_path()},
                fmt::format("the animation {} exceeds the limit of {} frames",
                            quote_excerpt(stack.name), kMaxFrameCount));
  }
  for (int frame = 1; frame <= last_frame; ++frame)
    frame_times_.push_back(static_cast<float>(std::min(frame / rate, duration)));
}

std::vector<Vec3> Timeline::sample_property(const Object& object, std::string_view property,
                                            Vec3 fallback) const {
  const Vec3 stored = object.properties.get_vector(property, fallback);
  const auto input = std::ranges::find_if(object.inputs, [&](const Connection& connection) {
    return connection.property == property && curve_nodes_.contains(connection.source);
  });
  if (input == object.inputs.end()) return {stored};
  std::array<const Curve*, 3> curves{};
  for (const auto& [source, component] : input->source->inputs) {
    if (const auto found = curves_.find(source); found != curves_.end())
      curves[component == "d|Z" ? 2 : (component == "d|Y" ? 1 : 0)] = &found->second;
  }
  const auto evaluate_axis = [&](int axis, double time) {
    return curves[axis] == nullptr ? stored[axis] : curves[axis]->evaluate(start_time_ + time);
  };
  std::vector<Vec3> values;
  values.reserve(frame_times_.size());
  for (const float time : frame_times_)
    values.push_back({evaluate_axis(0, time), evaluate_axis(1, time), evaluate_axis(2, time)});
  return values;
}

}  // namespace tiletrace::fbx
