// A large array that the operating system zero-initializes lazily.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>

#include "host/support/array.h"

namespace tiletrace {

// For trivial types. A page is committed only when it is first written.
template <typename T>
class ZeroedBuffer : public std::span<T> {
 public:
  ZeroedBuffer() = default;
  explicit ZeroedBuffer(size_t count) : memory_(std::calloc(count + 1, sizeof(T)), std::free) {
    if (!memory_) throw std::bad_alloc();
    advise_huge_pages(memory_.get(), count * sizeof(T));
    std::span<T>::operator=({static_cast<T*>(memory_.get()), count});
  }

 private:
  std::unique_ptr<void, void (*)(void*)> memory_{nullptr, std::free};
};

}  // namespace tiletrace
