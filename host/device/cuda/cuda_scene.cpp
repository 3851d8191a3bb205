#include "host/device/cuda/cuda_scene.h"

namespace tiletrace {

void CudaScene::upload_textures(const SceneData& scene_data, SceneAllocator& allocator) {
  texture_objects_.clear();
  images_.clear();
  textures_ = scene_data.textures;
  for (size_t i = 0; i < textures_.size(); ++i) {
    BoundTexture& texture = textures_[i];
    if (texture.texels == nullptr) continue;
    const SharedBuffer& image = images_[texture.texels] =
        allocator.immutable_buffers.get_value(scene_data.images[i], [&] {
          SharedBuffer buffer = allocator.allocate_buffer(cuda::get_image_bytes(texture));
          buffer->copy_image(texture);
          return buffer;
        });
    texture.handle = texture_objects_.emplace_back(texture, *image).get_handle();
  }
}

void CudaScene::update(const SceneData& scene_data, const ChangedMemory& changed,
                       SceneAllocator& allocator) {
  allocator.immutable_buffers.remove_expired();
  const std::span textures(scene_data.textures);
  bool has_new_textures = textures.size() != textures_.size();
  changed.for_each_range(textures.data(), textures.size_bytes(),
                         [&](size_t, size_t) { has_new_textures = true; });
  if (has_new_textures) upload_textures(scene_data, allocator);

  std::map<const void*, SharedBuffer> previous_arrays = std::exchange(arrays_, {});
  view = scene_data.make_view([&](const void* array, size_t size_bytes) -> const void* {
    const void* source = array == textures.data() ? textures_.data() : array;
    const auto upload_array = [&] {
      SharedBuffer buffer = allocator.allocate_buffer(size_bytes);
      buffer->copy_range(source, 0, size_bytes);
      return buffer;
    };
    const auto& floor = scene_data.floor_distribution;
    const auto& distribution =
        floor && array == floor->data() ? floor : scene_data.environment_distribution;
    const SharedBuffer previous = std::move(previous_arrays[array]);
    SharedBuffer& buffer = arrays_[array];
    if (distribution && array == distribution->data()) {
      buffer = allocator.immutable_buffers.get_value(distribution, upload_array);
    } else if (previous && previous.use_count() == 1 && previous->get_size_bytes() == size_bytes) {
      buffer = previous;
      changed.for_each_range(array, size_bytes, [&](size_t offset, size_t size) {
        buffer->copy_range(source, offset, size);
      });
    } else {
      buffer = upload_array();
    }
    return buffer->get_address();
  });
  cuda::synchronize_stream(allocator.stream.get(), "copy the scene to the GPU");

  features = scene_data.features;
  primitive_count = scene_data.primitives.size();
  bytes = 0;
  for (const auto* buffers : {&arrays_, &images_}) {
    for (const auto& [address, buffer] : *buffers) bytes += buffer->get_size_bytes();
  }
}

}  // namespace tiletrace
