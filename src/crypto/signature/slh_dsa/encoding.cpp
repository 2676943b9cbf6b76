#include "src/crypto/signature/slh_dsa/encoding.h"

#include <openssl/evp.h>
#include <openssl/objects.h>
#include <openssl/rand.h>

#include <algorithm>

#include "src/base/error.h"
#include "src/crypto/cpu/implementation.h"

namespace gpucrypt::slh_dsa {
namespace {

constexpr size_t longest_context = 255;

// Appends the DER of the hash's object identifier.
void append_identifier(SecretBytes& encoded, const EVP_MD* hash, size_t digest_size) {
  // 2.16.840.1.101.3.4.2, under which NIST lists SHA-2, SHA-3 and SHAKE.
  constexpr uint8_t approved[] = {0x60, 0x86, 0x48, 0x01, 0x65, 0x03, 0x04, 0x02};
  const ASN1_OBJECT* object = OBJ_nid2obj(EVP_MD_get_type(hash));
  const std::span identifier(OBJ_get0_data(object), OBJ_length(object));
  const Algorithm* algorithm = find_algorithm(EVP_MD_get0_name(hash));
  if (algorithm == nullptr || identifier.size() != sizeof approved + 1 ||
      !std::ranges::equal(identifier.first(sizeof approved), approved)) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "SLH-DSA signs digests of SHA-2, SHA-3 and SHAKE, but not of {}",
         EVP_MD_get0_name(hash));
  }
  if (digest_size != algorithm->digest_size) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "a {} digest has {} bytes, not {}", algorithm->name,
         algorithm->digest_size, digest_size);
  }
  encoded.push_back(V_ASN1_OBJECT);
  encoded.push_back(identifier.size());
  encoded.insert(encoded.end(), identifier.begin(), identifier.end());
}

}  // namespace

EncodedMessage encode(std::span<const uint8_t> message, const SignOptions& options,
                      size_t node_size) {
  if (options.pss || options.salt_size) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "PSS and its salt are for RSA, and this key is SLH-DSA's");
  }
  if (options.context.size() > longest_context) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "a context has at most {} bytes, not {}", longest_context,
         options.context.size());
  }
  EncodedMessage encoded;
  SecretBytes& input = encoded.input;
  input.push_back(options.digest == nullptr ? 0 : 1);
  input.push_back(options.context.size());
  input.insert(input.end(), options.context.begin(), options.context.end());
  if (options.digest != nullptr) append_identifier(input, options.digest, message.size());
  input.insert(input.end(), message.begin(), message.end());

  if (options.deterministic) return encoded;
  encoded.randomness.resize(node_size);
  if (RAND_priv_bytes_ex(private_library(), encoded.randomness.data(), node_size, 0) != 1) {
    fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL's random generator failed");
  }
  return encoded;
}

}  // namespace gpucrypt::slh_dsa
