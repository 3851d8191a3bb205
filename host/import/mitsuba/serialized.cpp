// Mitsuba's .serialized format: zlib-compressed meshes, followed by a table of their offsets.
#include "host/import/mitsuba/mesh_job.h"

#include <fmt/core.h>
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

#include "host/support/error.h"
#include "host/support/files.h"
#include "host/support/limits.h"
#include "host/support/memory.h"

namespace tiletrace::mitsuba {
namespace {

constexpr uint16_t kMagic = 0x041C;
constexpr uint32_t kHasNormals = 0x0001;
constexpr uint32_t kHasUvs = 0x0002;
constexpr uint32_t kHasColors = 0x0008;
constexpr uint32_t kDoublePrecision = 0x2000;
constexpr size_t kMaxHeaderBytes = 4096;  // including the mesh's name
// Decompressed past the arrays, to reach the checksum of a stream that corruption has lengthened.
constexpr size_t kMaxTrailingBytes = 65536;
constexpr uint64_t kMaxDeflateRatio = 1032;

// Reads little-endian values from the front of `bytes`.
struct Cursor {
  std::string_view bytes;
  const std::filesystem::path& path;

  std::string_view take_bytes(uint64_t count, size_t size = 1) {
    if (count > bytes.size() / size) throw Error({path}, "the file is truncated");
    const std::string_view result = bytes.substr(0, count * size);
    bytes.remove_prefix(result.size());
    return result;
  }

  template <typename Value>
  Value read_value() {
    Value value;
    memcpy(&value, take_bytes(sizeof value).data(), sizeof value);
    return value;
  }
};

uint16_t read_version(Cursor& file) {
  const auto magic = file.read_value<uint16_t>();
  const auto version = file.read_value<uint16_t>();
  if (magic == kMagic && (version == 3 || version == 4)) return version;
  throw Error({file.path}, "not a Mitsuba serialized mesh of version 3 or 4");
}

// The compressed bytes of one mesh.
std::string_view find_mesh(Cursor file, uint16_t version, uint32_t index) {
  const size_t entry_size = version == 4 ? 8 : 4;
  const auto seek_from_end = [&](uint64_t distance) {
    Cursor cursor = file;
    cursor.take_bytes(file.bytes.size() - distance);  // wraps around, and so fails, if too far
    return cursor;
  };
  const uint64_t count = seek_from_end(4).read_value<uint32_t>();
  if (index >= count)
    throw Error({file.path}, fmt::format("shape_index {} must be below {}", index, count));
  const auto get_offset = [&](uint64_t mesh) -> uint64_t {
    Cursor entry = seek_from_end(4 + (count - mesh) * entry_size);
    return version == 4 ? entry.read_value<uint64_t>() : entry.read_value<uint32_t>();
  };
  Cursor mesh = file;
  mesh.take_bytes(get_offset(index));
  read_version(mesh);
  return index + 1 < count ? mesh.bytes.substr(0, get_offset(index + 1) - get_offset(index))
                           : mesh.bytes;
}

// Returns at most the first `size` bytes of a zlib stream, and does not decompress the remainder.
std::string inflate_prefix(std::string_view compressed, size_t size,
                           const std::filesystem::path& path) {
  std::string bytes(size, '\0');
  // libdeflate is faster than zlib, but decompresses only complete streams.
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  const libdeflate_result result = libdeflate_zlib_decompress(
      decompressor.get(), compressed.data(), compressed.size(), bytes.data(), bytes.size(), &size);
  if (result != LIBDEFLATE_SUCCESS) {
    const int status =
        uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                   reinterpret_cast<const Bytef*>(compressed.data()), compressed.size());
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_BUF_ERROR) throw Error({path}, "the compressed mesh is corrupt");
  }
  bytes.resize(size);
  return bytes;
}

struct MeshHeader {
  uint32_t flags;
  uint64_t vertex_count;
  uint64_t triangle_count;
  size_t header_size;
  uint64_t data_size;  // of the arrays after the header
};

