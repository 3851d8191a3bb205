#include "host/import/model/protocol.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <tuple>

#include "host/support/error.h"

namespace tiletrace::model {
namespace {

// The transmitted members of each type that is not trivially copyable.
auto tie_members(Request& a) { return std::tie(a.path, a.memory_limit_bytes); }
auto tie_members(Reply& a) { return std::tie(a.error, a.model); }
auto tie_members(Model& a) {
  return std::tie(a.nodes, a.meshes, a.materials, a.images, a.cameras, a.lights, a.clips,
                  a.generator, a.warnings);
}
auto tie_members(ModelNode& a) {
  return std::tie(a.name, a.pose.parent, a.pose.to_parent, a.pose.translation, a.pose.rotation,
                  a.pose.scale, a.meshes, a.materials);
}
auto tie_members(ModelMesh& a) {
  return std::tie(a.mesh.positions, a.mesh.normals, a.mesh.uvs[0], a.mesh.uvs[1], a.mesh.colors,
                  a.mesh.triangles, a.mesh.diagonals, a.deformation.morph_targets,
                  a.deformation.influence_count, a.deformation.influences, a.skin.joints,
                  a.skin.inverse_bind_poses);
}
auto tie_members(MorphTarget& a) { return std::tie(a.positions, a.normals); }
auto tie_members(MaterialProperties& a) { return std::tie(a.name, a.values, a.textures); }
auto tie_members(TextureReference& a) {
  return std::tie(a.file_name, a.embedded_image, a.uv_set, a.wrap_u, a.wrap_v, a.scale, a.rotation,
                  a.translation);
}
auto tie_members(ModelCamera& a) {
  return std::tie(a.name, a.node, a.fov_axis, a.fov, a.ortho_extent, a.aspect);
}
auto tie_members(AnimationClip& a) { return std::tie(a.name, a.channels); }
auto tie_members(AnimationChannel& a) { return std::tie(a.node, a.property, a.times, a.values); }

void check_message(bool is_valid, const char* subject) {
  if (!is_valid) throw Error(std::string("invalid ") + subject);
}

template <class T>
constexpr bool kIsPlain = std::is_trivially_copyable_v<T>;

class Encoder {
 public:
  template <class T>
  void write_value(T& value) {
    if constexpr (kIsPlain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      const uint64_t count = value.size();
      write_value(count);
      write_elements(value);
    } else {
      std::apply([&](auto&... members) { (write_value(members), ...); }, tie_members(value));
    }
  }

  std::string bytes;

 private:
  template <class Container>
  void write_elements(Container& elements) {
    if constexpr (requires { typename Container::mapped_type; }) {
      for (auto& [key, element] : elements) {
        write_value(key);
        write_value(element);
      }
    } else if constexpr (kIsPlain<typename Container::value_type>) {
      bytes.append(reinterpret_cast<const char*>(elements.data()),
                   elements.size() * sizeof elements[0]);
    } else {
      for (auto& element : elements) write_value(element);
    }
  }
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

