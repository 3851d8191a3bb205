#include <avif/avif.h>

#include <memory>
#include <stdexcept>
#include <string>

#include "host/image/module/module.h"

namespace tiletrace {
namespace {

using Decoder = std::unique_ptr<avifDecoder, decltype(&avifDecoderDestroy)>;

void check_result(avifResult result) {
  if (result == AVIF_RESULT_OK) return;
  throw std::runtime_error(std::string("cannot decode the AVIF image: ") +
                           avifResultToString(result));
}

Decoder parse_container(std::string_view bytes) {
  Decoder decoder(avifDecoderCreate(), avifDecoderDestroy);
  // Older encoders omit boxes that the strict checks require.
  decoder->strictFlags = AVIF_STRICT_DISABLED;
  check_result(avifDecoderSetIOMemory(decoder.get(), reinterpret_cast<const uint8_t*>(bytes.data()),
                                      bytes.size()));
  check_result(avifDecoderParse(decoder.get()));
  return decoder;
}

ImageHeader read_header(std::string_view bytes) {
  const Decoder decoder = parse_container(bytes);
  return {decoder->image->width, decoder->image->height};
}

Bitmap decode_image(std::string_view bytes) {
  const Decoder decoder = parse_container(bytes);
  check_result(avifDecoderNextImage(decoder.get()));
  avifRGBImage rgba;
  avifRGBImageSetDefaults(&rgba, decoder->image);
  Bitmap bitmap{rgba.width, rgba.height};
  bitmap.bytes.resize(size_t{4} * rgba.width * rgba.height);
  rgba.depth = 8;
  rgba.pixels = bitmap.bytes.data();
  rgba.rowBytes = 4 * rgba.width;
  check_result(avifImageYUVToRGB(decoder->image, &rgba));
  return bitmap;
}

}  // namespace

const ModuleCodec tiletrace_avif_codec{read_header, decode_image};

}  // namespace tiletrace
