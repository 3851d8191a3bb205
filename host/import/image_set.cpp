#include "host/import/image_set.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <utility>

#include "host/support/files.h"
#include "host/support/limits.h"
#include "host/support/memory.h"
#include "host/support/parallel.h"
#include "host/support/text.h"

namespace tiletrace {

namespace fs = std::filesystem;

namespace {

Bitmap make_white_texel() { return {.width = 1, .height = 1, .bytes = {255, 255, 255, 255}}; }

}  // namespace

uint32_t ImageSet::add_file(FileResolver& resolver, const FileReference& reference) {
  const auto [name_entry, is_new_name] =
      by_name_.try_emplace(reference.location.file.parent_path() / reference.name, kInvalidIndex);
  if (!is_new_name) return name_entry->second;
  if (const uint32_t atlas = add_udim_tiles(resolver, reference); atlas != kInvalidIndex)
    return name_entry->second = atlas;
  const std::optional<fs::path> file = resolver.resolve_file(reference, warnings_);
  if (!file) {
    warnings_.add(reference.location, "cannot find the image " + quote_excerpt(reference.name));
    return kInvalidIndex;
  }
  const auto [found, is_new] = by_file_.try_emplace(fs::weakly_canonical(*file), entries_.size());
  if (is_new) entries_.push_back({{*file}});
  return name_entry->second = found->second;
}

uint32_t ImageSet::add_udim_tiles(FileResolver& resolver, const FileReference& pattern) {
  const auto first_entry = static_cast<uint32_t>(entries_.size());
  FileReference tile = pattern;
  for (uint32_t index = 0; index < kUdimTileCount; ++index) {
    tile.name = make_udim_file_name(pattern.name, index);
    if (tile.name.empty()) break;
    if (const std::optional<fs::path> file = resolver.resolve_file(tile, warnings_)) {
      entries_.push_back({{*file}});
      udim_sets_[first_entry].tile_indices.push_back(index);
    }
  }
  return entries_.size() > first_entry ? first_entry : kInvalidIndex;
}

uint32_t ImageSet::add_encoded_image(std::string_view bytes, const Location& location) {
  const auto [found, is_new] = by_range_.try_emplace({bytes.data(), bytes.size()}, entries_.size());
  if (is_new) entries_.push_back({location, bytes});
  return found->second;
}

template <class Read>
void ImageSet::try_read(Entry& entry, const Read& read) {
  if (!entry.error.empty()) return;
  const auto throw_out_of_memory = [&entry] {
    throw Error(entry.location,
                "out of memory while decoding the texture; the process's memory limit is " +
                    format_byte_count(get_memory_limit_bytes()));
  };
  try {
    errno = 0;
    read(entry.bytes ? *entry.bytes : MappedFile(entry.location.file).get_text());
  } catch (const std::bad_alloc&) {
    throw_out_of_memory();
  } catch (const Error& error) {
    // The C codecs report a failed malloc as they do corrupt data, but malloc and mmap set errno.
    if (errno == ENOMEM) throw_out_of_memory();
    entry.error = error.what();
  }
}

void ImageSet::decode_images(std::vector<Bitmap>& images) {
  if (entries_.empty()) return;
  run_in_parallel(entries_.size(), [this](size_t index) {
    Entry& entry = entries_[index];
    try_read(entry,
             [&](auto bytes) { entry.decoded_size = read_decoded_size(bytes, entry.location); });
  });
  uint64_t total_size = 0;
  for (const Entry& entry : entries_) total_size += entry.decoded_size;
  const Entry& largest = *std::ranges::max_element(entries_, {}, &Entry::decoded_size);
  check_allocation_size("the scene's total texture memory", total_size, limits::kMaxTextureBytes,
                        largest.location);

  // A decoder's temporary buffers take up to 3 times the decoded size. All running decoders
  // together may use half of the remaining memory.
  const uint64_t max_task_count =
      (get_memory_limit_bytes() - total_size) / 2 / (3 * largest.decoded_size + 1);
  std::atomic<size_t> next_index = 0;
  run_in_parallel(std::clamp<size_t>(max_task_count, 1, entries_.size()), [&](size_t) {
    for (size_t index = next_index++; index < entries_.size(); index = next_index++) {
      Entry& entry = entries_[index];
      try_read(entry, [&](auto bytes) {
        images[index] = decode_bitmap(bytes, entry.location, exr_alpha_);
      });
    }
  });
}

void ImageSet::merge_udim_tiles(std::vector<Bitmap>& images) {
  for (auto& [first_entry, set] : udim_sets_) {
    std::vector<UdimTile> tiles;
    tiles.reserve(set.tile_indices.size());
    for (const uint32_t index : set.tile_indices)
      tiles.push_back(
          {index, std::exchange(images[first_entry + tiles.size()], make_white_texel())});
    set.range = get_udim_range(tiles);
    images[first_entry] = make_udim_atlas(tiles, entries_[first_entry].location);
  }
}

void ImageSet::map_to_atlas(Texture& texture) const {
  const auto found = udim_sets_.find(texture.image);
  if (found != udim_sets_.end()) map_to_udim_atlas(found->second.range, texture);
}

void ImageSet::load_images(Scene& scene) {
  std::vector<Bitmap> images(entries_.size(), make_white_texel());
  decode_images(images);
  merge_udim_tiles(images);
  for (Texture& texture : scene.textures) map_to_atlas(texture);
  scene.images.clear();
  for (Bitmap& image : images) scene.images.push_back(std::make_shared<Bitmap>(std::move(image)));
  for (const Entry& entry : entries_) {
    if (!entry.bytes) scene.source_files.push_back(entry.location.file);
    if (entry.error.empty()) continue;
    // Warnings::add prepends the location again.
    const std::string prefix = format_location(entry.location, "");
    const size_t prefix_size = entry.error.starts_with(prefix) ? prefix.size() : 0;
    warnings_.add(entry.location, entry.error.substr(prefix_size));
  }
  for (Material& material : scene.materials) {
    for (ScalarInput* input :
         {&material.normal_map, &material.clearcoat_normal_map, &material.anisotropy_rotation}) {
      if (input->texture == kInvalidIndex) continue;
      const uint32_t image = scene.textures[input->texture].image;
      if (image != kInvalidIndex && !is_loaded(image)) input->texture = kInvalidIndex;
    }
  }
}

// Most normals have unit length, point outward and are not gray. Unused parts of an atlas are
// often black or gray, so such texels are excluded.
bool is_normal_map(const Bitmap& image) {
  constexpr size_t kSampleCount = 1021;
  const size_t texel_count = size_t{image.width} * image.height;
  size_t chromatic_count = 0;
  size_t normal_count = 0;
  for (size_t i = 0; i < kSampleCount; ++i) {
    const Vec3 value = xyz(image.get_texel(i * texel_count / kSampleCount)) * 2 - splat(1);
    if (max_component(value) - min_component(value) < 0.1F) continue;
    ++chromatic_count;
    normal_count += value.z > 0.3F && std::abs(length(value) - 1) < 0.25F;
  }
  return chromatic_count > kSampleCount / 20 && normal_count > chromatic_count * 3 / 4;
}

}  // namespace tiletrace
