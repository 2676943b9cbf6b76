#include "src/cli/io/file_pipeline.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "src/cli/io/memory_block.h"
#include "src/cli/support/stopwatch.h"

namespace gpucrypt::cli {
namespace {

// Blocks grow while they are quick, so that a slow cipher is never far into a block on the CPU
// when the GPU becomes ready, and a slow pipe still shows progress.
constexpr size_t first_block_size = 1 << 20;
constexpr size_t largest_block = 16 << 20;
constexpr double quick_seconds = 0.015;
constexpr size_t block_count = 3;  // one for each stage
constexpr size_t spare_output = 64;

struct Block {
  MemoryBlock in;
  MemoryBlock out;
  ConstBytes input;
  ConstBytes output;
  bool last = false;
  double read_seconds = 0;
};

class FilePipeline {
 public:
  FilePipeline(InputStream& source, const Transform& transform, OutputStream* sink,
               Progress& progress)
      : source_(source), transform_(transform), sink_(sink), progress_(progress) {}

  void run() {
    read(blocks_[0]);
    if (blocks_[0].last) {  // too small to be worth threads
      apply(blocks_[0]);
      write(blocks_[0]);
      return;
    }
    stages_[reading].done = 1;
    {
      const std::jthread reader = start_stage(reading, &FilePipeline::read);
      const std::jthread writer = start_stage(writing, &FilePipeline::write);
      run_stage(applying, &FilePipeline::apply);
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
  std::jthread start_stage(StageName name, void (FilePipeline::*step)(Block&)) {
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
  void run_stage(StageName name, void (FilePipeline::*step)(Block&)) {
    Stage& stage = stages_[name];
    const Stage& before = stages_[name == reading ? writing : name - 1];
    const size_t lead = name == reading ? block_count : 0;
    const auto has_block = [&] { return stage.done < before.done + lead; };
    const auto abandoned = [&] { return name != writing && stages_[name + 1].stopped; };
    std::unique_lock lock(mutex_);
    try {
      for (bool last = false; !last;) {
        changed_.wait(lock, [&] { return has_block() || before.stopped || abandoned(); });
        if (!has_block() || abandoned()) break;
        lock.unlock();
        Block& block = blocks_[stage.done % block_count];
        (this->*step)(block);
        last = block.last;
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

  void read(Block& block) {
    const Stopwatch watch;
    provide_buffers(block);
    const size_t wanted = std::min<size_t>(block_size_, block.in.capacity() - 1);
    const size_t size = std::max(wanted - wanted % transform_.unit, transform_.unit);
    // One byte more tells whether the block is the last; it then begins the next.
    const Bytes room = block.in.first(size + 1);
    const size_t carried = carry_ ? 1 : 0;
    room[0] = carry_.value_or(0);
    const size_t filled = carried + source_.read(room.subspan(carried));
    block.last = filled <= size;
    block.input = room.first(std::min(filled, size));
    carry_ = room[size];
    block.read_seconds = watch.seconds();
  }

  void apply(Block& block) {
    const Stopwatch watch;
    const Bytes room = block.out.first(output_room(block.input.size()));
    block.output = room.first(transform_.apply(block.input, room, block.last));
    const double seconds = watch.seconds();
    progress_.advance(block.input.size());
    if (std::max(seconds, block.read_seconds) < quick_seconds) {
      block_size_ = std::clamp<size_t>(2 * block.input.size(), block_size_, largest_block);
    }
  }

  void write(Block& block) {
    if (sink_ != nullptr) sink_->write(block.output);
  }

  void provide_buffers(Block& block) const {
    if (block.in.capacity() != 0) return;
    block.in = MemoryBlock(largest_block + 1, GPUCRYPT_ORDINARY);
    block.out = MemoryBlock(output_room(largest_block), GPUCRYPT_ORDINARY);
  }

  size_t output_room(size_t input_size) const {
    if (sink_ == nullptr) return 0;
    return input_size + (input_size / transform_.unit + 1) * transform_.growth_per_unit +
           spare_output;
  }

  InputStream& source_;
  const Transform& transform_;
  OutputStream* sink_;
  Progress& progress_;
  std::array<Block, block_count> blocks_;
  std::atomic<size_t> block_size_ = first_block_size;

  // The reader's own.
  std::optional<uint8_t> carry_;

  std::mutex mutex_;  // guards what follows
  std::condition_variable changed_;
  std::array<Stage, 3> stages_;
  std::exception_ptr error_;
};

}  // namespace

void run_pipeline(InputStream& source, const Transform& transform, OutputStream* sink,
                  Progress& progress) {
  FilePipeline(source, transform, sink, progress).run();
}

}  // namespace gpucrypt::cli
