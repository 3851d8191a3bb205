// Compresses a PNG's filtered rows into one zlib stream.
#include <libdeflate.h>
#include <tbb/parallel_for.h>
#include <zlib.h>

#include <memory>

#include "host/image/codecs.h"

namespace tiletrace {
namespace {

constexpr int kFastestLevel = 1;
// libdeflate is about twice as fast on one core, but its streams cannot be concatenated, so only
// large images use zlib, in parallel chunks. The output is independent of the thread count.
constexpr size_t kMaxSingleChunkSize = 5 << 20;
constexpr size_t kChunkSize = 256 << 10;

std::string compress_single_chunk(std::string_view bytes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kFastestLevel), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::string stream(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()), '\0');
  stream.resize(libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(),
                                         stream.data(), stream.size()));
  return stream;
}

// Raw deflate blocks that end on a byte boundary.
std::string compress_chunk(std::string_view bytes, bool is_last) {
  constexpr size_t kFlushMarginBytes = 64;
  z_stream state{};
  if (deflateInit2(&state, kFastestLevel, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_RLE) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> guard(&state, deflateEnd);
  std::string blocks(deflateBound(&state, bytes.size()) + kFlushMarginBytes, '\0');
  state.next_in = const_cast<Bytef*>(get_unsigned_data(bytes));
  state.avail_in = bytes.size();
  state.next_out = reinterpret_cast<Bytef*>(blocks.data());
  state.avail_out = blocks.size();
  deflate(&state, is_last ? Z_FINISH : Z_SYNC_FLUSH);
  if (state.avail_out == 0) throw Error("the zlib output exceeds deflateBound()");
  blocks.resize(state.total_out);
  return blocks;
}

}  // namespace

std::string compress_zlib(std::string_view bytes) {
  if (bytes.size() <= kMaxSingleChunkSize) return compress_single_chunk(bytes);
  std::vector<std::string> chunks((bytes.size() + kChunkSize - 1) / kChunkSize);
  tbb::parallel_for(size_t{0}, chunks.size(), [&](size_t i) {
    chunks[i] = compress_chunk(bytes.substr(i * kChunkSize, kChunkSize), i + 1 == chunks.size());
  });
  std::string stream = "\x78\x01";  // deflate, with a 32 KB window
  stream.reserve(bytes.size());
  advise_huge_pages(stream.data(), bytes.size());
  for (const std::string& chunk : chunks) stream += chunk;
  const uint32_t checksum = libdeflate_adler32(1, bytes.data(), bytes.size());
  for (int shift = 24; shift >= 0; shift -= 8) stream += static_cast<char>(checksum >> shift);
  return stream;
}

}  // namespace tiletrace
