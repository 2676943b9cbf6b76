#include "src/openssl/aead/context.h"

#include <openssl/core_names.h>
#include <openssl/params.h>

#include "src/base/quiet_errors.h"
#include "src/openssl/aead/tag_substitution.h"
#include "src/openssl/buffers.h"
#include "src/openssl/random.h"

namespace gpucrypt {
namespace {

// OpenSSL 3.0 has no such parameter.
constexpr const char* iv_generated_name = "iv-generated";

bool is_named(const OSSL_PARAM& param, const char* name) {
  return std::strcmp(param.key, name) == 0;
}

bool is_answered(OSSL_PARAM params[], const char* name) {
  const OSSL_PARAM* param = OSSL_PARAM_locate(params, name);
  return param != nullptr && OSSL_PARAM_modified(param) != 0;
}

// Changes a number that OpenSSL has given.
void correct_answer(OSSL_PARAM params[], const char* name, unsigned value) {
  if (is_answered(params, name)) OSSL_PARAM_set_uint(OSSL_PARAM_locate(params, name), value);
}

// Versions of OpenSSL differ on this for ChaCha20-Poly1305. A wrong tag shows it.
bool ends_on_null_input(const Algorithm& algorithm) {
  constexpr uint8_t zeros[32] = {};
  OpenSslAead trial(algorithm);
  trial.start(Direction::decrypt, {zeros, algorithm.key_size}, {zeros, usual_nonce_size});
  trial.check(trial.set_bytes(OSSL_CIPHER_PARAM_AEAD_TAG, zeros, full_tag_size));
  size_t written = 0;
  const QuietErrors quiet;
  return !trial.process(OpenSslAead::Entry::cipher, nullptr, 0, nullptr, 0, &written);
}

}  // namespace

AeadContext::AeadContext(const Algorithm& algorithm, OSSL_LIB_CTX* library)
    : AeadStream(algorithm, Stage::with_openssl),
      library_(library),
      lacks_iv_(openssl_manages_nonce()) {
  if (openssl_manages_nonce()) stage_ = Stage::movable;
}

void AeadContext::restart() {
  stage_ = Stage::movable;
  size_ = 0;
  aad_.clear();
  message_.reset();
  if (openssl_manages_nonce()) nonce_size_ = 0;
}

// For a change in mid-message, after which OpenSSL's output would mean nothing.
void AeadContext::abandon() {
  stage_ = stage_ == Stage::moved || stage_ == Stage::failed ? Stage::failed : Stage::with_openssl;
  message_.reset();
}

bool AeadContext::init(Direction direction, Bytes key, Bytes iv, const OSSL_PARAM params[]) {
  direction_ = direction;
  if (iv.data() != nullptr) lacks_iv_ = iv_was_generated_ = false;
  if (!openssl_.init(direction, key, iv)) {
    abandon();
    return false;
  }
  if (key.data() != nullptr) {
    std::copy(key.begin(), key.end(), key_.begin());
    has_key_ = true;
  }
  if (iv.data() != nullptr) {
    if (!openssl_manages_nonce()) {
      nonce_size_ = iv.size();
      std::copy(iv.begin(), iv.end(), nonce_.begin());
    }
    restart();
  } else if (key.data() != nullptr) {
    // A key that comes after the IV completes a message's start. Any later one is OpenSSL's to
    // judge, and it begins ChaCha20-Poly1305 afresh.
    const bool has_begun =
        stage_ != Stage::movable || !aad_.empty() || (openssl_manages_nonce() && nonce_size_ != 0);
    if (!openssl_manages_nonce() && stage_ == Stage::moved) stage_ = Stage::with_openssl;
    if (has_begun) abandon();
  }
  return params == nullptr || set_params(params);
}

// GCM's nonce is asked of OpenSSL when it is needed.
bool AeadContext::read_nonce() {
  OSSL_PARAM params[] = {
      OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_IV, nonce_.data(), nonce_.size()), OSSL_PARAM_END};
  nonce_size_ = openssl_.get_params(params) ? params[0].return_size : 0;
  return nonce_size_ != 0;
}

// OpenSSL's context would draw on the generator of our private library context, which the
// program's choice of generator does not reach.
void AeadContext::generate_missing_iv() {
  if (direction_ != Direction::encrypt || openssl_only_) return;
  // OpenSSL refuses to generate a shorter one.
  const size_t size = openssl_.get_size(OSSL_CIPHER_PARAM_IVLEN);
  if (size < usual_nonce_size) return;
  std::array<uint8_t, longest_nonce> iv{};
  random_bytes(library_, iv.data(), size);
  openssl_.check(init(direction_, {}, {iv.data(), size}));
  iv_was_generated_ = true;
}

// The same for the part of an IV that follows its fixed part. A size of -1 sets the whole IV.
void AeadContext::generate_iv_after(size_t fixed_size) {
  const size_t size = openssl_.get_size(OSSL_CIPHER_PARAM_IVLEN);
  iv_was_generated_ = fixed_size < size;
  if (!iv_was_generated_) return;
  std::array<uint8_t, longest_nonce> iv{};
  openssl_.check(openssl_.get_bytes(OSSL_CIPHER_PARAM_IV, iv.data(), size));
  random_bytes(library_, iv.data() + fixed_size, size - fixed_size);
  openssl_.check(openssl_.set_bytes(OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED, iv.data(), SIZE_MAX));
}

