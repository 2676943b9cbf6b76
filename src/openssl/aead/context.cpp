#include "src/crypto/aead/context.h"

#include <openssl/core_names.h>
#include <openssl/params.h>
#include <openssl/proverr.h>

#include "src/algorithms/openssl_implementation.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/locate.h"
#include "src/runtime/memory/order.h"

namespace gpucrypt {
namespace {

constexpr size_t most_held_aad = 4 * kib;

bool is_named(const OSSL_PARAM& param, const char* name) {
  return std::strcmp(param.key, name) == 0;
}

// Versions of OpenSSL differ on this for ChaCha20-Poly1305. A wrong tag shows it.
bool ends_on_null_input(const Algorithm& algorithm) {
  constexpr uint8_t zeros[32] = {};
  OpenSslAead trial(algorithm);
  trial.start(Direction::decrypt, {zeros, algorithm.key_size}, {zeros, usual_nonce_size});
  trial.plant_tag(Direction::decrypt, {}, full_tag_size);
  size_t written = 0;
  const QuietErrors quiet;
  return !trial.process(OpenSslAead::Entry::cipher, {}, {}, &written);
}

}  // namespace

void AeadContext::restart() {
  stage_ = Stage::movable;
  size_ = 0;
  aad_.clear();
  message_.reset();
  if (is_gcm()) nonce_size_ = 0;
}

// For a change in mid-message, after which OpenSSL's output would mean nothing.
void AeadContext::abandon() {
  stage_ = stage_ == Stage::moved || stage_ == Stage::failed ? Stage::failed : Stage::with_openssl;
  message_.reset();
}

bool AeadContext::init(Direction direction, Bytes key, Bytes iv, const OSSL_PARAM params[]) {
  direction_ = direction;
  if (!openssl_.init(direction, key, iv)) {
    abandon();
    return false;
  }
  if (key.data() != nullptr) {
    std::copy(key.begin(), key.end(), key_.begin());
    has_key_ = true;
  }
  if (iv.data() != nullptr) {
    if (!is_gcm()) {
      nonce_size_ = iv.size();
      std::copy(iv.begin(), iv.end(), nonce_.begin());
    }
    restart();
  } else if (key.data() != nullptr) {
    // A key that comes after the IV completes a message's start. Any later one is OpenSSL's to
    // judge, and it begins ChaCha20-Poly1305 afresh.
    const bool has_begun =
        stage_ != Stage::movable || !aad_.empty() || (is_gcm() && nonce_size_ != 0);
    if (!is_gcm() && stage_ == Stage::moved) stage_ = Stage::with_openssl;
    if (has_begun) abandon();
  }
  return params == nullptr || set_params(params);
}

bool AeadContext::read_nonce() {
  OSSL_PARAM params[] = {
      OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_IV, nonce_.data(), nonce_.size()), OSSL_PARAM_END};
  nonce_size_ = openssl_.get(params) ? params[0].return_size : 0;
  return nonce_size_ != 0;
}

bool AeadContext::get_params(OSSL_PARAM params[]) {
  if (confined_ || !counts_ivs_ ||
      OSSL_PARAM_locate(params, OSSL_CIPHER_PARAM_AEAD_TLS1_GET_IV_GEN) == nullptr) {
    return openssl_.get(params);
  }
  // This starts a message with the present IV, and then steps the IV.
  const bool was_moved = stage_ == Stage::moved || stage_ == Stage::failed;
  restart();
  const bool knows_nonce = read_nonce();
  const bool started = openssl_.get(params);
  if (!started || !knows_nonce) stage_ = was_moved ? Stage::failed : Stage::with_openssl;
  return started;
}

bool AeadContext::set_params(const OSSL_PARAM params[]) {
  const bool accepted = openssl_.set(params);
  if (params != nullptr && !confined_) note_params(params, accepted);
  return accepted;
}

