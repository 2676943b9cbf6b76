// One message of an AEAD, in pieces.
//
// OpenSSL hides the state of a message, so the route is settled at the first data: either OpenSSL
// keeps the message, or it moves to a Message. Until then OpenSSL is given the AAD, and a copy is
// held here.
#pragma once

#include <optional>
#include <string>

#include "src/crypto/aead/message.h"
#include "src/crypto/aead/openssl_aead.h"
#include "src/runtime/routing/fast_path.h"

namespace gpucrypt {

// After a call that throws while working on the message, every later one throws.
class AeadStream {
 public:
  // The sizes have been checked.
  AeadStream(const Algorithm& algorithm, Direction direction, Bytes key, Bytes nonce);
  AeadStream(const AeadStream&) = default;
  AeadStream& operator=(const AeadStream&) = delete;
  virtual ~AeadStream() = default;

  const Algorithm& algorithm() const { return algorithm_; }
  Direction direction() const { return direction_; }

  // Both block, and take buffers in any place. AAD comes first.
  void add_aad(const Input& aad, const Order& order);
  void update(const Input& in, const Output& out, const Order& order);

  // They end the message: the first when sealing, the second when opening.
  kernels::Unit take_tag();
  bool verify_tag(Bytes tag);

 protected:
  // The rest is for a front end whose callers drive OpenSSL's context themselves. Here, a call that
  // returns false was refused by OpenSSL.
  using Entry = OpenSslContext::Entry;
  enum class Stage { movable, with_openssl, moved, failed };

  AeadStream(const Algorithm& algorithm, Stage stage)
      : algorithm_(algorithm), openssl_(algorithm), stage_(stage) {}

  // A message that OpenSSL keeps could take later GPU memory only by way of the host.
  virtual bool expects_gpu_memory() const;

  // Makes the Message from `key_`, `nonce_` and the held AAD. False if OpenSSL must keep it.
  virtual bool move_message();

  // Whether this much data in host memory simply goes to OpenSSL. If so, it has been counted. The
  // first small data that is left to OpenSSL opens this path.
  bool take_fast_path(size_t size) {
    const bool may_stay = stage_ == Stage::movable || stage_ == Stage::with_openssl;
    if (!may_stay || size > algorithm_.aead->longest_message - size_ || !fast_path_.take(size))
      return false;
    stage_ = Stage::with_openssl;
    if (!openssl_only_) size_ += size;
    return true;
  }

  // Neither takes empty input.
  bool take_aad(Entry entry, const Input& aad, size_t* written, const Order& order);
  bool take_data(Entry entry, Input in, Output out, size_t* written, const Order& order);

  bool call_openssl(Entry entry, const Input& in, const Output& out, size_t* written) {
    return openssl_.process(entry, in.data, in.size, out.data, out.size, written);
  }

  // Returns what `step` does. If that throws, the message has failed.
  template <class Step>
  auto run_step(const Step& step) {
    check_usable();
    try {
      return step();
    } catch (const std::exception&) {
      stage_ = Stage::failed;
      message_.reset();
      throw;
    }
  }

  const Algorithm& algorithm_;
  OpenSslAead openssl_;
  Stage stage_;
  Direction direction_ = Direction::encrypt;
  uint64_t size_ = 0;

  // Set for good once OpenSSL's context is used in a way that only OpenSSL follows.
  std::optional<Reason> openssl_only_;

  // What a movable message has been given.
  Secret<std::array<uint8_t, 32>> key_;
  std::array<uint8_t, longest_nonce> nonce_{};
  size_t nonce_size_ = 0;
  std::string aad_;

  std::optional<Message> message_;
  FastPath fast_path_;

 private:
  void check_usable() const;
  bool pass_to_openssl(Entry entry, const Input& in, const Output& out, size_t* written,
                       const Order& order);
};

}  // namespace gpucrypt
