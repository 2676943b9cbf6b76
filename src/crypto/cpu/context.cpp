#include "src/crypto/cpu/context.h"

#include <openssl/core_names.h>
#include <openssl/params.h>
#include <openssl/proverr.h>

#include <utility>

#include "src/crypto/cpu/refusal.h"

namespace gpucrypt {

OpenSslContext::OpenSslContext(const Implementation& implementation)
    : calls_(implementation), context_(calls_.new_context(calls_.provider_context)) {
  if (context_ == nullptr) throw std::bad_alloc();
}

OpenSslContext::OpenSslContext(const OpenSslContext& other)
    : calls_(other.calls_), context_(other.duplicate()) {}

OpenSslContext& OpenSslContext::operator=(const OpenSslContext& other) {
  if (this == &other) return *this;
  if (calls_.copy != nullptr) {
    calls_.copy(context_, other.context_);
  } else {
    calls_.free_context(std::exchange(context_, other.duplicate()));
  }
  return *this;
}

void* OpenSslContext::duplicate() const {
  void* copy = calls_.duplicate == nullptr ? nullptr : calls_.duplicate(context_);
  if (copy == nullptr)
    fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL did not copy its context of {}", algorithm().name);
  return copy;
}

void OpenSslContext::throw_failure() const {
  refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_INTERNAL, "OpenSSL's {} failed",
         algorithm().name);
}

const uint8_t* OpenSslContext::find_running_iv() const {
  void* iv = nullptr;
  OSSL_PARAM params[] = {
      OSSL_PARAM_octet_ptr(OSSL_CIPHER_PARAM_UPDATED_IV, &iv, algorithm().iv_size), OSSL_PARAM_END};
  check(get_params(params) && iv != nullptr);
  return static_cast<const uint8_t*>(iv);
}

bool OpenSslContext::squeeze(uint8_t* out, size_t size) {
  size_t written = 0;
  return calls_.squeeze != nullptr && calls_.squeeze(context_, out, &written, size) > 0;
}

bool OpenSslContext::serialize(uint8_t* out, size_t* size) const {
  return calls_.serialize != nullptr && calls_.serialize(context_, out, size) > 0;
}

bool OpenSslContext::deserialize(std::span<const uint8_t> state) {
  return calls_.deserialize != nullptr &&
         calls_.deserialize(context_, state.data(), state.size()) > 0;
}

bool OpenSslContext::get_bytes(const char* name, void* bytes, size_t size) const {
  OSSL_PARAM params[] = {OSSL_PARAM_octet_string(name, bytes, size), OSSL_PARAM_END};
  return get_params(params);
}

bool OpenSslContext::set_bytes(const char* name, const void* bytes, size_t size) {
  const OSSL_PARAM params[] = {OSSL_PARAM_octet_string(name, const_cast<void*>(bytes), size),
                               OSSL_PARAM_END};
  return set_params(params);
}

size_t OpenSslContext::get_size(const char* name) const {
  size_t size = 0;
  OSSL_PARAM params[] = {OSSL_PARAM_size_t(name, &size), OSSL_PARAM_END};
  check(get_params(params));
  return size;
}

bool OpenSslContext::set_size(const char* name, size_t size) {
  const OSSL_PARAM params[] = {OSSL_PARAM_size_t(name, &size), OSSL_PARAM_END};
  return set_params(params);
}

}  // namespace gpucrypt
