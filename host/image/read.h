// Reads PNG, JPEG, WebP, AVIF, TIFF, TGA, BMP, GIF, PSD, PNM, Radiance HDR, OpenEXR and PFM files.
// The format is detected from the content, not the extension. Thread-safe.
#pragma once

#include <string_view>

#include "host/image/image.h"
#include "host/support/error.h"

namespace tiletrace {

// The size in bytes of what decode_bitmap returns, from the header alone.
uint64_t read_decoded_size(std::string_view bytes, const Location& location);

// EXR colors are premultiplied by alpha. Keep suits a caller that ignores alpha.
enum class ExrAlpha : uint8_t { Unpremultiply, Keep };

// All values of the result are finite.
Bitmap decode_bitmap(std::string_view bytes, const Location& location,
                     ExrAlpha exr_alpha = ExrAlpha::Unpremultiply);

// Reads an environment map, with ExrAlpha::Keep.
Bitmap read_bitmap(const std::filesystem::path& path);

// Converts to linear RGB. Formats other than EXR, HDR and PFM are assumed to be sRGB.
Image read_image(const std::filesystem::path& path);

}  // namespace tiletrace
