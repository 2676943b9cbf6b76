#include "src/device/emulated/backend.h"

#include <sys/mman.h>

#include <utility>

#include "kernels/platform/emulator.h"
#include "src/base/process.h"
#include "src/base/secret.h"
#include "src/device/emulated/heap.h"
#include "src/device/emulated/streams.h"

namespace gpucrypt::device::emulated {
namespace {

// Few, so that small launches stay quick; odd, so that work divides unevenly.
constexpr unsigned emulated_sms = 3;

std::atomic<unsigned> resets{0};

Heap& heap() { return per_process<Heap>(); }
Streams& streams() { return per_process<Streams>(); }
Scheduler& scheduler() { return per_process<Scheduler>(); }

// What the devices of one backend share.
class Machine {
 public:
  explicit Machine(const Options& options) : options_(options) {}

  const Options& options() const { return options_; }

  // Counts an operation, and says whether it is the one to fail.
  bool is_due(FaultKind kind) { return kind == options_.fault && ++counted_ == options_.fault_at; }

  void fail_if_due(FaultKind kind, const char* action) {
    if (!is_due(kind)) return;
    const bool is_full = kind == FaultKind::alloc || kind == FaultKind::start;
    throw Fault(is_full ? Fault::Kind::out_of_memory : Fault::Kind::broken,
                text("{}: injected fault", action));
  }

  void wait(const Mark& mark) {
    scheduler().wait(mark);
    fail_if_due(FaultKind::wait, "waiting for the device");
  }

 private:
  Options options_;
  std::atomic<unsigned> counted_{0};
};

void check_range(const void* address, size_t size) {
  const Location location = heap().locate(address);
  if (location.place != Place::ordinary &&
      static_cast<const uint8_t*>(address) + size > location.begin + location.size) {
    throw Fault(Fault::Kind::broken, "copying: the range passes the end of its allocation");
  }
}

struct EmulatedEvent final : Event {
  explicit EmulatedEvent(std::shared_ptr<Machine> owner) : machine(std::move(owner)) {}

  void wait() override { machine->wait(mark); }
  bool is_done() override { return scheduler().has_reached(mark); }
  double milliseconds_since(const Event& earlier) const override {
    return 1000 * (*time - *static_cast<const EmulatedEvent&>(earlier).time);
  }

  std::shared_ptr<Machine> machine;
  Mark mark;
  std::shared_ptr<double> time;
};

class EmulatedStream final : public Stream {
 public:
  EmulatedStream(std::shared_ptr<Machine> machine, std::shared_ptr<Queue> queue)
      : Stream(inspector()), machine_(std::move(machine)), queue_(std::move(queue)) {}

  void* handle() override { return queue_.get(); }
  uint64_t id() override { return queue_->id; }
  bool is_capturing() const override { return queue_->recording != nullptr; }

  void give_to_graph(std::shared_ptr<void> owned) override {
    queue_->recording->owned.push_back(std::move(owned));
  }

 private:
  Mark enqueue(Operation operation) {
    if (is_capturing()) fail(GPUCRYPT_ERROR_INTERNAL, "this would have broken a capture");
    Mark mark = scheduler().enqueue(queue_, std::move(operation));
    if (machine_->options().blocking) scheduler().wait(mark);
    return mark;
  }

  template <class Body>
  void enqueue_on_memory(Body body) {
    const Operation operation = {[body] {
      const Heap::Access access(heap());
      body();
    }};
    is_capturing() ? queue_->recording->operations.push_back(operation) : (void)enqueue(operation);
  }

  // Waits for a task's last kernel, which might otherwise write over the damage.
  void spoil_output() {
    if (spoiled_.empty()) return;
    enqueue_on_memory([output = std::exchange(spoiled_, {})] {
      for (uint8_t& byte : output) byte ^= 0x55;
    });
  }

  void do_copy(void* to, const void* from, size_t size) override {
    machine_->fail_if_due(FaultKind::copy, "copying");
    check_range(to, size);
    check_range(from, size);
    spoil_output();
    enqueue_on_memory([=] { std::memmove(to, from, size); });
  }

  void do_zero(void* memory, size_t size) override {
    check_range(memory, size);
    spoil_output();
    enqueue_on_memory([=] { wipe(memory, size); });
  }

