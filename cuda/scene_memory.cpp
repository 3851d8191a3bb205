#include "cuda/scene_memory.h"

namespace tiletrace::cuda {
namespace {

// The texture unit's alignment requirements for an image's base address and its row pitch.
constexpr size_t kAlignment = 512;
constexpr size_t kRowAlignment = 32;

size_t round_up(size_t size_bytes, size_t alignment) {
  return (size_bytes + alignment - 1) / alignment * alignment;
}
size_t get_row_bytes(const BoundTexture& texture) {
  return size_t{texture.width} * (texture.floats ? 16 : 4);
}
size_t get_pitch(const BoundTexture& texture) {
  return round_up(get_row_bytes(texture), kRowAlignment);
}

cudaTextureAddressMode get_address_mode(Wrap wrap) {
  if (wrap == Wrap::Clamp) return cudaAddressModeClamp;
  return wrap == Wrap::Mirror ? cudaAddressModeMirror : cudaAddressModeWrap;
}

}  // namespace

size_t get_image_bytes(const BoundTexture& texture) { return get_pitch(texture) * texture.height; }

SceneBuffer::SceneBuffer(size_t size_bytes, cudaMemPool_t pool, cudaStream_t stream)
    : is_pooled_(pool != nullptr), stream_(stream), size_bytes_(size_bytes) {
  const cudaError_t code =
      is_pooled_ ? cudaMallocFromPoolAsync(&memory_, size_bytes + kAlignment, pool, stream)
                 : cudaMalloc(&memory_, size_bytes + kAlignment);
  if (code == cudaErrorMemoryAllocation) throw make_out_of_memory_error(size_bytes, "the scene");
  check(code, "allocate GPU memory");
}

SceneBuffer::~SceneBuffer() {
  const ScopedContext scope(context_);
  is_pooled_ ? cudaFreeAsync(memory_, stream_) : cudaFree(memory_);
}

std::byte* SceneBuffer::get_address() const {
  const auto address = reinterpret_cast<uintptr_t>(memory_);
  return static_cast<std::byte*>(memory_) + (round_up(address, kAlignment) - address);
}

void SceneBuffer::copy_range(const void* array, size_t offset, size_t size_bytes) const {
  check(cudaMemcpyAsync(get_address() + offset, static_cast<const std::byte*>(array) + offset,
                        size_bytes, cudaMemcpyHostToDevice, stream_),
        "copy the scene to the GPU");
}

void SceneBuffer::copy_image(const BoundTexture& texture) const {
  check(cudaMemcpy2DAsync(get_address(), get_pitch(texture), texture.texels, get_row_bytes(texture),
                          get_row_bytes(texture), texture.height, cudaMemcpyHostToDevice, stream_),
        "copy a texture to the GPU");
}

TextureObject::TextureObject(const BoundTexture& texture, const SceneBuffer& image) {
  const int bits = texture.floats ? 32 : 8;
  const auto kind = texture.floats ? cudaChannelFormatKindFloat : cudaChannelFormatKindUnsigned;
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {image.get_address(),
                          {bits, bits, bits, bits, kind},
                          texture.width,
                          texture.height,
                          get_pitch(texture)};
  cudaTextureDesc sampler{};
  sampler.addressMode[0] = get_address_mode(texture.texture.wrap_u);
  sampler.addressMode[1] = get_address_mode(texture.texture.wrap_v);
  sampler.filterMode = texture.texture.nearest ? cudaFilterModePoint : cudaFilterModeLinear;
  sampler.readMode = texture.floats ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
  sampler.sRGB = texture.texture.srgb ? 1 : 0;
  sampler.normalizedCoords = 1;
  check(cudaCreateTextureObject(&handle_, &resource, &sampler, nullptr), "create a texture");
}

TextureObject::~TextureObject() {
  const ScopedContext scope(context_);
  cudaDestroyTextureObject(handle_);
}

}  // namespace tiletrace::cuda
