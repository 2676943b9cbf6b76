// The engine's AEADs. Its controls become the parameters that EVP would send to a provider.
#include <openssl/core_names.h>
#include <openssl/params.h>

#include <utility>

#include "src/openssl/aead/context.h"
#include "src/openssl/engine/errors.h"
#include "src/openssl/engine/methods.h"

namespace gpucrypt::engine {
namespace {

// EVP starts this as zeros, and copies it bytewise.
struct State {
  AeadContext* aead;
  size_t iv_size;
};

State& state_of(const EVP_CIPHER_CTX* context) {
  return *static_cast<State*>(EVP_CIPHER_CTX_get_cipher_data(context));
}

int init(EVP_CIPHER_CTX* context, const uint8_t* key, const uint8_t* iv, int encrypting) {
  return guarded([&] {
    const State& state = state_of(context);
    return state.aead->init(encrypting != 0 ? Direction::encrypt : Direction::decrypt,
                            {key, key == nullptr ? 0 : state.aead->algorithm().key_size},
                            {iv, iv == nullptr ? 0 : state.iv_size});
  });
}

[[gnu::noinline]] int crypt_in_full(EVP_CIPHER_CTX* context, uint8_t* out, const uint8_t* in,
                                    size_t size) {
  const auto body = [&] {
    AeadContext& aead = *state_of(context).aead;
    size_t written = 0;
    const bool done =
        in == nullptr ? aead.finish(&written)
                      : aead.process(AeadContext::Entry::update, {in, size}, {out, size}, &written);
    return done ? static_cast<int>(written) : -1;
  };
  return guarded(body, -1);
}

int crypt(EVP_CIPHER_CTX* context, uint8_t* out, const uint8_t* in, size_t size) {
  AeadContext& aead = *state_of(context).aead;
  if (!aead.take_fast_path(out, size, in, size)) return crypt_in_full(context, out, in, size);
  size_t written = 0;
  const int result = aead.direct(AeadContext::Entry::update)(out, &written, size, in, size);
  return result > 0 ? static_cast<int>(written) : -1;
}

bool set_bytes(AeadContext& aead, const char* name, void* bytes, size_t size) {
  const OSSL_PARAM params[] = {OSSL_PARAM_octet_string(name, bytes, size), OSSL_PARAM_END};
  return aead.set_params(params);
}

bool get_bytes(AeadContext& aead, const char* name, void* bytes, size_t size) {
  OSSL_PARAM params[] = {OSSL_PARAM_octet_string(name, bytes, size), OSSL_PARAM_END};
  return aead.get_params(params);
}

bool set_iv_size(State& state, size_t size) {
  const OSSL_PARAM params[] = {OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_IVLEN, &size), OSSL_PARAM_END};
  if (!state.aead->set_params(params)) return false;
  state.iv_size = size;
  return true;
}

// Returns how much the record grows, or 0.
int start_record(AeadContext& aead, void* header, size_t size) {
  size_t growth = 0;
  OSSL_PARAM params[] = {OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_AEAD_TLS1_AAD_PAD, &growth),
                         OSSL_PARAM_END};
  const bool started =
      set_bytes(aead, OSSL_CIPHER_PARAM_AEAD_TLS1_AAD, header, size) && aead.get_params(params);
  return started ? static_cast<int>(growth) : 0;
}

int run_command(State& state, int command, int number, void* pointer) {
  AeadContext& aead = *state.aead;
  // -1 asks for the whole IV when it is fixed, and when it is generated.
  const auto size = static_cast<size_t>(number);
  switch (command) {
    case EVP_CTRL_GET_IVLEN:
      *static_cast<int*>(pointer) = static_cast<int>(state.iv_size);
      return 1;
    case EVP_CTRL_AEAD_SET_IVLEN:
      return number >= 0 && set_iv_size(state, size);
    case EVP_CTRL_AEAD_SET_IV_FIXED:
      return number >= -1 && set_bytes(aead, OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED, pointer, size);
    case EVP_CTRL_GCM_IV_GEN:
      return get_bytes(aead, OSSL_CIPHER_PARAM_AEAD_TLS1_GET_IV_GEN, pointer, std::max(number, 0));
    case EVP_CTRL_GCM_SET_IV_INV:
      return size <= state.iv_size &&
             set_bytes(aead, OSSL_CIPHER_PARAM_AEAD_TLS1_SET_IV_INV, pointer, size);
    case EVP_CTRL_AEAD_GET_TAG:
      return get_bytes(aead, OSSL_CIPHER_PARAM_AEAD_TAG, pointer, size);
    case EVP_CTRL_AEAD_SET_TAG:
      return set_bytes(aead, OSSL_CIPHER_PARAM_AEAD_TAG, pointer, size);
    case EVP_CTRL_AEAD_TLS1_AAD:
      return start_record(aead, pointer, size);
    case EVP_CTRL_AEAD_SET_MAC_KEY:
      return 1;
    default:
      return -1;
  }
}

int control(EVP_CIPHER_CTX* context, int command, int number, void* pointer) {
  return guarded([&] {
    State& state = state_of(context);
    if (command == EVP_CTRL_INIT) {
      const Algorithm& algorithm = algorithm_of(EVP_CIPHER_CTX_get_nid(context));
      delete std::exchange(state.aead, new AeadContext(algorithm, nullptr));
      state.iv_size = algorithm.iv_size;
      return 1;
    }
    if (command != EVP_CTRL_COPY) return run_command(state, command, number, pointer);
    State& copy = state_of(static_cast<EVP_CIPHER_CTX*>(pointer));
    copy.aead = nullptr;
    copy.aead = new AeadContext(*state.aead);
    return 1;
  });
}

int clean_up(EVP_CIPHER_CTX* context) {
  if (EVP_CIPHER_CTX_get_cipher_data(context) != nullptr)
    delete std::exchange(state_of(context).aead, nullptr);
  return 1;
}

}  // namespace

EVP_CIPHER* make_aead(const Algorithm& algorithm, int nid) {
  constexpr unsigned long flags = EVP_CIPH_FLAG_AEAD_CIPHER | EVP_CIPH_FLAG_CUSTOM_CIPHER |
                                  EVP_CIPH_CUSTOM_IV | EVP_CIPH_CUSTOM_IV_LENGTH |
                                  EVP_CIPH_CTRL_INIT;
  return make_method(algorithm, nid, flags, {init, crypt, control, clean_up, sizeof(State)});
}

}  // namespace gpucrypt::engine
