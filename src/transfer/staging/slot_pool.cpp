#include "src/transfer/staging/slot_pool.h"

#include <bit>
#include <utility>

#include "src/base/process.h"
#include "src/transfer/staging/async_failures.h"

namespace gpucrypt::transfer {
namespace {

void report_failure(const Slot& slot, const device::Fault& fault) {
  slot.gpu().report(fault);
  keep_async_failure(slot.use().stream, fault.what());
}

}  // namespace

void SlotReturner::operator()(Slot* slot) const noexcept {
  std::unique_ptr<Slot> owned(slot);
  owned->clean();
  attempt([&] {
    const std::lock_guard lock(pool->lock_);
    if (long_term) pool->held_long_term_ -= owned->capacity();
    pool->put_back(std::move(owned));
  });
}

SlotPool::~SlotPool() {
  std::unique_lock lock(lock_);
  for (auto& slot : in_flight_) attempt([&] { settle(std::move(slot), lock); });
}

// Few distinct sizes, so that slots are reused rather than pinned anew.
size_t SlotPool::capacity_for(size_t bytes) const {
  const size_t main = std::max(bytes, 2 * Slot::spare) - Slot::spare;
  const size_t rounded = std::bit_ceil(main) + 2 * Slot::spare;
  return rounded <= limit_ / 2 ? rounded : round_up(bytes + Slot::spare, 4 * kib);
}

// The smallest idle slot that will do, or else a new one if others can make room for it.
Slot* SlotPool::find(Gpu& gpu, size_t capacity, size_t largest,
                     std::unique_lock<std::mutex>& lock) {
  auto best = idle_.end();
  size_t idle_bytes = 0;
  for (auto slot = idle_.begin(); slot != idle_.end(); ++slot) {
    const size_t size = (*slot)->capacity();
    idle_bytes += size;
    if (&(*slot)->gpu() == &gpu && size >= capacity && size <= largest) {
      best = slot;
      largest = size;
    }
  }
  if (best != idle_.end()) {
    Slot* slot = best->release();
    idle_.erase(best);
    return slot;
  }
  if (allocated_ - idle_bytes + capacity > limit_) return nullptr;
  auto slot = std::make_unique<Slot>(gpu, capacity);
  std::vector<std::unique_ptr<Slot>> evicted;
  evicted.reserve(idle_.size());
  allocated_ += capacity;
  for (size_t freed = 0; allocated_ - freed > limit_ && !idle_.empty(); idle_.pop_front()) {
    freed += evicted.emplace_back(std::move(idle_.front()))->capacity();
  }
  discard(std::move(evicted), lock);
  return slot.release();
}

// Freeing memory waits for the device, so others must be able to go on meanwhile.
void SlotPool::discard(std::vector<std::unique_ptr<Slot>> slots,
                       std::unique_lock<std::mutex>& lock) {
  if (slots.empty()) return;
  size_t freed = 0;
  for (const auto& slot : slots) freed += slot->capacity();
  lock.unlock();
  slots.clear();
  lock.lock();
  allocated_ -= freed;
  changed_.notify_all();
}

SlotHandle SlotPool::acquire(Gpu& gpu, size_t bytes) {
  const size_t capacity = capacity_for(bytes);
  std::unique_lock lock(lock_);
  while (!in_flight_.empty() && settle_if_finished(0, lock)) {
  }
  if (waiting_ == 0) {
    if (Slot* slot = find(gpu, capacity, limit_, lock)) return {slot, {this}};
  }
  const NoCancellation uncancelled;
  ++waiting_;
  const uint64_t ticket = next_ticket_++;
  changed_.wait(lock, [&] { return served_ticket_ == ticket; });
  const auto pass_turn = [](SlotPool* pool) {
    ++pool->served_ticket_;
    --pool->waiting_;
    pool->changed_.notify_all();
  };
  const std::unique_ptr<SlotPool, decltype(pass_turn)> turn(this, pass_turn);
  for (;;) {
    if (Slot* slot = find(gpu, capacity, limit_, lock)) return {slot, {this}};
    if (capacity + held_long_term_ > limit_) {
      throw device::Fault(
          device::Fault::Kind::unsuited, GPUCRYPT_ERROR_MEMORY,
          text("the call needs {} of buffers at once, which MEMORY_LIMIT does not leave",
               size_text(capacity)));
    }
    if (in_flight_.empty()) {
      changed_.wait(lock);
    } else {
      std::unique_ptr<Slot> oldest = std::move(in_flight_.front());
      in_flight_.pop_front();
      settle(std::move(oldest), lock);
    }
  }
}

SlotHandle SlotPool::try_acquire(Gpu& gpu, size_t bytes) {
  std::unique_lock lock(lock_);
  return {waiting_ == 0 ? find(gpu, capacity_for(bytes), limit_, lock) : nullptr, {this}};
}

SlotHandle SlotPool::try_acquire_long_term(Gpu& gpu, size_t bytes) {
  const size_t capacity = capacity_for(bytes);
  std::unique_lock lock(lock_);
  if (waiting_ != 0 || held_long_term_ + capacity > limit_ / 2) return {};
  SlotHandle handle(find(gpu, capacity, capacity, lock), {this, true});
  if (handle != nullptr) held_long_term_ += capacity;
  return handle;
}

void SlotPool::abandon_to_stream(SlotHandle handle) {
  const std::lock_guard lock(lock_);
  in_flight_.emplace_back().reset(handle.release());
  changed_.notify_all();
}

void SlotPool::settle(std::unique_ptr<Slot> slot, std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  try {
    slot->finish();
  } catch (const device::Fault& fault) {
    report_failure(*slot, fault);
  }
  slot->clean();
  lock.lock();
  put_back(std::move(slot));
}

// Returns false, and does nothing, if the task is still running.
bool SlotPool::settle_if_finished(size_t index, std::unique_lock<std::mutex>& lock) {
  try {
    if (!in_flight_[index]->is_done()) return false;
  } catch (const device::Fault& fault) {
    report_failure(*in_flight_[index], fault);
  }
  std::unique_ptr<Slot> slot = std::move(in_flight_[index]);
  in_flight_.erase(in_flight_.begin() + static_cast<long>(index));
  settle(std::move(slot), lock);
  return true;
}

void SlotPool::collect_finished() {
  std::unique_lock lock(lock_);
  for (size_t index = 0; index < in_flight_.size();) {
    if (!settle_if_finished(index, lock)) ++index;
  }
}

void SlotPool::put_back(std::unique_ptr<Slot> slot) {
  if (closed_) {
    allocated_ -= slot->capacity();
  } else {
    idle_.push_back(std::move(slot));
  }
  if (waiting_ != 0) changed_.notify_all();
}

void SlotPool::close() {
  const std::lock_guard lock(lock_);
  closed_ = true;
  for (const auto& slot : idle_) allocated_ -= slot->capacity();
  idle_.clear();
}

}  // namespace gpucrypt::transfer
