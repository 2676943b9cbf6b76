#include "src/openssl/engine/errors.h"

#include <openssl/err.h>

namespace gpucrypt::engine {
namespace {

int register_library() {
  constexpr int last_status = GPUCRYPT_ERROR_INTERNAL;
  static ERR_STRING_DATA strings[last_status + 2];
  const int library = ERR_get_next_error_library();
  for (int status = 0; status <= last_status; ++status) {
    strings[status] = {ERR_PACK(library, 0, status),
                       status == 0 ? "gpucrypt engine"
                                   : gpucrypt_status_text(static_cast<gpucrypt_status>(status))};
  }
  ERR_load_strings_const(strings);
  return library;
}

}  // namespace

void raise_error(gpucrypt_status status, const char* cause) noexcept {
  static const int library = register_library();
  ERR_raise_data(library, status, "%s", cause);
}

}  // namespace gpucrypt::engine
