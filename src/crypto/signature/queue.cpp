#include "src/crypto/signature/queue.h"

#include <openssl/crypto.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "src/base/thread_pool.h"
#include "src/crypto/signature/estimates.h"
#include "src/crypto/signature/launch.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/report/signature_statistics.h"
#include "src/runtime/settings/settings.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

// A launch of a few hundred takes no longer than a launch of one. So several run side by side,
// begun at even intervals, and a request waits for only a part of one.
constexpr unsigned most_launches = 4;

// Each launch costs the host about as much as an RSA-2048 signature, so they are no closer than
// this.
constexpr double shortest_interval = 2e-3;

// A larger one says nothing about how long the next request would take.
constexpr size_t small_launch = 128;

const SignatureAlgorithm& algorithm_of(QueuedSignature& queued) {
  return queued.request().key->algorithm();
}

}  // namespace

SignatureQueue& signature_queue() { return per_process<SignatureQueue>(); }

void SignatureQueue::push(std::shared_ptr<QueuedSignature> request) {
  const std::lock_guard lock(lock_);
  waiting_.push_back(std::move(request));
  ++unfinished_;
  start_dispatcher();
}

bool SignatureQueue::warm_up(const SigningKey& key) {
  auto& warmth = warmth_[index_of(key.algorithm())];
  if (const Warmth known = warmth; known != Warmth::cold) return known == Warmth::warm;
  const std::lock_guard lock(lock_);
  if (warmth != Warmth::cold) return false;
  const auto test_kernels = [&warmth, owned = key.shared_from_this()] {
    attempt([&] {
      // The work is never run. It only names its kernels, and their known answer.
      const SecretBytes unused(owned->signature_size());
      const SignRequest request{owned.get(), unused, {}, nullptr};
      const auto work = owned->make_work({&request, 1}, Checker::device);
      const auto resources = start_devices();
      for (transfer::Gpu* gpu : resources->devices.usable()) self_test(*resources, *gpu, *work);
    });
    warmth = Warmth::warm;
  };
  warmth = Warmth::warming;
  if (!start_job(test_kernels)) warmth = Warmth::cold;
  return false;
}

bool SignatureQueue::start_job(std::function<void()> job) {
  // Exit handlers run in reverse, so this one comes before the driver's and OpenSSL's.
  static std::atomic<bool> registered{false};
  if (!registered.exchange(true)) {
    const auto close_queue = [] { signature_queue().close(); };
    std::atexit(close_queue);
#if OPENSSL_VERSION_MAJOR < 4
    // For a program that calls OPENSSL_cleanup() itself.
    OPENSSL_atexit(close_queue);
#endif
  }
  auto run = [this, job = std::move(job)]() mutable {
    // It may hold the last reference to a key, which must end while OpenSSL is still there.
    std::exchange(job, {})();
    const std::lock_guard lock(lock_);
    --jobs_;
    job_ended_.notify_all();
  };
  if (is_closed_ || !attempt([&] { run_in_background(run); })) return false;
  ++jobs_;
  return true;
}

void SignatureQueue::start_dispatcher() {
  if (waiting_.empty() || is_gathering_ || dispatchers_ == most_launches) return;
  if (start_job([this] { dispatch(); })) {
    is_gathering_ = true;
    ++dispatchers_;
    return;
  }
  unfinished_ -= waiting_.size();
  for (; !waiting_.empty(); waiting_.pop_front()) waiting_.front()->give_back();
}

// All that have the oldest request's algorithm.
SignatureQueue::Batch SignatureQueue::take_batch() {
  const SignatureAlgorithm& algorithm = algorithm_of(*waiting_.front());
  const auto is_taken = [&](const auto& each) { return &algorithm_of(*each) == &algorithm; };
  Batch batch;
  std::copy_if(waiting_.begin(), waiting_.end(), std::back_inserter(batch), is_taken);
  std::erase_if(waiting_, is_taken);
  const double interval = estimates(algorithm).launch.seconds() / most_launches;
  next_launch_ = seconds_now() + std::max(interval, shortest_interval);
  return batch;
}

void SignatureQueue::dispatch() {
  std::unique_lock lock(lock_);
  const std::chrono::duration<double> until_due(next_launch_ - seconds_now());
  // With the device idle, there is nothing to wait for.
  job_ended_.wait_for(lock, until_due, [this] { return dispatchers_ == 1; });
  Batch batch;
  attempt([&] { batch = take_batch(); });
  is_gathering_ = false;
  start_dispatcher();
  lock.unlock();
  if (!batch.empty()) launch(batch);
  batch.clear();
  lock.lock();
  --dispatchers_;
  start_dispatcher();
}

void SignatureQueue::launch(const Batch& batch) {
  const SignatureAlgorithm& algorithm = algorithm_of(*batch.front());
  const double start = seconds_now();
  std::shared_ptr<transfer::Resources> resources;
  std::exception_ptr failure;
  try {
    std::vector<SignRequest> requests;
    requests.reserve(batch.size());
    double waits = 0;
    for (const auto& queued : batch) {
      requests.push_back(queued->request());
      waits += start - queued->arrival();
    }
    count_batch(algorithm, batch.size(), 1000 * waits, 1000 * (start - batch.front()->arrival()));
    if (!is_closed_) {
      resources = settings().policy == Policy::gpu ? start_devices() : try_start_devices();
    }
    if (resources != nullptr) {
      sign_on_gpu(*resources, requests, Checker::host);
      if (batch.size() <= small_launch) estimates(algorithm).launch.observe(seconds_now() - start);
    }
  } catch (const std::exception&) {
    resources = nullptr;
    if (settings().policy == Policy::gpu) failure = std::current_exception();
  }
  unfinished_ -= batch.size();
  for (const auto& queued : batch) {
    if (failure != nullptr) {
      queued->fail_with(failure);
    } else {
      resources != nullptr ? queued->succeed() : queued->give_back();
    }
  }
}

void SignatureQueue::close() {
  std::unique_lock lock(lock_);
  if (is_closed_.exchange(true)) return;
  // A launch may be waiting behind the host's own endless kernel.
  job_ended_.wait_for(lock, std::chrono::seconds(10), [this] { return jobs_ == 0; });
}

}  // namespace gpucrypt
