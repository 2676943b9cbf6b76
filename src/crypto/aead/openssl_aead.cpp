#include "src/crypto/aead/openssl_aead.h"

#include <openssl/core_names.h>
#include <openssl/params.h>
#include <openssl/proverr.h>

#include "src/algorithms/openssl_implementation.h"

namespace gpucrypt {

OpenSslAead::Calls OpenSslAead::find_calls(const Algorithm& algorithm) {
  const Implementation* found = default_implementation(algorithm);
  if (found == nullptr) fail(GPUCRYPT_ERROR_ALGORITHM, "this OpenSSL lacks {}", algorithm.name);
  return {found->provider_context,
          found->find<OSSL_FUNC_cipher_newctx_fn>(OSSL_FUNC_CIPHER_NEWCTX),
          found->find<OSSL_FUNC_cipher_dupctx_fn>(OSSL_FUNC_CIPHER_DUPCTX),
          found->find<OSSL_FUNC_cipher_freectx_fn>(OSSL_FUNC_CIPHER_FREECTX),
          found->find<OSSL_FUNC_cipher_encrypt_init_fn>(OSSL_FUNC_CIPHER_ENCRYPT_INIT),
          found->find<OSSL_FUNC_cipher_decrypt_init_fn>(OSSL_FUNC_CIPHER_DECRYPT_INIT),
          found->find<OSSL_FUNC_cipher_update_fn>(OSSL_FUNC_CIPHER_UPDATE),
          found->find<OSSL_FUNC_cipher_cipher_fn>(OSSL_FUNC_CIPHER_CIPHER),
          found->find<OSSL_FUNC_cipher_final_fn>(OSSL_FUNC_CIPHER_FINAL),
          found->find<OSSL_FUNC_cipher_get_ctx_params_fn>(OSSL_FUNC_CIPHER_GET_CTX_PARAMS),
          found->find<OSSL_FUNC_cipher_set_ctx_params_fn>(OSSL_FUNC_CIPHER_SET_CTX_PARAMS)};
}

OpenSslAead::OpenSslAead(const Algorithm& algorithm)
    : algorithm_(algorithm), calls_(find_calls(algorithm)), context_(calls_.make(calls_.provider)) {
  if (context_ == nullptr) throw std::bad_alloc();
}

OpenSslAead::OpenSslAead(const OpenSslAead& other)
    : algorithm_(other.algorithm_),
      calls_(other.calls_),
      context_(calls_.copy == nullptr ? nullptr : calls_.copy(other.context_)) {
  if (context_ == nullptr)
    fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL did not copy its context of {}", algorithm_.name);
}

void OpenSslAead::check(bool result) const {
  if (result) return;
  refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_INTERNAL, "OpenSSL's {} failed",
         algorithm_.name);
}

size_t OpenSslAead::tag_size() const {
  size_t size = 0;
  OSSL_PARAM params[] = {OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_AEAD_TAGLEN, &size), OSSL_PARAM_END};
  check(get(params));
  return size;
}

// OpenSSL gives a tag only when encrypting and takes one only when decrypting. An init without a
// key or IV changes the direction and nothing else.
size_t OpenSslAead::read_tag(Direction direction, kernels::Unit& tag) {
  const size_t size = tag_size();
  OSSL_PARAM params[] = {OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, &tag, size),
                         OSSL_PARAM_END};
  check(init(Direction::encrypt, {}, {}));
  const QuietErrors quiet;
  const bool has_one = get(params);
  check(init(direction, {}, {}));
  return has_one ? size : 0;
}

void OpenSslAead::plant_tag(Direction direction, const kernels::Unit& tag, size_t size) {
  // ChaCha20-Poly1305 lets a sealer choose a length beforehand, and reports it.
  const size_t chosen = direction == Direction::encrypt ? tag_size() : 0;
  Secret<kernels::Unit> copy = tag;
  const auto set_tag = [&](size_t length) {
    const OSSL_PARAM params[] = {
        OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, copy.w, length), OSSL_PARAM_END};
    check(set(params));
  };
  check(init(Direction::decrypt, {}, {}));
  set_tag(size);
  if (chosen != 0 && chosen < size) set_tag(chosen);
  check(init(direction, {}, {}));
}

void OpenSslAead::start(Direction direction, Bytes key, Bytes nonce) {
  check(init(direction, key, nonce));
}

void OpenSslAead::feed(Bytes in, uint8_t* out) {
  size_t written = 0;
  if (!in.empty())
    check(process(Entry::update, {in.data(), in.size()}, {out, in.size()}, &written));
}

kernels::Unit OpenSslAead::take_tag() {
  kernels::Unit tag = {};
  OSSL_PARAM params[] = {OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, &tag, sizeof tag),
                         OSSL_PARAM_END};
  size_t written = 0;
  check(init(Direction::encrypt, {}, {}) && finish(&written) && get(params));
  return tag;
}

}  // namespace gpucrypt
