#include "host/image/webp_encoder.h"

#include <fmt/core.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "host/support/error.h"

namespace tiletrace {
namespace {

constexpr float kQuality = 92;

WebPAnimEncoder* create_encoder(uint32_t width, uint32_t height) {
  check_webp_size(width, height);
  WebPAnimEncoderOptions options;
  WebPAnimEncoderOptionsInit(&options);
  // Every frame is a key frame. Others keep pixels that are merely similar, which leaves trails.
  options.kmax = 1;
  WebPAnimEncoder* encoder =
      WebPAnimEncoderNew(static_cast<int>(width), static_cast<int>(height), &options);
  if (encoder == nullptr) throw std::bad_alloc();
  return encoder;
}

}  // namespace

void check_webp_size(uint32_t width, uint32_t height) {
  if (std::max(width, height) <= WEBP_MAX_DIMENSION) return;
  throw UsageError(fmt::format("{}x{} exceeds WebP's limit of {} pixels on each side", width,
                               height, WEBP_MAX_DIMENSION));
}

WebpEncoder::WebpEncoder(uint32_t width, uint32_t height, double frame_rate)
    : width_(width),
      height_(height),
      frame_rate_(frame_rate),
      encoder_(create_encoder(width, height), WebPAnimEncoderDelete) {}

// The time at which the next frame starts.
int WebpEncoder::get_timestamp_milliseconds() const {
  return static_cast<int>(
      std::min<double>(std::round(1000.0 * frame_count_ / frame_rate_), INT_MAX));
}

void WebpEncoder::check_status(int status) const {
  if (status == 0)
    throw Error(fmt::format("WebP encoding failed: {}", WebPAnimEncoderGetError(encoder_.get())));
}

void WebpEncoder::add_frame(std::span<const uint8_t> samples) {
  WebPConfig config;
  WebPConfigPreset(&config, WEBP_PRESET_DEFAULT, kQuality);
  config.thread_level = 1;
  WebPPicture picture;
  WebPPictureInit(&picture);
  const std::unique_ptr<WebPPicture, void (*)(WebPPicture*)> owner(&picture, WebPPictureFree);
  picture.use_argb = 1;
  picture.width = static_cast<int>(width_);
  picture.height = static_cast<int>(height_);
  const auto stride = static_cast<int>(samples.size() / height_);
  const auto import_samples =
      stride == 4 * picture.width ? WebPPictureImportRGBA : WebPPictureImportRGB;
  if (import_samples(&picture, samples.data(), stride) == 0) throw std::bad_alloc();
  check_status(WebPAnimEncoderAdd(encoder_.get(), &picture, get_timestamp_milliseconds(), &config));
  ++frame_count_;
}

std::string WebpEncoder::finish_file() {
  check_status(WebPAnimEncoderAdd(encoder_.get(), nullptr, get_timestamp_milliseconds(), nullptr));
  WebPData data{};
  const std::unique_ptr<WebPData, void (*)(WebPData*)> owner(&data, WebPDataClear);
  check_status(WebPAnimEncoderAssemble(encoder_.get(), &data));
  return {reinterpret_cast<const char*>(data.bytes), data.size};
}

}  // namespace tiletrace
