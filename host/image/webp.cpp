#include <webp/decode.h>

#include "host/image/codecs.h"

namespace tiletrace {

uint64_t read_webp_decoded_size(std::string_view bytes, const Location& location) {
  int width = 0;
  int height = 0;
  if (WebPGetInfo(get_unsigned_data(bytes), bytes.size(), &width, &height) == 0) {
    throw Error(location, "the WebP header is corrupt");
  }
  check_image_size(width, height, location);
  return uint64_t{4} * width * height;
}

Bitmap decode_webp(std::string_view bytes, const Location& location) {
  int width = 0;
  int height = 0;
  WebPGetInfo(get_unsigned_data(bytes), bytes.size(), &width, &height);
  Bitmap bitmap{static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
  resize_prefaulted(bitmap.bytes, size_t{4} * width * height);
  if (WebPDecodeRGBAInto(get_unsigned_data(bytes), bytes.size(), bitmap.bytes.data(),
                         bitmap.bytes.size(), 4 * width) == nullptr) {
    throw Error(location, "the WebP image is corrupt, truncated or animated");
  }
  return bitmap;
}

}  // namespace tiletrace
