#include "host/support/libexec.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include "host/support/error.h"

namespace tiletrace {
namespace {

namespace fs = std::filesystem;

fs::path find_containing_binary() {
  Dl_info info;
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&find_containing_binary), &info,
          reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  // The main program has an empty name.
  std::error_code ignored;
  return fs::canonical(*object->l_name != '\0' ? object->l_name : "/proc/self/exe", ignored);
}

}  // namespace

fs::path find_libexec_file(std::string_view name) {
  static const fs::path binary = find_containing_binary();
  const fs::path relative_path = fs::path("libexec/tiletrace") / name;
  fs::path directory = binary;
  for (int level = 0; level < 3 && !binary.empty(); ++level) {
    directory = directory.parent_path();
    std::error_code ignored;
    if (fs::exists(directory / relative_path, ignored)) return directory / relative_path;
  }
  throw Error(fmt::format("the installation is incomplete: cannot find {} relative to {}",
                          relative_path.string(), binary.string()));
}

}  // namespace tiletrace
