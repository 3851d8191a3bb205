// Removes noise with Open Image Denoise.
#pragma once

#include <memory>
#include <mutex>

#include "host/device/device_choice.h"
#include "host/image/image.h"
#include "host/postprocess/oidn_library.h"

namespace tiletrace {

// Reuse one instance for many images: it rebuilds its filter only when the size changes.
class Denoiser {
 public:
  // Runs on the chosen device, or on the CPU if the library does not support that GPU. Throws an
  // Error with installation instructions if the library is missing.
  explicit Denoiser(const DeviceChoice& choice);

  // `albedo`, in [0, 1], and `normal`, in [-1, 1], must have the size and pixel filter of `image`,
  // and little noise. Alpha is preserved. Concurrent calls are serialized.
  void denoise(Image& image, const Image& albedo, const Image& normal);

 private:
  using SharedHandle = std::shared_ptr<void>;

  void commit_device(OidnLibrary::Handle device);
  void create_filter(uint32_t width, uint32_t height);
  SharedHandle adopt_handle(OidnLibrary::Handle handle, void (*release)(OidnLibrary::Handle)) const;
  void check_error() const;

  const OidnLibrary oidn_{};
  std::mutex mutex_;
  SharedHandle device_;
  SharedHandle color_, albedo_, normal_;
  SharedHandle filter_;
  uint32_t width_ = 0;
  uint32_t height_ = 0;
};

}  // namespace tiletrace
