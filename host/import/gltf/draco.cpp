#include "host/import/gltf/draco.h"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include "host/support/limits.h"
#include "host/support/memory.h"

namespace tiletrace::gltf {
namespace {

ComponentType get_component_type(const draco::PointAttribute& attribute, const Json& id) {
  switch (attribute.data_type()) {
    case draco::DT_INT8: return ComponentType::Byte;
    case draco::DT_UINT8: return ComponentType::UnsignedByte;
    case draco::DT_INT16: return ComponentType::Short;
    case draco::DT_UINT16: return ComponentType::UnsignedShort;
    case draco::DT_UINT32: return ComponentType::UnsignedInt;
    case draco::DT_FLOAT32: return ComponentType::Float;
    default: id.throw_error("has Draco data type {}, which glTF lacks", int{attribute.data_type()});
  }
}

Accessor unpack_attribute(const draco::Mesh& mesh, const Json& id, const Json& accessor) {
  const draco::PointAttribute* attribute = mesh.GetAttributeByUniqueId(id.get_integer());
  if (attribute == nullptr || attribute->num_components() == 0)
    id.throw_error("is not in the Draco data");
  const ElementLayout layout{get_component_type(*attribute, id), attribute->num_components(),
                             accessor["normalized"].get_bool(false)};
  const size_t size = layout.get_element_size();
  std::string bytes(size * mesh.num_points(), '\0');
  for (uint32_t point = 0; point < mesh.num_points(); ++point) {
    const draco::AttributeValueIndex value = attribute->mapped_index(draco::PointIndex(point));
    if (value.value() >= attribute->size())
      id.throw_error("has corrupt Draco data at point {}", point);
    memcpy(&bytes[point * size], attribute->GetAddress(value), size);
  }
  return {id, layout, std::move(bytes)};
}

Accessor unpack_indices(const draco::Mesh& mesh, const Json& extension) {
  constexpr size_t kFaceSize = 3 * sizeof(uint32_t);
  std::string bytes(kFaceSize * mesh.num_faces(), '\0');
  for (uint32_t face = 0; face < mesh.num_faces(); ++face) {
    const auto& [a, b, c] = mesh.face(draco::FaceIndex(face));
    const uint32_t corners[] = {a.value(), b.value(), c.value()};
    memcpy(&bytes[face * kFaceSize], corners, kFaceSize);
  }
  return {extension, {ComponentType::UnsignedInt}, std::move(bytes)};
}

std::unique_ptr<draco::Mesh> decode_mesh(std::string_view bytes, const Json& extension) {
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  try {
    auto decoded = draco::Decoder().DecodeMeshFromBuffer(&buffer);
    if (decoded.ok()) return std::move(decoded).value();
    extension.throw_error("has corrupt data: {}", decoded.status().error_msg_string());
  } catch (const std::length_error&) {
    extension.throw_error("has corrupt data");
  }
}

// The layout is that of the Draco bitstream specification. The decoder reports corrupt data later.
DracoHeader parse_header(std::string_view bytes) {
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  draco::DracoHeader header{};
  if (!draco::PointCloudDecoder::DecodeHeader(&buffer, &header).ok()) return {};
  const int version = 10 * header.version_major + header.version_minor;
  if (draco::GeometryMetadata metadata; version >= 13 && (header.flags & METADATA_FLAG_MASK) != 0) {
    if (!draco::MetadataDecoder().DecodeGeometryMetadata(&buffer, &metadata)) return {};
  }
  const bool is_sequential = header.encoder_method == draco::MESH_SEQUENTIAL_ENCODING;
  const auto read_count = [&] {
    uint32_t count = 0;
    const bool is_varint = version >= (is_sequential ? 22 : 20);
    return (is_varint ? draco::DecodeVarint(&count, &buffer) : buffer.Decode(&count)) ? count : 0;
  };
  if (is_sequential) return {read_count(), read_count()};
  buffer.Advance(1);               // the Edgebreaker traversal type
  if (version < 22) read_count();  // the number of new vertices
  const uint32_t point_count = read_count();
  return {read_count(), point_count};
}

}  // namespace

DracoHeader read_draco_header(const Document& document, const Json& primitive) {
  // An estimate for the decoder's connectivity tables and attribute copies.
  constexpr uint64_t kBytesPerElement = 48;
  const Json extension = primitive.get_extension("KHR_draco_mesh_compression");
  if (!extension) return {};
  const DracoHeader header = parse_header(document.get_buffer_view(extension["bufferView"]));
  check_allocation_size("the decompressed size of a Draco mesh",
                        kBytesPerElement * (uint64_t{header.face_count} + header.point_count),
                        limits::kMaxDecompressedBytes, document.get_location());
  return header;
}

std::optional<DracoMesh> decode_draco(const Document& document, const Json& primitive) {
  const Json extension = primitive.get_extension("KHR_draco_mesh_compression");
  if (!extension) return std::nullopt;
  const auto mesh = decode_mesh(document.get_buffer_view(extension["bufferView"]), extension);
  DracoMesh result{unpack_indices(*mesh, extension)};
  for (const std::string& name : extension["attributes"].get_keys()) {
    // Attributes that start with an underscore are application-specific.
    const Json index = primitive["attributes"][name];
    if (!index || (name.starts_with('_') && !document.is_color_attribute(name))) continue;
    result.attributes.emplace(name, unpack_attribute(*mesh, extension["attributes"][name],
                                                     index.dereference(document["accessors"])));
  }
  return result;
}

}  // namespace tiletrace::gltf
