// Evaluates the animation curves of an FBX file.
#pragma once

#include <map>
#include <unordered_set>

#include "host/import/fbx/document.h"

namespace tiletrace::fbx {

// A scalar function of time, in seconds. The first and last values hold outside their range.
class Curve {
 public:
  Curve(const Document& document, const Object& object);

  bool is_empty() const { return keys_.empty(); }
  double get_start_time() const { return keys_.front().time; }
  double get_end_time() const { return keys_.back().time; }
  float evaluate(double time) const;

 private:
  // With the interpolation of the segment that follows it.
  struct Key {
    double time = 0;
    double value = 0;
    uint32_t flags = 0;
    double start_slope = 0;  // per second
    double end_slope = 0;
    // The Bezier handles' durations, as fractions of the segment.
    double start_weight = 1.0 / 3;
    double end_weight = 1.0 / 3;
  };

  void read_interpolation(const Document& document, const Object& object);

  std::vector<Key> keys_;
};

// The values of properties at each frame of an animation stack.
class Timeline {
 public:
  // Has one frame, with the stored values.
  Timeline() = default;
  Timeline(const Document& document, const Object& stack);

  // From 0, in seconds.
  const std::vector<float>& get_frame_times() const { return frame_times_; }
  // Whether further layers have curves, which are ignored.
  bool has_ignored_layers() const { return has_ignored_layers_; }

  // One value for each frame, or only one if the property is not animated. A scalar fills x.
  std::vector<Vec3> sample_property(const Object& object, std::string_view property,
                                    Vec3 fallback) const;

 private:
  void add_layer(const Document& document, const Object& layer);
  void set_frames(const Document& document, const Object& stack);

  std::unordered_set<const Object*> curve_nodes_;
  std::map<const Object*, Curve> curves_;
  double start_time_ = 0;
  std::vector<float> frame_times_{0};
  bool has_ignored_layers_ = false;
};

}  // namespace tiletrace::fbx
