// The slots of all devices, within the memory limit, handed out first come, first served.
#pragma once

#include <condition_variable>
#include <deque>

#include "src/transfer/staging/slot.h"

namespace gpucrypt::transfer {

class SlotPool;

// Cleans a slot and gives it back.
struct SlotReturner {
  SlotPool* pool = nullptr;
  bool long_term = false;
  void operator()(Slot* slot) const noexcept;
};
using SlotHandle = std::unique_ptr<Slot, SlotReturner>;

class SlotPool {
 public:
  explicit SlotPool(size_t memory_limit) : limit_(memory_limit) {}
  ~SlotPool();

  // Waits for a slot with room for `bytes`. Only a thread that holds no other slot may wait.
  SlotHandle acquire(Gpu& gpu, size_t bytes);

  // Null in place of waiting.
  SlotHandle try_acquire(Gpu& gpu, size_t bytes);

  // The same for a slot that is kept between calls. Such slots get at most half of the memory.
  SlotHandle try_acquire_long_term(Gpu& gpu, size_t bytes);

  // Whether someone is waiting, so that holders should give slots back between tasks.
  bool is_contended() const { return waiting_ != 0; }

  // Takes back a slot whose task is still running.
  void abandon_to_stream(SlotHandle handle);

  // Settles asynchronous tasks that have ended, and keeps their failures.
  void collect_finished();

  // Frees the idle slots, and any that come back later.
  void close();

 private:
  friend SlotReturner;

  size_t capacity_for(size_t bytes) const;
  Slot* find(Gpu& gpu, size_t capacity, size_t largest, std::unique_lock<std::mutex>& lock);
  void discard(std::vector<std::unique_ptr<Slot>> slots, std::unique_lock<std::mutex>& lock);
  void settle(std::unique_ptr<Slot> slot, std::unique_lock<std::mutex>& lock);
  bool settle_if_finished(size_t index, std::unique_lock<std::mutex>& lock);
  void put_back(std::unique_ptr<Slot> slot);

  const size_t limit_;
  std::mutex lock_;
  std::condition_variable changed_;
  std::deque<std::unique_ptr<Slot>> idle_;
  std::deque<std::unique_ptr<Slot>> in_flight_;
  size_t allocated_ = 0;
  size_t held_long_term_ = 0;
  std::atomic<unsigned> waiting_{0};
  uint64_t next_ticket_ = 0;
  uint64_t served_ticket_ = 0;
  bool closed_ = false;
};

}  // namespace gpucrypt::transfer
