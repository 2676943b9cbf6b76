#pragma once

#include <gpucrypt.h>

#include <new>
#include <stdexcept>

#include "src/base/text.h"

namespace gpucrypt {

class Error : public std::runtime_error {
 public:
  Error(gpucrypt_status status, const std::string& cause) : runtime_error(cause), status_(status) {}

  gpucrypt_status status() const { return status_; }

 private:
  gpucrypt_status status_;
};

// Throws an Error whose cause is formatted as by text().
template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(gpucrypt_status status,
                                                 Format<Arguments...> format,
                                                 const Arguments&... arguments) {
  throw Error(status, text(format, arguments...));
}

// The boundary to C: runs `body`, and hands any exception to `report(status, cause)`, whose result
// it then returns.
template <class Body, class Report>
auto catching(Body&& body, Report&& report) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const Error& error) {
    return report(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return report(GPUCRYPT_ERROR_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return report(GPUCRYPT_ERROR_INTERNAL, error.what());
  }
}

// For clean-up, where nobody could act on a failure. Returns whether `body` succeeded.
template <class Body>
bool attempt(Body&& body) noexcept {
  return catching([&] { return body(), true; }, [](gpucrypt_status, const char*) { return false; });
}

}  // namespace gpucrypt
