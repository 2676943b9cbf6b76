#pragma once

#include <unistd.h>

#include <utility>

namespace gpucrypt::cli {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  // Takes the result of open() or dup(), and tells whether that succeeded.
  bool adopt(int number) {
    number_ = number;
    return number >= 0;
  }

  int get() const { return number_; }
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_ = -1;
};

}  // namespace gpucrypt::cli