MeshHeader read_mesh_header(std::string_view compressed, uint16_t version,
                            const std::filesystem::path& path) {
  const std::string bytes = inflate_prefix(compressed, kMaxHeaderBytes, path);
  Cursor data{bytes, path};
  MeshHeader header{.flags = data.read_value<uint32_t>()};
  if (version == 4) {
    const size_t name_length = data.bytes.find('\0');
    if (name_length > 4000)
      throw Error({path}, "the mesh name does not end within the limit of 4000 bytes");
    data.take_bytes(name_length + 1);
  }
  header.vertex_count = data.read_value<uint64_t>();
  header.triangle_count = data.read_value<uint64_t>();
  header.header_size = bytes.size() - data.bytes.size();

  const auto select_if_set = [&header](uint32_t flag, uint64_t value) {
    return (header.flags & flag) != 0 ? value : 0;
  };
  const uint64_t vertex_size = (3 + select_if_set(kHasNormals, 3) + select_if_set(kHasUvs, 2) +
                                select_if_set(kHasColors, 3)) *
                               (4 + select_if_set(kDoublePrecision, 4));
  header.data_size = header.vertex_count * vertex_size + header.triangle_count * 12;
  // The counts are compared too, since data_size may have overflowed.
  if (std::max({header.vertex_count, header.triangle_count, header.data_size}) >
      compressed.size() * kMaxDeflateRatio) {
    throw Error({path}, "the file is truncated");
  }
  check_allocation_size("the decompressed size of the mesh", header.data_size,
                        limits::kMaxDecompressedBytes, {path});
  return header;
}

template <typename Vector>
std::vector<Vector> read_vectors(Cursor& data, uint64_t count, bool is_double) {
  std::array<float, sizeof(Vector) / sizeof(float)> components{};
  Cursor numbers{data.take_bytes(count, components.size() * (is_double ? 8 : 4)), data.path};
  std::vector<Vector> vectors(count);
  for (Vector& vector : vectors) {
    for (float& component : components) {
      component = is_double ? float(numbers.read_value<double>()) : numbers.read_value<float>();
      if (!std::isfinite(component))
        throw Error({data.path}, fmt::format("vertex {} is not finite", &vector - vectors.data()));
    }
    memcpy(&vector, components.data(), sizeof vector);
  }
  return vectors;
}

}  // namespace

Mesh read_serialized_mesh(const std::filesystem::path& path, uint32_t shape_index) {
  const MappedFile file(path);
  Cursor header{file.get_text(), path};
  const uint16_t version = read_version(header);
  const std::string_view compressed = find_mesh({file.get_text(), path}, version, shape_index);
  const auto [flags, vertex_count, triangle_count, header_size, data_size] =
      read_mesh_header(compressed, version, path);
  const std::string bytes =
      inflate_prefix(compressed, header_size + data_size + kMaxTrailingBytes, path);
  Cursor data{bytes, path};
  data.take_bytes(header_size);
  const bool is_double = (flags & kDoublePrecision) != 0;

  Mesh mesh;
  mesh.positions = read_vectors<Vec3>(data, vertex_count, is_double);
  if ((flags & kHasNormals) != 0) mesh.normals = read_vectors<Vec3>(data, vertex_count, is_double);
  if ((flags & kHasUvs) != 0) mesh.uvs[0] = read_vectors<Vec2>(data, vertex_count, is_double);
  if ((flags & kHasColors) != 0) data.take_bytes(vertex_count, is_double ? 24 : 12);
  Cursor indices{data.take_bytes(triangle_count, 12), path};
  mesh.triangles.resize(triangle_count);
  for (std::array<uint32_t, 3>& triangle : mesh.triangles) {
    triangle = indices.read_value<std::array<uint32_t, 3>>();
    if (const uint32_t index = std::ranges::max(triangle); index >= vertex_count)
      throw Error({path}, fmt::format("vertex index {} must be below {}", index, vertex_count));
  }
  return mesh;
}

}  // namespace tiletrace::mitsuba