void AeadContext::note_params(const OSSL_PARAM params[], bool accepted) {
  const auto confine = [this](Reason reason) {
    confined_ = reason;
    abandon();
  };
  for (const OSSL_PARAM* param = params; param->key != nullptr; ++param) {
    if (is_named(*param, OSSL_CIPHER_PARAM_AEAD_TAG)) continue;
    size_t size = 0;
    if (is_named(*param, OSSL_CIPHER_PARAM_AEAD_TLS1_AAD)) {
      confine(Reason::tls);
    } else if (is_named(*param, OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED)) {
      if (!is_gcm()) return confine(Reason::tls);
      counts_ivs_ = true;
      accepted ? restart() : abandon();
    } else if (is_gcm() && is_named(*param, OSSL_CIPHER_PARAM_AEAD_TLS1_SET_IV_INV)) {
      accepted ? restart() : abandon();
    } else if (!is_gcm() && accepted && is_named(*param, OSSL_CIPHER_PARAM_IVLEN) &&
               OSSL_PARAM_get_size_t(param, &size) == 1 && size != usual_nonce_size) {
      confine(Reason::begun_on_cpu);
    }
  }
}

void AeadContext::check_usable() const {
  settings().raise_error();
  if (stage_ == Stage::failed) {
    refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_STATE,
           "the message has failed, and a new one needs a new IV");
  }
}

template <class Step>
bool AeadContext::failing_for_good(const Step& step) {
  check_usable();
  try {
    return step();
  } catch (const std::exception&) {
    stage_ = Stage::failed;
    message_.reset();
    throw;
  }
}

template <class Ending>
bool AeadContext::end_message(const Ending& ending) {
  return failing_for_good([&] {
    if (stage_ != Stage::moved) {
      const bool ended = ending();
      stage_ = Stage::with_openssl;
      size_ = 0;
      return ended;
    }
    const Secret<kernels::Unit> tag = message_->tag();
    bool ended = false;
    if (direction_ == Direction::encrypt) {
      // A second tag under one nonce would give the field's key away, so OpenSSL's is replaced.
      ended = ending();
      if (ended) openssl_.plant_tag(direction_, tag, full_tag_size);
    } else {
      // The tag that OpenSSL checks is as wrong for its message as the given one is for ours.
      Secret<kernels::Unit> given;
      const size_t size = openssl_.read_tag(direction_, given);
      if (size != 0) openssl_.plant_tag(direction_, given ^ tag ^ tag_without_data_, size);
      ended = ending();
      if (size != 0) openssl_.plant_tag(direction_, given, size);
    }
    // After a refusal the message stays ours: OpenSSL's own must never be ended or go on.
    if (ended) {
      stage_ = Stage::with_openssl;
      size_ = 0;
      message_.reset();
    }
    return ended;
  });
}

bool AeadContext::finish(size_t* written) {
  return end_message([&] { return openssl_.finish(written); });
}

bool AeadContext::process_in_full(Entry entry, const Input& in, const Output& out, size_t* written,
                                  const Order& order) {
  const auto pass = [&] { return openssl_.process(entry, in, out, written); };
  if (out.size < in.size) return pass();
  if (in.data == nullptr &&
      (in.size != 0 || (entry == Entry::cipher && (is_gcm() || ends_on_null_input(algorithm_))))) {
    return end_message(pass);
  }
  return failing_for_good([&] {
    if (in.size == 0) return pass();
    return out.data == nullptr ? take_aad(entry, in, written, order)
                               : take_data(entry, in, out, written, order);
  });
}

// A message that OpenSSL keeps could take later GPU memory only by way of the host.
bool AeadContext::expects_gpu_memory() const {
  return caller_ == Caller::evp ? settings().gpu_pointers
                                : device_state() == DeviceState::ready && !device_ban();
}

