#include "host/import/fbx/poses.h"

#include <algorithm>
#include <cmath>

#include "host/support/limits.h"
#include "host/support/memory.h"
#include "host/support/text.h"

namespace tiletrace::fbx {
namespace {

using Property = AnimationChannel::Property;

// The values of InheritType.
enum class Inheritance : uint8_t {
  ScaleAlongChildAxes,  // RrSs
  MatrixProduct,        // RSrs
  IgnoreParentScale,    // Rrs: Maya's segment scale compensation
};

Inheritance get_inheritance(const Object& model) {
  return static_cast<Inheritance>(model.properties.get_choice("InheritType", 3));
}

// Applies `b` first.
Vec4 multiply_quaternions(Vec4 a, Vec4 b) {
  return with_w(xyz(b) * a.w + xyz(a) * b.w + cross(xyz(a), xyz(b)),
                a.w * b.w - dot(xyz(a), xyz(b)));
}

// The order of the axes for each RotationOrder. The first is applied first.
constexpr std::string_view kEulerOrders[] = {"xyz", "xzy", "yzx", "yxz", "zxy", "zyx"};

Vec4 convert_euler_angles(Vec3 degrees, std::string_view order = kEulerOrders[0]) {
  Vec4 rotation = kIdentityQuaternion;
  for (const char axis : order) {
    const float angle = radians(degrees[axis - 'x']) / 2;
    const auto get_component = [&](char name) { return axis == name ? std::sin(angle) : 0; };
    rotation = multiply_quaternions(
        {get_component('x'), get_component('y'), get_component('z'), std::cos(angle)}, rotation);
  }
  return rotation;
}

// A sequence has one value for each frame, or one for all.
Vec3 get_frame_value(const std::vector<Vec3>& values, size_t frame) {
  return values[std::min(frame, values.size() - 1)];
}

// Interpolates between the shapes on either side of `percent`, and extrapolates beyond the last.
void append_shape_weights(const std::vector<double>& full_weights, double percent,
                          std::vector<float>& weights) {
  std::vector<std::pair<double, size_t>> keys{{0, SIZE_MAX}};
  for (const double full_weight : full_weights) {
    keys.emplace_back(full_weight, weights.size());
    weights.push_back(0);
  }
  if (keys.size() < 2) return;
  std::ranges::sort(keys);
  const auto upper = std::find_if(keys.begin() + 1, keys.end() - 1,
                                  [percent](const auto& key) { return key.first >= percent; });
  const auto lower = upper - 1;
  if (upper->first == lower->first) return;
  const auto fraction =
      static_cast<float>((percent - lower->first) / (upper->first - lower->first));
  if (upper->second != SIZE_MAX) weights[upper->second] = fraction;
  if (lower->second != SIZE_MAX) weights[lower->second] = 1 - fraction;
}

// The frames of one node. Each array has the values of all frames, or of one.
struct NodeSamples {
  std::vector<Vec3> translations;
  std::vector<Vec4> rotations;
  std::vector<Vec3> scales;
};

// A model's transform is T * Roff * Rp * Rpre * R * Rpost^-1 * Rp^-1 * Soff * Sp * S * Sp^-1. The
// offsets and pivots are folded into the translation.
NodeSamples sample_local_transform(const Object& model, const Timeline& timeline) {
  const PropertyTable& properties = model.properties;
  const auto translations = timeline.sample_property(model, "Lcl Translation", splat(0));
  const auto angles = timeline.sample_property(model, "Lcl Rotation", splat(0));
  const auto scales = timeline.sample_property(model, "Lcl Scaling", splat(1));
  const bool is_active = properties.get_number("RotationActive") != 0;
  const auto read_rotation = [&](std::string_view name) {
    return is_active ? convert_euler_angles(properties.get_vector(name)) : kIdentityQuaternion;
  };
  const Vec4 pre_rotation = read_rotation("PreRotation");
  const Vec4 post_rotation = read_rotation("PostRotation");
  const std::string_view order =
      kEulerOrders[is_active ? properties.get_choice("RotationOrder", std::size(kEulerOrders)) : 0];
  const Vec3 rotation_pivot = properties.get_vector("RotationPivot");
  const Vec3 scaling_pivot = properties.get_vector("ScalingPivot");
  const Vec3 outer_offset = properties.get_vector("RotationOffset") + rotation_pivot;
  const Vec3 inner_offset = properties.get_vector("ScalingOffset") + scaling_pivot - rotation_pivot;

  NodeSamples samples;
  for (size_t frame = 0; frame < std::max({translations.size(), angles.size(), scales.size()});
       ++frame) {
    const Vec4 rotation = multiply_quaternions(
        multiply_quaternions(pre_rotation,
                             convert_euler_angles(get_frame_value(angles, frame), order)),
        with_w(-xyz(post_rotation), post_rotation.w));
    const Vec3 scale = get_frame_value(scales, frame);
    const Transform outer =
        compose_transform(get_frame_value(translations, frame) + outer_offset, rotation, splat(1));
    samples.translations.push_back(transform_point(outer, inner_offset - scale * scaling_pivot));
    samples.rotations.push_back(rotation);
    samples.scales.push_back(scale);
  }
  return samples;
}

// Samples the bindings in order, and calls emit(node, property, values, frame_count).
template <class Emit>
void sample_nodes(std::span<const Binding> bindings, const Timeline& timeline, const Emit& emit) {
  const auto emit_vectors = [&](uint32_t node, Property property, const auto& vectors) {
    const auto* first = reinterpret_cast<const float*>(vectors.data());
    emit(node, property, std::span(first, vectors.size() * sizeof vectors[0] / sizeof(float)),
         vectors.size());
  };
  // By binding: the factor that its scale inherits along its own axes, and the product of the two.
  std::vector<std::vector<Vec3>> inherited_scales(bindings.size(), {splat(1)});
  std::vector<std::vector<Vec3>> total_scales(bindings.size());
  for (size_t i = 0; i < bindings.size(); ++i) {
    const Binding& binding = bindings[i];
    const NodeSamples local = sample_local_transform(*binding.object, timeline);
    const bool is_compensated = binding.compensation_node != kInvalidIndex;
    if (is_compensated) {
      std::vector<Vec3> reciprocals = total_scales[binding.parent];
      const auto invert = [](float scale) { return std::isnormal(scale) ? 1 / scale : 1; };
      for (Vec3& scale : reciprocals) scale = {invert(scale.x), invert(scale.y), invert(scale.z)};
      emit_vectors(binding.compensation_node, Property::Scale, reciprocals);
      const bool ignores_parent =
          get_inheritance(*binding.object) == Inheritance::IgnoreParentScale;
      inherited_scales[i] = (ignores_parent ? inherited_scales : total_scales)[binding.parent];
    }
    std::vector<Vec3>& scales = total_scales[i];
    for (size_t frame = 0; frame < std::max(local.scales.size(), inherited_scales[i].size());
         ++frame)
      scales.push_back(get_frame_value(local.scales, frame) *
                       get_frame_value(inherited_scales[i], frame));
    if (std::ranges::count(scales, scales[0]) == std::ssize(scales)) scales = {scales[0]};
    emit_vectors(is_compensated ? binding.compensation_node : binding.node, Property::Translation,
                 local.translations);
    emit_vectors(binding.node, Property::Rotation, local.rotations);
    emit_vectors(binding.node, Property::Scale, scales);

    std::vector<std::vector<Vec3>> percents;
    size_t frame_count = 0;
    for (const BlendChannel& channel : binding.blend_channels) {
      const auto stored = static_cast<float>(
          channel.object->record->find_child("DeformPercent").get_value(0).number);
      percents.push_back(timeline.sample_property(*channel.object, "DeformPercent", splat(stored)));
      frame_count = std::max(frame_count, percents.back().size());
    }
    std::vector<float> weights;
    for (size_t frame = 0; frame < frame_count; ++frame) {
      for (size_t k = 0; k < percents.size(); ++k)
        append_shape_weights(binding.blend_channels[k].full_weights,
                             get_frame_value(percents[k], frame).x, weights);
    }
    if (!weights.empty())
      emit(binding.node, Property::MorphWeights, std::span(weights), frame_count);
  }
}

std::span<float> get_stored_values(RigNode& node, Property property) {
  switch (property) {
    case Property::Translation: return {reinterpret_cast<float*>(&node.translation), 3};
    case Property::Rotation: return {reinterpret_cast<float*>(&node.rotation), 4};
    case Property::Scale: return {reinterpret_cast<float*>(&node.scale), 3};
    default: return node.morph_weights;
  }
}

}  // namespace

bool needs_compensation_node(const Object& model) {
  return get_inheritance(model) != Inheritance::MatrixProduct;
}

Transform read_geometric_transform(const Object& model) {
  return compose_transform(model.properties.get_vector("GeometricTranslation"),
                           convert_euler_angles(model.properties.get_vector("GeometricRotation")),
                           model.properties.get_vector("GeometricScaling", splat(1)));
}

void set_stored_pose(std::span<const Binding> bindings, model::Model& model) {
  sample_nodes(bindings, {},
               [&](uint32_t node, Property property, std::span<const float> values, size_t) {
                 RigNode& pose = model.nodes[node].pose;
                 if (property == Property::MorphWeights) pose.morph_weights.resize(values.size());
                 std::ranges::copy(values, get_stored_values(pose, property).begin());
                 pose.to_parent = compose_transform(pose.translation, pose.rotation, pose.scale);
               });
}

void add_clips(const Document& document, std::span<const Binding> bindings, model::Model& model) {
  uint64_t byte_count = 0;
  for (const Object* stack : document.find_objects("AnimationStack")) {
    const Timeline timeline(document, *stack);
    const std::string label = "the animation " + quote_excerpt(stack->name);
    if (timeline.has_ignored_layers())
      model.warnings.push_back(label + " has several layers; using only the first");
    AnimationClip clip{std::string(stack->name)};
    sample_nodes(
        bindings, timeline,
        [&](uint32_t node, Property property, std::span<const float> values, size_t frame_count) {
          if (frame_count == 1 &&
              std::ranges::equal(values, get_stored_values(model.nodes[node].pose, property)))
            return;
          if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
            throw Error({document.get_path()}, label + " has a value that is not finite");
          byte_count += values.size_bytes();
          check_allocation_size("the size of the keyframes", byte_count, limits::kMaxKeyframeBytes,
                                {document.get_path()});
          const auto times = std::span(timeline.get_frame_times()).first(frame_count);
          clip.channels.push_back({.node = node,
                                   .property = property,
                                   .times = {times.begin(), times.end()},
                                   .values = {values.begin(), values.end()}});
        });
    if (!clip.channels.empty()) model.clips.push_back(std::move(clip));
  }
}

}  // namespace tiletrace::fbx
