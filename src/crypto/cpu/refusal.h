#pragma once

#include "src/base/error.h"

namespace gpucrypt {

// A failure for which OpenSSL's own code would give `reason`, one of <openssl/proverr.h>.
class Refusal : public Error {
 public:
  Refusal(int reason, gpucrypt_status status, const std::string& cause)
      : Error(status, cause), reason_(reason) {}

  int reason() const { return reason_; }

 private:
  int reason_;
};

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(int reason, gpucrypt_status status,
                                                   Format<Arguments...> format,
                                                   const Arguments&... arguments) {
  throw Refusal(reason, status, text(format, arguments...));
}

}  // namespace gpucrypt
