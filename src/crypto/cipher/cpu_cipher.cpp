#include "src/crypto/cipher/cpu_cipher.h"

#include <openssl/params.h>

namespace gpucrypt {

std::unique_ptr<CpuCipher> CpuCipher::make(const CipherKey& key, const Position& position) {
  const Algorithm& algorithm = key.algorithm();
  const Algorithm& named = algorithm.variant_of != nullptr ? *algorithm.variant_of : algorithm;
  // The legacy provider has no XTS, and is slow to load.
  const Implementation* implementation =
      algorithm.mode.has_tweak() ? default_implementation(named) : openssl_implementation(named);
  if (implementation != nullptr) {
    auto cipher = std::make_unique<OpenSslCipher>(*implementation);
    if (const char* standard = algorithm.mode.xts_standard) {
      const OSSL_PARAM params[] = {
          OSSL_PARAM_construct_utf8_string(xts_standard_parameter, const_cast<char*>(standard), 0),
          OSSL_PARAM_END};
      cipher->context().check(cipher->context().set_params(params));
    }
    cipher->rekey(key, position);
    return cipher;
  }
  if (algorithm.needs_openssl)
    fail(GPUCRYPT_ERROR_ALGORITHM, "this OpenSSL lacks {}", algorithm.name);
  return (algorithm.mode.has_tweak() ? make_software_xts : make_software_cipher)(key, position);
}

size_t feed_back(const Algorithm& algorithm, Direction direction, Position& position,
                 const uint8_t* in, uint8_t* out, size_t size) {
  const size_t length = std::min(size, algorithm.iv_size - position.used);
  uint8_t* state = position.iv.data() + position.used;
  for (size_t i = 0; i < length; ++i) {
    const uint8_t given = in[i];
    out[i] = given ^ state[i];
    if (algorithm.mode.feedback == Feedback::ciphertext)
      state[i] = direction == Direction::encrypt ? out[i] : given;
  }
  position.used = (position.used + length) & (algorithm.iv_size - 1);
  return length;
}

void OpenSslCipher::rekey(const CipherKey& key, const Position& position) {
  direction_ = key.direction();
  start(key.bytes(), position);
}

void OpenSslCipher::start(Bytes key, const Position& position) {
  const Algorithm& algorithm = context_.algorithm();
  const Bytes iv = algorithm.iv_size == 0 ? Bytes() : Bytes(position.iv.data(), algorithm.iv_size);
  context_.check(context_.init(direction_, key, iv));
  unfinished_.iv = {};
  unfinished_.used = 0;
  if (position.used == 0) return;
  if (algorithm.mode.has_counter()) {
    Secret<std::array<uint8_t, 64>> skipped;
    return crypt(skipped.data(), skipped.data(), position.used);
  }
  unfinished_ = position;
}

void OpenSslCipher::crypt(const uint8_t* in, uint8_t* out, size_t size) {
  if (unfinished_.used != 0) return finish_block_and_crypt(in, out, size);
  size_t written = 0;
  context_.check(context_.process(OpenSslContext::Entry::cipher, in, size, out, size, &written));
}

[[gnu::noinline]] void OpenSslCipher::finish_block_and_crypt(const uint8_t* in, uint8_t* out,
                                                             size_t size) {
  const size_t done = feed_back(context_.algorithm(), direction_, unfinished_, in, out, size);
  if (unfinished_.used == 0) seek(Secret<Position>(unfinished_));
  if (done != size) crypt(in + done, out + done, size - done);
}

void OpenSslCipher::read_iv(Iv& iv) {
  if (unfinished_.used != 0) {
    iv = unfinished_.iv;
    return;
  }
  std::memcpy(iv.data(), running_iv(), context_.algorithm().iv_size);
}

DirectCall OpenSslCipher::direct() {
  if (unfinished_.used != 0) return {};
  // The first is the shorter way, but it would gather and pad blocks.
  return context_.direct(context_.algorithm().block_size == 1 ? OpenSslContext::Entry::update
                                                              : OpenSslContext::Entry::cipher);
}

const uint8_t* OpenSslCipher::running_iv() {
  if (running_iv_ == nullptr) running_iv_ = context_.find_running_iv();
  return running_iv_;
}

}  // namespace gpucrypt
