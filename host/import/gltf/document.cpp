#include "host/import/gltf/document.h"

#include <algorithm>

#include "host/import/gltf/meshopt.h"
#include "host/import/gltf/uri.h"
#include "host/support/text.h"

namespace tiletrace::gltf {
namespace {

std::string_view consume_bytes(std::string_view& bytes, size_t count, const Location& location) {
  if (count > bytes.size()) {
    throw Error(location, fmt::format("truncated GLB: {} of {} bytes remain", bytes.size(), count));
  }
  const std::string_view prefix = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return prefix;
}

uint32_t consume_uint32(std::string_view& bytes, const Location& location) {
  uint32_t value = 0;
  memcpy(&value, consume_bytes(bytes, sizeof value, location).data(), sizeof value);
  return value;
}

}  // namespace

Document::Chunks Document::split_into_chunks(std::string_view bytes, const Location& location,
                                             Warnings& warnings) {
  if (bytes.starts_with("version https://git-lfs")) {
    throw Error(location, "the file is a Git LFS pointer, not a glTF file");
  }
  if (!bytes.starts_with("glTF")) return {bytes};
  bytes.remove_prefix(4);
  if (const uint32_t version = consume_uint32(bytes, location); version != 2) {
    throw Error(location, fmt::format("the GLB version is {}; only 2 is supported", version));
  }
  consume_uint32(bytes, location);  // the total length, which some exporters write incorrectly

  const uint32_t json_size = consume_uint32(bytes, location);
  if (consume_bytes(bytes, 4, location) != "JSON" || json_size == 0)
    throw Error(location, "the file has no JSON chunk");

  // The binary chunk is second; later chunks belong to extensions. Its type cannot occur in JSON
  // text, so it is found even if json_size is wrong.
  constexpr std::string_view kBinaryType{"BIN\0", 4};
  const size_t type_offset = bytes.find(kBinaryType, sizeof(uint32_t));
  const bool has_binary = type_offset != bytes.npos;
  const size_t size = has_binary ? type_offset - sizeof(uint32_t) : json_size;
  const size_t missing_size = size - std::min(size, bytes.size());
  // A JSON chunk that lacks more than its padding is truncated.
  const std::string_view json =
      consume_bytes(bytes, missing_size <= 3 ? size - missing_size : size, location);
  if (json.size() != json_size) {
    warnings.add(location, fmt::format("the JSON chunk's length is {}, but it has {} bytes",
                                       json_size, json.size()));
  }
  if (!has_binary) return {json};
  const uint32_t binary_size = consume_uint32(bytes, location);
  return {json, bytes.substr(kBinaryType.size()), binary_size};
}

void Document::check_version() const {
  const Json version = (*this)["asset"]["version"];
  if (!version || !version.get_string("2.0").starts_with('2')) version.throw_invalid_value("2.x");
  const Json min_version = (*this)["asset"]["minVersion"];
  const std::string_view required = min_version.get_string("2.0");
  const std::string_view major_minor =
      required.substr(0, required.find('.', required.find('.') + 1));
  if (const std::optional<double> number = parse_double(major_minor); !number) {
    add_warning("asset.minVersion is " + quote_excerpt(required) +
                ", not a version; it is ignored");
  } else if (*number > 2) {
    min_version.throw_error("is {}, but only glTF 2.0 is supported", quote_excerpt(required));
  }
}

// A buffer view that needs bytes beyond the end of the file is reported when it is read.
void Document::trim_binary_chunk() {
  const size_t stored_size = chunks_.binary.size();
  size_t size = chunks_.binary_size;
  if (size > stored_size) {
    add_warning(fmt::format("the binary chunk's length is {}, but only {} bytes remain", size,
                            stored_size));
  } else if (size < stored_size && (*this)["buffers"].size() > 0) {
    const uint64_t buffer_size = (*this)["buffers"].get_element(0)["byteLength"].get_integer(0);
    if (buffer_size > size && buffer_size <= stored_size) {
      add_warning(fmt::format("the binary chunk's length is {}, but buffers[0].byteLength is {}",
                              size, buffer_size));
      size = buffer_size;
    }
  }
  chunks_.binary = chunks_.binary.substr(0, size);
}

Document::Document(const std::filesystem::path& path, FileResolver& resolver, Warnings& warnings,
                   std::string_view color_attribute)
    : resolver_(resolver),
      warnings_(warnings),
      color_attribute_(color_attribute),
      file_(path),
      chunks_(split_into_chunks(file_.get_text(), {path}, warnings)),
      json_(chunks_.json, path, warnings) {
  check_version();
  trim_binary_chunk();
  buffers_ = std::vector<LazyBytes>((*this)["buffers"].size());
  views_ = std::vector<LazyBytes>((*this)["bufferViews"].size());
}

bool Document::is_color_attribute(std::string_view name) const {
  return !color_attribute_.empty() &&
         (equals_ignoring_case(name, color_attribute_) ||
          (name.starts_with('_') && equals_ignoring_case(name.substr(1), color_attribute_)));
}

std::string_view Document::get_buffer(const Json& index) const {
  const uint32_t buffer = index.get_index_into((*this)["buffers"]);
  const Json uri = (*this)["buffers"].get_element(buffer)["uri"];
  if (!uri && buffer == 0 && !chunks_.binary.empty()) return chunks_.binary;
  LazyBytes& entry = buffers_[buffer];
  const std::scoped_lock lock(entry.mutex);
  if (entry.bytes) return *entry.bytes;
  if (is_data_uri(uri)) return entry.bytes.emplace(entry.decoded = decode_data_uri(uri));
  const auto found = resolver_.resolve_file(make_file_reference(uri, *this), warnings_);
  if (!found) uri.throw_invalid_value("a local regular file");
  entry.path = *found;
  return entry.bytes.emplace(entry.file.emplace(*found).get_text());
}

std::string_view Document::get_buffer_range(const Json& range) const {
  const std::string_view bytes = get_buffer(range["buffer"]);
  const uint64_t offset = range["byteOffset"].get_integer(0);
  const uint64_t length = range["byteLength"].get_integer();
  if (offset + length > bytes.size()) {
    const bool is_truncated =
        bytes.data() == chunks_.binary.data() && bytes.size() < chunks_.binary_size;
    range.throw_error("ends at byte {}, but its buffer has only {}{}", offset + length,
                      bytes.size(), is_truncated ? " (truncated GLB)" : "");
  }
  return bytes.substr(offset, length);
}

std::string_view Document::get_buffer_view(const Json& index) const {
  const Json view = index.dereference((*this)["bufferViews"]);
  const Json compressed = view.get_extension("EXT_meshopt_compression");
  if (!compressed) return get_buffer_range(view);
  LazyBytes& entry = views_[index.get_integer()];
  const std::scoped_lock lock(entry.mutex);
  if (entry.bytes) return *entry.bytes;
  entry.decoded = decode_meshopt(compressed, get_buffer_range(compressed));
  return entry.bytes.emplace(entry.decoded);
}

std::string_view Document::get_zero_suffix(const Json& index) const {
  const std::string_view bytes = get_buffer(index);
  LazyBytes& entry = buffers_[index.get_integer()];
  const std::scoped_lock lock(entry.mutex);
  if (!entry.zero_suffix) entry.zero_suffix = bytes.substr(bytes.find_last_not_of('\0') + 1);
  return *entry.zero_suffix;
}

std::vector<std::filesystem::path> Document::get_opened_files() const {
  std::vector<std::filesystem::path> files;
  for (const LazyBytes& entry : buffers_) {
    if (entry.file) files.push_back(entry.path);
  }
  return files;
}

}  // namespace tiletrace::gltf
