// For going through the items of a large batch quickly.
#pragma once

#include <cstdint>
#include <vector>

namespace gpucrypt {

inline uintptr_t address_of(const void* data) { return reinterpret_cast<uintptr_t>(data); }

// In one comparison, for buffers that have been located and are not empty.
inline bool are_apart(const void* a, size_t a_size, const void* b, size_t b_size) {
  return address_of(b) + b_size - 1 - address_of(a) >= b_size - 1 + a_size;
}

// A value for each item. Takes no memory while all are equal, as they mostly are: touching fresh
// pages for a large batch takes longer than the GPU does over it.
template <class T>
class PerItem {
 public:
  void append(const T& value, size_t count = 1) {
    if (count_ == 0) first_ = value;
    if (!are_equal() || value != first_) {
      if (are_equal()) all_.assign(count_, first_);
      all_.insert(all_.end(), count, value);
    }
    count_ += count;
  }

  size_t count() const { return count_; }
  bool are_equal() const { return all_.empty(); }
  const T& operator[](size_t index) const { return are_equal() ? first_ : all_[index]; }

 private:
  T first_{};
  size_t count_ = 0;
  std::vector<T> all_;
};

}  // namespace gpucrypt
