#pragma once

#include "src/base/error.h"

namespace gpucrypt::engine {

// Puts an error on this thread's OpenSSL queue.
void raise_error(gpucrypt_status status, const char* cause) noexcept;

// Returns what `body` does, or `failure` with its exception on the queue.
template <class Body>
int guarded(Body&& body, int failure = 0) noexcept {
  return catching([&]() -> int { return body(); },
                  [failure](gpucrypt_status status, const char* cause) {
                    raise_error(status, cause);
                    return failure;
                  });
}

}  // namespace gpucrypt::engine
