#include "host/import/gltf/accessor.h"

#include <array>

namespace tiletrace::gltf {
namespace {

constexpr std::array<char, 16 * sizeof(float)> kZeros{};
constexpr uint64_t kMaxStride = 4096;
// The maximum number of implicit zero elements in an accessor without a buffer view.
constexpr size_t kMaxImplicitElementCount = 1 << 20;

size_t get_component_size(ComponentType component_type) {
  switch (component_type) {
    case ComponentType::Byte:
    case ComponentType::UnsignedByte: return 1;
    case ComponentType::Short:
    case ComponentType::UnsignedShort: return 2;
    case ComponentType::UnsignedInt:
    case ComponentType::Float: return 4;
  }
  return 0;
}

bool is_unsigned(ComponentType type) {
  using enum ComponentType;
  return type == UnsignedByte || type == UnsignedShort || type == UnsignedInt;
}

ComponentType read_component_type(const Json& value) {
  const auto type = static_cast<ComponentType>(std::min<uint64_t>(value.get_integer(), UINT16_MAX));
  if (get_component_size(type) == 0) value.throw_invalid_value("a glTF component type");
  return type;
}

uint32_t read_component_count(const Json& type) {
  constexpr std::array<std::pair<std::string_view, uint32_t>, 5> kComponentCounts{
      {{"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}}};
  for (const auto& [name, component_count] : kComponentCounts) {
    if (name == type.get_string()) return component_count;
  }
  type.throw_invalid_value("SCALAR, VEC2, VEC3, VEC4 or MAT4");
}

// Returns the address of `count` elements in the buffer view that `owner` references.
const char* get_element_range(const Document& document, const Json& owner, size_t count,
                              size_t element_size, size_t stride) {
  const std::string_view view = document.get_buffer_view(owner["bufferView"]);
  const uint64_t offset = owner["byteOffset"].get_integer(0);
  const uint64_t end = count == 0 ? offset : offset + (count - 1) * stride + element_size;
  if (end > view.size())
    owner.throw_error("needs {} bytes, but its buffer view has only {}", end, view.size());
  return view.data() + offset;
}

}  // namespace

size_t ElementLayout::get_element_size() const {
  return component_count * get_component_size(component_type);
}

Accessor::Accessor(const Document& document, const Json& index, uint32_t min_component_count)
    : source_(index.dereference(document["accessors"])),
      layout_{read_component_type(source_["componentType"]), read_component_count(source_["type"]),
              source_["normalized"].get_bool(false)},
      size_(source_["count"].get_integer()),
      data_(kZeros.data()) {
  if (layout_.component_count < min_component_count) {
    index.throw_error("needs an accessor with {} components, not {}", min_component_count,
                      layout_.component_count);
  }
  if (size_ >= kInvalidIndex) source_["count"].throw_invalid_value("less than 2^32 - 1");
  if (const Json view = source_["bufferView"]) {
    const Json stride = view.dereference(document["bufferViews"])["byteStride"];
    const size_t element_size = layout_.get_element_size();
    stride_ = stride.get_integer(0) == 0 ? element_size : stride.get_integer();
    if (stride_ < element_size || stride_ > kMaxStride) {
      stride.throw_invalid_value(fmt::format("{} to {}", element_size, kMaxStride));
    }
    data_ = get_element_range(document, source_, size_, element_size, stride_);
  }
  if (const Json sparse = source_["sparse"]) read_sparse(document, sparse);
}

Accessor::Accessor(Json source, ElementLayout layout, std::string bytes)
    : source_(std::move(source)),
      layout_(layout),
      size_(bytes.size() / layout.get_element_size()),
      stride_(layout.get_element_size()),
      decoded_bytes_(std::make_shared<const std::string>(std::move(bytes))) {
  data_ = decoded_bytes_->data();
}

void Accessor::read_sparse(const Document& document, const Json& sparse) {
  const size_t count = sparse["count"].get_integer();
  const Json index_type = sparse["indices"]["componentType"];
  const ComponentType component_type = read_component_type(index_type);
  if (!is_unsigned(component_type)) index_type.throw_invalid_value("an unsigned component type");
  const size_t index_size = get_component_size(component_type);
  const size_t value_size = layout_.get_element_size();
  const char* indices =
      get_element_range(document, sparse["indices"], count, index_size, index_size);
  const char* values = get_element_range(document, sparse["values"], count, value_size, value_size);
  sparse_values_.resize(count);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t index = read_unsigned(indices + i * index_size, component_type);
    if (index >= size_) sparse["indices"].throw_error("contains {}, but count is {}", index, size_);
    sparse_values_[i] = {index, values + i * value_size};
  }
  std::ranges::stable_sort(sparse_values_, {}, &SparseValue::index);
}

void Accessor::check_stored_count() const {
  const size_t count = sparse_values_.size();
  if (stride_ != 0 || size_ <= count + kMaxImplicitElementCount) return;
  source_["count"].throw_error("is {}, but the file stores only {} elements", size_, count);
}

void Accessor::check_min_count(size_t size) const {
  if (size_ < size) source_.throw_error("has {} elements, but {} are required", size_, size);
}

void Accessor::check_unsigned() const {
  if (!is_unsigned(layout_.component_type)) source_.throw_error("must have an unsigned type");
}

size_t Accessor::count_elements_before_zero_suffix(const Document& document) const {
  if (decoded_bytes_ || stride_ == 0 || !sparse_values_.empty()) return size_;
  const Json view = source_["bufferView"].dereference(document["bufferViews"]);
  if (view.get_extension("EXT_meshopt_compression")) return size_;
  const char* suffix = document.get_zero_suffix(view["buffer"]).data();
  if (suffix <= data_) return 0;
  return std::min(size_, (static_cast<size_t>(suffix - data_) + stride_ - 1) / stride_);
}

Vec4 Accessor::read_vec4(size_t index, Vec4 defaults, uint32_t first_component) const {
  float values[] = {defaults.x, defaults.y, defaults.z, defaults.w};
  const char* bytes = get_element_address(index);
  const auto convert = [&]<typename T>(T max_value) {
    for (uint32_t i = first_component; i < min(first_component + 4, layout_.component_count); ++i) {
      const auto value = static_cast<float>(load_unaligned<T>(bytes + i * sizeof(T)));
      const bool should_normalize = std::is_integral_v<T> && layout_.is_normalized;
      values[i - first_component] =
          should_normalize ? max(value / static_cast<float>(max_value), -1.0F) : value;
    }
  };
  switch (layout_.component_type) {
    case ComponentType::Byte: convert(int8_t{INT8_MAX}); break;
    case ComponentType::UnsignedByte: convert(uint8_t{UINT8_MAX}); break;
    case ComponentType::Short: convert(int16_t{INT16_MAX}); break;
    case ComponentType::UnsignedShort: convert(uint16_t{UINT16_MAX}); break;
    case ComponentType::UnsignedInt: convert(uint32_t{UINT32_MAX}); break;
    case ComponentType::Float: convert(1.0F); break;
  }
  return {values[0], values[1], values[2], values[3]};
}

}  // namespace tiletrace::gltf
