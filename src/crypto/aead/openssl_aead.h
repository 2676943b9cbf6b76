// A context of one of the default provider's AEADs.
#pragma once

#include <openssl/core_dispatch.h>

#include "src/base/quiet_errors.h"
#include "src/crypto/aead/scheme.h"

namespace gpucrypt {

class OpenSslAead {
 public:
  // A provider's `update` and its `cipher`, which differ only on empty input.
  enum class Entry { update, cipher };

  explicit OpenSslAead(const Algorithm& algorithm);

  // Throws where OpenSSL is too old to copy its own.
  OpenSslAead(const OpenSslAead& other);
  OpenSslAead& operator=(const OpenSslAead&) = delete;
  ~OpenSslAead() { calls_.free(context_); }

  // ---- OpenSSL's own entry points. A failure may leave errors on its queue. ----

  bool init(Direction direction, Bytes key, Bytes iv, const OSSL_PARAM params[] = nullptr) {
    return (direction == Direction::encrypt ? calls_.encrypt_init : calls_.decrypt_init)(
               context_, key.data(), key.size(), iv.data(), iv.size(), params) > 0;
  }

  bool process(Entry entry, const Input& in, const Output& out, size_t* written) {
    return (entry == Entry::update ? calls_.update : calls_.cipher)(context_, out.data, written,
                                                                    out.size, in.data, in.size) > 0;
  }

  bool finish(size_t* written) { return calls_.final(context_, nullptr, written, 0) > 0; }
  bool get(OSSL_PARAM params[]) const { return calls_.get(context_, params) > 0; }
  bool set(const OSSL_PARAM params[]) { return calls_.set(context_, params) > 0; }

  // The tag that the context holds, in either direction; none is 0 bytes.
  size_t read_tag(Direction direction, kernels::Unit& tag);

  // Makes the context hold a tag, in either direction.
  void plant_tag(Direction direction, const kernels::Unit& tag, size_t size);

  // ---- For whole messages that are known to be in order. These throw. ----

  // An empty key keeps the last one.
  void start(Direction direction, Bytes key, Bytes nonce);

  // With a null `out`, this is AAD.
  void feed(Bytes in, uint8_t* out);

  // Ends the message. The tag is the right one when decrypting too.
  kernels::Unit take_tag();

 private:
  struct Calls {
    void* provider;
    OSSL_FUNC_cipher_newctx_fn* make;
    OSSL_FUNC_cipher_dupctx_fn* copy;
    OSSL_FUNC_cipher_freectx_fn* free;
    OSSL_FUNC_cipher_encrypt_init_fn* encrypt_init;
    OSSL_FUNC_cipher_decrypt_init_fn* decrypt_init;
    OSSL_FUNC_cipher_update_fn* update;
    OSSL_FUNC_cipher_cipher_fn* cipher;
    OSSL_FUNC_cipher_final_fn* final;
    OSSL_FUNC_cipher_get_ctx_params_fn* get;
    OSSL_FUNC_cipher_set_ctx_params_fn* set;
  };

  static Calls find_calls(const Algorithm& algorithm);
  void check(bool result) const;
  size_t tag_size() const;

  const Algorithm& algorithm_;
  Calls calls_;
  void* context_;
};

}  // namespace gpucrypt
