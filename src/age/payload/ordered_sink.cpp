#include "src/age/payload/ordered_sink.h"

namespace gpucrypt::age {

std::vector<uint8_t> SpareBuffers::take(size_t size) {
  std::vector<uint8_t> buffer;
  if (const std::lock_guard lock(lock_); !idle_.empty()) {
    buffer = std::move(idle_.back());
    idle_.pop_back();
  }
  if (buffer.size() < size) buffer.resize(size);
  return buffer;
}

void SpareBuffers::give_back(std::vector<uint8_t> buffer) {
  const std::lock_guard lock(lock_);
  if (!buffer.empty() && idle_.size() < 2 * OrderedSink::most_queued)
    idle_.push_back(std::move(buffer));
}

void OrderedSink::deliver(const ChunkRun& run, const uint8_t* sealed, std::vector<uint8_t> owner) {
  std::unique_lock lock(lock_);
  // A thread waits only for the sink. It may hold the slot that an earlier run needs, so it never
  // waits for its turn. Bytes in a slot are copied only if they are early.
  if (owner.empty() || queued_.size() >= most_queued)
    stopped_writing_.wait(lock, [this] { return !is_writing_; });
  if (is_writing_ || run.first != next_chunk_) {
    if (owner.empty()) owner.assign(sealed, sealed + run.sealed_size());
    queued_.emplace(run.first, Queued{run, std::move(owner)});
    return;
  }
  is_writing_ = true;
  write(lock, run, sealed, owner);
  while (const auto node = queued_.extract(next_chunk_)) {
    Queued& next = node.mapped();
    write(lock, next.run, next.bytes.data(), next.bytes);
  }
  stop_writing();
}

void OrderedSink::write(std::unique_lock<std::mutex>& lock, const ChunkRun& run,
                        const uint8_t* sealed, std::vector<uint8_t>& owner) {
  lock.unlock();
  try {
    sink_({sealed, run.sealed_size()});
    buffers_.give_back(std::move(owner));
  } catch (...) {
    lock.lock();
    stop_writing();
    throw;
  }
  lock.lock();
  next_chunk_ += run.count();
}

void OrderedSink::stop_writing() {
  is_writing_ = false;
  stopped_writing_.notify_all();
}

}  // namespace gpucrypt::age
