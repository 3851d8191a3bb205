#include "host/postprocess/denoiser.h"

#include <fmt/core.h>
#include <tbb/task_arena.h>

#include "host/postprocess/straight_alpha.h"
#include "host/support/error.h"

namespace tiletrace {

Denoiser::Denoiser(const DeviceChoice& choice) {
  if (choice.kind == DeviceChoice::Kind::Cuda) {
    try {
      const OidnLibrary::Handle default_stream = nullptr;
      commit_device(oidn_.new_cuda_device(&choice.index, &default_stream, 1));
      return;
    } catch (const Error&) {
      device_.reset();  // The library lacks CUDA support, or code for this GPU.
    }
  }
  const bool is_auto = choice.kind == DeviceChoice::Kind::Auto;
  commit_device(oidn_.new_device(is_auto ? OidnLibrary::kDefaultDevice : OidnLibrary::kCpuDevice));
}

void Denoiser::commit_device(OidnLibrary::Handle device) {
  device_ = adopt_handle(device, oidn_.release_device);
  // The library would pin the threads that it shares with loading and rendering.
  oidn_.set_device_bool(device_.get(), "setAffinity", false);
  oidn_.set_device_int(device_.get(), "numThreads", tbb::this_task_arena::max_concurrency());
  oidn_.commit_device(device_.get());
  check_error();
}

void Denoiser::denoise(Image& image, const Image& albedo, const Image& normal) {
  for (const Image* feature : {&albedo, &normal}) {
    if (feature->width != image.width || feature->height != image.height) {
      throw Error(fmt::format("cannot denoise a {}x{} image with a {}x{} feature image",
                              image.width, image.height, feature->width, feature->height));
    }
  }
  // In a premultiplied image, the filter would move color into pixels of zero alpha, and lose it.
  Image colors = unpremultiply_and_fill(image);
  const std::lock_guard lock(mutex_);
  if (image.width != width_ || image.height != height_) create_filter(image.width, image.height);
  const size_t bytes = image.pixels.size() * sizeof(Vec4);
  oidn_.write_buffer(color_.get(), 0, bytes, colors.pixels.data());
  oidn_.write_buffer(albedo_.get(), 0, bytes, albedo.pixels.data());
  oidn_.write_buffer(normal_.get(), 0, bytes, normal.pixels.data());
  oidn_.execute_filter(filter_.get());
  oidn_.read_buffer(color_.get(), 0, bytes, colors.pixels.data());
  check_error();
  for (size_t i = 0; i < image.pixels.size(); ++i) {
    Vec4& pixel = image.pixels[i];
    if (pixel.w > 0) pixel = with_w(xyz(colors.pixels[i]) * pixel.w, pixel.w);
  }
}

void Denoiser::create_filter(uint32_t width, uint32_t height) {
  width_ = height_ = 0;
  filter_ = adopt_handle(oidn_.new_filter(device_.get(), "RT"), oidn_.release_filter);
  for (SharedHandle* buffer : {&color_, &albedo_, &normal_}) {
    buffer->reset();
    *buffer = adopt_handle(oidn_.new_buffer(device_.get(), size_t{width} * height * sizeof(Vec4)),
                           oidn_.release_buffer);
  }
  const auto attach_buffer = [&](const char* name, const SharedHandle& buffer) {
    oidn_.set_filter_image(filter_.get(), name, buffer.get(), OidnLibrary::kFormatFloat3, width,
                           height, 0, sizeof(Vec4), width * sizeof(Vec4));
  };
  attach_buffer("color", color_);
  attach_buffer("albedo", albedo_);
  attach_buffer("normal", normal_);
  attach_buffer("output", color_);
  oidn_.set_filter_bool(filter_.get(), "hdr", true);
  // This network preserves more of the features' detail, which outweighs their residual noise.
  oidn_.set_filter_bool(filter_.get(), "cleanAux", true);
  oidn_.commit_filter(filter_.get());
  check_error();
  width_ = width;
  height_ = height;
}

Denoiser::SharedHandle Denoiser::adopt_handle(OidnLibrary::Handle handle,
                                              void (*release)(OidnLibrary::Handle)) const {
  if (handle != nullptr) return {handle, release};
  check_error();
  throw Error("Open Image Denoise failed");
}

void Denoiser::check_error() const {
  const char* message = nullptr;
  if (oidn_.get_device_error(device_.get(), &message) == 0) return;
  throw Error(std::string("Open Image Denoise: ") + (message != nullptr ? message : "failed"));
}

}  // namespace tiletrace
