// Reads model files in tiletrace-import, a spawned process, because assimp aborts on some of them.
#pragma once

#include <chrono>

#include "host/import/model/model.h"
#include "host/support/error.h"

namespace tiletrace::model {

struct HelperSettings {
  std::filesystem::path program;
  std::chrono::milliseconds timeout;
  uint64_t memory_limit_bytes;
};

// The installed program, with limits that grow with the size of the file.
HelperSettings get_helper_settings(size_t file_size);

// Parses `bytes`, the contents of `path`. Thread-safe: each concurrent call has its own process,
// which later calls reuse. Throws Error for an invalid file, a crash or a timeout.
Model read_in_helper(const std::filesystem::path& path, std::string_view bytes,
                     const HelperSettings& settings);

}  // namespace tiletrace::model
