#include <gmock/gmock.h>
#include <webp/encode.h>
#include <zlib.h>

#include <random>

#include "host/image/compare.h"
#include "host/image/read.h"
#include "host/image/write.h"
#include "host/support/files.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Image make_constant_image(uint32_t width, uint32_t height, Vec4 color) {
  Image image(width, height);
  image.pixels.assign(image.pixels.size(), color);
  return image;
}

Image make_gradient(uint32_t width, uint32_t height) {
  Image image(width, height);
  for (uint32_t y = 0; y < height; ++y) {
    for (uint32_t x = 0; x < width; ++x) {
      image.at(x, y) = {0.1F + 0.8F * x / width, 0.1F + 0.8F * y / height, 0.25F, 1};
    }
  }
  return image;
}

template <typename Sample>
std::vector<Sample> make_random_samples(size_t count, uint32_t range) {
  std::mt19937 random(1);
  std::vector<Sample> samples(count);
  for (Sample& sample : samples) sample = random() % range;
  return samples;
}

std::string encode_file(const std::string& extension, const Image& image,
                        ImageWriteOptions options = {}) {
  const TemporaryDirectory directory;
  write_image(directory.get_path() / ("image" + extension), image, options);
  return std::string(MappedFile(directory.get_path() / ("image" + extension)).get_text());
}

Bitmap decode_bytes(std::string_view bytes) { return decode_bitmap(bytes, {"image"}); }

Image write_and_read(const std::string& extension, const Image& image,
                     ImageWriteOptions options = {}) {
  const TemporaryDirectory directory;
  return read_image(directory.write_file("misnamed.txt", encode_file(extension, image, options)));
}

