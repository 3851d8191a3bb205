// A glTF accessor: typed elements, read from a buffer view without copying.
#pragma once

#include <algorithm>

#include "host/import/gltf/document.h"

namespace tiletrace::gltf {

// The values of accessor.componentType.
enum class ComponentType : uint16_t {
  Byte = 5120,
  UnsignedByte = 5121,
  Short = 5122,
  UnsignedShort = 5123,
  UnsignedInt = 5125,
  Float = 5126,
};

struct ElementLayout {
  ComponentType component_type = ComponentType::Float;
  uint32_t component_count = 1;
  bool is_normalized = false;

  size_t get_element_size() const;
};

// The constructor validates all byte ranges, so any index below size() is safe to read.
class Accessor {
 public:
  // Opens the accessor that `index` references.
  Accessor(const Document& document, const Json& index, uint32_t min_component_count);
  // Tightly packed elements that a decoder produced.
  Accessor(Json source, ElementLayout layout, std::string bytes);

  size_t size() const { return size_; }

  // An accessor without a buffer view can declare any count. Call this before allocating by size().
  void check_stored_count() const;
  void check_min_count(size_t size) const;
  void check_unsigned() const;
  // The number of elements before the run of NUL bytes that ends the accessor's buffer.
  size_t count_elements_before_zero_suffix(const Document& document) const;
  void set_normalized() { layout_.is_normalized = true; }

  // Four components, starting at `first_component`. Missing components come from `defaults`.
  Vec4 read_vec4(size_t index, Vec4 defaults = {}, uint32_t first_component = 0) const;

  uint32_t read_index(size_t index) const {
    return read_unsigned(get_element_address(index), layout_.component_type);
  }

 private:
  struct SparseValue {
    size_t index;
    const char* value;
  };

  template <typename T>
  static T load_unaligned(const char* bytes) {
    T value;
    memcpy(&value, bytes, sizeof value);
    return value;
  }

  static uint32_t read_unsigned(const char* bytes, ComponentType type) {
    if (type == ComponentType::UnsignedByte) return load_unaligned<uint8_t>(bytes);
    if (type == ComponentType::UnsignedShort) return load_unaligned<uint16_t>(bytes);
    return load_unaligned<uint32_t>(bytes);
  }

  const char* get_element_address(size_t index) const {
    if (!sparse_values_.empty()) {
      const auto found = std::ranges::lower_bound(sparse_values_, index, {}, &SparseValue::index);
      if (found != sparse_values_.end() && found->index == index) return found->value;
    }
    return data_ + index * stride_;
  }

  void read_sparse(const Document& document, const Json& sparse);

  Json source_;
  ElementLayout layout_;
  size_t size_;
  const char* data_;
  size_t stride_ = 0;
  std::vector<SparseValue> sparse_values_;  // sorted by index
  std::shared_ptr<const std::string> decoded_bytes_;
};

}  // namespace tiletrace::gltf
