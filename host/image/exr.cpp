#include "host/image/exr.h"

#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputPart.h>
#include <ImfMultiPartInputFile.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStdIO.h>
#include <ImfVersion.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "host/image/codecs.h"
#include "host/image/exr_color.h"
#include "host/support/limits.h"
#include "host/support/memory.h"
#include "host/support/parallel.h"

namespace tiletrace {
namespace {

// OpenEXR's thread pool and size limits are process-wide, and belong to the host application. So
// images are split into strips of this many rows, which TBB tasks decode or encode separately.
constexpr int kStripHeight = 64;

// Calls function(strip_index, strip_window) in parallel.
template <class Function>
void for_each_strip(const Imath::Box2i& window, int strip_height, const Function& function) {
  run_in_parallel(window.size().y / strip_height + 1, [&](size_t index) {
    Imath::Box2i strip = window;
    strip.min.y += static_cast<int>(index) * strip_height;
    strip.max.y = strip.min.y + std::min(strip_height - 1, window.max.y - strip.min.y);
    function(index, strip);
  });
}

class MemoryStream : public Imf::IStream {
 public:
  MemoryStream(std::string_view bytes, const Location& location)
      : Imf::IStream(location.file.filename().c_str()), bytes_(bytes) {}

  bool read(char* data, int size) override {
    if (position_ > bytes_.size() || static_cast<size_t>(size) > bytes_.size() - position_) {
      throw Iex::InputExc("The file is truncated.");
    }
    position_ += bytes_.copy(data, size, position_);
    return position_ < bytes_.size();
  }
  uint64_t tellg() override { return position_; }
  void seekg(uint64_t position) override { position_ = position; }

