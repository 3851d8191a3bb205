// A .gltf or .glb file: its JSON, and the bytes of its buffer views.
#pragma once

#include "host/import/file_resolver.h"
#include "host/import/gltf/json.h"
#include "host/support/files.h"

namespace tiletrace::gltf {

class Document {
 public:
  // Detects JSON or GLB from the content.
  Document(const std::filesystem::path& path, FileResolver& resolver, Warnings& warnings,
           std::string_view color_attribute = {});

  Json operator[](std::string_view key) const { return Json(json_)[key]; }
  const Location& get_location() const { return json_.location; }
  Warnings& get_warnings() const { return warnings_; }
  void add_warning(const std::string& message) const { warnings_.add(get_location(), message); }
  FileResolver& get_resolver() const { return resolver_; }

  // Whether a vertex attribute is the one that ImportOptions::color_attribute names. Case and the
  // underscore of an application-specific name are ignored.
  bool is_color_attribute(std::string_view name) const;

  // Calls read(). An invalid value causes a warning that ends with `consequence`.
  template <class Read>
  void read_optional(std::string_view consequence, const Read& read) const {
    json_.read_optional(consequence, read);
  }

  // The bytes of the buffer view that `index` references. Thread-safe. Buffers are opened and
  // decompressed on first use, so a meshopt fallback buffer need not exist.
  std::string_view get_buffer_view(const Json& index) const;

  // The run of NUL bytes at the end of the buffer that `index` references. Thread-safe.
  std::string_view get_zero_suffix(const Json& index) const;

  std::vector<std::filesystem::path> get_opened_files() const;

 private:
  struct Chunks {
    std::string_view json;
    std::string_view binary;  // to the end of the file
    size_t binary_size = 0;   // from the chunk header
  };

  struct LazyBytes {
    std::mutex mutex;
    std::optional<std::string_view> bytes;
    std::optional<std::string_view> zero_suffix;
    std::string decoded;
    std::optional<MappedFile> file;
    std::filesystem::path path;
  };

  static Chunks split_into_chunks(std::string_view bytes, const Location& location,
                                  Warnings& warnings);
  void check_version() const;
  void trim_binary_chunk();
  std::string_view get_buffer(const Json& index) const;
  std::string_view get_buffer_range(const Json& range) const;

  FileResolver& resolver_;
  Warnings& warnings_;
  std::string color_attribute_;
  MappedFile file_;
  Chunks chunks_;
  JsonFile json_;
  mutable std::vector<LazyBytes> buffers_;
  mutable std::vector<LazyBytes> views_;
};

}  // namespace tiletrace::gltf
