#include "src/crypto/signature/queued_signature.h"

#include <algorithm>

#include "src/base/process.h"
#include "src/runtime/report/signature_statistics.h"
#include "src/runtime/routing/starting.h"

namespace gpucrypt {

QueuedSignature::QueuedSignature(std::shared_ptr<const SigningKey> key,
                                 std::span<const uint8_t> input,
                                 std::span<const uint8_t> randomness, std::function<void()> notify)
    : key_(std::move(key)),
      input_(input.begin(), input.end()),
      randomness_(randomness.begin(), randomness.end()),
      signature_(key_->signature_size()),
      arrival_(seconds_now()),
      generation_(fork_generation()),
      notify_(std::move(notify)) {}

bool QueuedSignature::is_done() const {
  return state_ != State::waiting || generation_ != fork_generation();
}

void QueuedSignature::take(uint8_t* signature) {
  const State state = state_;
  if (state == State::failed) std::rethrow_exception(failure_);
  if (state == State::succeeded) {
    std::copy(signature_.begin(), signature_.end(), signature);
    return;
  }
  key_->sign_on_cpu({key_.get(), input_, randomness_, signature});
  count_cpu(key_->algorithm(), generation_ != fork_generation() ? Reason::forked : why_unusable(),
            1);
}

void QueuedSignature::cancel() noexcept {
  // In a child nobody is left to notify, and the lock may be held for good.
  if (generation_ != fork_generation()) return;
  const std::lock_guard lock(notify_lock_);
  notify_ = {};
}

void QueuedSignature::fail_with(std::exception_ptr failure) noexcept {
  failure_ = std::move(failure);
  finish(State::failed);
}

void QueuedSignature::finish(State state) noexcept {
  const std::lock_guard lock(notify_lock_);
  state_ = state;
  if (notify_) notify_();
}

}  // namespace gpucrypt
