// Where one task runs: a stream, an event, and memory to stage its data in.
#pragma once

#include <array>

#include "src/base/bytes.h"
#include "src/transfer/devices/gpu.h"
#include "src/transfer/staging/arena.h"

namespace gpucrypt::transfer {

// One array as the host and as a kernel see it.
template <class T>
struct Shared {
  T* host = nullptr;
  T* device = nullptr;
};

struct SlotUse {
  bool staged = true;   // if not, kernels use the caller's pinned memory as it is
  bool follow = false;  // run on the caller's `stream` in place of the slot's own
  void* stream = nullptr;
  bool async = false;   // nobody waits for the task, or collects its results
  bool bulk = false;    // the call is too large for its output to stay in a cache
  bool alone = false;   // the call has no other task
  bool counted = true;  // self-checks stay out of the statistics
};

class Slot {
 public:
  enum class State { free, filling, in_flight, ready };

  // Beyond what a task asks for, every slot has this much for its small needs.
  static constexpr size_t spare = 64 * kib;

  Slot(Gpu& gpu, size_t capacity);

  Gpu& gpu() const { return gpu_; }
  const SlotUse& use() const { return use_; }
  size_t capacity() const { return arena_.capacity(); }

  // ---- For Task::enqueue(). Addresses are for kernels, and last until the task has ended. ----

  // Each stages the buffer if it must, `skip` bytes past an aligned address. A null or empty
  // buffer gives null.
  const uint8_t* input(const Input& buffer, size_t skip = 0);
  uint8_t* output(const Output& buffer, size_t skip = 0);

  // Both at once. Use this wherever `in` may be `out`: it tells what a fault may have destroyed.
  // Staged buffers never share an address.
  std::pair<const uint8_t*, uint8_t*> through(const Input& in, const Output& out, size_t skip = 0);

  // For the host to fill before the next launch. Kernels may read the first over the bus, which is
  // quickest for what they read once; the second is copied to GPU memory.
  template <class T>
  Shared<T> stage(size_t count) {
    return as<T>(stage_bytes(count * sizeof(T), gpu_.method().slot_path()));
  }
  template <class T>
  Shared<T> stage_on_gpu(size_t count) {
    return as<T>(stage_bytes(count * sizeof(T), Path::copied_slot));
  }

  // As stage_on_gpu(), for what is no secret, such as addresses. Neither side is wiped, unless
  // something is staged after it.
  template <class T>
  Shared<T> list_on_gpu(size_t count) {
    return as<T>(list_bytes(count * sizeof(T)));
  }

  // For kernels to write, and Task::collect() to read. Uninitialised.
  template <class T>
  Shared<T> result(size_t count) {
    return as<T>(result_bytes(count * sizeof(T), 0, gpu_.method().slot_path()));
  }

  // The same for one thing that starts as zeros.
  template <class T>
  Shared<T> zeroed_result() {
    const Shared<T> found = result<T>(1);
    found.host == found.device ? (void)(*found.host = {}) : stream_->zero(found.device, sizeof(T));
    return found;
  }

  // Uninitialised GPU memory.
  template <class T>
  T* scratch(size_t count) {
    return reinterpret_cast<T*>(scratch_bytes(count * sizeof(T), 0));
  }

  // The same for a result that a later kernel checks. FAULT=corrupt then spoils this.
  template <class T>
  T* unchecked(size_t count) {
    unchecked_ = {scratch_bytes(count * sizeof(T), 0), count * sizeof(T)};
    return reinterpret_cast<T*>(unchecked_.data());
  }

  // For a task that takes milliseconds: whoever waits for it sleeps.
  void expect_long_wait();

  const void* constants(const kernels::ConstantTable& table);

  // The variant of a kernel that this device runs.
  const kernels::Kernel& variant_of(const kernels::Kernel& kernel) const;

  // Whether kernels both read and write the caller's pinned memory, as given to through().
  bool crosses_bus_twice() const { return crosses_bus_twice_; }

  // Whether their warps' writes to that output begin inside the host's cache lines.
  bool splits_cache_lines() const { return splits_cache_lines_; }

  template <class Params>
  void launch(const kernels::Kernel& kernel, unsigned blocks, const Params& params) {
    launch_bytes(kernel, blocks, &params, sizeof params);
  }

  // For what the calls above do not cover, such as zeroing scratch.
  device::Stream& stream() const { return *stream_; }

  // ---- For whoever runs the task, in this order. ----

  void begin(const SlotUse& use);
  void submit();

  // Whether finish() would return at once.
  bool is_done() { return done().is_done(); }

  // Waits, and delivers staged output.
  void finish();

  // Whether the CPU could still do the task after a fault.
  bool is_input_intact() const { return !input_at_risk_; }

  // Stops the task if it was not finished, and wipes the slot.
  void clean() noexcept;

 private:
  struct Copy {
    uint8_t* to;
    const uint8_t* from;
    size_t size;
    bool joinable;  // between the two sides of the arena
  };

  enum Phase { upload_start, compute_start, download_start, download_end, phases };

  template <class T>
  static Shared<T> as(Shared<uint8_t> bytes) {
    return {reinterpret_cast<T*>(bytes.host), reinterpret_cast<T*>(bytes.device)};
  }

  Shared<uint8_t> stage_bytes(size_t size, Path path, size_t skip = 0);
  Shared<uint8_t> list_bytes(size_t size);
  Shared<uint8_t> result_bytes(size_t size, size_t skip, Path path);
  uint8_t* scratch_bytes(size_t size, size_t skip);
  void launch_bytes(const kernels::Kernel& kernel, unsigned blocks, const void* params,
                    size_t size);
  static void add(std::vector<Copy>& copies, const Copy& copy);
  void flush(std::vector<Copy>& copies);
  device::Event& done() const { return is_long_ ? *long_done_ : *done_; }
  void mark(Phase phase);
  void report_times();

  Gpu& gpu_;
  Arena arena_;
  device::PooledEvent done_;
  device::PooledEvent long_done_;
  std::array<device::PooledEvent, phases> marks_;
  std::unique_ptr<device::Stream> own_stream_;
  std::unique_ptr<device::Stream> borrowed_stream_;
  device::Stream* stream_ = nullptr;

  State state_ = State::free;
  SlotUse use_;
  bool timed_ = false;
  bool is_long_ = false;
  bool uploaded_ = false;
  bool downloaded_ = false;
  bool overwritten_by_kernel_ = false;
  bool overwritten_by_copy_ = false;
  bool input_at_risk_ = false;
  bool crosses_bus_twice_ = false;
  bool splits_cache_lines_ = false;
  const char* first_kernel_ = nullptr;
  std::span<uint8_t> main_output_;
  std::span<uint8_t> unchecked_;
  std::vector<Copy> uploads_;
  std::vector<Copy> downloads_;
  std::vector<Copy> deliveries_;
};

}  // namespace gpucrypt::transfer
