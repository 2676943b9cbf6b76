#include "src/crypto/cipher/cpu_cipher.h"

#include <openssl/core_names.h>
#include <openssl/params.h>
#include <openssl/proverr.h>

namespace gpucrypt {

std::unique_ptr<CpuCipher> CpuCipher::make(const CipherKey& key, const Position& position) {
  const Algorithm& algorithm = key.algorithm();
  if (const Implementation* implementation = openssl_implementation(algorithm)) {
    auto cipher = std::make_unique<OpenSslCipher>(*implementation, algorithm);
    cipher->rekey(key, position);
    return cipher;
  }
  if (algorithm.needs_openssl)
    fail(GPUCRYPT_ERROR_ALGORITHM, "this OpenSSL lacks {}", algorithm.name);
  return make_software_cipher(key, position);
}

size_t feed_back(const Algorithm& algorithm, Direction direction, Position& position,
                 const uint8_t* in, uint8_t* out, size_t size) {
  const size_t length = std::min(size, algorithm.iv_size - position.used);
  uint8_t* state = position.iv.data() + position.used;
  for (size_t i = 0; i < length; ++i) {
    const uint8_t given = in[i];
    out[i] = given ^ state[i];
    if (algorithm.mode == Mode::cfb) state[i] = direction == Direction::encrypt ? out[i] : given;
  }
  position.used = (position.used + length) & (algorithm.iv_size - 1);
  return length;
}

OpenSslCipher::OpenSslCipher(const Implementation& implementation, const Algorithm& algorithm)
    : implementation_(implementation),
      algorithm_(algorithm),
      cipher_(implementation.find<OSSL_FUNC_cipher_cipher_fn>(OSSL_FUNC_CIPHER_CIPHER)),
      context_(implementation.find<OSSL_FUNC_cipher_newctx_fn>(OSSL_FUNC_CIPHER_NEWCTX)(
          implementation.provider_context)) {
  if (context_ == nullptr) throw std::bad_alloc();
}

OpenSslCipher::~OpenSslCipher() {
  implementation_.find<OSSL_FUNC_cipher_freectx_fn>(OSSL_FUNC_CIPHER_FREECTX)(context_);
}

std::unique_ptr<OpenSslCipher> OpenSslCipher::duplicate() const {
  auto copy = std::make_unique<OpenSslCipher>(implementation_, algorithm_);
  void* context =
      implementation_.find<OSSL_FUNC_cipher_dupctx_fn>(OSSL_FUNC_CIPHER_DUPCTX)(context_);
  if (context == nullptr) throw std::bad_alloc();
  implementation_.find<OSSL_FUNC_cipher_freectx_fn>(OSSL_FUNC_CIPHER_FREECTX)(copy->context_);
  copy->context_ = context;
  copy->init_ = init_;
  return copy;
}

inline void OpenSslCipher::check(int result) const {
  if (result != 1) {
    refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_INTERNAL, "OpenSSL's {} failed",
           algorithm_.name);
  }
}

void OpenSslCipher::rekey(const CipherKey& key, const Position& position) {
  direction_ = key.direction();
  init_ = implementation_.find<OSSL_FUNC_cipher_encrypt_init_fn>(
      key.direction() == Direction::encrypt ? OSSL_FUNC_CIPHER_ENCRYPT_INIT
                                            : OSSL_FUNC_CIPHER_DECRYPT_INIT);
  start(key.bytes(), position);
}

void OpenSslCipher::start(Bytes key, const Position& position) {
  const size_t iv_size = algorithm_.iv_size;
  check(init_(context_, key.data(), key.size(), iv_size == 0 ? nullptr : position.iv.data(),
              iv_size, nullptr));
  unfinished_.iv = {};
  unfinished_.used = 0;
  if (position.used == 0) return;
  if (is_counter_mode(algorithm_.mode)) {
    Secret<std::array<uint8_t, 64>> skipped;
    return crypt(skipped.data(), skipped.data(), position.used);
  }
  unfinished_ = position;
}

void OpenSslCipher::crypt(const uint8_t* in, uint8_t* out, size_t size) {
  if (unfinished_.used != 0) return finish_block_and_crypt(in, out, size);
  size_t written = 0;
  check(cipher_(context_, out, &written, size, in, size));
}

[[gnu::noinline]] void OpenSslCipher::finish_block_and_crypt(const uint8_t* in, uint8_t* out,
                                                             size_t size) {
  const size_t done = feed_back(algorithm_, direction_, unfinished_, in, out, size);
  if (unfinished_.used == 0) seek(Secret<Position>(unfinished_));
  if (done != size) crypt(in + done, out + done, size - done);
}

void OpenSslCipher::read_iv(Iv& iv) {
  if (unfinished_.used != 0) {
    iv = unfinished_.iv;
    return;
  }
  OSSL_PARAM params[] = {
      OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_UPDATED_IV, iv.data(), algorithm_.iv_size),
      OSSL_PARAM_END};
  check(get_params(params));
}

int OpenSslCipher::get_params(OSSL_PARAM params[]) const {
  return implementation_.find<OSSL_FUNC_cipher_get_ctx_params_fn>(OSSL_FUNC_CIPHER_GET_CTX_PARAMS)(
      context_, params);
}

int OpenSslCipher::set_params(const OSSL_PARAM params[]) {
  return implementation_.find<OSSL_FUNC_cipher_set_ctx_params_fn>(OSSL_FUNC_CIPHER_SET_CTX_PARAMS)(
      context_, params);
}

int OpenSslCipher::update(const uint8_t* in, size_t size, uint8_t* out, size_t* written,
                          size_t room) {
  return implementation_.find<OSSL_FUNC_cipher_update_fn>(OSSL_FUNC_CIPHER_UPDATE)(
      context_, out, written, room, in, size);
}

}  // namespace gpucrypt
