#include "src/crypto/signature/route.h"

#include <ctime>

#include "src/base/cores.h"
#include "src/crypto/signature/estimates.h"
#include "src/crypto/signature/launch.h"
#include "src/crypto/signature/queue.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/report/signature_statistics.h"
#include "src/runtime/routing/load_policy.h"
#include "src/runtime/routing/starting.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

struct Callers {
  const unsigned cores = core_count();

  // The threads that are signing now, on the CPU or blocked on the GPU.
  std::atomic<unsigned> signing{0};
  std::atomic<bool> has_signed{false};
};

Callers& callers() { return per_process<Callers>(); }

double thread_seconds() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

constinit thread_local LoadPolicy load_policy;

// A lone caller drives its own launch, which saves waking two threads.
void block_on_gpu(const std::shared_ptr<const SigningKey>& key, const SignRequest& request) {
  const auto leave = [](Callers* all) { --all->signing; };
  const bool is_alone = callers().signing++ == 0 && signature_queue().is_empty();
  const std::unique_ptr<Callers, decltype(leave)> counted(&callers(), leave);
  if (const auto resources = is_alone ? try_start_devices() : nullptr) {
    const double start = seconds_now();
    sign_on_gpu(*resources, {&request, 1}, Checker::device);
    return estimates(key->algorithm()).launch.observe(seconds_now() - start);
  }
  std::mutex lock;
  std::condition_variable ended;
  const auto queued =
      std::make_shared<QueuedSignature>(key, request.input, request.randomness, [&] {
        const std::lock_guard held(lock);
        ended.notify_one();
      });
  const NoCancellation uncancelled;
  signature_queue().push(queued);
  {
    std::unique_lock held(lock);
    ended.wait(held, [&] { return queued->is_done(); });
  }
  queued->cancel();
  queued->take(request.signature);
}

}  // namespace

SignatureRoute::SignatureRoute(const SigningKey& key, Waiting waiting)
    : key_(key), is_nested_(OpenSslScope::is_open()) {
  if (is_nested_) return;
  if (const auto reason = reason_to_stay_on_cpu(key)) {
    reason_ = *reason;
    return;
  }
  if (const auto ban = device_ban()) {
    reason_ = *ban;
  } else if (signature_queue().is_full()) {
    reason_ = Reason::queue_full;
  } else if (settings().policy == Policy::gpu) {
    start_devices();
    choice_ = Choice::gpu;
  } else {
    choose_by_load(waiting);
  }
  if (choice_ == Choice::here) use_threads_if_quicker();
}

void SignatureRoute::choose_by_load(Waiting waiting) {
  const double on_one_core = estimates(key_.algorithm()).on_one_core.seconds();
  const double launch = estimates(key_.algorithm()).launch.seconds();
  // Threads that outnumber the cores hold each other up.
  const double crowding = std::max(1.0, (callers().signing + 1.0) / callers().cores);
  if (route_margin * launch >= crowding * on_one_core) {
    if (waiting == Waiting::blocks) return;
    const bool is_ready = signature_queue().is_warm(key_.algorithm());
    const auto verdict =
        load_policy.decide({seconds_now(), on_one_core, launch, is_ready, thread_seconds});
    if (verdict == LoadPolicy::Verdict::gpu_is_slower) reason_ = Reason::slower;
    if (verdict != LoadPolicy::Verdict::gpu) return;
  }
  const DeviceState state = device_state();
  reason_ = Reason::starting;
  if (state == DeviceState::idle) {
    // Exit waits for a start, so a program that signs once must never cause one.
    const double speedup = std::max(1.0, key_.speedup_on_threads(settings().all_threads));
    if (callers().has_signed.exchange(true)) count_lost_time(on_one_core / speedup, 0);
  } else if (state != DeviceState::starting && try_start_devices() == nullptr) {
    reason_ = why_unusable();
  } else if (state != DeviceState::starting && signature_queue().warm_up(key_)) {
    choice_ = Choice::gpu;
  }
}

void SignatureRoute::use_threads_if_quicker() {
  threads_ = settings().all_threads / (callers().signing + 1);
  if (threads_ != 0 && key_.speedup_on_threads(threads_) > route_margin) choice_ = Choice::threads;
}

void SignatureRoute::sign(const std::shared_ptr<const SigningKey>& key,
                          std::span<const uint8_t> input, std::span<const uint8_t> randomness,
                          uint8_t* signature) {
  const SignRequest request{key.get(), input, randomness, signature};
  if (choice_ == Choice::gpu) return block_on_gpu(key, request);
  const CpuOperation operation(*this);
  choice_ == Choice::threads ? key->sign_on_threads(request, threads_) : key->sign_on_cpu(request);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): only a route may submit.
std::shared_ptr<QueuedSignature> SignatureRoute::submit(std::shared_ptr<const SigningKey> key,
                                                        std::span<const uint8_t> input,
                                                        std::span<const uint8_t> randomness,
                                                        std::function<void()> notify) {
  auto queued =
      std::make_shared<QueuedSignature>(std::move(key), input, randomness, std::move(notify));
  signature_queue().push(queued);
  return queued;
}

SignatureRoute::CpuOperation::CpuOperation(const SignatureRoute& route)
    : route_(route), start_(seconds_now()) {
  if (!route_.is_nested_) ++callers().signing;
}

SignatureRoute::CpuOperation::~CpuOperation() {
  if (route_.is_nested_) return;
  --callers().signing;
  const SignatureAlgorithm& algorithm = route_.key_.algorithm();
  if (route_.stays_here()) estimates(algorithm).on_one_core.observe(seconds_now() - start_);
  count_cpu(algorithm, route_.reason_, 1);
}

}  // namespace gpucrypt
