// The images that a scene references. Each is decoded once, and all are decoded in parallel.
#pragma once

#include <map>

#include "host/image/read.h"
#include "host/import/file_resolver.h"
#include "host/import/udim.h"
#include "host/scene/scene.h"
#include "host/support/error.h"

namespace tiletrace {

// Indices follow the order of the add calls, which are not thread-safe.
class ImageSet {
 public:
  explicit ImageSet(Warnings& warnings, ExrAlpha exr_alpha = ExrAlpha::Unpremultiply)
      : warnings_(warnings), exr_alpha_(exr_alpha) {}

  // Returns the image's index in Scene::images. A missing file gives kInvalidIndex and one warning,
  // however often it is referenced; omit its texture. A UDIM pattern gives one atlas of its tiles.
  uint32_t add_file(FileResolver& resolver, const FileReference& reference);

  // An encoded image, whose bytes must outlive load_images(). The same range gives the same index.
  uint32_t add_encoded_image(std::string_view bytes, const Location& location);

  // Fills scene.images and adds to scene.source_files. A corrupt image gives one warning and
  // becomes one white texel, which leaves a parameter at its factor. Normal maps and anisotropy
  // directions that are already in scene.materials have their texture removed instead. Throws Error
  // if the decoded images exceed limits::kMaxTextureBytes, or if memory runs out.
  void load_images(Scene& scene);

  // Whether load_images() decoded the image. False for kInvalidIndex.
  bool is_loaded(uint32_t image) const {
    return image != kInvalidIndex && entries_[image].error.empty();
  }

  // Adapts the texture's transform if its image is a UDIM atlas. load_images() does this for the
  // textures that are already in the scene.
  void map_to_atlas(Texture& texture) const;

 private:
  struct Entry {
    Location location;
    std::optional<std::string_view> bytes;  // if absent, `location` is the image file
    std::string error;
    uint64_t decoded_size = 0;
  };

  // The entries of its tiles are consecutive, and the first one's image becomes the atlas.
  struct UdimSet {
    std::vector<uint32_t> tile_indices;
    UdimRange range;
  };

  uint32_t add_udim_tiles(FileResolver& resolver, const FileReference& pattern);

  // Calls read(encoded_bytes) unless the entry has failed, and records an Error in `error`.
  template <class Read>
  static void try_read(Entry& entry, const Read& read);
  void decode_images(std::vector<Bitmap>& images);
  void merge_udim_tiles(std::vector<Bitmap>& images);

  Warnings& warnings_;
  ExrAlpha exr_alpha_;
  std::vector<Entry> entries_;
  std::map<std::filesystem::path, uint32_t> by_name_;
  std::map<std::filesystem::path, uint32_t> by_file_;
  std::map<std::pair<const char*, size_t>, uint32_t> by_range_;
  std::map<uint32_t, UdimSet> udim_sets_;  // by first entry
};

// Whether the image is a tangent-space normal map rather than a height map.
bool is_normal_map(const Bitmap& image);

}  // namespace tiletrace
