// PyTorch's allocator can be told about a stream. For any other array, the stream copies a 1 to a
// flag in pinned memory after the call. Reading that takes no CUDA call, whereas querying an event
// could end another thread's graph capture.
#include "in_flight.h"

#include <list>
#include <map>

#include "tensors.h"

namespace gpucrypt::python {
namespace {

constexpr size_t flags_at_once = 4096;

struct Call {
  uint8_t* flag;
  std::vector<nb::object> owners;
};

// A 1 in a device's memory.
struct Source {
  void* byte = nullptr;
  bool is_set = false;
};

struct State {
  unsigned forks = fork_count;
  std::list<Call> calls;
  std::vector<uint8_t*> free_flags;
  std::map<int, Source> sources;
};

// Never freed. A forked child has neither its parent's streams nor its pinned memory.
State& state() {
  static State* current = nullptr;
  if (current == nullptr || current->forks != fork_count) current = new State;
  return *current;
}

uint8_t* take_flag() {
  std::vector<uint8_t*>& flags = state().free_flags;
  if (flags.empty()) {
    void* block = nullptr;
    run([&] { return library.alloc(&block, flags_at_once, GPUCRYPT_PINNED); });
    for (size_t i = 0; i < flags_at_once; ++i) flags.push_back(static_cast<uint8_t*>(block) + i);
  }
  uint8_t* flag = flags.back();
  flags.pop_back();
  *flag = 0;
  return flag;
}

gpucrypt_status enqueue_mark(uint8_t* flag, int device, const gpucrypt_order& order) {
  Source& source = state().sources[device];
  if (source.byte == nullptr) {
    // Another thread may get there first, while this one is without the GIL.
    void* byte = allocate_on_gpu(1, device);
    if (source.byte == nullptr) source.byte = byte;
  }
  void* from = source.byte;
  if (!source.is_set) {
    const uint8_t one = 1;
    const gpucrypt_order blocking = {order.stream, 0};
    const auto status = without_gil([&] { return library.copy(&one, from, 1, &blocking); });
    if (status != GPUCRYPT_OK) return status;
    source.is_set = true;
  }
  return without_gil([&] { return library.copy(from, flag, 1, &order); });
}

}  // namespace

void keep_until_done(std::span<const Memory> arrays, const gpucrypt_order& order) {
  std::vector<nb::object> owners;
  int device = -1;
  for (const Memory& array : arrays) {
    if (array.size == 0) continue;
    device = std::max(device, array.device);
    if (array.cuda_tensor.is_valid() && record_stream(array)) continue;
    if (array.owner.is_valid() && (array.on_gpu || is_pinned(array))) {
      owners.push_back(nb::borrow(array.owner));
    }
  }
  if (owners.empty()) return;
  uint8_t* flag = take_flag();
  if (enqueue_mark(flag, device, order) == GPUCRYPT_OK) {
    state().calls.push_back({flag, std::move(owners)});
    return;
  }
  // A stream that is capturing refuses this too, and a graph's arrays are its owner's to keep.
  state().free_flags.push_back(flag);
  without_gil([&] { return library.synchronize(order.stream); });
}

void release_finished() {
  State& all = state();
  // Releasing an object can run any code, so the list is in order first.
  std::list<Call> finished;
  while (!all.calls.empty() && __atomic_load_n(all.calls.front().flag, __ATOMIC_ACQUIRE) != 0) {
    all.free_flags.push_back(all.calls.front().flag);
    finished.splice(finished.end(), all.calls, all.calls.begin());
  }
}

}  // namespace gpucrypt::python
