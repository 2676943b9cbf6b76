// The signature paddings of RFC 8017, section 9. Each fills `padded`, which has the size of the
// modulus, and throws if the digest has the wrong size or does not fit.
#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <span>

namespace gpucrypt::rsa {

// Whether pad_pkcs1() knows this hash.
bool has_digest_info(const EVP_MD* hash);

// What comes before a digest in PKCS #1 v1.5 depends only on the hash. With a null hash, and with
// TLS 1.1's MD5-SHA1, nothing does.
void pad_pkcs1(const EVP_MD* hash, std::span<const uint8_t> digest, std::span<uint8_t> padded);

// `padded` may start with a zero byte, where the modulus has one bit more than a multiple of 8.
void pad_pss(const EVP_MD* hash, const EVP_MD* mask_hash, std::span<const uint8_t> digest,
             std::span<const uint8_t> salt, size_t modulus_bits, std::span<uint8_t> padded);

}  // namespace gpucrypt::rsa
