#include "src/crypto/signature/rsa/padding.h"

#include <openssl/evp.h>
#include <openssl/objects.h>

#include <algorithm>
#include <array>

#include "src/base/error.h"
#include "src/base/owned.h"

namespace gpucrypt::rsa {
namespace {

using Digest = std::array<uint8_t, EVP_MAX_MD_SIZE>;

void check_size(const EVP_MD* hash, std::span<const uint8_t> digest) {
  if (hash == nullptr || digest.size() == static_cast<size_t>(EVP_MD_get_size(hash))) return;
  fail(GPUCRYPT_ERROR_LENGTH, "a {} digest has {} bytes, not {}", EVP_MD_get0_name(hash),
       EVP_MD_get_size(hash), digest.size());
}

Digest hash_of(EVP_MD_CTX* context, const EVP_MD* hash,
               std::initializer_list<std::span<const uint8_t>> pieces) {
  Digest digest{};
  bool is_fine = context != nullptr && EVP_DigestInit_ex2(context, hash, nullptr) == 1;
  for (const auto piece : pieces) {
    is_fine = is_fine && EVP_DigestUpdate(context, piece.data(), piece.size()) == 1;
  }
  if (!is_fine || EVP_DigestFinal_ex(context, digest.data(), nullptr) != 1) {
    fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL could not hash with {}", EVP_MD_get0_name(hash));
  }
  return digest;
}

// MGF1.
void apply_mask(EVP_MD_CTX* context, const EVP_MD* hash, std::span<const uint8_t> seed,
                std::span<uint8_t> data) {
  const size_t step = EVP_MD_get_size(hash);
  for (size_t start = 0; start < data.size(); start += step) {
    const std::array<uint8_t, 4> counter = {0, 0, static_cast<uint8_t>(start / step >> 8),
                                            static_cast<uint8_t>(start / step)};
    const Digest mask = hash_of(context, hash, {seed, counter});
    for (size_t i = 0; i < std::min(step, data.size() - start); ++i) data[start + i] ^= mask[i];
  }
}

}  // namespace

bool has_digest_info(const EVP_MD* hash) {
  constexpr std::array known = {NID_sha256,     NID_sha384,     NID_sha512,   NID_sha224,
                                NID_sha512_224, NID_sha512_256, NID_sha3_224, NID_sha3_256,
                                NID_sha3_384,   NID_sha3_512,   NID_sha1,     NID_md5_sha1,
                                NID_md5,        NID_ripemd160};
  return hash == nullptr ||
         std::find(known.begin(), known.end(), EVP_MD_get_type(hash)) != known.end();
}

void pad_pkcs1(const EVP_MD* hash, std::span<const uint8_t> digest, std::span<uint8_t> padded) {
  if (!has_digest_info(hash)) {
    fail(GPUCRYPT_ERROR_ALGORITHM, "PKCS #1 v1.5 has no form for {}", EVP_MD_get0_name(hash));
  }
  check_size(hash, digest);
  const bool is_bare = hash == nullptr || EVP_MD_get_type(hash) == NID_md5_sha1;
  const ASN1_OBJECT* identifier = is_bare ? nullptr : OBJ_nid2obj(EVP_MD_get_type(hash));
  const size_t identifier_size = OBJ_length(identifier);
  const size_t size = digest.size() + (is_bare ? 0 : identifier_size + 10);
  if (size + 11 > padded.size()) {
    fail(GPUCRYPT_ERROR_LENGTH, "{} bytes are too many to sign with a key of {} bytes",
         digest.size(), padded.size());
  }
  uint8_t* next = padded.data();
  const auto write = [&](std::initializer_list<size_t> bytes) {
    for (const size_t byte : bytes) *next++ = byte;
  };
  write({0, 1});
  next = std::fill_n(next, padded.size() - size - 3, 0xff);
  write({0});
  if (!is_bare) {
    // In DER: SEQUENCE { SEQUENCE { OBJECT IDENTIFIER, NULL }, OCTET STRING }.
    write({0x30, size - 2, 0x30, identifier_size + 4, 0x06, identifier_size});
    next = std::copy_n(OBJ_get0_data(identifier), identifier_size, next);
    write({0x05, 0, 0x04, digest.size()});
  }
  std::copy(digest.begin(), digest.end(), next);
}

void pad_pss(const EVP_MD* hash, const EVP_MD* mask_hash, std::span<const uint8_t> digest,
             std::span<const uint8_t> salt, size_t modulus_bits, std::span<uint8_t> padded) {
  if (hash == nullptr) fail(GPUCRYPT_ERROR_ALGORITHM, "PSS needs the name of the hash");
  for (const EVP_MD* each : {hash, mask_hash}) {
    if ((EVP_MD_get_flags(each) & EVP_MD_FLAG_XOF) == 0 && EVP_MD_get_size(each) > 0) continue;
    fail(GPUCRYPT_ERROR_ALGORITHM, "PSS takes no {}", EVP_MD_get0_name(each));
  }
  check_size(hash, digest);
  const size_t bits = modulus_bits - 1;
  const std::span<uint8_t> encoded = padded.last((bits + 7) / 8);
  if (digest.size() + salt.size() + 2 > encoded.size()) {
    fail(GPUCRYPT_ERROR_LENGTH, "a digest of {} bytes and a salt of {} do not fit a key of {} bits",
         digest.size(), salt.size(), modulus_bits);
  }
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const Digest salted = hash_of(context.get(), hash, {std::array<uint8_t, 8>{}, digest, salt});
  const std::span<uint8_t> block = encoded.first(encoded.size() - digest.size() - 1);
  std::fill(padded.begin(), padded.end(), 0);
  block[block.size() - salt.size() - 1] = 1;
  std::copy(salt.begin(), salt.end(), block.last(salt.size()).begin());
  apply_mask(context.get(), mask_hash, {salted.data(), digest.size()}, block);
  block.front() &= 0xff >> (8 * encoded.size() - bits);
  std::copy_n(salted.begin(), digest.size(), encoded.subspan(block.size()).begin());
  encoded.back() = 0xbc;
}

}  // namespace gpucrypt::rsa
