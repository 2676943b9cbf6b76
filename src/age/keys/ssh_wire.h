// SSH's encoding of keys (RFC 4251).
#pragma once

#include <openssl/bn.h>

#include "src/age/keys/key.h"

namespace gpucrypt::age {

using Number = Owned<BIGNUM>;

inline Number owned_number(BIGNUM* number) {
  require(number != nullptr, "arithmetic");
  return {number, BN_clear_free};
}

class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t size) {
    if (size > rest_.size()) bad_key("the SSH key is cut short or damaged");
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  uint32_t integer() {
    uint32_t value = 0;
    for (const uint8_t byte : as_bytes(take(4))) value = value << 8U | byte;
    return value;
  }

  std::string_view string() { return take(integer()); }

  Number number() {
    const ConstBytes bytes = as_bytes(string());
    if (bytes.size() > GPUCRYPT_AGE_MAX_RSA_BITS / 8 + 1) {
      bad_key("an RSA key may have at most {} bits", GPUCRYPT_AGE_MAX_RSA_BITS);
    }
    Number value = owned_number(BN_secure_new());
    require(BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), value.get()) != nullptr,
            "arithmetic");
    return value;
  }

  bool is_at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

inline std::string wire_string(std::string_view bytes) {
  std::string encoded;
  for (int shift = 24; shift >= 0; shift -= 8) encoded += static_cast<char>(bytes.size() >> shift);
  return encoded.append(bytes);
}

// With a leading zero where the top bit would read as a sign.
inline std::string wire_number(const BIGNUM* number) {
  std::vector<uint8_t> bytes(BN_num_bits(number) / 8 + 1);
  BN_bn2binpad(number, bytes.data(), static_cast<int>(bytes.size()));
  return wire_string(as_text(bytes));
}

}  // namespace gpucrypt::age
