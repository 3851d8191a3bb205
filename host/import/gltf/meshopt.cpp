#include "host/import/gltf/meshopt.h"

#include <meshoptimizer.h>

#include <algorithm>

#include "host/support/limits.h"
#include "host/support/memory.h"
#include "host/support/text.h"

namespace tiletrace::gltf {
namespace {

// The vertex codec's best case is 16 bytes in 2 bits.
constexpr uint64_t kMaxCompressionRatio = 64;
constexpr uint64_t kMaxStride = 256;

using Decoder = int (*)(void*, size_t, size_t, const unsigned char*, size_t);

// meshoptimizer asserts these conditions instead of returning an error.
Decoder select_decoder(const Json& mode, uint64_t count, uint64_t stride) {
  const std::string_view name = mode.get_string();
  const bool is_index_stride = stride == 2 || stride == 4;
  if (name == "ATTRIBUTES" && stride % 4 == 0) return meshopt_decodeVertexBuffer;
  if (name == "INDICES" && is_index_stride) return meshopt_decodeIndexSequence;
  if (name == "TRIANGLES" && is_index_stride && count % 3 == 0) return meshopt_decodeIndexBuffer;
  mode.throw_error("{} is invalid for count {} and byteStride {}", quote_excerpt(name), count,
                   stride);
}

void decode_filter(const Json& filter, std::string& bytes, uint64_t count, uint64_t stride) {
  const std::string_view name = filter.get_string("NONE");
  if (name == "OCTAHEDRAL" && (stride == 4 || stride == 8)) {
    meshopt_decodeFilterOct(bytes.data(), count, stride);
  } else if (name == "QUATERNION" && stride == 8) {
    meshopt_decodeFilterQuat(bytes.data(), count, stride);
  } else if (name == "EXPONENTIAL" && stride % 4 == 0) {
    meshopt_decodeFilterExp(bytes.data(), count, stride);
  } else if (name != "NONE") {
    filter.throw_error("{} is invalid for byteStride {}", quote_excerpt(name), stride);
  }
}

}  // namespace

void check_meshopt_size(const Document& document) {
  uint64_t total_size = 0;
  for (const Json& view : document["bufferViews"].get_elements()) {
    const Json extension = view.get_extension("EXT_meshopt_compression");
    const uint64_t stride = std::min(extension["byteStride"].get_integer(0), kMaxStride);
    total_size += std::min(extension["count"].get_integer(0) * stride,
                           extension["byteLength"].get_integer(0) * kMaxCompressionRatio);
    if (total_size > limits::kMaxDecompressedBytes) break;  // before the sum can overflow
  }
  check_allocation_size("the decompressed size of the meshopt buffer views", total_size,
                        limits::kMaxDecompressedBytes, document.get_location());
}

std::string decode_meshopt(const Json& extension, std::string_view compressed) {
  const uint64_t count = extension["count"].get_integer();
  const uint64_t stride = extension["byteStride"].get_integer();
  if (stride == 0 || stride > kMaxStride) extension["byteStride"].throw_invalid_value("2 to 256");
  if (count * stride > compressed.size() * kMaxCompressionRatio) {
    extension["count"].throw_error("is {}, too large for {} compressed bytes", count,
                                   compressed.size());
  }
  const Decoder decode = select_decoder(extension["mode"], count, stride);
  std::string bytes(count * stride, '\0');
  const auto* data = reinterpret_cast<const uint8_t*>(compressed.data());
  const int status = decode(bytes.data(), count, stride, data, compressed.size());
  if (status != 0) extension.throw_error("has corrupt data (meshoptimizer error {})", status);
  decode_filter(extension["filter"], bytes, count, stride);
  return bytes;
}

}  // namespace tiletrace::gltf
