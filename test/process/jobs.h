// One small job of each kind through the C API, for tests that are about the process.
#pragma once

#include <functional>

#include "test/support/fixture.h"

namespace gpucrypt::test {

enum class Kind { chained_cipher, counter_cipher, aead, hash, keystream_ahead };

struct Job {
  // Works on `size` bytes. Output that is not data, such as a tag, goes to `extra`.
  gpucrypt_status run(const uint8_t* in, uint8_t* out, size_t size, Data& extra) const;

  // The output and then the extra, by OpenSSL alone; BLAKE3 by our CPU path.
  Data expected(const Data& in) const;

  // Whether it succeeds with the right bytes on a copy of `in`.
  testing::AssertionResult is_right(const Data& in, gpucrypt_place place = GPUCRYPT_ORDINARY) const;

  Kind kind;
  Data key;  // 32 bytes, and then 16 for the IV
};

inline constexpr Kind kinds_that_openssl_has[] = {Kind::chained_cipher, Kind::counter_cipher,
                                                  Kind::aead, Kind::keystream_ahead};

}  // namespace gpucrypt::test
