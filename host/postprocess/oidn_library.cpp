#include "host/postprocess/oidn_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>

#include "host/support/error.h"

namespace tiletrace {
namespace {

constexpr const char* kPathVariable = "TILETRACE_OIDN_LIBRARY";
constexpr const char* kFileName = "libOpenImageDenoise.so.2";

[[noreturn]] void throw_load_error() {
  throw Error(fmt::format(
      "--denoise needs Open Image Denoise 2: {0}\n"
      "Unpack a release from https://www.openimagedenoise.org (GPU and CPU) into DIR, or run\n"
      "  micromamba create -p DIR -c conda-forge openimagedenoise\n"
      "(CPU only). Then set {1}=DIR/lib/{2}",
      dlerror(), kPathVariable, kFileName));
}

void* load_library() {
  const char* path = std::getenv(kPathVariable);
  void* handle = dlopen(path != nullptr && *path != '\0' ? path : kFileName, RTLD_NOW);
  if (handle == nullptr) throw_load_error();
  return handle;
}

}  // namespace

OidnLibrary::Symbol::Symbol(const char* name) {
  static void* const library = load_library();
  address = dlsym(library, name);
  if (address == nullptr) throw_load_error();
}

}  // namespace tiletrace