  void do_launch(const Launch& launch) override {
    machine_->fail_if_due(FaultKind::launch, "launching a kernel");
    const kernels::Kernel* kernel = &launch.kernel;
    if (kernel->shared_bytes > machine_->options().shared_memory) {
      throw Fault(Fault::Kind::broken, "launching a kernel: too much shared memory");
    }
    const bool partial = machine_->is_due(FaultKind::partial);
    if (machine_->is_due(FaultKind::corrupt) || !spoiled_.empty()) spoiled_ = launch.output;
    const auto* first = static_cast<const uint8_t*>(launch.params);
    const SecretBytes params(first, first + kernel->params_size);
    enqueue_on_memory([kernel, params, partial, blocks = launch.blocks] {
      for (unsigned block = 0; block < (partial ? (blocks + 1) / 2 : blocks); ++block) {
        if (!kernels::emulate_block(*kernel, params.data(), block, blocks)) {
          fail(GPUCRYPT_ERROR_DEVICE, "{}: only part of a warp reached a barrier", kernel->name);
        }
      }
      if (partial) fail(GPUCRYPT_ERROR_DEVICE, "a kernel stopped halfway: injected fault");
    });
    if (launch.is_checked_later) spoil_output();
  }

  void do_record(Event& event) override {
    spoil_output();
    auto& recorded = static_cast<EmulatedEvent&>(event);
    recorded.time = std::make_shared<double>();
    recorded.mark = enqueue({[time = recorded.time] { *time = seconds_now(); }});
  }

  void do_wait_for(const Event& event) override {
    enqueue({.after = static_cast<const EmulatedEvent&>(event).mark});
  }

  void do_synchronize() override { machine_->wait(enqueue({})); }

  std::shared_ptr<Machine> machine_;
  std::shared_ptr<Queue> queue_;
  std::span<uint8_t> spoiled_;
};

class EmulatedDevice final : public Device {
 public:
  EmulatedDevice(int index, std::shared_ptr<Machine> machine)
      : Device({.index = index,
                .name = "emulated",
                .major = 9,
                .sms = emulated_sms,
                .shared_memory = machine->options().shared_memory,
                .can_map_host_memory = machine->options().can_map_host_memory,
                .emulated = true}),
        machine_(std::move(machine)) {
    streams().open_default(index, machine_->options().reorder_seed);
  }
  ~EmulatedDevice() override { drop_resources(); }

  std::unique_ptr<Stream> make_stream() override {
    return std::make_unique<EmulatedStream>(
        machine_, streams().make(properties().index, machine_->options().reorder_seed));
  }

  bool was_reset() const noexcept override { return resets != resets_before_; }

  void* allocate(Place place, size_t size) override {
    if (was_reset()) throw reset_fault();
    machine_->fail_if_due(FaultKind::alloc, "allocating");
    return heap().allocate(place, properties().index, size);
  }

  void release(Place /*place*/, void* memory) noexcept override {
    attempt([] { scheduler().drain(); });
    heap().release(memory);
  }

 private:
  std::unique_ptr<Stream> wrap_stream(void* handle) override {
    const auto queue = streams().find(handle, properties().index).front();
    if (queue->device != properties().index) {
      fail(GPUCRYPT_ERROR_ARGUMENT, "the stream is not one of this device's");
    }
    return std::make_unique<EmulatedStream>(machine_, queue);
  }

  std::unique_ptr<Event> make_event(EventKind /*kind*/) override {
    return std::make_unique<EmulatedEvent>(machine_);
  }

  std::shared_ptr<Machine> machine_;
  unsigned resets_before_ = resets;
};

class EmulatedBackend final : public Backend {
 public:
  explicit EmulatedBackend(const Options& options) : machine_(std::make_shared<Machine>(options)) {}

  int count_devices() override { return machine_->options().devices; }
  std::shared_ptr<Device> open(int index) override {
    machine_->fail_if_due(FaultKind::start, "starting the device");
    return std::make_shared<EmulatedDevice>(index, machine_);
  }

 private:
  std::shared_ptr<Machine> machine_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Options& options) {
  return std::make_unique<EmulatedBackend>(options);
}

std::vector<Location> allocations() { return heap().allocations(); }

void reset_devices() {
  scheduler().drain();
  ++resets;
  for (const Location& each : allocations()) {
    if (each.place == Place::pinned)
      mprotect(const_cast<uint8_t*>(each.begin), each.size, PROT_NONE);
  }
}

}  // namespace gpucrypt::device::emulated
