#include "src/openssl/signature/wake_descriptor.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <unistd.h>

#include <charconv>
#include <optional>
#include <unordered_set>
#include <utility>

#include "src/base/descriptor.h"
#include "src/base/error.h"
#include "src/base/process.h"

namespace gpucrypt {
namespace {

// This leaves room for files, since 1024 is also the usual limit on descriptors.
constexpr int crowded_from = FD_SETSIZE - 32;

int new_eventfd() { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE); }

struct OwnDescriptors {
  // A server has a socket for each job, and so no more than half of its descriptors are ours.
  bool should_share(int next_number) {
    if (next_number < crowded_from || 4 * std::ssize(numbers) < 3 * next_number) return false;
    if (!are_in_epoll_set) are_in_epoll_set = look_for_epoll_set(next_number);
    return !*are_in_epoll_set;
  }

  // The kernel describes an epoll set with a line "tfd: NUMBER ..." for each of its members.
  bool look_for_epoll_set(int below) const {
    std::string start(4096, '\0');
    for (int other = 0; other < below; ++other) {
      if (numbers.contains(other)) continue;
      Descriptor file;
      file.adopt(open(text("/proc/self/fdinfo/{}", other).c_str(), O_RDONLY | O_CLOEXEC));
      const ssize_t size = std::max<ssize_t>(0, read(file.get(), start.data(), start.size()));
      for (std::string_view line : split(std::string_view(start).substr(0, size), "\n")) {
        if (!line.starts_with("tfd:")) continue;
        line = trimmed(line.substr(4));
        int member = -1;
        std::from_chars(line.begin(), line.end(), member);
        if (numbers.contains(member)) return true;
      }
    }
    return false;
  }

  std::mutex lock;
  std::unordered_set<int> numbers;
  std::weak_ptr<WakeDescriptor> latest;
  std::optional<bool> are_in_epoll_set;
};

}  // namespace

WakeDescriptor::WakeDescriptor() : number_(new_eventfd()), generation_(fork_generation()) {}

WakeDescriptor::~WakeDescriptor() {
  if (number_ < 0) return;
  const NoCancellation uncancelled;
  attempt([this] {
    auto& own = per_process<OwnDescriptors>();
    const std::lock_guard lock(own.lock);
    own.numbers.erase(number_);
  });
  close(number_);
}

std::shared_ptr<WakeDescriptor> WakeDescriptor::obtain() {
  const NoCancellation uncancelled;
  std::shared_ptr<WakeDescriptor> fresh(new WakeDescriptor);
  if (fresh->number_ < 0) return nullptr;
  auto& own = per_process<OwnDescriptors>();
  const std::lock_guard lock(own.lock);
  if (own.should_share(fresh->number_)) {
    if (auto shared = own.latest.lock()) return shared;
  }
  own.numbers.insert(fresh->number_);
  own.latest = fresh;
  return fresh;
}

void WakeDescriptor::count_up() const { eventfd_write(number_, 1); }

void WakeDescriptor::count_down() const {
  eventfd_t one = 0;
  eventfd_read(number_, &one);
}

void WakeDescriptor::part_from_parent() {
  if (std::exchange(generation_, fork_generation()) == fork_generation()) return;
  close(number_);
  const int fresh = new_eventfd();
  if (fresh == number_) return;
  number_ = dup3(fresh, number_, O_CLOEXEC);
  close(fresh);
}

}  // namespace gpucrypt