bool AeadContext::get_params(OSSL_PARAM params[]) {
  const bool starts_message =
      counts_ivs_ && !openssl_only_ &&
      OSSL_PARAM_locate(params, OSSL_CIPHER_PARAM_AEAD_TLS1_GET_IV_GEN) != nullptr;
  if (!(starts_message ? get_next_iv(params) : openssl_.get_params(params))) return false;
  // OpenSSL 4 generates a missing IV when it is asked for it.
  if (lacks_iv_ && (is_answered(params, OSSL_CIPHER_PARAM_IV) ||
                    is_answered(params, OSSL_CIPHER_PARAM_UPDATED_IV))) {
    generate_missing_iv();
    if (!openssl_.get_params(params)) return false;
  }
  if (iv_was_generated_) correct_answer(params, iv_generated_name, 1);
  if (hides_tag_size_) correct_answer(params, OSSL_CIPHER_PARAM_AEAD_TAGLEN, 0);
  return true;
}

// This starts a message with the present IV, and then steps the IV.
bool AeadContext::get_next_iv(OSSL_PARAM params[]) {
  const bool was_moved = stage_ == Stage::moved || stage_ == Stage::failed;
  restart();
  const bool knows_nonce = read_nonce();
  const bool started = openssl_.get_params(params);
  if (!started || !knows_nonce) stage_ = was_moved ? Stage::failed : Stage::with_openssl;
  return started;
}

bool AeadContext::set_params(const OSSL_PARAM params[]) {
  const bool accepted = openssl_.set_params(params);
  if (params == nullptr) return accepted;
  if (!openssl_only_) note_params(params, accepted);
  if (accepted && (counts_ivs_ || openssl_only_) && openssl_manages_nonce() &&
      direction_ == Direction::encrypt) {
    if (const OSSL_PARAM* fixed =
            OSSL_PARAM_locate_const(params, OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED))
      generate_iv_after(fixed->data_size);
  }
  return accepted;
}

void AeadContext::note_params(const OSSL_PARAM params[], bool accepted) {
  const auto keep_with_openssl = [this](Reason reason) {
    openssl_only_ = reason;
    fast_path_.close();
    abandon();
  };
  for (const OSSL_PARAM* param = params; param->key != nullptr; ++param) {
    if (is_named(*param, OSSL_CIPHER_PARAM_AEAD_TAG)) {
      if (accepted) hides_tag_size_ = false;
      continue;
    }
    size_t size = 0;
    if (is_named(*param, OSSL_CIPHER_PARAM_AEAD_TLS1_AAD)) {
      keep_with_openssl(Reason::tls);
    } else if (is_named(*param, OSSL_CIPHER_PARAM_AEAD_TLS1_IV_FIXED)) {
      if (!openssl_manages_nonce()) return keep_with_openssl(Reason::tls);
      counts_ivs_ = true;
      if (accepted) lacks_iv_ = false;
      accepted ? restart() : abandon();
    } else if (openssl_manages_nonce() &&
               is_named(*param, OSSL_CIPHER_PARAM_AEAD_TLS1_SET_IV_INV)) {
      accepted ? restart() : abandon();
    } else if (!openssl_manages_nonce() && accepted && is_named(*param, OSSL_CIPHER_PARAM_IVLEN) &&
               OSSL_PARAM_get_size_t(param, &size) == 1 && size != usual_nonce_size) {
      keep_with_openssl(Reason::begun_on_cpu);
    }
  }
}

template <class Ending>
bool AeadContext::end_message(const Ending& ending) {
  return run_step([&] {
    const bool is_moved = stage_ == Stage::moved;
    if (is_moved && algorithm_.aead->openssl_hides_tag_size &&
        openssl_.get_size(OSSL_CIPHER_PARAM_AEAD_TAGLEN) == 0)
      hides_tag_size_ = true;
    const bool ended =
        is_moved ? end_with_tag(openssl_, direction_, message_->tag(), tag_without_data_, ending)
                 : ending();
    // After a refusal a moved message stays ours: OpenSSL's own must never be ended or go on.
    if (ended || !is_moved) {
      stage_ = Stage::with_openssl;
      size_ = 0;
      message_.reset();
    }
    return ended;
  });
}

bool AeadContext::finish(size_t* written) {
  if (lacks_iv_ && has_key_) generate_missing_iv();
  return end_message([&] { return openssl_.finish(nullptr, 0, written); });
}

bool AeadContext::process(Entry entry, const Input& in, const Output& out, size_t* written) {
  const auto pass = [&] { return call_openssl(entry, in, out, written); };
  if (out.size < in.size) return pass();
  if (lacks_iv_ && has_key_ && (in.size != 0 || entry == Entry::cipher)) generate_missing_iv();
  if (in.data == nullptr &&
      (in.size != 0 ||
       (entry == Entry::cipher && (openssl_manages_nonce() || ends_on_null_input(algorithm_))))) {
    return end_message(pass);
  }
  return run_step([&] {
    if (in.size == 0) return pass();
    if (out.data == nullptr) return take_aad(entry, in, written, {});
    const bool may_use_device = stage_ != Stage::with_openssl && !openssl_only_ &&
                                in.size >= settings().shortcuts[algorithm_.index].below;
    return may_use_device
               ? take_data(entry, located(in), located(out.slice(0, in.size)), written, {})
               : take_data(entry, in, out, written, {});
  });
}

bool AeadContext::move_message() {
  if (!has_key_) return false;
  if (openssl_manages_nonce()) {
    // Empty AAD lets OpenSSL refuse an IV that is spent or missing.
    size_t written = 0;
    if (!call_openssl(Entry::cipher, {nonce_.data(), 0}, {}, &written)) return false;
    if (nonce_size_ == 0 && !read_nonce()) return false;
  }
  AeadStream::move_message();
  tag_without_data_ = message_->tag();
  return true;
}

}  // namespace gpucrypt
