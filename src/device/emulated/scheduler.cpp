#include "src/device/emulated/scheduler.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "src/base/process.h"
#include "src/device/stream.h"

namespace gpucrypt::device::emulated {
namespace {

bool is_reached(const Mark& mark) {
  return mark.queue == nullptr || mark.queue->completed >= mark.position;
}

void report_failure(const Mark& mark) {
  if (mark.queue != nullptr && !mark.queue->failure.empty()) {
    throw Fault(Fault::Kind::broken, std::exchange(mark.queue->failure, {}));
  }
}

}  // namespace

Mark Scheduler::enqueue(const std::shared_ptr<Queue>& queue, Operation operation) {
  const std::lock_guard lock(lock_);
  if (!serving_) start_thread("gpucrypt-device", [this] { serve(); }).detach();
  serving_ = true;
  if (queue->completed == queue->enqueued) busy_.push_back(queue);
  queue->operations.push_back(std::move(operation));
  Mark mark{queue, ++queue->enqueued};
  if (!queue->reorder_state) demand(mark);
  return mark;
}

void Scheduler::set_reorder_seed(const std::shared_ptr<Queue>& queue,
                                 std::optional<unsigned> seed) {
  const std::lock_guard lock(lock_);
  queue->reorder_state = seed;
  if (!seed) demand({queue, queue->enqueued});
}

void Scheduler::demand(const Mark& mark) {
  if (is_reached(mark)) return;
  mark.queue->demanded = std::max(mark.queue->demanded, mark.position);
  work_.notify_one();
}

void Scheduler::wait(const Mark& mark) {
  const NoCancellation uncancelled;
  std::unique_lock lock(lock_);
  demand(mark);
  progress_.wait(lock, [&] { return is_reached(mark); });
  report_failure(mark);
}

bool Scheduler::has_reached(const Mark& mark) {
  const std::lock_guard lock(lock_);
  demand(mark);
  if (!is_reached(mark)) return false;
  report_failure(mark);
  return true;
}

void Scheduler::drain() {
  const NoCancellation uncancelled;
  std::unique_lock lock(lock_);
  std::vector<Mark> ends;
  for (const auto& queue : busy_) demand(ends.emplace_back(Mark{queue, queue->enqueued}));
  progress_.wait(lock, [&] { return std::all_of(ends.begin(), ends.end(), is_reached); });
}

std::shared_ptr<Queue> Scheduler::pick() {
  // Demand passes along waits, and a chain of them is no longer than the list.
  for (size_t pass = 0; pass < busy_.size(); ++pass) {
    std::vector<std::shared_ptr<Queue>> ready;
    for (const auto& queue : busy_) {
      if (queue->completed >= queue->demanded) continue;
      const Mark& after = queue->operations.front().after;
      if (is_reached(after)) ready.push_back(queue);
      demand(after);
    }
    if (ready.empty()) continue;
    auto& state = ready.front()->reorder_state;
    return state ? ready[rand_r(&*state) % ready.size()] : ready.front();
  }
  return nullptr;
}

void Scheduler::serve() {
  std::unique_lock lock(lock_);
  for (;;) {
    const std::shared_ptr<Queue> queue = pick();
    if (queue == nullptr) {
      work_.wait(lock);
      continue;
    }
    std::function<void()> run = std::move(queue->operations.front().run);
    queue->operations.pop_front();
    lock.unlock();
    std::string failure;
    if (run) catching(run, [&](gpucrypt_status, const char* cause) { failure = cause; });
    run = nullptr;
    lock.lock();
    if (!failure.empty()) queue->failure = failure;
    if (++queue->completed == queue->enqueued) std::erase(busy_, queue);
    progress_.notify_all();
  }
}

}  // namespace gpucrypt::device::emulated
