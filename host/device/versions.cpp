#include "host/device/versions.h"

#include "host/support/hash.h"

#ifdef TILETRACE_HAS_CUDA
#include "cuda/module.h"
#endif

namespace tiletrace {

std::string_view get_program_version() { return TILETRACE_VERSION; }

std::string get_kernel_version(const DeviceInfo& device) {
  if (!device.is_gpu) return std::string(get_program_version());
  std::string fingerprint;
#ifdef TILETRACE_HAS_CUDA
  // The PTX and the register limit determine the native code.
  for (const cuda::EmbeddedModule& module : cuda::get_embedded_modules()) {
    fingerprint += std::to_string(module.max_registers);
    for (const cuda::ModuleCode& code : module.code) {
      if (code.is_ptx) fingerprint += hash_to_hex({code.begin, code.end});
    }
  }
#endif
  return hash_to_hex(fingerprint);
}

}  // namespace tiletrace
