#pragma once

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace gpucrypt {

// Owns a file descriptor. Only close() changes errno.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    adopt(std::exchange(other.number_, -1));
    return *this;
  }
  ~Descriptor() { adopt(-1); }

  // Takes the result of open() or dup(), and tells whether that succeeded.
  bool adopt(int number) {
    const int cause = errno;
    close();
    errno = cause;
    number_ = number;
    return number >= 0;
  }

  int get() const { return number_; }
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_ = -1;
};

}  // namespace gpucrypt
