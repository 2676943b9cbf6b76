// What is noted about each item of a batch.
#pragma once

#include <vector>

namespace gpucrypt {

// Takes no memory while all the values are equal, as they mostly are: touching fresh pages for a
// large batch takes longer than the GPU does over it.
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