bool AeadContext::move_message() {
  if (stage_ != Stage::movable || confined_ || !has_key_) return stage_ == Stage::moved;
  if (is_gcm()) {
    // Empty AAD lets OpenSSL refuse a spent IV, or make one up.
    size_t written = 0;
    if (!openssl_.process(Entry::cipher, {nonce_.data(), 0}, {}, &written)) return false;
    if (nonce_size_ == 0 && !read_nonce()) return false;
  }
  message_.emplace(algorithm_, Bytes{key_.data(), algorithm_.key_size},
                   Bytes{nonce_.data(), nonce_size_});
  message_->add_aad({reinterpret_cast<const uint8_t*>(aad_.data()), aad_.size()}, {});
  tag_without_data_ = message_->tag();
  stage_ = Stage::moved;
  return true;
}

bool AeadContext::take_aad(Entry entry, const Input& aad, size_t* written, const Order& order) {
  if (stage_ == Stage::movable && !confined_) {
    if (aad.on_host() && aad.size <= most_held_aad - aad_.size()) {
      if (order.follow) wait_for_turn(order, {});
      const bool taken = openssl_.process(entry, aad, {nullptr, aad.size}, written);
      if (taken) aad_.append(reinterpret_cast<const char*>(aad.data), aad.size);
      return taken;
    }
    const bool is_forced =
        settings().policy == Policy::gpu || settings().thresholds[algorithm_.index];
    if (!(is_forced || !aad.on_host() || expects_gpu_memory()) || !move_message())
      stage_ = Stage::with_openssl;
  }
  if (stage_ != Stage::moved) return pass_on(entry, aad, {nullptr, aad.size}, written, order);
  message_->add_aad(aad, order);
  *written = aad.size;
  return true;
}

bool AeadContext::take_data(Entry entry, Input in, Output out, size_t* written,
                            const Order& order) {
  if (!confined_) {
    check_message_length(algorithm_, size_, in.size);
    size_ += in.size;
  }
  const Shortcut& shortcut = settings().shortcuts[algorithm_.index];
  const bool is_small = in.size < shortcut.below && in.on_host() && out.on_host() && !order.follow;
  const auto leave_to_openssl = [&](Reason reason) {
    stage_ = Stage::with_openssl;
    count_cpu(algorithm_, confined_.value_or(reason), in.size);
    return pass_on(entry, in, out, written, order);
  };
  if (stage_ == Stage::with_openssl || confined_)
    return leave_to_openssl(is_small ? shortcut.reason : Reason::begun_on_cpu);
  const bool must_move = stage_ == Stage::moved || expects_gpu_memory();
  if (is_small && !must_move) return leave_to_openssl(shortcut.reason);

  out.size = in.size;
  if (caller_ == Caller::evp && !is_small) {
    in = located(in);
    out = located(out);
  }
  std::optional<Route> route;
  if (!is_small) route.emplace(call_for_part(algorithm_, size_ - in.size, in, out, order));
  // Once the devices have started, they can take the rest of a message that has moved.
  if (!must_move && route->stays_here() &&
      !(route->is_waiting_for_devices() && keeps_pace_in_parts(algorithm_))) {
    stage_ = Stage::with_openssl;
    bool taken = false;
    route->run_here([&] { taken = openssl_.process(entry, in, out, written); });
    return taken;
  }
  if (!move_message()) return leave_to_openssl(Reason::begun_on_cpu);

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
bool AeadContext::pass_on(Entry entry, const Input& in, const Output& out, size_t* written,
                          const Order& order) {
  if (order.follow) wait_for_turn(order, {});
  if (in.on_host() && out.on_host()) return openssl_.process(entry, in, out, written);
  *written = 0;
  return fetch_in_pieces(in, order, [&](size_t offset, const Output& piece) {
    const Output room = {out.data == nullptr ? nullptr : piece.data, piece.size};
    size_t more = 0;
    if (!openssl_.process(entry, piece, room, &more)) return false;
    if (out.data != nullptr) copy_bytes(piece, out.slice(offset, piece.size), order);
    *written += more;
    return true;
  });
}

}  // namespace gpucrypt
