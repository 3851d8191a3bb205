// The part of Open Image Denoise 2's C interface that we call. The library is loaded when it is
// first needed, so neither building nor starting the program depends on it.
#pragma once

#include <cstddef>

namespace tiletrace {

// Construction loads the file that TILETRACE_OIDN_LIBRARY names, or else the system's copy, for the
// process lifetime. It throws an Error with installation instructions if that fails.
struct OidnLibrary {
  // Converts to a function pointer of any type.
  struct Symbol {
    explicit Symbol(const char* name);
    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
    void* address;
  };

  using Handle = void*;  // of a device, a buffer or a filter
  static constexpr int kDefaultDevice = 0;
  static constexpr int kCpuDevice = 1;
  static constexpr int kFormatFloat3 = 3;

  Handle (*new_device)(int type) = Symbol("oidnNewDevice");
  Handle (*new_cuda_device)(const int* device_indices, const Handle* streams,
                            int count) = Symbol("oidnNewCUDADevice");
  void (*set_device_bool)(Handle device, const char* name,
                          bool value) = Symbol("oidnSetDeviceBool");
  void (*set_device_int)(Handle device, const char* name, int value) = Symbol("oidnSetDeviceInt");
  void (*commit_device)(Handle device) = Symbol("oidnCommitDevice");
  int (*get_device_error)(Handle device, const char** message) = Symbol("oidnGetDeviceError");
  void (*release_device)(Handle device) = Symbol("oidnReleaseDevice");

  Handle (*new_buffer)(Handle device, size_t bytes) = Symbol("oidnNewBuffer");
  void (*write_buffer)(Handle buffer, size_t offset, size_t bytes,
                       const void* source) = Symbol("oidnWriteBuffer");
  void (*read_buffer)(Handle buffer, size_t offset, size_t bytes,
                      void* target) = Symbol("oidnReadBuffer");
  void (*release_buffer)(Handle buffer) = Symbol("oidnReleaseBuffer");

  Handle (*new_filter)(Handle device, const char* type) = Symbol("oidnNewFilter");
  void (*set_filter_image)(Handle filter, const char* name, Handle buffer, int format, size_t width,
                           size_t height, size_t offset, size_t pixel_stride,
                           size_t row_stride) = Symbol("oidnSetFilterImage");
  void (*set_filter_bool)(Handle filter, const char* name,
                          bool value) = Symbol("oidnSetFilterBool");
  void (*commit_filter)(Handle filter) = Symbol("oidnCommitFilter");
  void (*execute_filter)(Handle filter) = Symbol("oidnExecuteFilter");
  void (*release_filter)(Handle filter) = Symbol("oidnReleaseFilter");
};

}  // namespace tiletrace
