// A request in the queue. It has its own copy of all that it uses, so its caller may go away.
#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>

#include "src/base/secret.h"
#include "src/crypto/signature/signing_key.h"

namespace gpucrypt {

class QueuedSignature {
 public:
  // `notify` is called once, on a thread of ours, when is_done() has become true. It must be quick,
  // and must not throw.
  QueuedSignature(std::shared_ptr<const SigningKey> key, std::span<const uint8_t> input,
                  std::span<const uint8_t> randomness, std::function<void()> notify);

  // ---- For the caller. ----

  // Whether take() may be called. In a forked child it is true at once, and nobody is notified.
  bool is_done() const;

  // Writes the signature, or throws why there is none. What a fork or the process's exit has kept
  // the queue from signing is signed here.
  void take(uint8_t* signature);

  // Once this returns, `notify` is not running and will not be called. Do not call it from there.
  void cancel() noexcept;

  // ---- For the queue. ----

  SignRequest request() { return {key_.get(), input_, randomness_, signature_.data()}; }
  double arrival() const { return arrival_; }

  // One of these ends it.
  void succeed() noexcept { finish(State::succeeded); }
  void give_back() noexcept { finish(State::given_back); }
  void fail_with(std::exception_ptr failure) noexcept;

 private:
  enum class State { waiting, succeeded, given_back, failed };

  void finish(State state) noexcept;

  const std::shared_ptr<const SigningKey> key_;
  const SecretBytes input_;
  const SecretBytes randomness_;
  SecretBytes signature_;
  const double arrival_;
  const unsigned generation_;
  std::exception_ptr failure_;
  std::atomic<State> state_{State::waiting};
  std::mutex notify_lock_;
  std::function<void()> notify_;
};

}  // namespace gpucrypt
