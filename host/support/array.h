// Large arrays. Most of their cost is the page fault on the first access to each page.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>
#include <vector>

namespace tiletrace {

constexpr size_t kHugePageBytes = size_t{2} << 20;

// Only a hint to the kernel, so a failure is ignored.
void advise_huge_pages(void* data, size_t bytes);

// Triggers the page faults in parallel.
void prefault_pages(void* data, size_t bytes);

// resize() for an empty vector.
template <typename T>
void resize_prefaulted(std::vector<T>& values, size_t size) {
  values.reserve(size);
  prefault_pages(values.data(), size * sizeof(T));
  values.resize(size);
}

// An uninitialized array of plain data. A std::vector would zero it on one thread.
template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(size_t size) : size_(size) {
    if (size == 0) return;
    const size_t alignment = size * sizeof(T) < kHugePageBytes ? 64 : kHugePageBytes;
    const size_t bytes = (size * sizeof(T) + alignment - 1) / alignment * alignment;
    data_.reset(static_cast<T*>(std::aligned_alloc(alignment, bytes)));
    if (!data_) throw std::bad_alloc();
    advise_huge_pages(data_.get(), bytes);
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](size_t i) { return data()[i]; }
  const T& operator[](size_t i) const { return data()[i]; }

 private:
  struct Free {
    void operator()(T* memory) const { std::free(memory); }
  };
  std::unique_ptr<T, Free> data_;
  size_t size_ = 0;
};

}  // namespace tiletrace
