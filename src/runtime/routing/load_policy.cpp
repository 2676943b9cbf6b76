#include "src/runtime/routing/load_policy.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gpucrypt {
namespace {

constexpr double cpu_period = 0.05;
constexpr double longest_gpu_period = 0.2;

// The first period on the GPU is short, since it is lost if the thread has only one request.
constexpr double launches_in_a_try = 4;

// A thread is busy if it runs for this share of the time, and signing is this share.
constexpr double busy_share = 0.6;
constexpr double least_demand = 0.1;

// Tries that fail may cost this share of the time.
constexpr double loss_allowed = 0.01;
constexpr double longest_back_off = 20;

}  // namespace

LoadPolicy::Verdict LoadPolicy::decide(const Request& request) {
  const double gap = request.now - std::exchange(last_request_, request.now);
  if (is_on_gpu_)
    lull_ += std::max(0.0, gap - request.launch_seconds - request.cpu_seconds / cpu_demand_);
  if (const double elapsed = request.now - start_; elapsed > length_) {
    const double used = request.thread_seconds();
    const double running = (used - used_at_start_) / elapsed;
    if (is_on_gpu_) {
      end_period_on_gpu(request, work_ / elapsed, running);
    } else {
      end_period_on_cpu(request, work_ / elapsed, running);
    }
    start_ = request.now;
    used_at_start_ = used;
    work_ = lull_ = 0;
  }
  work_ += request.cpu_seconds;
  if (is_on_gpu_ || (is_busy_ && !request.gpu_is_ready)) return Verdict::gpu;
  return is_busy_ ? Verdict::gpu_is_slower : Verdict::light_load;
}

void LoadPolicy::end_period_on_cpu(const Request& request, double demand, double used) {
  is_busy_ = used >= busy_share && demand >= least_demand;
  // Only now does it show whether the GPU held the thread back, or its load had simply fallen.
  const double gpu_seconds = std::exchange(gpu_seconds_, 0);
  if (!is_busy_) {
    next_try_ = 0;
  } else if (gpu_seconds != 0 && std::exchange(has_tried_, true)) {
    const double lost = gpu_seconds * (1 - gpu_demand_ / demand);
    next_try_ = request.now + std::min(lost / loss_allowed, longest_back_off);
  }
  is_on_gpu_ = is_busy_ && request.gpu_is_ready && request.now >= next_try_;
  cpu_demand_ = demand;
  length_ = is_on_gpu_ ? launches_in_a_try * request.launch_seconds : cpu_period;
}

void LoadPolicy::end_period_on_gpu(const Request& request, double demand, double used) {
  const double elapsed = request.now - start_;
  // A server's requests come in waves, and between them a busy thread is doing other things.
  const double counted = elapsed - (used >= busy_share ? lull_ : 0);
  const double expected = cpu_demand_ * counted / request.cpu_seconds;
  // Requests that arrive at random fall short by up to twice the root of their expected number.
  if (work_ / request.cpu_seconds + 2 * std::sqrt(expected) >= expected) {
    length_ = std::min(2 * length_, longest_gpu_period);
    return;
  }
  is_on_gpu_ = is_busy_ = false;
  gpu_demand_ = demand;
  gpu_seconds_ = elapsed;
  length_ = cpu_period;
}

}  // namespace gpucrypt
