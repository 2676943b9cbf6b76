// A message in pieces, for every hash and every front end.
#pragma once

#include "src/crypto/hash/openssl_hash.h"
#include "src/crypto/hash/source.h"
#include "src/crypto/hash/stream.h"
#include "src/runtime/routing/fast_path.h"

namespace gpucrypt {

// Throws unless the hash gives digests of this size.
void check_digest_size(const Algorithm& algorithm, size_t size);

// OpenSSL hides a hash's state, so the first bytes decide whether a message is OpenSSL's or ours.
// After a failure, or the digest, every call but restart() throws.
class Hasher {
 public:
  explicit Hasher(const Algorithm& algorithm) : algorithm_(algorithm) {}
  // A message that has begun in another way than the usual one, such as under a key.
  Hasher(const Algorithm& algorithm, std::unique_ptr<HashStream> begun)
      : algorithm_(algorithm), stage_(Stage::on_stream), stream_(std::move(begun)) {}
  Hasher(const Hasher& other);

  // From a message of the same hash.
  Hasher& operator=(const Hasher& other);

  const Algorithm& algorithm() const { return algorithm_; }

  void restart() {
    stream_.reset();
    stage_ = Stage::fresh;
  }

  // Both block, and take buffers in any place. The digest's size has been checked.
  void update(const Input& in, const Order& order = {}) {
    if (stage_ != Stage::on_openssl || !in.on_host() || order.follow)
      return route_update(in, order);
    if (!take_fast_path(in.size)) count_and_open_fast_path(in.size);
    openssl_.update(in.data, in.size);
  }
  void finish(const Output& digest, const Order& order = {});

  // Whether an update of host memory needs nothing but update_directly(), which returns what
  // OpenSSL does. If so it has been counted. A message's second update opens this path.
  bool take_fast_path(size_t size) { return stage_ == Stage::on_openssl && fast_path_.take(size); }
  int update_directly(const uint8_t* in, size_t size) {
    return openssl_.context().digest_update(in, size);
  }

  // In place of finish(), for an extendable output: its next bytes, as often as needed.
  void squeeze(const Output& out);

  // Whether an update of this size may reach a device, so that its buffer is worth locating.
  bool may_use_device(size_t size) const {
    if (stage_ == Stage::on_openssl) return false;
    const Settings& current = settings();
    return size >= current.shortcuts[algorithm_.index].below &&
           (stream_ != nullptr || algorithm_.hash->tree != nullptr ||
            current.policy == Policy::gpu);
  }

  // As update(), with the first `size` bytes of a source.
  void update_from(const HashSource& source, uint64_t size);

  // For a hash that OpenSSL can serialize: a copy of the message on OpenSSL's code, and going on
  // from such a message.
  OpenSslHash to_openssl() const;
  void resume_from(const OpenSslHash& message);

 private:
  enum class Stage { fresh, on_openssl, on_stream, squeezing, finished, failed };

  void begin(size_t first_size);
  void check_not_ended() const;
  Stage enter(size_t size);
  void count_and_open_fast_path(size_t size);
  void route_update(const Input& in, const Order& order);
  void update_openssl(const Input& in, const Order& order);

  const Algorithm& algorithm_;
  Stage stage_ = Stage::fresh;
  Reason reason_ = Reason::serial;
  OpenSslHash openssl_;
  std::unique_ptr<HashStream> stream_;
  FastPath fast_path_;  // counts for `reason_`
};

}  // namespace gpucrypt
