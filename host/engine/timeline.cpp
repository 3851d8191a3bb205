#include "host/engine/timeline.h"

#include "host/scene/subject_bounds.h"
#include "host/support/limits.h"
#include "host/support/text.h"

namespace tiletrace {

FrameRange parse_frame_range(std::string_view text) {
  const size_t separator = text.find('-');
  const auto first = parse_integer(trim_whitespace(text.substr(0, separator)));
  const auto last = separator == std::string_view::npos
                        ? first
                        : parse_integer(trim_whitespace(text.substr(separator + 1)));
  if (!first || !last || *first > *last || *last > limits::kMaxFrameNumber) {
    throw_invalid_value(fmt::format("A-B with 0 <= A <= B <= {}", limits::kMaxFrameNumber), text);
  }
  return {static_cast<uint32_t>(*first), static_cast<uint32_t>(*last)};
}

double parse_fraction(std::string_view text, double min_value, double max_value) {
  const auto parse_part = [](std::string_view part) {
    return parse_double(trim_whitespace(part)).value_or(NAN);
  };
  const size_t slash = text.find('/');
  const double value = parse_part(text.substr(0, slash)) /
                       (slash == std::string_view::npos ? 1 : parse_part(text.substr(slash + 1)));
  if (value >= min_value && value <= max_value) return value;
  throw_invalid_value(fmt::format("a number or fraction from {} to {}", min_value, max_value),
                      text);
}

bool has_animation_options(const RenderOptions& options) {
  return options.animation || options.scene_time || options.frames;
}

FrameRange get_frame_range(const RenderOptions& options) {
  return options.frames.value_or(FrameRange{});
}

double get_scene_time(const RenderOptions& options, uint32_t frame_number) {
  return options.scene_time.value_or(0) + frame_number / options.frame_rate;
}

Animator start_animation(Scene& scene, const RenderOptions& options, const Location& location,
                         Warnings& warnings) {
  Animator animator(scene);
  try {
    animator.select_clips(scene, options.animation);
  } catch (const Error& error) {
    throw Error(location, error.what());
  }
  const auto [first, last] = get_frame_range(options);
  if (scene.rigs.empty()) {
    if (first < last) warnings.add(location, "--frames: the scene has no animation");
    return animator;
  }
  SceneEditor editor(scene);
  Box bounds;
  for (uint32_t frame_number = last + 1; frame_number-- > first;) {
    animator.apply_pose(scene, editor, get_scene_time(options, frame_number));
    if (first < last) bounds = merge(bounds, compute_subject_bounds(scene));
  }
  if (!is_empty(bounds)) scene.animated_bounds = bounds;
  return animator;
}

std::filesystem::path get_frame_path(const std::filesystem::path& pattern, uint32_t frame_number) {
  std::string name = pattern.stem();
  if (name.find('#') == std::string::npos) name += "_####";
  const size_t end = name.rfind('#') + 1;
  const size_t digit_count = end - (name.find_last_not_of('#', end - 1) + 1);
  name.replace(end - digit_count, digit_count, fmt::format("{:0{}}", frame_number, digit_count));
  return pattern.parent_path() / (name + pattern.extension().native());
}

}  // namespace tiletrace
