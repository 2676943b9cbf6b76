#pragma once

#include <openssl/err.h>

namespace gpucrypt {

// Drops the errors that OpenSSL raises on this thread while it lives.
class QuietErrors {
 public:
  QuietErrors() { ERR_set_mark(); }
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
  ~QuietErrors() { ERR_pop_to_mark(); }
};

}  // namespace gpucrypt