  template <class T>
  void read_value(T& value) {
    if constexpr (kIsPlain<T>) {
      read_bytes(&value, sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      uint64_t count = 0;
      read_value(count);
      read_elements(value, count);
    } else {
      std::apply([&](auto&... members) { (read_value(members), ...); }, tie_members(value));
    }
  }

 private:
  // Allocates in proportion to the bytes that are present, whatever `count` is.
  template <class Container>
  void read_elements(Container& elements, uint64_t count) {
    if constexpr (requires { typename Container::mapped_type; }) {
      for (std::string key; count > 0; --count) {
        read_value(key);
        read_value(elements[key]);
      }
    } else if constexpr (kIsPlain<typename Container::value_type>) {
      check_message(count <= bytes_.size() / sizeof elements[0], "array size");
      elements.resize(count);
      read_bytes(elements.data(), count * sizeof elements[0]);
    } else {
      for (; count > 0; --count) read_value(elements.emplace_back());
    }
  }

  void read_bytes(void* data, size_t size) {
    check_message(size <= bytes_.size(), "message size");
    if (size > 0) std::memcpy(data, bytes_.data(), size);
    bytes_.remove_prefix(size);
  }

  std::string_view bytes_;
};

bool are_below(const auto& indices, size_t count) {
  return std::ranges::all_of(indices, [count](uint32_t index) { return index < count; });
}

bool are_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

void validate_mesh(const ModelMesh& source, size_t node_count) {
  const auto& [mesh, deformation, skin] = source;
  const size_t vertex_count = mesh.positions.size();
  const auto check_attribute = [vertex_count](const auto& values) {
    check_message(values.empty() || values.size() == vertex_count, "vertex attribute count");
  };
  check_attribute(mesh.normals);
  check_attribute(mesh.uvs[0]);
  check_attribute(mesh.uvs[1]);
  check_attribute(mesh.colors);
  for (const MorphTarget& target : deformation.morph_targets) {
    check_attribute(target.positions);
    check_attribute(target.normals);
  }
  for (const auto& corners : mesh.triangles)
    check_message(std::max({corners[0], corners[1], corners[2]}) < vertex_count, "vertex index");
  for (const auto& ends : mesh.diagonals) check_message(are_below(ends, vertex_count), "edge");
  check_message(skin.joints.size() == skin.inverse_bind_poses.size() &&
                    are_below(skin.joints, node_count) &&
                    deformation.influences.size() == vertex_count * deformation.influence_count,
                "skin");
  for (const JointInfluence& influence : deformation.influences)
    check_message(influence.joint < skin.joints.size(), "joint index");
}

void validate_channel(const AnimationChannel& channel, size_t node_count) {
  using enum AnimationChannel::Property;
  check_message(channel.node < node_count && channel.property <= Scale, "animation target");
  const size_t key_count = channel.times.size();
  check_message(key_count > 0 && are_finite(channel.times) && std::ranges::is_sorted(channel.times),
                "keyframe times");
  const size_t width = channel.property == Rotation ? 4 : 3;
  check_message(channel.values.size() == width * key_count && are_finite(channel.values),
                "keyframe values");
}

void validate_model(const Model& model) {
  const size_t node_count = model.nodes.size();
  for (size_t i = 0; i < node_count; ++i) {
    const ModelNode& node = model.nodes[i];
    check_message(i == 0 ? node.pose.parent == kInvalidIndex : node.pose.parent < i,
                  "parent index");
    check_message(are_below(node.meshes, model.meshes.size()), "mesh index");
    check_message(node.materials.size() == node.meshes.size() &&
                      are_below(node.materials, model.materials.size()),
                  "material index");
  }
  for (const ModelMesh& mesh : model.meshes) validate_mesh(mesh, node_count);
  for (const MaterialProperties& material : model.materials) {
    for (const auto& [key, texture] : material.textures) {
      const uint32_t image = texture.embedded_image;
      check_message((image == kInvalidIndex || image < model.images.size()) && texture.uv_set < 2 &&
                        std::max(texture.wrap_u, texture.wrap_v) <= Wrap::Mirror,
                    "texture");
    }
  }
  for (const ModelCamera& camera : model.cameras)
    check_message(camera.node < node_count && camera.fov_axis <= Camera::FovAxis::Y, "camera");
  for (const ModelLight& light : model.lights)
    check_message(light.node < node_count && light.kind <= PunctualLight::Kind::Sun, "light");
  for (const AnimationClip& clip : model.clips) {
    for (const AnimationChannel& channel : clip.channels) validate_channel(channel, node_count);
  }
}

bool send_bytes(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (count < 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

bool receive_bytes(int socket, char* data, size_t size) {
  for (size_t offset = 0; offset < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(recv(socket, data + offset, size - offset, 0));
    if (count == 0) errno = EPIPE;
    if (count <= 0) return false;
    offset += count;
  }
  return true;
}

}  // namespace

std::string encode_request(Request request) {
  Encoder encoder;
  encoder.write_value(request);
  return std::move(encoder.bytes);
}

std::string encode_reply(Reply reply) {
  Encoder encoder;
  encoder.write_value(reply);
  return std::move(encoder.bytes);
}

Request decode_request(std::string_view bytes) {
  Request request;
  Decoder(bytes).read_value(request);
  return request;
}

Reply decode_reply(std::string_view bytes) {
  Reply reply;
  Decoder(bytes).read_value(reply);
  validate_model(reply.model);
  return reply;
}

bool send_frame(int socket, std::string_view bytes) {
  const uint64_t size = bytes.size();
  return send_bytes(socket, {reinterpret_cast<const char*>(&size), sizeof size}) &&
         send_bytes(socket, bytes);
}

std::optional<std::string> receive_frame(int socket, uint64_t max_size) {
  uint64_t size = 0;
  if (!receive_bytes(socket, reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
  if (size > max_size) {
    errno = EMSGSIZE;
    return std::nullopt;
  }
  std::string bytes(size, '\0');
  if (!receive_bytes(socket, bytes.data(), size)) return std::nullopt;
  return bytes;
}

}  // namespace tiletrace::model
