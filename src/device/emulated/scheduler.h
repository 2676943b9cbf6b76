// The one thread that runs the emulated streams' operations.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace gpucrypt::device::emulated {

struct Queue;

// The point at which a queue has done `position` operations.
struct Mark {
  std::shared_ptr<Queue> queue;
  uint64_t position = 0;
};

struct Operation {
  std::function<void()> run = {};  // an exception fails the queue
  Mark after = {};
};

// What a stream has been given while capturing.
struct Recording {
  std::vector<Operation> operations;
  std::vector<std::shared_ptr<void>> owned;
};

// Only the Scheduler changes this, but for the recording.
struct Queue {
  Queue(int index, std::optional<unsigned> seed) : device(index), reorder_state(seed) {}

  static inline std::atomic<uint64_t> made{0};

  const uint64_t id = ++made;
  const int device;
  std::optional<unsigned> reorder_state;
  std::deque<Operation> operations;
  uint64_t enqueued = 0;
  uint64_t completed = 0;
  uint64_t demanded = 0;
  std::string failure;
  std::shared_ptr<Recording> recording;
};

class Scheduler {
 public:
  Mark enqueue(const std::shared_ptr<Queue>& queue, Operation operation);

  void set_reorder_seed(const std::shared_ptr<Queue>& queue, std::optional<unsigned> seed);

  // Both throw a Fault, once, if an operation of the mark's queue has failed.
  void wait(const Mark& mark);
  bool has_reached(const Mark& mark);

  // Waits for everything enqueued so far, as freeing memory does on a real device.
  void drain();

 private:
  void serve();
  std::shared_ptr<Queue> pick();
  void demand(const Mark& mark);

  std::mutex lock_;
  std::condition_variable work_;
  std::condition_variable progress_;
  std::vector<std::shared_ptr<Queue>> busy_;
  bool serving_ = false;
};

}  // namespace gpucrypt::device::emulated
