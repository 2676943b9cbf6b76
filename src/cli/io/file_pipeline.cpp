#include "src/cli/io/pipeline.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "src/cli/io/buffer.h"
#include "src/cli/io/gpu_starter.h"
#include "src/cli/support/stopwatch.h"

namespace gpucrypt::cli {
namespace {

// Blocks grow while they are quick, so that a slow cipher is never far into a block on the CPU
// when the GPU becomes ready, and a slow pipe still shows progress.
constexpr size_t first_block_size = 1 << 20;
constexpr size_t largest_ordinary_block = 16 << 20;
constexpr size_t pinned_block_size = 32 << 20;
constexpr double quick_seconds = 0.015;
constexpr size_t slot_count = 3;  // one for each stage
constexpr size_t spare_output = 64;

struct Slot {
  Buffer in;
  Buffer out;
  ConstBytes input;
  ConstBytes output;
  bool last = false;
  std::optional<uint64_t> remaining;  // in the source, after this block
  double read_seconds = 0;
};

class Pipeline {
 public:
  Pipeline(Source& source, const Transform& transform, Sink* sink, Progress& progress)
      : source_(source),
        transform_(transform),
        sink_(sink),
        progress_(progress),
        starter_(pinned_sizes()) {}

  void run() {
    read(slots_[0]);
    if (slots_[0].last) {  // too small to be worth threads
      apply(slots_[0]);
      write(slots_[0]);
      return;
    }
    stages_[reading].done = 1;
    {
      const std::jthread reader = start_stage(reading, &Pipeline::read);
      const std::jthread writer = start_stage(writing, &Pipeline::write);
      run_stage(applying, &Pipeline::apply);
    }
    if (error_) std::rethrow_exception(error_);
  }

 private:
  enum StageName { reading, applying, writing };

  struct Stage {
    size_t done = 0;  // blocks
    bool stopped = false;
  };

  // Without a thread the whole run fails, and a stage that has started must not wait for the rest.
  std::jthread start_stage(StageName name, void (Pipeline::*step)(Slot&)) {
    try {
      return std::jthread([this, name, step] { run_stage(name, step); });
    } catch (const std::system_error& error) {
      const std::lock_guard lock(mutex_);
      stages_[applying].stopped = true;
      source_.interrupt();
      changed_.notify_all();
      throw std::system_error(error.code(), "cannot start a thread");
    }
  }

  // Takes each block from the stage before, until the last block or a failure.
  void run_stage(StageName name, void (Pipeline::*step)(Slot&)) {
    Stage& stage = stages_[name];
    const Stage& before = stages_[name == reading ? writing : name - 1];
    const size_t lead = name == reading ? slot_count : 0;
    const auto has_block = [&] { return stage.done < before.done + lead; };
    const auto abandoned = [&] { return name != writing && stages_[name + 1].stopped; };
    std::unique_lock lock(mutex_);
    try {
      for (bool last = false; !last;) {
        changed_.wait(lock, [&] { return has_block() || before.stopped || abandoned(); });
        if (!has_block() || abandoned()) break;
        lock.unlock();
        Slot& slot = slots_[stage.done % slot_count];
        (this->*step)(slot);
        last = slot.last;
        lock.lock();
        ++stage.done;
        changed_.notify_all();
      }
    } catch (...) {
      lock.lock();
      if (!error_) error_ = std::current_exception();
      source_.interrupt();
    }
    stage.stopped = true;
    changed_.notify_all();
  }

  void read(Slot& slot) {
    const Stopwatch watch;
    provide_buffers(slot);
    const size_t wanted = std::min<size_t>(block_size_, slot.in.capacity() - 1);
    const size_t size = std::max(wanted - wanted % transform_.unit, transform_.unit);
    // One byte more tells whether the block is the last; it then begins the next.
    const Bytes room = slot.in.first(size + 1);
    const size_t carried = carry_ ? 1 : 0;
    room[0] = carry_.value_or(0);
    const size_t filled = carried + source_.read(room.subspan(carried));
    slot.last = filled <= size;
    slot.input = room.first(std::min(filled, size));
    carry_ = room[size];
    slot.remaining = slot.last ? 0 : source_.remaining();
    slot.read_seconds = watch.seconds();
  }

  void apply(Slot& slot) {
    const Stopwatch watch;
    const Bytes room = slot.out.first(output_room(slot.input.size()));
    slot.output = room.first(transform_.apply(slot.input, room, slot.last));
    const double seconds = watch.seconds();
    progress_.advance(slot.input.size());
    if (slot.last) return;

    const std::lock_guard lock(mutex_);
    if (std::max(seconds, slot.read_seconds) < quick_seconds) {
      block_size_ = std::clamp<size_t>(2 * slot.input.size(), block_size_, pinned_block_size);
    }
    if (transform_.suits_gpu) starter_.record(slot.input.size(), seconds, slot.remaining);
  }

  void write(Slot& slot) {
    if (sink_ != nullptr) sink_->write(slot.output);
  }

  void provide_buffers(Slot& slot) {
    if (pinned_.empty()) {
      const std::lock_guard lock(mutex_);
      pinned_ = starter_.take_buffers();
    }
    if (!pinned_.empty()) {
      for (Buffer* buffer : {&slot.out, &slot.in}) {
        *buffer = std::move(pinned_.back());
        pinned_.pop_back();
      }
    } else if (slot.in.capacity() == 0) {
      slot.in = Buffer(largest_ordinary_block + 1, GPUCRYPT_ORDINARY);
      slot.out = Buffer(output_room(largest_ordinary_block), GPUCRYPT_ORDINARY);
    }
  }

  size_t output_room(size_t input_size) const {
    if (sink_ == nullptr) return 0;
    return input_size + (input_size / transform_.unit + 1) * transform_.growth_per_unit +
           spare_output;
  }

  std::vector<size_t> pinned_sizes() const {
    std::vector<size_t> sizes;
    for (size_t slot = 0; slot < slot_count; ++slot) {
      sizes.insert(sizes.end(), {pinned_block_size + 1, output_room(pinned_block_size)});
    }
    return sizes;
  }

  Source& source_;
  const Transform& transform_;
  Sink* sink_;
  Progress& progress_;
  std::array<Slot, slot_count> slots_;
  std::atomic<size_t> block_size_ = first_block_size;

  // The reader's own.
  std::optional<uint8_t> carry_;
  std::vector<Buffer> pinned_;

  std::mutex mutex_;  // guards what follows
  std::condition_variable changed_;
  std::array<Stage, 3> stages_;
  std::exception_ptr error_;
  GpuStarter starter_;
};

}  // namespace

void run_pipeline(Source& source, const Transform& transform, Sink* sink, Progress& progress) {
  Pipeline(source, transform, sink, progress).run();
}

}  // namespace gpucrypt::cli
