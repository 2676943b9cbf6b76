// What the functions of gpucrypt_age.h share.
#pragma once

#include <gpucrypt_age.h>

#include "src/age/io/io_error.h"
#include "src/age/keys/key_set.h"
#include "src/api/boundary.h"
#include "src/base/process.h"

struct gpucrypt_age_keys : gpucrypt::age::KeySet {};

namespace gpucrypt::age {

using api::required;

// As api::guarded(), for a call that makes system calls. Sets errno for GPUCRYPT_ERROR_IO.
template <class Body>
gpucrypt_status guarded(Body&& body) noexcept {
  // A cancelled thread would unwind from any of them.
  const NoCancellation uncancelled;
  int number = 0;
  const gpucrypt_status status = api::guarded([&] {
    try {
      body();
    } catch (const IoError& error) {
      number = error.number();
      throw;
    }
  });
  if (number != 0) errno = number;
  return status;
}

inline std::string_view host_text(const void* data, size_t size, const char* what) {
  if (!Locator().input(data, size, what).on_host()) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "{} must be in host memory", what);
  }
  return {static_cast<const char*>(data), size};
}

inline void check_flags(unsigned flags, unsigned known) {
  if ((flags & ~known) != 0) fail(GPUCRYPT_ERROR_ARGUMENT, "unknown flags: {}", flags & ~known);
}

}  // namespace gpucrypt::age
