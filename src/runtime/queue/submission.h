// Work that has been submitted, and its completion.
#pragma once

#include <functional>
#include <memory>

namespace gpucrypt {

// Submitted work may hold slots that others are waiting for. So before its thread submits anything
// else, it calls wait() or descriptor(). A handle serves one thread at a time.
class Submission {
 public:
  // `rest` is what the host has yet to do: feed the device, wait for it, deliver the output, and
  // redo on the CPU what a fault has lost.
  explicit Submission(std::function<void()> rest);
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;

  // Waits, since the work uses its caller's buffers.
  ~Submission();

  // Returns once the work is done, and throws, once, if it failed. In a forked child, work that the
  // parent had not finished has failed.
  void wait();

  // Leaves the rest to another thread, and gives a descriptor that becomes readable when wait()
  // would no longer block. It is closed with the handle.
  int descriptor();

  // Only after descriptor() or wait() does work get done.
  bool is_done() const;

 private:
  struct Background;

  std::function<void()> rest_;
  std::shared_ptr<Background> background_;
  unsigned generation_;
};

}  // namespace gpucrypt
