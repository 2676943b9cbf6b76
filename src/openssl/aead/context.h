// An AEAD in pieces, which behaves as a context of OpenSSL's default provider.
//
// It has one of those inside, which sees every init and parameter, the first AAD, and all TLS
// records, so the rules and errors are OpenSSL's. tag_substitution.h says how a message ends once
// it has moved away from there.
#pragma once

#include <openssl/types.h>

#include "src/crypto/aead/stream.h"

namespace gpucrypt {

// A call that returns false was refused by OpenSSL. After one that throws while working on a
// message, every such call throws until the next IV.
class AeadContext final : private AeadStream {
 public:
  using AeadStream::algorithm;
  using AeadStream::Entry;

  // IVs that the caller leaves to GCM come from the random generator of `library`.
  AeadContext(const Algorithm& algorithm, OSSL_LIB_CTX* library);

  // A null key or IV keeps the last one.
  bool init(Direction direction, Bytes key, Bytes iv, const OSSL_PARAM params[] = nullptr);

  bool get_params(OSSL_PARAM params[]);
  bool set_params(const OSSL_PARAM params[]);

  // As in a provider: `out.size` is the room, a null `out` means AAD, and a null `in` the end.
  bool process(Entry entry, const Input& in, const Output& out, size_t* written);

  // Whether direct() does all that process() would. If so the call has been counted, and the caller
  // must make it.
  bool take_fast_path(const uint8_t* out, size_t room, const uint8_t* in, size_t size) {
    return in != nullptr && out != nullptr && room >= size && !lacks_iv_ &&
           AeadStream::take_fast_path(size);
  }
  DirectCall direct(Entry entry) { return openssl_.direct(entry); }

  bool finish(size_t* written);

 private:
  bool openssl_manages_nonce() const { return algorithm_.aead->openssl_manages_nonce; }
  bool expects_gpu_memory() const override { return settings().gpu_pointers; }
  bool move_message() override;

  void restart();
  void abandon();
  bool get_next_iv(OSSL_PARAM params[]);
  void note_params(const OSSL_PARAM params[], bool accepted);
  bool read_nonce();
  void generate_missing_iv();
  void generate_iv_after(size_t fixed_size);

  template <class Ending>
  bool end_message(const Ending& ending);

  OSSL_LIB_CTX* library_;
  bool has_key_ = false;

  // GCM generates an IV if it is given none, and says so when asked.
  bool lacks_iv_;
  bool iv_was_generated_ = false;

  // Whether GCM has been given the fixed part of its IVs, so that it can make the others.
  bool counts_ivs_ = false;

  // ChaCha20-Poly1305 reports a tag length of 0 until the caller sets one. Substituting a tag sets
  // one too.
  bool hides_tag_size_ = false;

  // Of a moved message: the tag that OpenSSL's context arrives at.
  Secret<kernels::Unit> tag_without_data_;
};

}  // namespace gpucrypt
