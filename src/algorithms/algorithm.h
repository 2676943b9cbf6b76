// The table of all that gpucrypt offers. Front ends, settings, statistics and tests go by it.
#pragma once

#include <gpucrypt.h>

#include <array>
#include <string>
#include <vector>

#include "src/algorithms/aead_rows.h"
#include "src/algorithms/cipher_rows.h"
#include "src/algorithms/hash_rows.h"

namespace gpucrypt {

struct Algorithm {
  std::string name;          // as `openssl enc` and `dgst` spell it
  std::string aliases = {};  // OpenSSL's other names and OID, separated by colons
  gpucrypt_kind kind;
  const char* mode_name = "";
  unsigned evp_mode = 0;
  size_t key_size = 0;
  size_t longest_key = 0;  // 0 unless keys may have any size up to this
  size_t iv_size = 0;
  size_t block_size = 1;
  size_t digest_size = 0;
  Rates rates;
  bool needs_openssl = true;  // false if we have a CPU path of our own
  unsigned index = 0;

  // Under a cipher or an AEAD, unless that is a stream cipher.
  const kernels::BlockCipher* cipher = nullptr;

  // Of a cipher. The mode is a copy, since calls that take nanoseconds read it.
  CipherMode mode = {};
  CipherKernels cipher_kernels = {};

  // Of XTS: the same cipher's ECB, over which it runs where OpenSSL lacks it.
  const Algorithm* ecb = nullptr;

  // Of a row whose name has a suffix: the row that has OpenSSL's name for both.
  const Algorithm* variant_of = nullptr;

  // Of an AEAD.
  const AeadMode* aead = nullptr;
  const kernels::Aead* aead_kernels = nullptr;
  const Algorithm* keystream = nullptr;

  // Of a hash.
  const HashRow* hash = nullptr;

  bool is_hash() const { return kind == GPUCRYPT_KIND_HASH; }
  bool encrypts() const { return kind == GPUCRYPT_KIND_CIPHER || kind == GPUCRYPT_KIND_AEAD; }
  bool is_stream_cipher() const { return encrypts() && cipher == nullptr; }

  // As gpucrypt_algorithm gives them.
  unsigned flags() const;

  // The name and then the aliases.
  std::vector<std::string_view> names() const;
};

inline constexpr size_t algorithm_count = [] {
  size_t count = std::size(aead_rows) + std::size(hash_rows);
  for (const CipherFamily& family : cipher_families) count += family.rows.size();
  return count;
}();

// By Algorithm::index.
template <class T>
using PerAlgorithm = std::array<T, algorithm_count>;

// With those that this OpenSSL leaves without a CPU path: see is_available().
const std::vector<Algorithm>& algorithms();

// By any of its names, in any letter case. Null if there is none.
const Algorithm* find_algorithm(std::string_view name);

}  // namespace gpucrypt