 private:
  std::string_view bytes_;
  uint64_t position_ = 0;
};

Imf::Slice make_pixel_slice(const float& first_value, const Imath::Box2i& window, double fill = 0) {
  return Imf::Slice::Make(Imf::FLOAT, &first_value, window, sizeof(Vec4), 0, 1, 1, fill);
}

// Throws Error if the window exceeds the limits.
uint64_t count_pixels(const Imath::Box2i& window, const Location& location, size_t file_size) {
  const int64_t width = int64_t{window.max.x} - window.min.x + 1;
  const int64_t height = int64_t{window.max.y} - window.min.y + 1;
  check_image_size(width, height, location, file_size);
  return width * height;
}

Image make_blank_image(const Imath::Box2i& window) {
  return {static_cast<uint32_t>(window.size().x + 1), static_cast<uint32_t>(window.size().y + 1)};
}

// Checks the header of each part, since the library allocates buffers of the sizes that they
// declare.
std::vector<Imf::Header> read_headers(std::string_view bytes, const Location& location) {
  MemoryStream stream(bytes, location);
  int version = 0;
  stream.seekg(sizeof Imf::MAGIC);
  stream.read(reinterpret_cast<char*>(&version), sizeof version);
  const auto read_part_header = [&] {
    Imf::Header header;
    header.readFrom(stream, version);
    count_pixels(header.dataWindow(), location, bytes.size());
    const auto tile =
        header.hasTileDescription() ? header.tileDescription() : Imf::TileDescription();
    if (std::max(tile.xSize, tile.ySize) > limits::kMaxImageDimension) {
      throw Error(location, fmt::format("the EXR tile size {}x{} exceeds the limit of {} on a side",
                                        tile.xSize, tile.ySize, limits::kMaxImageDimension));
    }
    return header;
  };
  std::vector<Imf::Header> headers{read_part_header()};
  while (Imf::isMultiPart(version) && !bytes.substr(stream.tellg()).starts_with('\0')) {
    headers.push_back(read_part_header());
  }
  return headers;
}

// A strip covers entire chunks, so that none is decompressed twice.
int get_strip_height(const Imf::Header& header) {
  if (!header.hasTileDescription()) {
    return header.compression() == Imf::DWAB_COMPRESSION ? 256 : kStripHeight;
  }
  const int tile_height =
      std::clamp<int>(header.tileDescription().ySize, 1, limits::kMaxImageDimension);
  return (kStripHeight + tile_height - 1) / tile_height * tile_height;
}

std::span<Vec4> get_strip_pixels(Image& image, const Imath::Box2i& window,
                                 const Imath::Box2i& strip) {
  return {&image.at(0, strip.min.y - window.min.y), size_t{image.width} * (strip.size().y + 1)};
}

void read_channels(Imf::IStream& stream, const ExrColorChannels& channels,
                   const Imath::Box2i& strip, Image& image) {
  Imf::MultiPartInputFile file(stream);
  Imf::InputPart part(file, channels.part);
  const Imath::Box2i window = part.header().dataWindow();
  const Vec4& first_pixel = image.pixels.front();
  Imf::FrameBuffer buffer;
  buffer.insert(channels.alpha, make_pixel_slice(first_pixel.w, window, 1));
  buffer.insert(channels.color[0], make_pixel_slice(first_pixel.x, window));
  if (!channels.is_gray()) {
    buffer.insert(channels.color[1], make_pixel_slice(first_pixel.y, window));
    buffer.insert(channels.color[2], make_pixel_slice(first_pixel.z, window));
  }
  part.setFrameBuffer(buffer);
  part.readPixels(strip.min.y, strip.max.y);
  if (!channels.is_gray()) return;
  for (Vec4& pixel : get_strip_pixels(image, window, strip)) pixel.y = pixel.z = pixel.x;
}

// Only the library's half-float interface reconstructs colors from subsampled chroma.
void read_luminance_and_chroma(Imf::IStream& stream, const Imath::Box2i& strip, Image& image) {
  Imf::RgbaInputFile file(stream);
  const std::span<Vec4> pixels = get_strip_pixels(image, file.dataWindow(), strip);
  std::vector<Imf::Rgba> halves(pixels.size());
  file.setFrameBuffer(Imf::ComputeBasePointer(halves.data(), strip), 1, image.width);
  file.readPixels(strip.min.y, strip.max.y);
  for (size_t i = 0; i < pixels.size(); ++i) {
    pixels[i] = {halves[i].r, halves[i].g, halves[i].b, halves[i].a};
  }
}

Image crop_to_display_window(Image data, const Imf::Header& header, const Location& location,
                             size_t file_size) {
  if (header.displayWindow() == header.dataWindow()) return data;
  count_pixels(header.displayWindow(), location, file_size);
  Image image = make_blank_image(header.displayWindow());
  const Imath::V2i offset = header.displayWindow().min - header.dataWindow().min;
  for (uint32_t y = 0; y < image.height; ++y) {
    for (uint32_t x = 0; x < image.width; ++x) {
      // Negative coordinates wrap around, and so fail the same test.
      const uint32_t data_x = x + offset.x;
      const uint32_t data_y = y + offset.y;
      if (data_x < data.width && data_y < data.height) image.at(x, y) = data.at(data_x, data_y);
    }
  }
  return image;
}

// Compresses the strips as separate files, and concatenates their chunks of one row each.
std::string write_strips(const Imf::Header& header, const Imf::FrameBuffer& buffer) {
  const int height = header.dataWindow().size().y + 1;
  std::vector<std::string> strips((height + kStripHeight - 1) / kStripHeight);
  for_each_strip(header.dataWindow(), kStripHeight, [&](size_t index, const Imath::Box2i& strip) {
    Imf::Header strip_header = header;
    strip_header.dataWindow() = strip;
    Imf::StdOSStream stream;
    Imf::OutputFile file(stream, strip_header);
    const uint64_t first_chunk_offset = stream.tellp();
    file.setFrameBuffer(buffer);
    file.writePixels(strip.size().y + 1);
    strips[index] = stream.str().erase(0, first_chunk_offset);
  });

  // Opening a file writes its header, and a zeroed table with the offset of each chunk.
  Imf::StdOSStream stream;
  const Imf::OutputFile file(stream, header);
  std::string bytes = stream.str();
  uint64_t offset = bytes.size();
  const size_t table_offset = offset - height * sizeof offset;
  bytes.reserve(
      std::transform_reduce(strips.begin(), strips.end(), offset, std::plus(), std::ranges::size));
  for (std::string& strip : strips) bytes += std::exchange(strip, {});
  for (int y = 0; y < height; ++y) {
    uint32_t row_and_size[2];  // the chunk's header
    memcpy(row_and_size, &bytes[offset], sizeof row_and_size);
    memcpy(&bytes[table_offset + y * sizeof offset], &offset, sizeof offset);
    offset += sizeof row_and_size + row_and_size[1];
  }
  return bytes;
}

// The library's decoding tasks propagate only the message of an exception.
[[noreturn]] void throw_read_error(const std::string& message, const Location& location) {
  if (message.ends_with(std::bad_alloc().what())) throw std::bad_alloc();
  throw Error(location, "cannot read the EXR image: " + message);
}

}  // namespace

uint64_t read_exr_decoded_size(std::string_view bytes, const Location& location) try {
  const std::vector<Imf::Header> headers = read_headers(bytes, location);
  const Imf::Header& header = headers[select_color_channels(headers).part];
  // Unused channels are decompressed too.
  uint64_t bytes_per_pixel = 0;
  for (auto channel = header.channels().begin(); channel != header.channels().end(); ++channel) {
    bytes_per_pixel += channel.channel().type == Imf::HALF ? 2 : 4;
  }
  const uint64_t pixel_count = count_pixels(header.dataWindow(), location, bytes.size());
  if (pixel_count * bytes_per_pixel > limits::kMaxDecompressedBytes) {
    throw Error(location, "the decompressed size of the EXR channels exceeds the limit of " +
                              format_byte_count(limits::kMaxDecompressedBytes));
  }
  return sizeof(Vec4) *
         std::max(pixel_count, count_pixels(header.displayWindow(), location, bytes.size()));
} catch (const Iex::BaseExc& error) {
  throw_read_error(error.what(), location);
}

Image decode_exr(std::string_view bytes, const Location& location) try {
  const std::vector<Imf::Header> headers = read_headers(bytes, location);
  const ExrColorChannels channels = select_color_channels(headers);
  const Imf::Header& header = headers[channels.part];
  const bool has_chroma = channels.part == 0 && header.channels().findChannel("RY") != nullptr;
  Image image = make_blank_image(header.dataWindow());
  for_each_strip(header.dataWindow(), get_strip_height(header), [&](size_t, const auto& strip) {
    MemoryStream stream(bytes, location);
    if (has_chroma) return read_luminance_and_chroma(stream, strip, image);
    read_channels(stream, channels, strip, image);
  });
  if (has_chroma || !channels.is_gray()) convert_to_rec709(header, image);
  return crop_to_display_window(std::move(image), header, location, bytes.size());
} catch (const Iex::BaseExc& error) {
  throw_read_error(error.what(), location);
}

std::string encode_exr(const Image& image, bool alpha, std::span<const ExrChannel> extra) {
  Imf::Header header(static_cast<int>(image.width), static_cast<int>(image.height));
  // Runs shrink an empty background. ZIP takes far longer and gains little on noisy floats.
  header.compression() = Imf::RLE_COMPRESSION;
  const Imath::Box2i window = header.dataWindow();
  Imf::FrameBuffer buffer;
  const auto add_channel = [&](const std::string& name, const Imf::Slice& slice) {
    header.channels().insert(name, Imf::Channel(slice.type));
    buffer.insert(name, slice);
  };
  const Vec4& first_pixel = image.pixels.front();
  add_channel("R", make_pixel_slice(first_pixel.x, window));
  add_channel("G", make_pixel_slice(first_pixel.y, window));
  add_channel("B", make_pixel_slice(first_pixel.z, window));
  if (alpha) add_channel("A", make_pixel_slice(first_pixel.w, window));
  for (const ExrChannel& channel : extra) {
    const bool is_float = std::holds_alternative<std::span<const float>>(channel.values);
    const auto bytes =
        std::visit([](auto values) { return std::as_bytes(values); }, channel.values);
    if (bytes.size() != image.pixels.size() * sizeof(float)) {
      throw Error(fmt::format("the EXR channel {} has {} values for {} pixels", channel.name,
                              bytes.size() / sizeof(float), image.pixels.size()));
    }
    add_channel(channel.name,
                Imf::Slice::Make(is_float ? Imf::FLOAT : Imf::UINT, bytes.data(), window));
  }
  return write_strips(header, buffer);
}

}  // namespace tiletrace
