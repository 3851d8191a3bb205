// The interface of tiletrace-codecs.so. The module links libtiff and libavif, so that those and
// their dependencies are loaded only for such an image.
#pragma once

#include <string_view>

#include "host/image/image.h"

namespace tiletrace {

struct ImageHeader {
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t texel_size = 4;  // in bytes, after decoding
};

// Both functions throw std::runtime_error. The caller checks the header before it decodes.
struct ModuleCodec {
  ImageHeader (*read_header)(std::string_view bytes);
  Bitmap (*decode)(std::string_view bytes);
};

extern "C" {
[[gnu::visibility("default")]] extern const ModuleCodec tiletrace_tiff_codec;
[[gnu::visibility("default")]] extern const ModuleCodec tiletrace_avif_codec;
}

}  // namespace tiletrace
