// Copies SceneData to a GPU, and later its changed parts.
#pragma once

#include <deque>

#include "cuda/scene_memory.h"
#include "host/device/device.h"
#include "host/support/weak_cache.h"

namespace tiletrace {

using SharedBuffer = std::shared_ptr<const cuda::SceneBuffer>;

// What the scenes of one GPU have in common. The GPU's context must be current in all calls.
struct SceneAllocator {
  cuda::MemoryPool pool;
  cuda::Stream stream;
  // Images and environment distributions, which scenes may share.
  WeakCache<SharedBuffer> immutable_buffers;

  SharedBuffer allocate_buffer(size_t size_bytes) const {
    return std::make_shared<cuda::SceneBuffer>(size_bytes, pool.get(), stream.get());
  }
};

class CudaScene : public DeviceScene {
 public:
  // Also copies every array that it has not seen before. Returns when the copies are complete.
  void update(const SceneData& scene_data, const ChangedMemory& changed, SceneAllocator& allocator);

 private:
  void upload_textures(const SceneData& scene_data, SceneAllocator& allocator);

  std::map<const void*, SharedBuffer> arrays_;  // by the address of the host's array
  std::map<const void*, SharedBuffer> images_;  // by the address of the host's texels
  std::deque<cuda::TextureObject> texture_objects_;
  std::vector<BoundTexture> textures_;  // with handles
};

}  // namespace tiletrace
