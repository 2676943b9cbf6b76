// An AEAD in pieces, which behaves as a context of OpenSSL's default provider.
//
// It has one of those inside, which sees every init and parameter, the first AAD, and all TLS
// records, so the rules and errors are OpenSSL's. OpenSSL hides the state of a message, so the
// route is settled at the first data: either OpenSSL keeps the message, or it moves to a Message.
// OpenSSL is then left with a message of AAD alone, and ends that with the moved message's result.
#pragma once

#include <optional>

#include "src/crypto/aead/message.h"
#include "src/crypto/aead/openssl_aead.h"
#include "src/runtime/memory/caller.h"

namespace gpucrypt {

// A call that returns false was refused by OpenSSL. After one that throws while working on a
// message, every such call throws until the next IV.
class AeadContext {
 public:
  using Entry = OpenSslAead::Entry;

  AeadContext(const Algorithm& algorithm, Caller caller)
      : algorithm_(algorithm), caller_(caller), openssl_(algorithm), stage_(first_stage()) {}

  const Algorithm& algorithm() const { return algorithm_; }

  // A null key or IV keeps the last one.
  bool init(Direction direction, Bytes key, Bytes iv, const OSSL_PARAM params[] = nullptr);

  bool get_params(OSSL_PARAM params[]);
  bool set_params(const OSSL_PARAM params[]);

  // As in a provider: `out.size` is the room, a null `out` means AAD, and a null `in` the end.
  [[gnu::always_inline]] bool process(Entry entry, const Input& in, const Output& out,
                                      size_t* written, const Order& order = {}) {
    if (!order.follow && take_shortcut(in, out)) return openssl_.process(entry, in, out, written);
    return process_in_full(entry, in, out, written, order);
  }

  bool finish(size_t* written);

 private:
  enum class Stage { movable, with_openssl, moved, failed };

  // GCM makes up an IV if it is given none.
  Stage first_stage() const { return is_gcm() ? Stage::movable : Stage::with_openssl; }
  bool is_gcm() const { return algorithm_.mode == Mode::gcm; }

  // Whether this is a little data that simply goes to OpenSSL. If so, it has been counted.
  [[gnu::always_inline]] bool take_shortcut(const Input& in, const Output& out) {
    const Settings& current = settings();
    const Shortcut& shortcut = current.shortcuts[algorithm_.index];
    const bool is_small_data = in.size != 0 && in.size < shortcut.below && in.size <= out.size &&
                               in.data != nullptr && out.data != nullptr && in.on_host() &&
                               out.on_host();
    const bool stays =
        stage_ == Stage::with_openssl ||
        (stage_ == Stage::movable && caller_ == Caller::evp && !current.gpu_pointers);
    if (!is_small_data || !stays || in.size > algorithm_.aead->longest_message - size_)
      return false;
    count_cpu(algorithm_, confined_.value_or(shortcut.reason), in.size);
    stage_ = Stage::with_openssl;
    if (!confined_) size_ += in.size;
    return true;
  }

  bool process_in_full(Entry entry, const Input& in, const Output& out, size_t* written,
                       const Order& order);
  void restart();
  void abandon();
  void note_params(const OSSL_PARAM params[], bool accepted);
  bool read_nonce();
  bool expects_gpu_memory() const;
  bool move_message();
  bool take_aad(Entry entry, const Input& aad, size_t* written, const Order& order);
  bool take_data(Entry entry, Input in, Output out, size_t* written, const Order& order);
  bool pass_on(Entry entry, const Input& in, const Output& out, size_t* written,
               const Order& order);
  void check_usable() const;

  template <class Step>
  bool failing_for_good(const Step& step);
  template <class Ending>
  bool end_message(const Ending& ending);

  const Algorithm& algorithm_;
  Caller caller_;
  OpenSslAead openssl_;
  Stage stage_;
  Direction direction_ = Direction::encrypt;
  uint64_t size_ = 0;

  // Set for good once the context is used in a way that only OpenSSL follows.
  std::optional<Reason> confined_;

  // Whether GCM has been given the fixed part of its IVs, so that it can make the others.
  bool counts_ivs_ = false;

  // What a movable message has been given. GCM's nonce is asked of OpenSSL when it is needed.
  Secret<std::array<uint8_t, 32>> key_;
  bool has_key_ = false;
  std::array<uint8_t, longest_nonce> nonce_{};
  size_t nonce_size_ = 0;
  std::string aad_;

  std::optional<Message> message_;
  Secret<kernels::Unit> tag_without_data_;
};

}  // namespace gpucrypt
