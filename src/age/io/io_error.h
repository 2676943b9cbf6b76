// Failures of the system or of a caller's function, which the C API also reports in errno.
#pragma once

#include <cerrno>
#include <system_error>

#include "src/base/error.h"

namespace gpucrypt::age {

class IoError : public Error {
 public:
  IoError(int number, const std::string& cause)
      : Error(GPUCRYPT_ERROR_IO, cause), number_(number) {}

  int number() const { return number_; }

 private:
  int number_;
};

// Fails with "SUBJECT: what the number says".
[[noreturn]] inline void fail_io(std::string_view subject, int number = errno) {
  throw IoError(number, text("{}: {}", subject, std::generic_category().message(number)));
}

}  // namespace gpucrypt::age
