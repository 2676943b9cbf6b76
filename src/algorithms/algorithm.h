// The table of all that gpucrypt offers. Front ends, settings, statistics and tests go by it.
#pragma once

#include <gpucrypt.h>

#include <string>
#include <vector>

namespace gpucrypt {

namespace kernels {
struct BlockCipher;
}
struct AeadScheme;
struct HashScheme;

enum class Mode { ecb, cbc, cfb, ofb, ctr, xts, chacha20, gcm, poly1305, hash };

// GB/s on one core, and in an H100's memory. The router starts from these.
struct Rates {
  double cpu;
  double gpu;
};

struct Algorithm {
  std::string name;          // as `openssl enc` and `dgst` spell it
  std::string aliases = {};  // OpenSSL's other names and OID, separated by colons
  Mode mode;
  size_t key_size = 0;
  size_t longest_key = 0;  // 0 unless keys may have any size up to this
  size_t iv_size = 0;
  size_t block_size = 1;
  size_t digest_size = 0;
  Rates rates;
  bool needs_openssl = true;  // false if we have a CPU path of our own
  const kernels::BlockCipher* cipher = nullptr;
  const AeadScheme* aead = nullptr;
  const HashScheme* hash = nullptr;
  unsigned index = 0;

  gpucrypt_kind kind() const;
  const char* mode_name() const;

  // The name and then the aliases.
  std::vector<std::string_view> names() const;
};

inline constexpr unsigned max_algorithms = 128;

// With those that this OpenSSL leaves without a CPU path: see is_available().
const std::vector<Algorithm>& algorithms();

// By any of its names, in any letter case. Null if there is none.
const Algorithm* find_algorithm(std::string_view name);

// Each family adds its rows.
void add_ciphers(std::vector<Algorithm>& table);
void add_aeads(std::vector<Algorithm>& table);
void add_hashes(std::vector<Algorithm>& table);

}  // namespace gpucrypt
