// The provider's AEADs. What they say about themselves comes straight from the default provider's.
#include "src/openssl/aead/context.h"
#include "src/openssl/buffers.h"
#include "src/openssl/provider/context.h"

namespace gpucrypt::provider {
namespace {

struct State {
  const Context& provider;
  AeadContext aead;
};

// Runs `body` on the AEAD at a context's address.
template <class Body>
int with_aead(void* address, Body&& body) {
  State& state = *static_cast<State*>(address);
  return state.provider.guarded([&] { return body(state.aead) ? 1 : 0; });
}

void* new_context(const Algorithm& algorithm, void* provider) {
  const Context& owner = *static_cast<Context*>(provider);
  return owner.guarded([&] { return new State{owner, {algorithm, owner.library}}; });
}

template <Direction Way>
int init(void* address, const uint8_t* key, size_t key_size, const uint8_t* iv, size_t iv_size,
         const OSSL_PARAM params[]) {
  return with_aead(address, [&](AeadContext& aead) {
    return aead.init(Way, {key, key_size}, {iv, iv_size}, params);
  });
}

template <AeadContext::Entry Entry>
[[gnu::noinline]] int process_in_full(void* address, uint8_t* out, size_t* written, size_t room,
                                      const uint8_t* in, size_t size) {
  return with_aead(address, [&](AeadContext& aead) {
    return aead.process(Entry, evp_buffer(in, size), evp_buffer(out, std::min(room, size)),
                        written);
  });
}

template <AeadContext::Entry Entry>
int process(void* address, uint8_t* out, size_t* written, size_t room, const uint8_t* in,
            size_t size) {
  AeadContext& aead = static_cast<State*>(address)->aead;
  if (aead.take_fast_path(out, room, in, size))
    return aead.direct(Entry)(out, written, room, in, size);
  return process_in_full<Entry>(address, out, written, room, in, size);
}

int finish(void* address, uint8_t* /*out*/, size_t* written, size_t /*room*/) {
  return with_aead(address, [&](AeadContext& aead) { return aead.finish(written); });
}

int get_params(void* address, OSSL_PARAM params[]) {
  return with_aead(address, [&](AeadContext& aead) { return aead.get_params(params); });
}

int set_params(void* address, const OSSL_PARAM params[]) {
  return with_aead(address, [&](AeadContext& aead) { return aead.set_params(params); });
}

}  // namespace

Functions aead_functions(const Algorithm& algorithm) {
  Functions functions = {bound_entry<new_context>(OSSL_FUNC_CIPHER_NEWCTX, algorithm),
                         entry(OSSL_FUNC_CIPHER_DUPCTX, copy_context<State>),
                         entry(OSSL_FUNC_CIPHER_FREECTX, free_context<State>),
                         entry(OSSL_FUNC_CIPHER_ENCRYPT_INIT, init<Direction::encrypt>),
                         entry(OSSL_FUNC_CIPHER_DECRYPT_INIT, init<Direction::decrypt>),
                         entry(OSSL_FUNC_CIPHER_UPDATE, process<AeadContext::Entry::update>),
                         entry(OSSL_FUNC_CIPHER_CIPHER, process<AeadContext::Entry::cipher>),
                         entry(OSSL_FUNC_CIPHER_FINAL, finish),
                         entry(OSSL_FUNC_CIPHER_GET_CTX_PARAMS, get_params),
                         entry(OSSL_FUNC_CIPHER_SET_CTX_PARAMS, set_params)};
  // These give constants, and look at no context.
  for (const int id :
       {OSSL_FUNC_CIPHER_GET_PARAMS, OSSL_FUNC_CIPHER_GETTABLE_PARAMS,
        OSSL_FUNC_CIPHER_GETTABLE_CTX_PARAMS, OSSL_FUNC_CIPHER_SETTABLE_CTX_PARAMS}) {
    functions.push_back({id, default_implementation(algorithm)->find<void()>(id)});
  }
  return functions;
}

}  // namespace gpucrypt::provider
