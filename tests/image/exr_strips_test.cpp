// EXR files are decoded and encoded in strips of rows. These tests compare the results with the
// library's own for entire images.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStdIO.h>
#include <ImfThreading.h>
#include <ImfTiledRgbaFile.h>
#include <gmock/gmock.h>

#include <random>

#include "host/image/exr.h"

namespace tiletrace {
namespace {

// Several strips and a partial one, with an origin that is not a multiple of the chunk height.
constexpr int kWidth = 12;
constexpr int kHeight = 300;
const Imath::Box2i kWindow{{-4, -6}, {kWidth - 5, kHeight - 7}};

std::string encode_random_pixels(const Imf::Header& header, Imf::RgbaChannels channels,
                                 int tile_height = 0) {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform;
  std::vector<Imf::Rgba> pixels(kWidth * kHeight);
  for (Imf::Rgba& pixel : pixels) pixel = {uniform(random), uniform(random), uniform(random), 1};
  const Imf::Rgba* base = Imf::ComputeBasePointer(pixels.data(), kWindow);
  Imf::StdOSStream stream;
  if (tile_height == 0) {
    Imf::RgbaOutputFile file(stream, header, channels);
    file.setFrameBuffer(base, 1, kWidth);
    file.writePixels(kHeight);
  } else {
    Imf::TiledRgbaOutputFile file(stream, header, channels, 8, tile_height, Imf::ONE_LEVEL);
    file.setFrameBuffer(base, 1, kWidth);
    file.writeTiles(0, file.numXTiles() - 1, 0, file.numYTiles() - 1);
  }
  return stream.str();
}

void expect_same_pixels_as_library(const std::string& bytes) {
  Imf::StdISStream stream;
  stream.str(bytes);
  Imf::RgbaInputFile file(stream);
  std::vector<Imf::Rgba> halves(kWidth * kHeight);
  file.setFrameBuffer(Imf::ComputeBasePointer(halves.data(), kWindow), 1, kWidth);
  file.readPixels(kWindow.min.y, kWindow.max.y);
  const Image image = decode_exr(bytes, {"strips.exr"});
  ASSERT_EQ(image.pixels.size(), halves.size());
  for (size_t i = 0; i < halves.size(); ++i) {
    ASSERT_EQ(image.pixels[i], (Vec4{halves[i].r, halves[i].g, halves[i].b, halves[i].a})) << i;
  }
}

TEST(ExrStrips, DecodeLikeTheLibraryInEveryLayout) {
  Imf::Header header(kWindow, kWindow);
  for (int compression = 0; compression < Imf::NUM_COMPRESSION_METHODS; ++compression) {
    for (const Imf::LineOrder order : {Imf::INCREASING_Y, Imf::DECREASING_Y}) {
      SCOPED_TRACE(testing::Message() << "compression " << compression << ", order " << order);
      header.compression() = static_cast<Imf::Compression>(compression);
      header.lineOrder() = order;
      expect_same_pixels_as_library(encode_random_pixels(header, Imf::WRITE_RGBA));
      expect_same_pixels_as_library(encode_random_pixels(header, Imf::WRITE_YC));
      expect_same_pixels_as_library(encode_random_pixels(header, Imf::WRITE_RGB, 24));
    }
  }
}

TEST(ExrStrips, EncodeToTheSameBytesAsTheLibrary) {
  Image image(kWidth, kHeight);
  for (size_t i = 0; i < image.pixels.size(); i += 29) image.pixels[i] = {1.0F + i, 2, 3, 0};
  Imf::Header header(kWidth, kHeight);
  header.compression() = Imf::RLE_COMPRESSION;
  Imf::FrameBuffer buffer;
  const Vec4& first = image.pixels.front();
  for (const auto& [name, values] : {std::pair{"R", &first.x}, {"G", &first.y}, {"B", &first.z}}) {
    header.channels().insert(name, Imf::Channel(Imf::FLOAT));
    buffer.insert(name, Imf::Slice::Make(Imf::FLOAT, values, header.dataWindow(), sizeof first));
  }
  Imf::StdOSStream stream;
  {
    Imf::OutputFile file(stream, header);
    file.setFrameBuffer(buffer);
    file.writePixels(kHeight);
  }
  EXPECT_TRUE(encode_exr(image, false) == stream.str());
}

TEST(ExrStrips, OversizedTilesAndTruncatedFilesAreRejected) {
  const auto throws_error = [](const char* text) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
  };
  const Imf::Header header(kWindow, kWindow);
  EXPECT_THAT([&] { decode_exr(encode_random_pixels(header, Imf::WRITE_RGB, 40000), {}); },
              throws_error("tile size 8x40000"));
  const std::string bytes = encode_random_pixels(header, Imf::WRITE_RGB);
  EXPECT_THAT([&] { decode_exr(bytes.substr(0, bytes.size() - 9), {}); },
              throws_error("cannot read the EXR image"));
}

TEST(ExrStrips, LeaveTheGlobalThreadPoolAndSizeLimitsUnchanged) {
  decode_exr(encode_exr(Image(kWidth, kHeight), true), {});
  EXPECT_EQ(Imf::globalThreadCount(), 0);
  Imf::Header header(100'000, 100'000);
  header.setTileDescription({40'000, 16});
  header.channels().insert("R", Imf::Channel());
  EXPECT_NO_THROW(header.sanityCheck(true));
}

}  // namespace
}  // namespace tiletrace
