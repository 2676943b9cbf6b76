#include "src/crypto/hash/side_streams.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <thread>
#include <utility>

#include "src/transfer/resident/per_device.h"

namespace gpucrypt {
namespace {

// A stream's handle, and a thread: the handle of the per-thread stream is the same for all.
using User = std::pair<void*, std::thread::id>;

}  // namespace

struct SideStreams::Set {
  std::array<std::unique_ptr<device::Stream>, count> streams;
  std::array<device::PooledEvent, count> ends;
  device::PooledEvent start;
  User last_user;
  std::atomic<bool> is_held{false};
};

class SideStreams::Pool {
 public:
  explicit Pool(const std::shared_ptr<device::Device>& device) : device_(*device) {}

  // Gives a set whose start is recorded on `user`. Behind another stream's unfinished work, a
  // call would wait for something that is not its own.
  Set& hold(device::Stream& user) {
    const User id = {user.handle(), std::this_thread::get_id()};
    const std::lock_guard lock(lock_);
    const auto found = std::ranges::find_if(sets_, [id](const Set& each) {
      const auto is_done = [](const device::PooledEvent& end) { return end->is_done(); };
      return !each.is_held && (each.last_user == id || std::ranges::all_of(each.ends, is_done));
    });
    Set& set = found != sets_.end() ? *found : add();
    user.record(*set.start);
    set.last_user = id;
    set.is_held = true;
    return set;
  }

 private:
  Set& add() {
    std::list<Set> made(1);
    for (auto& stream : made.front().streams) stream = device_.make_stream();
    for (auto& end : made.front().ends) end = device_.take_event(device::EventKind::plain);
    made.front().start = device_.take_event(device::EventKind::plain);
    sets_.splice(sets_.end(), made);
    return sets_.back();
  }

  device::Device& device_;
  std::mutex lock_;
  std::list<Set> sets_;
};

SideStreams::SideStreams(transfer::Slot& slot)
    : slot_(slot),
      set_(transfer::per_device<Pool>(slot.gpu().shared_device()).hold(slot.stream())) {}

SideStreams::~SideStreams() {
  for (size_t i = 0; i < in_use_; ++i) attempt([&] { set_.streams[i]->synchronize(); });
  set_.is_held = false;
}

void SideStreams::choose(size_t bytes) {
  chosen_ = std::ranges::min_element(bytes_) - bytes_.begin();
  bytes_[chosen_] += bytes;
  while (in_use_ < chosen_) set_.streams[in_use_++]->wait_for(*set_.start);
}

void SideStreams::launch_beside(const kernels::Kernel& kernel, unsigned blocks,
                                const void* params) {
  set_.streams[chosen_ - 1]->launch({slot_.variant_of(kernel), blocks, params});
  if (slot_.use().counted) slot_.gpu().observer().launched();
}

void SideStreams::join() {
  for (size_t i = 0; i < in_use_; ++i) {
    set_.streams[i]->record(*set_.ends[i]);
    slot_.stream().wait_for(*set_.ends[i]);
  }
  in_use_ = 0;
}

}  // namespace gpucrypt
