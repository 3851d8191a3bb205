// A scene's arrays and textures on the GPU. The memory comes from a stream-ordered pool, so that
// loading and freeing scenes never stalls the launches in flight.
#pragma once

#include "cuda/runtime.h"
#include "renderer/textures/lookup.h"

namespace tiletrace::cuda {

// An allocation that is aligned for a texture. Copies to it are asynchronous.
class SceneBuffer {
 public:
  // `stream` must outlive this object. A null `pool` selects cudaMalloc.
  SceneBuffer(size_t size_bytes, cudaMemPool_t pool, cudaStream_t stream);
  ~SceneBuffer();
  SceneBuffer(const SceneBuffer&) = delete;
  SceneBuffer& operator=(const SceneBuffer&) = delete;

  std::byte* get_address() const;
  size_t get_size_bytes() const { return size_bytes_; }

  // Copies a range of the host's array to the same range of the buffer.
  void copy_range(const void* array, size_t offset, size_t size_bytes) const;
  // The buffer must have the size get_image_bytes(texture).
  void copy_image(const BoundTexture& texture) const;

 private:
  CUctx_st* context_ = get_current_context();
  bool is_pooled_;
  cudaStream_t stream_;
  void* memory_ = nullptr;
  size_t size_bytes_;
};

// Includes the padding of the rows.
size_t get_image_bytes(const BoundTexture& texture);

class TextureObject {
 public:
  // `image` must hold the texture's image, and outlive this object.
  TextureObject(const BoundTexture& texture, const SceneBuffer& image);
  ~TextureObject();
  TextureObject(const TextureObject&) = delete;
  TextureObject& operator=(const TextureObject&) = delete;

  uint64_t get_handle() const { return handle_; }

 private:
  CUctx_st* context_ = get_current_context();
  cudaTextureObject_t handle_ = 0;
};

}  // namespace tiletrace::cuda
