// TIFF and AVIF, through the module that is loaded on demand.
#include <dlfcn.h>

#include "host/image/codecs.h"
#include "host/image/module/module.h"
#include "host/support/libexec.h"

namespace tiletrace {
namespace {

void* load_module() {
  void* handle = dlopen(find_libexec_file("tiletrace-codecs.so").c_str(), RTLD_NOW);
  if (handle == nullptr) throw Error(dlerror());
  return handle;
}

// Returns call(codec), and adds the location to its errors.
template <class Call>
auto call_codec(std::string_view bytes, const Location& location, const Call& call) {
  try {
    static void* const handle = load_module();
    const char* symbol = is_tiff(bytes) ? "tiletrace_tiff_codec" : "tiletrace_avif_codec";
    return call(*static_cast<const ModuleCodec*>(dlsym(handle, symbol)));
  } catch (const std::runtime_error& error) {
    throw Error(location, error.what());
  }
}

}  // namespace

bool is_tiff(std::string_view bytes) {
  using namespace std::string_view_literals;
  const std::string_view signature = bytes.substr(0, 4);
  // The last two are BigTIFF's.
  return signature == "II*\0"sv || signature == "MM\0*"sv || signature == "II+\0"sv ||
         signature == "MM\0+"sv;
}

bool is_avif(std::string_view bytes) {
  // The first box lists the brands: "avif" for an image, and "avis" for a sequence.
  const std::string_view box = bytes.substr(0, 64);
  return box.find("ftyp") == 4 && box.find("avi") != std::string_view::npos;
}

uint64_t read_module_decoded_size(std::string_view bytes, const Location& location) {
  const ImageHeader header = call_codec(
      bytes, location, [bytes](const ModuleCodec& codec) { return codec.read_header(bytes); });
  check_image_size(header.width, header.height, location);
  return uint64_t{header.texel_size} * header.width * header.height;
}

Bitmap decode_with_module(std::string_view bytes, const Location& location) {
  return call_codec(bytes, location,
                    [bytes](const ModuleCodec& codec) { return codec.decode(bytes); });
}

}  // namespace tiletrace
