// An eventfd that counts the signatures that are ready, and whose jobs have not gone on yet.
#pragma once

#include <memory>

namespace gpucrypt {

class WakeDescriptor {
 public:
  // A new one, or null if the process has no descriptor left.
  //
  // select() takes no number beyond 1023, and CUDA holds some tens of those. So a program with 1000
  // jobs and little else, such as `openssl speed`, gets one that is already in use when the numbers
  // near that limit. A program that uses epoll never does, since it can add a number only once.
  static std::shared_ptr<WakeDescriptor> obtain();

  WakeDescriptor(const WakeDescriptor&) = delete;
  WakeDescriptor& operator=(const WakeDescriptor&) = delete;
  ~WakeDescriptor();

  int number() const { return number_; }
  void count_up() const;
  void count_down() const;

  // For a forked child, whose reading would take the parent's wake-ups: puts another eventfd under
  // the same number, once.
  void part_from_parent();

 private:
  WakeDescriptor();

  int number_;
  unsigned generation_;
};

}  // namespace gpucrypt
