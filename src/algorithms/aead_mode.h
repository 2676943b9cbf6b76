// What a mode of authenticated encryption is: a keystream, and a polynomial MAC over the
// ciphertext. The rest of the library asks for these properties, and never which mode it has.
#pragma once

#include <functional>
#include <span>

#include "src/algorithms/mac_field.h"

namespace gpucrypt {

// Of every mode.
inline constexpr size_t full_tag_size = 16;
inline constexpr size_t usual_nonce_size = 12;

// Of any mode.
inline constexpr size_t longest_nonce = 128;

// What one key and nonce give.
struct AeadSecrets {
  kernels::Unit first_counter;  // the data starts at the block after it
  kernels::Element field_key;
  kernels::Unit mask;  // hides the tag
};

struct AeadMode {
  // Fills `out` with the cipher's keystream, from the block of this counter on.
  using Keystream = std::function<void(const kernels::Unit& counter, std::span<kernels::Unit> out)>;

  const char* name;   // as gpucrypt_algorithm gives it
  unsigned evp_mode;  // OpenSSL's number for it
  const MacField& field;
  uint64_t longest_message;
  size_t least_nonce_size;
  size_t most_nonce_size;
  bool (*takes_tag_size)(size_t size);
  const char* tag_sizes;  // the same in words

  void (*derive)(std::span<const uint8_t> nonce, const Keystream& keystream, AeadSecrets& secrets);
  kernels::Unit (*add_to_counter)(const kernels::Unit& counter, uint64_t blocks);

  // After so many blocks this counter wraps, where the plain cipher's would carry.
  uint64_t (*blocks_before_wrap)(const kernels::Unit& counter);

  // ---- How OpenSSL does it. ----

  // The field's key is the same for every nonce, so OpenSSL can sum any text, given as AAD.
  bool has_gmac = false;

  // Its context holds the nonce, gives it back, and can make up the next one.
  bool openssl_manages_nonce = false;

  // Its context reports a tag length of 0 until the caller sets one.
  bool openssl_hides_tag_size = false;

  bool has_fixed_nonce_size() const { return least_nonce_size == most_nonce_size; }
};

namespace modes {

extern const AeadMode gcm;
extern const AeadMode chacha20_poly1305;

}  // namespace modes
}  // namespace gpucrypt
