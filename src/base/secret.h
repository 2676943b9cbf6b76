// Holders that wipe what they held.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

namespace gpucrypt {

inline void wipe(void* memory, size_t size) {
  if (size != 0) explicit_bzero(memory, size);
}

// A plain structure or std::array that starts as zeros and is wiped when it ends.
template <class T>
struct Secret : T {
  static_assert(std::is_trivially_copyable_v<T>);
  Secret() : T{} {}
  Secret(const T& value) : T(value) {}  // NOLINT(google-explicit-constructor)
  Secret(const Secret&) = default;
  Secret& operator=(const Secret&) = default;
  ~Secret() { wipe(static_cast<T*>(this), sizeof(T)); }
};

template <class T>
struct WipingAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)

  WipingAllocator() = default;
  template <class U>
  explicit WipingAllocator(const WipingAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* memory, size_t count) {
    wipe(memory, count * sizeof(T));
    std::allocator<T>().deallocate(memory, count);
  }
  bool operator==(const WipingAllocator&) const = default;
};

template <class T>
using SecretVector = std::vector<T, WipingAllocator<T>>;
using SecretBytes = SecretVector<uint8_t>;

}  // namespace gpucrypt
