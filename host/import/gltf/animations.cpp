// glTF animations, and the nodes and skins that they move.
#include <algorithm>
#include <cmath>

#include "host/import/gltf/accessor.h"
#include "host/import/gltf/nodes.h"
#include "host/support/limits.h"
#include "host/support/memory.h"

namespace tiletrace::gltf {
namespace {

using Property = AnimationChannel::Property;
using Interpolation = AnimationChannel::Interpolation;

Property read_property(const Json& path) {
  const std::string_view name = path.get_string();
  if (name == "translation") return Property::Translation;
  if (name == "rotation") return Property::Rotation;
  if (name == "scale") return Property::Scale;
  if (name != "weights") path.throw_invalid_value("translation, rotation, scale or weights");
  return Property::MorphWeights;
}

Interpolation read_interpolation(const Json& interpolation) {
  const std::string_view name = interpolation ? interpolation.get_string() : "LINEAR";
  if (name == "STEP") return Interpolation::Step;
  if (name == "LINEAR") return Interpolation::Linear;
  if (name != "CUBICSPLINE") interpolation.throw_invalid_value("STEP, LINEAR or CUBICSPLINE");
  return Interpolation::Cubic;
}

class ChannelReader {
 public:
  explicit ChannelReader(const Document& document) : document_(document) {}

  AnimationChannel read_channel(const Json& source, const Json& samplers) {
    const Json target = source["target"];
    const Property property = read_property(target["path"]);
    const Json sampler = source["sampler"].dereference(samplers);
    AnimationChannel channel{target["node"].get_index_into(document_["nodes"]), property,
                             read_interpolation(sampler["interpolation"])};
    if (property != Property::MorphWeights &&
        document_["nodes"].get_element(channel.node)["matrix"]) {
      target.throw_error("animates node {}, which has a matrix", channel.node);
    }
    channel.times = read_floats(sampler["input"], 1);
    if (channel.times.empty()) sampler["input"].throw_error("has no keyframes");
    if (!std::ranges::is_sorted(channel.times))
      sampler["input"].throw_error("has decreasing times");
    read_values(sampler["output"], channel);
    return channel;
  }

 private:
  void read_values(const Json& output, AnimationChannel& channel) {
    const bool has_weights = channel.property == Property::MorphWeights;
    const uint32_t width = has_weights ? 1 : (channel.property == Property::Rotation ? 4 : 3);
    channel.values = read_floats(output, width);
    const size_t count = channel.values.size() / width;
    const size_t expected_count =
        channel.times.size() * (channel.interpolation == Interpolation::Cubic ? 3 : 1);
    if (has_weights ? count > 0 && count % expected_count == 0 : count == expected_count) return;
    output.throw_error("has {} elements, but its {} keyframes need {}{}", count,
                       channel.times.size(), has_weights ? "a multiple of " : "", expected_count);
  }

  std::vector<float> read_floats(const Json& index, uint32_t component_count) {
    const Accessor accessor(document_, index, component_count);
    // Channels can share accessors, which need no buffer view, so the file size is no bound.
    byte_count_ += accessor.size() * component_count * sizeof(float);
    check_allocation_size("the decoded size of the keyframes", byte_count_,
                          limits::kMaxKeyframeBytes, document_.get_location());
    std::vector<float> values;
    values.reserve(accessor.size() * component_count);
    for (size_t i = 0; i < accessor.size(); ++i) {
      const Vec4 element = accessor.read_vec4(i);
      const float components[] = {element.x, element.y, element.z, element.w};
      values.insert(values.end(), components, components + component_count);
    }
    if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      index.throw_error("has a value that is not finite");
    return values;
  }

  const Document& document_;
  uint64_t byte_count_ = 0;
};

// An invalid channel leaves its clip in place, so that the clips keep the file's indices.
std::vector<AnimationClip> read_clips(const Document& document) {
  ChannelReader reader(document);
  std::vector<AnimationClip> clips;
  for (const Json& animation : document["animations"].get_elements()) {
    AnimationClip& clip = clips.emplace_back();
    document.read_optional("the animation is empty", [&] {
      clip.name = animation.get_name();
      for (const Json& source : animation["channels"].get_elements()) {
        document.read_optional("the channel is ignored", [&] {
          clip.channels.push_back(reader.read_channel(source, animation["samplers"]));
        });
      }
    });
  }
  return clips;
}

// An additional last node is the parent of the file's roots, and subtracts `origin`.
std::vector<RigNode> read_rig_nodes(const Document& document, const Hierarchy& hierarchy,
                                    Vec3 origin) {
  const auto root = static_cast<uint32_t>(hierarchy.parents.size());
  std::vector<RigNode> nodes(root + 1);
  nodes[root].to_world = nodes[root].to_parent = make_translation(-origin);
  for (uint32_t i = 0; i < root; ++i) {
    RigNode& node = nodes[i];
    node.parent = hierarchy.parents[i] == kInvalidIndex ? root : hierarchy.parents[i];
    node.to_world = node.to_parent = hierarchy.to_world[i];
    if (std::isnan(node.to_world.origin.x)) continue;  // read_hierarchy has warned about it
    const Json source = document["nodes"].get_element(i);
    node.to_parent = read_local_transform(source);
    if (source["matrix"]) continue;
    node.translation = source["translation"].get_vec3(node.translation);
    node.rotation = source["rotation"].get_vec4(node.rotation);
    node.scale = source["scale"].get_vec3(node.scale);
  }
  return nodes;
}

}  // namespace

std::shared_ptr<Rig> read_rig(const Document& document, const Hierarchy& hierarchy, Vec3 origin) {
  std::vector<AnimationClip> clips;
  document.read_optional("it is ignored", [&] { clips = read_clips(document); });
  if (clips.empty()) return nullptr;
  return std::make_shared<Rig>(
      Rig{.nodes = read_rig_nodes(document, hierarchy, origin), .clips = std::move(clips)});
}

}  // namespace tiletrace::gltf
