// Feeds libFuzzer's inputs to one importer. Each must give a valid Scene or an Error.
//
//   cmake --preset fuzz && cmake --build build/fuzz --target fuzz_import
//   TILETRACE_FUZZ_FORMAT=obj build/fuzz/tests/fuzz/fuzz_import CORPUS SAMPLES -max_total_time=600
//
// The format is any scene extension, or mtl.
#include <tbb/global_control.h>

#include <iostream>

#include "host/import/import.h"
#include "tests/support/scene_invariants.h"
#include "tests/support/temporary_directory.h"

namespace tiletrace {
namespace {

[[noreturn]] void abort_with_message(const std::string& message) {
  std::cerr << message << '\n';
  std::abort();
}

class FuzzTarget {
 public:
  FuzzTarget() {
    const char* format = std::getenv("TILETRACE_FUZZ_FORMAT");
    input_name_ = std::string("input.") + (format == nullptr ? "" : format);
    scene_path_ = directory_.get_path() / input_name_;
    // An image for inputs to reference, and a model that uses the only material of input.mtl.
    directory_.write_file("a.ppm", "P6 1 1 255 abc");
    if (input_name_ == "input.mtl") {
      scene_path_ = directory_.write_file("model.obj",
                                          "mtllib input.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    }
    if (!is_scene_file(scene_path_))
      abort_with_message("set TILETRACE_FUZZ_FORMAT to an extension, such as obj");
  }

  void run_input(std::string_view bytes) const {
    // ext4 flushes a file that is truncated and written again.
    std::filesystem::remove(directory_.get_path() / input_name_);
    directory_.write_file(input_name_, bytes);
    try {
      Warnings warnings;
      const std::string violation = find_scene_violation(import_scene(scene_path_, {}, warnings));
      if (!violation.empty()) abort_with_message(violation);
    } catch (const Error&) {
      return;
    }
  }

 private:
  // Coverage has to be repeatable.
  tbb::global_control thread_limit_{tbb::global_control::max_allowed_parallelism, 1};
  TemporaryDirectory directory_;
  std::string input_name_;
  std::filesystem::path scene_path_;
};

}  // namespace
}  // namespace tiletrace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tiletrace::FuzzTarget target;
  target.run_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
