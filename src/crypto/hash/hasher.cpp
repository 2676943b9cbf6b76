#include "src/crypto/hash/hasher.h"

#include <utility>

#include "src/crypto/hash/digest_memory.h"
#include "src/crypto/hash/serial_stream.h"
#include "src/crypto/hash/tree_hash.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"

namespace gpucrypt {
namespace {

// Why a serial message that starts with so many bytes is OpenSSL's, if it is.
std::optional<Reason> why_openssl(const Settings& current, const Algorithm& algorithm,
                                  size_t size) {
  const Shortcut& shortcut = current.shortcuts[algorithm.index];
  if (shortcut.reason == Reason::disabled) return Reason::disabled;
  if (current.policy != Policy::gpu) return Reason::serial;
  if (size < shortcut.below) return Reason::begun_on_cpu;
  return device_ban();
}

}  // namespace

void check_digest_size(const Algorithm& algorithm, size_t size) {
  if (size != algorithm.digest_size && !algorithm.hash->is_extendable) {
    fail(GPUCRYPT_ERROR_LENGTH, "{} gives a digest of {} bytes, not {}", algorithm.name,
         algorithm.digest_size, size);
  }
}

Hasher::Hasher(const Hasher& other)
    : algorithm_(other.algorithm_),
      stage_(other.stage_),
      reason_(other.reason_),
      openssl_(other.openssl_),
      stream_(other.stream_ != nullptr ? other.stream_->clone() : nullptr) {}

Hasher& Hasher::operator=(const Hasher& other) {
  if (this == &other) return *this;
  stage_ = Stage::failed;
  openssl_ = other.openssl_;
  stream_ = other.stream_ != nullptr ? other.stream_->clone() : nullptr;
  reason_ = other.reason_;
  fast_path_ = other.fast_path_;
  stage_ = other.stage_;
  return *this;
}

void Hasher::begin(size_t first_size) {
  const Settings& current = settings();
  current.raise_error();
  if (const TreeHash* tree = algorithm_.hash->tree) {
    stream_ = tree->begin(&algorithm_);
  } else if (const auto reason = why_openssl(current, algorithm_, first_size)) {
    if (std::exchange(reason_, *reason) != *reason) fast_path_.close();
    openssl_.start(algorithm_);
  } else {
    stream_ = std::make_unique<SerialStream>(algorithm_);
  }
  stage_ = stream_ != nullptr ? Stage::on_stream : Stage::on_openssl;
}

inline void Hasher::check_not_ended() const {
  if (stage_ == Stage::failed) fail(GPUCRYPT_ERROR_STATE, "an earlier call on this message failed");
  if (stage_ == Stage::finished || stage_ == Stage::squeezing)
    fail(GPUCRYPT_ERROR_STATE, "the message has already ended");
}

// Leaves the message failed, until the caller has succeeded and says otherwise.
Hasher::Stage Hasher::enter(size_t size) {
  check_not_ended();
  const Stage stage = std::exchange(stage_, Stage::failed);
  if (stage != Stage::fresh) return stage;
  begin(size);
  return std::exchange(stage_, Stage::failed);
}

void Hasher::count_and_open_fast_path(size_t size) {
  count_cpu(algorithm_, reason_, size);
  fast_path_.open(settings(), algorithm_, reason_, SIZE_MAX);
}

void Hasher::route_update(const Input& in, const Order& order) {
  if (in.size == 0 && stage_ == Stage::fresh) return;
  const Stage stage = enter(in.size);
  if (stage == Stage::on_openssl) {
    update_openssl(in, blocking(order));
  } else {
    stream_->update(in, blocking(order));
  }
  stage_ = stage;
}

void Hasher::update_from(const HashSource& source, uint64_t size) {
  if (size == 0) return route_update({}, {});
  const Stage stage = enter(size);
  if (stage == Stage::on_openssl) {
    read_in_pieces(source, 0, size, mib, [this](const uint8_t* piece, size_t length) {
      update_openssl({piece, length}, {});
    });
  } else {
    stream_->update_from(source, size);
  }
  stage_ = stage;
}

// A core hashes one stream many times faster than a GPU thread, even with the copy.
void Hasher::update_openssl(const Input& in, const Order& order) {
  if (in.on_host()) {
    if (order.follow) wait_for_turn(order, {});
    openssl_.update(in.data, in.size);
  } else {
    fetch_in_pieces(in, order, [this](size_t /*offset*/, const Output& piece) {
      openssl_.update(piece.data, piece.size);
      return true;
    });
  }
  count_cpu(algorithm_, reason_, in.size);
}

void Hasher::finish(const Output& digest, const Order& order) {
  const Stage stage = enter(0);
  write_from_host(digest, blocking(order), [&](uint8_t* to) {
    if (stage == Stage::on_openssl) return openssl_.finish(to, digest.size);
    stream_->finish(to, digest.size);
  });
  stream_.reset();
  stage_ = Stage::finished;
}

void Hasher::squeeze(const Output& out) {
  if (stage_ != Stage::squeezing) enter(0);
  stage_ = Stage::failed;
  write_from_host(out, {}, [&](uint8_t* to) {
    stream_ != nullptr ? stream_->squeeze(to, out.size) : openssl_.squeeze(to, out.size);
  });
  stage_ = Stage::squeezing;
}

OpenSslHash Hasher::to_openssl() const {
  if (stage_ != Stage::squeezing) check_not_ended();
  if (stream_ != nullptr) return static_cast<const SerialStream&>(*stream_).to_openssl();
  OpenSslHash copy = openssl_;
  if (stage_ == Stage::fresh) copy.start(algorithm_);
  return copy;
}

void Hasher::resume_from(const OpenSslHash& message) {
  stream_.reset();
  stage_ = Stage::failed;
  openssl_ = message;
  reason_ = why_openssl(settings(), algorithm_, 0).value_or(Reason::begun_on_cpu);
  fast_path_.close();
  stage_ = Stage::on_openssl;
}

}  // namespace gpucrypt
