// Less common variants of the image formats.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfMultiPartOutputFile.h>
#include <ImfOutputPart.h>
#include <ImfPartType.h>
#include <ImfStandardAttributes.h>
#include <ImfStdIO.h>
#include <gmock/gmock.h>

#include <map>

#include "host/image/read.h"

namespace tiletrace {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Bitmap decode_bytes(std::string_view bytes) { return decode_bitmap(bytes, {"image"}); }

struct ExrPart {
  std::map<std::string, float> channels;
  std::string name = "part";
};

// Each part has one pixel.
std::string make_exr(const std::vector<ExrPart>& parts, const Imf::Chromaticities& primaries = {}) {
  std::vector<Imf::Header> headers(parts.size(), Imf::Header(1, 1));
  std::vector<Imf::FrameBuffer> buffers(parts.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    headers[i].setName(parts[i].name);
    headers[i].setType(Imf::SCANLINEIMAGE);
    Imf::addChromaticities(headers[i], primaries);
    for (const auto& [name, value] : parts[i].channels) {
      headers[i].channels().insert(name, Imf::Channel(Imf::FLOAT));
      buffers[i].insert(name, Imf::Slice::Make(Imf::FLOAT, &value, headers[i].dataWindow()));
    }
  }
  Imf::StdOSStream stream;
  {
    Imf::MultiPartOutputFile file(stream, headers.data(), static_cast<int>(headers.size()));
    for (int i = 0; i < file.parts(); ++i) {
      Imf::OutputPart part(file, i);
      part.setFrameBuffer(buffers[i]);
      part.writePixels(1);
    }
  }
  return stream.str();
}

Vec4 decode_parts(const std::vector<ExrPart>& parts, const Imf::Chromaticities& primaries = {}) {
  return decode_bytes(make_exr(parts, primaries)).floats.at(0);
}

TEST(ExrVariants, SelectsTheFinalImage) {
  for (const char* red : {"R", "View Layer.Combined.R", "beauty.r", "rgba.red"}) {
    EXPECT_EQ(decode_parts({{{{"AO.R", 9}, {red, 2}}}}), (Vec4{2, 0, 0, 1})) << red;
    EXPECT_EQ(decode_parts({{{{"R", 9}}, "AO"}, {{{red, 2}}, "rgba"}}).x, 2) << red;
  }
  EXPECT_EQ(decode_parts({{{{"AO.R", 9}, {"Y", 2}}}}), (Vec4{2, 2, 2, 1}));
  EXPECT_EQ(decode_parts({{{{"Depth.Z", 9}, {"sky.R", 2}}}}).x, 2);
}

// The expected values are the first column of the matrix from Rec. 2020 to Rec. 709, and white.
TEST(ExrVariants, ConvertsChromaticities) {
  const Imf::Chromaticities rec2020({0.708F, 0.292F}, {0.17F, 0.797F}, {0.131F, 0.046F});
  EXPECT_LT(length(xyz(decode_parts({{{{"R", 1}}}}, rec2020)) - Vec3{1.6605F, 0, 0}), 1e-3F);
  EXPECT_LT(length(xyz(decode_parts({{{{"R", 1}, {"G", 1}, {"B", 1}}}}, rec2020)) - splat(1)),
            1e-3F);
  const Vec4 sun = decode_parts({{{{"R", INFINITY}, {"G", INFINITY}, {"B", INFINITY}}}}, rec2020);
  EXPECT_NEAR(sun.y, 65504, 50);
  EXPECT_THROW(decode_parts({{{{"R", 1}}}}, {{0, 0}, {0, 0}, {0, 0}, {0, 0}}), Error);
}

TEST(ExrVariants, ReplacesNonFiniteValues) {
  EXPECT_EQ(decode_parts({{{{"R", INFINITY}, {"G", NAN}, {"B", -INFINITY}}}}),
            (Vec4{65504, 0, 0, 1}));
  EXPECT_EQ(decode_parts({{{{"R", INFINITY}, {"G", 1e6F}}}}), (Vec4{1e6F, 1e6F, 0, 1}));
}

TEST(ExrVariants, KeepsPremultipliedColorsOnRequest) {
  const std::string exr = make_exr({{{{"R", 1}, {"A", 0.25F}}}});
  EXPECT_EQ(decode_bytes(exr).floats.at(0).x, 4);
  EXPECT_EQ(decode_bitmap(exr, {}, ExrAlpha::Keep).floats.at(0).x, 1);
}

TEST(Pnm, ScalesByTheMaximumValue) {
  EXPECT_THAT(decode_bytes("P6 1 1 15\n\x0F\x05\0"s).bytes, ElementsAre(255, 85, 0, 255));
  EXPECT_THAT(decode_bytes("P6\r\n1 1\r\n255\r\n\1\2\3").bytes, ElementsAre(1, 2, 3, 255));
  EXPECT_THAT(decode_bytes("P3 1 1 100 # note\n100 20 0").bytes, ElementsAre(255, 51, 0, 255));
  EXPECT_THAT(decode_bytes("P2 1 1 1 1").bytes, ElementsAre(255, 255, 255, 255));
  EXPECT_THAT(decode_bytes("P5 1 1 1024\n\1\0"s).floats, ElementsAre(Vec4{0.25F, 0.25F, 0.25F, 1}));
  for (const char* corrupt : {"P6 1 1 0\nabc", "P6 1 1 255\nab", "P3 1 1 9 1 2 x", "P5 1"})
    EXPECT_THROW(decode_bytes(corrupt), Error) << corrupt;
}

const std::string kHdrHeader = "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n";
const std::string kRgbeOne = "\x80\x80\x80\x81";
const std::string kRgbeTwo = "\x80\x80\x80\x82";

TEST(Hdr, DecodesPixelRuns) {
  // 1 + 3 + 256 pixels of one value, and then another.
  const Bitmap bitmap =
      decode_bytes(kHdrHeader + "-Y 1 +X 261\n" + kRgbeOne + "\1\1\1\3\1\1\1\1" + kRgbeTwo);
  EXPECT_EQ(std::ranges::count(bitmap.floats, Vec4{1, 1, 1, 1}), 260);
  EXPECT_EQ(bitmap.floats.back().x, 2);
  EXPECT_THAT([] { decode_bytes(kHdrHeader + "-Y 1 +X 3\n" + kRgbeOne + "\1\1\1\3"); },
              ThrowsMessage<Error>(HasSubstr("does not fit")));
}

TEST(Hdr, AppliesTheScanlineOrder) {
  // The second stored pixel is the only one with the value 2.
  const std::pair<const char*, size_t> cases[] = {
      {"-Y 2 +X 2\n", 1}, {"+Y 2 +X 2\n", 3}, {"-Y 2 -X 2\n", 0}, {"+X 2 -Y 2\n", 2}};
  const std::string pixels = kRgbeOne + kRgbeTwo + kRgbeOne + kRgbeOne;
  for (const auto& [resolution, index] : cases)
    EXPECT_EQ(decode_bytes((kHdrHeader + resolution).append(pixels)).floats.at(index).x, 2)
        << resolution;
}

}  // namespace
}  // namespace tiletrace