std::string get_decode_error(std::string_view bytes) {
  try {
    decode_bytes(bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

std::string encode_webp(const std::vector<uint8_t>& rgba, int width, int height) {
  uint8_t* data = nullptr;
  const size_t size = WebPEncodeLosslessRGBA(rgba.data(), width, height, 4 * width, &data);
  std::string bytes(data, data + size);
  WebPFree(data);
  return bytes;
}

// Uncompressed, blue first, bottom row first.
std::string make_tga(uint16_t width, uint16_t height, const std::string& pixels) {
  const uint16_t size[] = {width, height};
  return "\0\0\2\0\0\0\0\0\0\0\0\0"s + std::string(reinterpret_cast<const char*>(size), 4) +
         "\x18\0"s + pixels;
}

const std::string kBmp = "BM\x3E\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0\1\0\0\0\2\0\0\0\1\0\x18\0"s +
                         std::string(24, '\0') + "\6\5\4\0\3\2\1\0"s;
const std::string kGif = "GIF89a\1\0\1\0\x80\0\0\1\2\3\0\0\0,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;"s;
const std::string kPsd =
    "8BPS\0\1\0\0\0\0\0\0\0\3\0\0\0\1\0\0\0\1\0\x08\0\3"s + std::string(14, '\0') + "\1\2\3";

TEST(WriteImage, EveryFormatRoundTripsDeterministically) {
  const Image image = make_gradient(67, 41);
  const std::pair<const char*, float> formats[] = {{".exr", 0},      {".pfm", 0},
                                                   {".hdr", 0.005F}, {".PNG", 0.005F},
                                                   {".jpg", 0.03F},  {".jpeg", 0.03F}};
  for (const auto& [extension, tolerance] : formats) {
    SCOPED_TRACE(extension);
    EXPECT_LE(compare_images(write_and_read(extension, image), image).max_difference, tolerance);
    EXPECT_EQ(encode_file(extension, image), encode_file(extension, image));
    const Image exposed = write_and_read(
        extension, make_constant_image(1, 1, {0.1F, 0.1F, 0.1F, 1}), {.exposure = 2});
    EXPECT_NEAR(exposed.at(0, 0).x, 0.4F, tolerance);
  }
}

TEST(WriteImage, UnknownExtensionIsAUsageError) {
  EXPECT_THROW(check_image_format("image.tiff"), UsageError);
  EXPECT_NO_THROW(check_image_format("image.JPG"));
}

TEST(WriteImage, RoundsToTheNearestSrgbLevel) {
  Image image(256, 1);
  for (uint32_t x = 0; x < 256; ++x) {
    const auto level = [&](float offset) { return srgb_to_linear((x + offset) / 255); };
    image.at(x, 0) = {level(-0.45F), level(0), level(0.45F), 1};
  }
  const Bitmap bitmap = decode_bytes(encode_file(".png", image));
  for (uint32_t i = 0; i < 4 * 256; ++i) ASSERT_EQ(bitmap.bytes[i], i % 4 == 3 ? 255 : i / 4);
  EXPECT_THAT(
      decode_bytes(encode_file(".png", make_constant_image(1, 1, {NAN, -1, INFINITY, 1}))).bytes,
      ElementsAre(0, 0, 255, 255));
}

TEST(WriteImage, AlphaIsStraightInPngAndPremultipliedInExr) {
  const Image edge = make_constant_image(1, 1, {0.25F, 0.25F, 0, 0.25F});
  const Bitmap png = decode_bytes(encode_file(".png", edge, {.alpha = true}));
  EXPECT_THAT(png.bytes, ElementsAre(255, 255, 0, 64));
  EXPECT_TRUE(png.has_alpha);
  EXPECT_FALSE(decode_bytes(encode_file(".png", edge)).has_alpha);
  EXPECT_NEAR(write_and_read(".png", edge, {.alpha = true}).at(0, 0).x, 0.25F, 0.002F);
  const std::string exr = encode_file(".exr", edge, {.alpha = true});
  EXPECT_EQ(decode_exr(exr, {}).pixels, edge.pixels);
  EXPECT_EQ(decode_bytes(exr).floats[0], (Vec4{1, 1, 0, 0.25F}));
}

TEST(WriteImage, CompositesOverTheBackgroundAfterExposure) {
  const Image edge = make_constant_image(1, 1, {0.125F, 0, 0, 0.5F});
  for (const char* extension : {".png", ".jpg", ".exr", ".hdr", ".pfm"}) {
    const Vec4 pixel =
        write_and_read(extension, edge, {.exposure = 1, .background = Vec3{0, 1, 0.5F}}).at(0, 0);
    EXPECT_LT(length(xyz(pixel) - Vec3{0.25F, 0.5F, 0.25F}), 0.02F) << extension;
    EXPECT_EQ(pixel.w, 1) << extension;
  }
  EXPECT_EQ(write_and_read(".exr", edge, {.alpha = true, .background = splat(1)}).pixels,
            edge.pixels);
  EXPECT_EQ(write_and_read(".pfm", edge, {.alpha = true, .background = splat(1)}).at(0, 0).y, 0.5F);
  EXPECT_EQ(write_and_read(".pfm", edge, {.alpha = true}).at(0, 0).y, 0);
  EXPECT_NEAR(write_and_read(".jpg", edge, {.alpha = true}).at(0, 0).y, 0.5F, 0.02F);
}

TEST(WriteImage, ToneMapsOnlyEightBitFormats) {
  const Image bright = make_constant_image(1, 1, {1, 1, 1, 1});
  EXPECT_NEAR(write_and_read(".png", bright, {.tonemap = Tonemap::Neutral}).at(0, 0).x, 0.869F,
              0.005F);
  EXPECT_EQ(write_and_read(".exr", bright, {.tonemap = Tonemap::Neutral}).at(0, 0).x, 1);
}

TEST(Png, SupportsOneToFourChannelsOfEitherBitDepth) {
  constexpr size_t kPixelCount = 5 * 3;
  for (uint32_t channels = 1; channels <= 4; ++channels) {
    const auto samples_8bit = make_random_samples<uint8_t>(kPixelCount * channels, 256);
    const auto samples_16bit = make_random_samples<uint16_t>(kPixelCount * channels, 65536);
    const Bitmap bytes = decode_bytes(encode_png(samples_8bit, 5, 3, channels));
    const Bitmap floats = decode_bytes(encode_png(samples_16bit, 5, 3, channels));
    ASSERT_EQ(floats.width, 5);
    const bool alpha = channels % 2 == 0;
    for (size_t i = 0; i < kPixelCount; ++i) {
      const size_t blue = i * channels + (channels < 3 ? 0 : 2);
      const size_t last = i * channels + channels - 1;
      EXPECT_EQ(bytes.bytes[4 * i + 2], samples_8bit[blue]);
      EXPECT_EQ(bytes.bytes[4 * i + 3], alpha ? samples_8bit[last] : 255);
      EXPECT_EQ(floats.floats[i].z, samples_16bit[blue] / 65535.0F);
      EXPECT_EQ(floats.floats[i].w, alpha ? samples_16bit[last] / 65535.0F : 1);
    }
  }
}

TEST(Png, ChunksOfALargeImageFormOneZlibStream) {
  // Incompressible noise, then a long run.
  std::vector<uint8_t> samples = make_random_samples<uint8_t>(1 << 20, 256);
  samples.resize(4 * 1200 * 1200, 7);
  const std::string png = encode_png(samples, 1200, 1200, 4);
  EXPECT_TRUE(decode_bytes(png).bytes == samples);
  EXPECT_LT(png.size(), 1.1 * (1 << 20));

  // Unlike our reader, zlib checks the stream's header and checksum.
  const std::string stream = png.substr(png.find("IDAT") + 4);
  uLongf size = samples.size() + 1200;
  std::vector<Bytef> rows(size);
  EXPECT_EQ(
      uncompress(rows.data(), &size, reinterpret_cast<const Bytef*>(stream.data()), stream.size()),
      Z_OK);
}

TEST(ReadImage, TextureFormats) {
  const std::vector<uint8_t> two_rows{1, 2, 3, 255, 4, 5, 6, 255};
  EXPECT_EQ(decode_bytes(make_tga(1, 2, "\6\5\4\3\2\1")).bytes, two_rows);
  EXPECT_EQ(decode_bytes(kBmp).bytes, two_rows);
  EXPECT_EQ(decode_bytes("P6\n# comment\n1 2\n255\n\1\2\3\4\5\6").bytes, two_rows);
  EXPECT_EQ(decode_bytes(encode_webp(two_rows, 1, 2)).bytes, two_rows);
  EXPECT_THAT(decode_bytes(kGif).bytes, ElementsAre(1, 2, 3, 255));
  EXPECT_THAT(decode_bytes(kPsd).bytes, ElementsAre(1, 2, 3, 255));
}

TEST(ReadImage, GrayBigEndianPfmWithCrlf) {
  const Bitmap bitmap = decode_bytes("Pf\r\n1 2\r\n1.0\r\n\x3F\x80\0\0\x40\0\0\0"s);
  EXPECT_TRUE(bitmap.is_linear);
  EXPECT_THAT(bitmap.floats, ElementsAre(Vec4{2, 2, 2, 1}, Vec4{1, 1, 1, 1}));
}

TEST(ReadImage, RejectsDimensionsThatExceedTheFileSize) {
  EXPECT_THAT(get_decode_error(make_tga(40000, 1, "")), HasSubstr("the limits are"));
  EXPECT_THAT(get_decode_error(make_tga(16000, 16000, "")),
              HasSubstr("too many for a file of 18 bytes"));
  EXPECT_THAT(get_decode_error("PF\n16000 16000\n-1\n"), HasSubstr("truncated"));
  EXPECT_THAT(get_decode_error("PF\n-4 4\n-1\n"), HasSubstr("empty"));
  EXPECT_THAT(get_decode_error("plain text"), HasSubstr("image: not a readable image"));
}

std::vector<std::string> make_sample_files() {
  std::vector<std::string> files{
      encode_webp(make_random_samples<uint8_t>(4 * 32 * 32, 256), 32, 32),
      make_tga(32, 32, std::string(3 * 32 * 32, 'x'))};
  for (const char* extension : {".png", ".jpg", ".exr", ".hdr", ".pfm"}) {
    files.push_back(encode_file(extension, make_gradient(48, 48)));
  }
  return files;
}

TEST(ReadImage, RejectsTruncatedFiles) {
  for (const std::string& file : make_sample_files()) {
    for (const size_t size : {size_t{0}, size_t{10}, file.size() / 2, file.size() * 3 / 4}) {
      EXPECT_THAT(get_decode_error(file.substr(0, size)), HasSubstr("image: "))
          << file.substr(0, 4);
    }
  }
}

TEST(ReadImage, CorruptFilesGiveAnErrorOrACompleteImage) {
  std::mt19937 random(2);
  std::vector<std::string> files = make_sample_files();
  files.insert(files.end(), {kBmp, kGif, kPsd, "P6 1 2 255\nabcdef", "P2 2 1 999 1 2"});
  for (const std::string& file : files) {
    for (int iteration = 0; iteration < 100; ++iteration) {
      std::string corrupt = file;
      corrupt[random() % std::min<size_t>(file.size(), 400)] = static_cast<char>(random());
      try {
        const Bitmap bitmap = decode_bytes(corrupt);
        ASSERT_EQ(bitmap.bytes.size() / 4 + bitmap.floats.size(),
                  size_t{bitmap.width} * bitmap.height);
      } catch (const Error& error) {
        ASSERT_THAT(error.what(), HasSubstr("image: "));
      }
    }
  }
}

TEST(Tonemap, ParsesNames) {
  EXPECT_EQ(parse_tonemap("none"), Tonemap::None);
  EXPECT_EQ(parse_tonemap("neutral"), Tonemap::Neutral);
  EXPECT_EQ(parse_tonemap("ACES"), Tonemap::Aces);
  EXPECT_EQ(parse_tonemap("AgX"), Tonemap::Agx);
  EXPECT_EQ(parse_tonemap("Filmic"), Tonemap::Filmic);
  EXPECT_THROW(parse_tonemap("reinhard"), UsageError);
}

TEST(Tonemap, PreservesGrayAndIsMonotonic) {
  for (const Tonemap tonemap : {Tonemap::Neutral, Tonemap::Aces, Tonemap::Agx, Tonemap::Filmic}) {
    float previous = 0;
    for (int stop = -8; stop <= 3; ++stop) {
      const Vec3 mapped = apply_tonemap(tonemap, splat(exp2f(stop)));
      EXPECT_NEAR(max_component(mapped), min_component(mapped), 1e-3F);
      EXPECT_GT(mapped.y, previous);
      previous = mapped.y;
    }
    EXPECT_EQ(apply_tonemap(tonemap, {0, -1, NAN}), splat(0));
    EXPECT_GT(apply_tonemap(tonemap, splat(INFINITY)).y, 0.99F);
    EXPECT_NEAR(apply_tonemap(tonemap, splat(0.18F)).y, 0.18F, 0.045F);
  }
}

TEST(Tonemap, NeutralOnlyRemovesTheFresnelOffsetFromMidtones) {
  EXPECT_LT(length(apply_tonemap(Tonemap::Neutral, {0.54F, 0.24F, 0.14F}) - Vec3{0.5F, 0.2F, 0.1F}),
            1e-6F);
}

TEST(Tonemap, FilmicMatchesBlender) {
  // Linear colors, and the 8-bit sRGB levels that Blender 4.5 gives them.
  constexpr std::pair<Vec3, Vec3> kSamples[] = {
      {{0.0016F, 0.27618F, 0}, {6.4F, 148.8F, 0}},
      {{0.00088F, 0.71391F, 0.02019F}, {3.7F, 192.7F, 40.8F}},
      {{90.103F, 0.18806F, 0.00221F}, {255, 205.2F, 196.3F}}};
  for (const auto& [color, levels] : kSamples) {
    const Vec3 mapped = apply_tonemap(Tonemap::Filmic, color);
    // The fit's stated error is larger where Filmic desaturates very bright colors.
    const float tolerance = max_component(color) > 1 ? 8 : 1.5F;
    for (int i = 0; i < 3; ++i) {
      EXPECT_GE(mapped[i], srgb_to_linear((levels[i] - tolerance) / 255));
      EXPECT_LE(mapped[i], srgb_to_linear((levels[i] + tolerance) / 255));
    }
  }
}

TEST(Compare, RelativeErrorExcludesOutliers) {
  const Image reference = make_constant_image(50, 20, {0.3F, 0.3F, 0.3F, 1});
  Image image = make_constant_image(50, 20, {0.6F, 0.3F, 0.3F, 1});
  image.at(3, 3).y = 100.3F;
  const ImageComparison result = compare_images(image, reference);
  EXPECT_NEAR(result.relative_mse, 0.09 / (0.09 + 0.01) / 3, 1e-6);
  EXPECT_NEAR(result.mean.y, 0.4F, 1e-6F);
  EXPECT_FLOAT_EQ(result.reference_mean.x, 0.3F);
  EXPECT_FLOAT_EQ(result.max_difference, 100);
  EXPECT_FALSE(result.is_identical);
  image.at(4, 4).y = 100.3F;
  EXPECT_GT(compare_images(image, reference).relative_mse, 30);
}

TEST(Compare, IdenticalNanAndMismatchedImages) {
  const Image reference = make_gradient(50, 40);
  Image image = reference;
  EXPECT_TRUE(compare_images(image, reference).is_identical);
  image.at(0, 0).x = NAN;
  EXPECT_EQ(compare_images(image, reference).relative_mse, INFINITY);
  EXPECT_THROW(compare_images(make_gradient(40, 50), reference), Error);
}

}  // namespace
}  // namespace tiletrace
