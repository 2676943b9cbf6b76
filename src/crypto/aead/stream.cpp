#include "src/crypto/aead/stream.h"

#include <openssl/crypto.h>
#include <openssl/proverr.h>

#include <algorithm>

#include "src/crypto/cpu/refusal.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/locate.h"
#include "src/runtime/memory/order.h"

namespace gpucrypt {
namespace {

constexpr size_t most_held_aad = 4 * kib;

}  // namespace

AeadStream::AeadStream(const Algorithm& algorithm, Direction direction, Bytes key, Bytes nonce)
    : AeadStream(algorithm, Stage::movable) {
  openssl_.start(direction, key, nonce);
  direction_ = direction;
  std::copy(key.begin(), key.end(), key_.begin());
  std::copy(nonce.begin(), nonce.end(), nonce_.begin());
  nonce_size_ = nonce.size();
}

void AeadStream::add_aad(const Input& aad, const Order& order) {
  size_t written = 0;
  openssl_.check(
      run_step([&] { return aad.size == 0 || take_aad(Entry::update, aad, &written, order); }));
}

void AeadStream::update(const Input& in, const Output& out, const Order& order) {
  size_t written = 0;
  if (!order.follow && in.on_host() && out.on_host() && take_fast_path(in.size))
    return openssl_.check(call_openssl(Entry::update, in, out, &written));
  openssl_.check(
      run_step([&] { return in.size == 0 || take_data(Entry::update, in, out, &written, order); }));
}

kernels::Unit AeadStream::take_tag() {
  return run_step([&] { return message_ ? message_->tag() : openssl_.take_tag(); });
}

bool AeadStream::verify_tag(Bytes tag) {
  return run_step([&] {
    if (!message_) return openssl_.verify_tag(tag);
    const Secret<kernels::Unit> right = message_->tag();
    return CRYPTO_memcmp(right.w, tag.data(), tag.size()) == 0;
  });
}

void AeadStream::check_usable() const {
  settings().raise_error();
  if (stage_ == Stage::failed) {
    refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_STATE,
           "the message has failed, and a new one needs a new IV");
  }
}

bool AeadStream::expects_gpu_memory() const {
  return device_state() == DeviceState::ready && !device_ban();
}

bool AeadStream::move_message() {
  message_.emplace(algorithm_, Bytes{key_.data(), algorithm_.key_size},
                   Bytes{nonce_.data(), nonce_size_});
  message_->add_aad({reinterpret_cast<const uint8_t*>(aad_.data()), aad_.size()}, {});
  stage_ = Stage::moved;
  return true;
}

bool AeadStream::take_aad(Entry entry, const Input& aad, size_t* written, const Order& order) {
  if (stage_ == Stage::movable && !openssl_only_) {
    if (aad.on_host() && aad.size <= most_held_aad - aad_.size()) {
      if (order.follow) wait_for_turn(order, {});
      const bool taken = call_openssl(entry, aad, {nullptr, aad.size}, written);
      if (taken) aad_.append(reinterpret_cast<const char*>(aad.data), aad.size);
      return taken;
    }
    const bool is_forced =
        settings().policy == Policy::gpu || settings().thresholds[algorithm_.index];
    if (!(is_forced || !aad.on_host() || expects_gpu_memory()) || !move_message())
      stage_ = Stage::with_openssl;
  }
  if (stage_ != Stage::moved)
    return pass_to_openssl(entry, aad, {nullptr, aad.size}, written, order);
  message_->add_aad(aad, order);
  *written = aad.size;
  return true;
}

bool AeadStream::take_data(Entry entry, Input in, Output out, size_t* written, const Order& order) {
  if (!openssl_only_) {
    check_message_length(algorithm_, size_, in.size);
    size_ += in.size;
  }
  const Settings& current = settings();
  const Shortcut& shortcut = current.shortcuts[algorithm_.index];
  const bool is_small = in.size < shortcut.below && in.on_host() && out.on_host() && !order.follow;
  const auto leave_to_openssl = [&](Reason reason) {
    stage_ = Stage::with_openssl;
    reason = openssl_only_.value_or(reason);
    count_cpu(algorithm_, reason, in.size);
    if (is_small) fast_path_.open(current, algorithm_, reason, shortcut.below);
    return pass_to_openssl(entry, in, out, written, order);
  };
  if (stage_ == Stage::with_openssl || openssl_only_)
    return leave_to_openssl(is_small ? shortcut.reason : Reason::begun_on_cpu);
  const bool must_move = stage_ == Stage::moved || expects_gpu_memory();
  if (is_small && !must_move) return leave_to_openssl(shortcut.reason);

  out.size = in.size;
  std::optional<Route> route;
  if (!is_small) route.emplace(call_for_part(algorithm_, size_ - in.size, in, out, order));
  // Once the devices have started, they can take the rest of a message that has moved.
  if (!must_move && route->stays_here() &&
      !(route->is_waiting_for_devices() && keeps_pace_in_parts(algorithm_))) {
    stage_ = Stage::with_openssl;
    bool taken = false;
    route->run_here([&] { taken = call_openssl(entry, in, out, written); });
    return taken;
  }
  if (stage_ != Stage::moved && !move_message()) return leave_to_openssl(Reason::begun_on_cpu);

  if (overlap_partly(in, out)) {
    copy_bytes(in, out, order);
    in = out;
  }
  if (route) {
    message_->crypt(*route, direction_, in, out);
  } else {
    message_->crypt_here(direction_, in, out);
    count_cpu(algorithm_, shortcut.reason, in.size);
  }
  *written = in.size;
  return true;
}

// Gives OpenSSL buffers that may be anywhere. A TLS record is always one piece, and in place.
bool AeadStream::pass_to_openssl(Entry entry, const Input& in, const Output& out, size_t* written,
                                 const Order& order) {
  if (order.follow) wait_for_turn(order, {});
  if (in.on_host() && out.on_host()) return call_openssl(entry, in, out, written);
  *written = 0;
  return fetch_in_pieces(in, order, [&](size_t offset, const Output& piece) {
    const Output room = {out.data == nullptr ? nullptr : piece.data, piece.size};
    size_t more = 0;
    if (!call_openssl(entry, piece, room, &more)) return false;
    if (out.data != nullptr) copy_bytes(piece, out.slice(offset, piece.size), order);
    *written += more;
    return true;
  });
}

}  // namespace gpucrypt
