// The provider's ciphers without authentication.
#include <openssl/proverr.h>

#include "src/openssl/provider/cipher_context.h"
#include "src/runtime/memory/copy.h"

namespace gpucrypt::provider {
namespace {

CipherContext& context_at(void* address) { return *static_cast<CipherContext*>(address); }

void* new_context(const Algorithm& algorithm, void* provider) {
  const Context& owner = *static_cast<Context*>(provider);
  return owner.guarded([&] { return new CipherContext(owner, algorithm); });
}

template <Direction Way>
int init(void* address, const uint8_t* key, size_t key_size, const uint8_t* iv, size_t iv_size,
         const OSSL_PARAM params[]) {
  CipherContext& context = context_at(address);
  return context.provider.guarded([&] {
    const Algorithm& algorithm = context.algorithm();
    if (algorithm.iv_size == 0) iv = nullptr;
    if (iv != nullptr) check_iv_size(algorithm, iv_size);
    context.cipher.init(Way, key, used_key_size(algorithm, key_size), iv);
    if (key != nullptr) context.key_size = key_size;
    const CipherStream& stream = context.cipher.stream();
    if (context.tls != nullptr && stream.has_key())
      context.tls->rekey(stream.key(), stream.position());
    return params == nullptr ? 1 : set_parameters(context, params);
  });
}

void check_present(const uint8_t* in, size_t in_size, const uint8_t* out, size_t out_size) {
  if ((in == nullptr && in_size != 0) || (out == nullptr && out_size != 0)) {
    refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_ARGUMENT, "a buffer is null");
  }
}

[[gnu::noinline]] int update_in_full(CipherContext& context, uint8_t* out, size_t* written,
                                     size_t room, const uint8_t* in, size_t size) {
  return context.provider.guarded([&] {
    if (context.tls != nullptr) {
      count_cpu(context.algorithm(), Reason::tls, size);
      return context.tls->context().direct(OpenSslContext::Entry::update)(out, written, room, in,
                                                                          size);
    }
    const size_t out_size = context.cipher.output_size(size);
    check_room(room, out_size);
    check_present(in, size, out, out_size);
    update_cipher(context.cipher, evp_buffer(in, size), evp_buffer(out, out_size));
    *written = out_size;
    return 1;
  });
}

int update(void* address, uint8_t* out, size_t* written, size_t room, const uint8_t* in,
           size_t size) {
  CipherContext& context = context_at(address);
  if (in != nullptr && context.tls == nullptr && out != nullptr && room >= size &&
      context.cipher.take_fast_path(size))
    return context.cipher.stream().direct()(out, written, room, in, size);
  return update_in_full(context, out, written, room, in, size);
}

int finish(void* address, uint8_t* out, size_t* written, size_t room) {
  CipherContext& context = context_at(address);
  return context.provider.guarded([&] {
    if (context.tls != nullptr && context.algorithm().block_size != 1) {
      refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_STATE,
             "a TLS record has no final call");
    }
    const Input last = context.cipher.finish();
    check_room(room, last.size);
    check_present(nullptr, 0, out, last.size);
    copy_bytes(last, evp_buffer(out, last.size));
    *written = last.size;
    return 1;
  });
}

[[gnu::noinline]] int crypt_in_full(CipherContext& context, uint8_t* out, size_t* written,
                                    size_t room, const uint8_t* in, size_t size) {
  return context.provider.guarded([&] {
    check_room(room, size);
    check_present(in, size, out, size);
    update_cipher(context.cipher.stream(), evp_buffer(in, size), evp_buffer(out, size));
    *written = size;
    return 1;
  });
}

// EVP_Cipher: no padding and no gathering.
int crypt(void* address, uint8_t* out, size_t* written, size_t room, const uint8_t* in,
          size_t size) {
  CipherContext& context = context_at(address);
  CipherStream& stream = context.cipher.stream();
  if (in != nullptr && out != nullptr && room >= size && stream.take_fast_path(size))
    return stream.direct()(out, written, room, in, size);
  return crypt_in_full(context, out, written, room, in, size);
}

}  // namespace

Functions cipher_functions(const Algorithm& algorithm) {
  Functions functions = {bound_entry<new_context>(OSSL_FUNC_CIPHER_NEWCTX, algorithm),
                         entry(OSSL_FUNC_CIPHER_DUPCTX, copy_context<CipherContext>),
                         entry(OSSL_FUNC_CIPHER_FREECTX, free_context<CipherContext>),
                         entry(OSSL_FUNC_CIPHER_ENCRYPT_INIT, init<Direction::encrypt>),
                         entry(OSSL_FUNC_CIPHER_DECRYPT_INIT, init<Direction::decrypt>),
                         entry(OSSL_FUNC_CIPHER_UPDATE, update),
                         entry(OSSL_FUNC_CIPHER_FINAL, finish),
                         entry(OSSL_FUNC_CIPHER_CIPHER, crypt)};
  add_parameter_functions(algorithm, functions);
  return functions;
}

}  // namespace gpucrypt::provider
