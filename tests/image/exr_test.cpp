// Checks our EXR code against files that the library writes and reads by itself.
#include "host/image/exr.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfRgbaFile.h>
#include <ImfStdIO.h>
#include <gtest/gtest.h>

namespace tiletrace {
namespace {

Image write_with_library_and_decode(const Imf::Header& header, Imf::RgbaChannels channels,
                                    Vec3 color) {
  const Imath::Box2i& window = header.dataWindow();
  const Imath::V2i size = window.size() + Imath::V2i(1);
  std::vector<Imf::Rgba> pixels(size.x * size.y, {color.x, color.y, color.z, 1});
  Imf::StdOSStream stream;
  {
    Imf::RgbaOutputFile file(stream, header, channels);
    file.setFrameBuffer(Imf::ComputeBasePointer(pixels.data(), window), 1, size.x);
    file.writePixels(size.y);
  }
  return decode_exr(stream.str(), {"library.exr"});
}

TEST(Exr, ReadsLossyLuminanceAndChromaFiles) {
  constexpr Vec3 kColor{4, 2, 1};
  Imf::Header header(32, 32);
  const Image gray = write_with_library_and_decode(header, Imf::WRITE_Y, splat(3));
  EXPECT_EQ(gray.at(31, 31), (Vec4{3, 3, 3, 1}));
  EXPECT_LT(
      length(xyz(write_with_library_and_decode(header, Imf::WRITE_YC, kColor).at(9, 9)) - kColor),
      0.1F);
  header.compression() = Imf::DWAB_COMPRESSION;
  EXPECT_LT(
      length(xyz(write_with_library_and_decode(header, Imf::WRITE_RGB, kColor).at(9, 9)) - kColor),
      0.1F);
}

TEST(Exr, ClipsTheDataWindowToTheDisplayWindow) {
  Imf::Header header(4, 3);
  header.dataWindow() = {{-2, 1}, {1, 6}};
  const Image image = write_with_library_and_decode(header, Imf::WRITE_RGBA, splat(1));
  ASSERT_EQ(image.width, 4);
  ASSERT_EQ(image.height, 3);
  for (uint32_t y = 0; y < 3; ++y) {
    for (uint32_t x = 0; x < 4; ++x) EXPECT_EQ(image.at(x, y).x, x <= 1 && y >= 1 ? 1 : 0);
  }
}

TEST(Exr, WritesExtraChannelsExactly) {
  const std::vector<float> depths{0.1F, 2, 3, 1e30F};
  const std::vector<uint32_t> ids{0, 1, 0xFFFFFFFE, 7};
  const ExrChannel extra[] = {{"Z", depths}, {"id", ids}};
  Imf::StdISStream stream;
  stream.str(encode_exr(Image(2, 2), false, extra));

  Imf::InputFile file(stream);
  EXPECT_EQ(file.header().channels().findChannel("A"), nullptr);
  std::vector<float> read_depths(4);
  std::vector<uint32_t> read_ids(4);
  Imf::FrameBuffer buffer;
  buffer.insert("Z", Imf::Slice::Make(Imf::FLOAT, read_depths.data(), file.header().dataWindow()));
  buffer.insert("id", Imf::Slice::Make(Imf::UINT, read_ids.data(), file.header().dataWindow()));
  file.setFrameBuffer(buffer);
  file.readPixels(0, 1);
  EXPECT_EQ(read_depths, depths);
  EXPECT_EQ(read_ids, ids);
  EXPECT_THROW(encode_exr(Image(3, 2), false, extra), Error);
}

}  // namespace
}  // namespace tiletrace
