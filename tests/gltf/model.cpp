#include "tests/gltf/model.h"

#include <algorithm>

#include "host/image/png.h"

namespace tiletrace {
namespace {

std::string pad_to_word(std::string bytes, char padding) {
  bytes.resize((bytes.size() + 3) / 4 * 4, padding);
  return bytes;
}

std::string encode_uint32(size_t value) {
  return to_bytes<uint32_t>({static_cast<uint32_t>(value)});
}

std::string prefix_comma(const std::string& members) {
  return members.empty() ? "" : "," + members;
}

}  // namespace

GltfBuilder::GltfBuilder() {
  add_accessor<float>("VEC3", {0, 0, 0, 1, 0, 0, 0, 1, 0});
  set("asset", "{'version':'2.0'}").set("nodes", "[{'mesh':0}]");
  set_primitive("'attributes':{'POSITION':0}");
}

std::string GltfBuilder::append(const std::string& array, const std::string& element) {
  arrays_[array].push_back(element);
  return std::to_string(arrays_[array].size() - 1);
}

std::string GltfBuilder::add_view(const std::string& bytes, const std::string& extra_members) {
  const size_t offset = buffer_.size();
  buffer_ += pad_to_word(bytes, '\0');
  return append("bufferViews", "{'buffer':0,'byteOffset':" + std::to_string(offset) +
                                   ",'byteLength':" + std::to_string(bytes.size()) +
                                   prefix_comma(extra_members) + "}");
}

std::string GltfBuilder::append_accessor(const std::string& type, int component, size_t value_count,
                                         const std::string& view,
                                         const std::string& extra_members) {
  const size_t width = type == "SCALAR" ? 1 : type == "MAT4" ? 16 : type.back() - '0';
  return append("accessors", "{'type':'" + type + "','componentType':" + std::to_string(component) +
                                 ",'count':" + std::to_string(value_count / width) +
                                 ",'bufferView':" + view + prefix_comma(extra_members) + "}");
}

std::string GltfBuilder::add_texture(const std::vector<uint8_t>& rgba) {
  const std::string image =
      append("images", "{'bufferView':" + add_view(encode_png(rgba, 1, 1, 4)) + "}");
  return append("textures", "{'source':" + image + "}");
}

GltfBuilder& GltfBuilder::set(const std::string& member, const std::string& json) {
  members_[member] = json;
  return *this;
}

GltfBuilder& GltfBuilder::set_primitive(const std::string& members) {
  return set("meshes", "[{'primitives':[{" + members + "}]}]");
}

GltfBuilder& GltfBuilder::set_material(const std::string& members) {
  return set_primitive("'attributes':{'POSITION':0},'material':0")
      .set("materials", "[{" + members + "}]");
}

std::string GltfBuilder::make_json(const std::string& buffer_members) const {
  std::map<std::string, std::string> members = members_;
  for (const auto& [name, elements] : arrays_) {
    std::string list;
    for (const std::string& element : elements) list += prefix_comma(element);
    members.try_emplace(name, "[" + list.substr(1) + "]");
  }
  std::string text = "{'buffers':[{'byteLength':" + std::to_string(buffer_.size()) +
                     prefix_comma(buffer_members) + "}]";
  for (const auto& [name, value] : members)
    text.append(",\n'").append(name).append("':").append(value);
  std::ranges::replace(text, '\'', '"');
  return text + "}";
}

std::string GltfBuilder::make_glb() const {
  const std::string text = pad_to_word(make_json(), ' ');
  const std::string chunks = encode_uint32(text.size()) + "JSON" + text +
                             encode_uint32(buffer_.size()) + "BIN" + '\0' + buffer_;
  return "glTF" + encode_uint32(2) + encode_uint32(12 + chunks.size()) + chunks;
}

Scene GltfBuilder::load(std::string_view file_bytes) {
  Warnings collected;
  // Overwriting a file makes some file systems wait for the disk.
  std::filesystem::remove(directory.get_path() / "model.gltf");
  Scene scene = import_scene(directory.write_file("model.gltf", file_bytes), options, collected);
  warnings = collected.get_messages();
  return scene;
}

std::string GltfBuilder::get_load_error(std::string_view file_bytes) {
  try {
    load(file_bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace tiletrace
