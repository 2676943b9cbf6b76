// The one queue that joins the signatures of all jobs and threads into launches.
#pragma once

#include <condition_variable>
#include <deque>

#include "src/crypto/signature/queued_signature.h"

namespace gpucrypt {

class SignatureQueue {
 public:
  // The most requests that have not ended. Threads that race may each add one more.
  static constexpr size_t capacity = 16384;

  bool is_full() const { return unfinished_ >= capacity; }
  bool is_empty() const { return unfinished_ == 0; }

  // The devices have been started.
  void push(std::shared_ptr<QueuedSignature> request);

  // Whether this key's kernels have been loaded and tested, which takes as long as many signatures.
  // If not, warm_up() begins that in the background.
  bool is_warm(const SignatureAlgorithm& algorithm) const {
    return warmth_[index_of(algorithm)] == Warmth::warm;
  }
  bool warm_up(const SigningKey& key);

 private:
  using Batch = std::vector<std::shared_ptr<QueuedSignature>>;
  enum class Warmth { cold, warming, warm };

  // All three need the lock.
  bool start_job(std::function<void()> job);
  void start_dispatcher();
  Batch take_batch();

  void dispatch();
  void launch(const Batch& batch);
  void close();

  std::mutex lock_;
  std::condition_variable job_ended_;
  std::deque<std::shared_ptr<QueuedSignature>> waiting_;
  std::atomic<size_t> unfinished_{0};
  PerSignatureAlgorithm<std::atomic<Warmth>> warmth_{};
  unsigned jobs_ = 0;
  unsigned dispatchers_ = 0;
  bool is_gathering_ = false;
  std::atomic<bool> is_closed_{false};
  double next_launch_ = 0;
};

SignatureQueue& signature_queue();

}  // namespace gpucrypt
