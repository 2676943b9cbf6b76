// A context of one of OpenSSL's own ciphers, AEADs or hashes.
#pragma once

#include <span>

#include "kernels/modes/block_cipher.h"
#include "src/crypto/cpu/implementation.h"

namespace gpucrypt {

// One of a context's entry points for data, to be called with nothing in between. It returns what
// OpenSSL does, so a front end can end with a jump to it.
struct DirectCall {
  OSSL_FUNC_cipher_update_fn* function = nullptr;
  void* context = nullptr;

  int operator()(uint8_t* out, size_t* written, size_t room, const uint8_t* in, size_t size) const {
    return function(context, out, written, room, in, size);
  }
};

// A call that returns false was refused by OpenSSL, which may have left an error on its queue.
class OpenSslContext {
 public:
  // A provider's `update`, which EVP_CipherUpdate() calls, and its `cipher`, for EVP_Cipher().
  enum class Entry { update, cipher };

  explicit OpenSslContext(const Implementation& implementation);

  // Both throw where OpenSSL is too old to copy its own. Assignment keeps the algorithm.
  OpenSslContext(const OpenSslContext& other);
  OpenSslContext& operator=(const OpenSslContext& other);
  ~OpenSslContext() { calls_.free_context(context_); }

  const Algorithm& algorithm() const { return *calls_.algorithm; }

  // Throws unless a call succeeded.
  void check(bool succeeded) const {
    if (!succeeded) throw_failure();
  }

  // ---- Ciphers and AEADs. A null key or IV keeps the last one. ----

  bool init(kernels::Direction direction, std::span<const uint8_t> key,
            std::span<const uint8_t> iv) {
    return (direction == kernels::Direction::encrypt ? calls_.encrypt_init : calls_.decrypt_init)(
               context_, key.data(), key.size(), iv.data(), iv.size(), nullptr) > 0;
  }

  DirectCall direct(Entry entry) {
    return {entry == Entry::update ? calls_.update : calls_.cipher, context_};
  }

  bool process(Entry entry, const uint8_t* in, size_t size, uint8_t* out, size_t room,
               size_t* written) {
    return direct(entry)(out, written, room, in, size) > 0;
  }

  // Where the context keeps its running IV, for as long as it lasts.
  const uint8_t* find_running_iv() const;

  // ---- Hashes. The last three need an OpenSSL that has them for the hash. ----

  bool digest_init() { return calls_.digest_init(context_, nullptr) > 0; }
  int digest_update(const uint8_t* in, size_t size) {
    return calls_.digest_update(context_, in, size);
  }
  bool squeeze(uint8_t* out, size_t size);
  bool serialize(uint8_t* out, size_t* size) const;
  bool deserialize(std::span<const uint8_t> state);

  // ---- All. ----

  bool finish(uint8_t* out, size_t room, size_t* written) {
    return calls_.finish(context_, out, written, room) > 0;
  }

  bool get_params(OSSL_PARAM params[]) const { return calls_.get_params(context_, params) > 0; }
  bool set_params(const OSSL_PARAM params[]) { return calls_.set_params(context_, params) > 0; }

  // One parameter. get_size() throws if it is refused.
  bool get_bytes(const char* name, void* bytes, size_t size) const;
  bool set_bytes(const char* name, const void* bytes, size_t size);
  size_t get_size(const char* name) const;
  bool set_size(const char* name, size_t size);

 private:
  [[noreturn]] void throw_failure() const;
  void* duplicate() const;

  const Implementation& calls_;
  void* context_;
};

}  // namespace gpucrypt
