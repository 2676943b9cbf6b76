// Puts the runs that many threads have sealed back in order, for a sink that takes one at a time.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "src/age/io/sink.h"
#include "src/age/payload/chunk.h"

namespace gpucrypt::age {

// Room for ciphertext, kept from call to call: fresh memory costs more than the cipher.
class SpareBuffers {
 public:
  std::vector<uint8_t> take(size_t size);
  void give_back(std::vector<uint8_t> buffer);

 private:
  std::mutex lock_;
  std::vector<std::vector<uint8_t>> idle_;
};

// The thread that has the next run writes it, and then any that others have queued meanwhile. So a
// slow sink never stands idle while a thread wakes.
class OrderedSink {
 public:
  // While the sink is busy, threads wait once this many runs are queued.
  static constexpr size_t most_queued = 32;

  OrderedSink(const Sink& sink, SpareBuffers& buffers, uint64_t first_chunk)
      : sink_(sink), buffers_(buffers), next_chunk_(first_chunk) {}

  // `owner` holds the bytes, unless it is empty. Throws what the sink throws, and after that the
  // sink gets nothing more.
  void deliver(const ChunkRun& run, const uint8_t* sealed, std::vector<uint8_t> owner);

 private:
  struct Queued {
    ChunkRun run;
    std::vector<uint8_t> bytes;
  };

  void write(std::unique_lock<std::mutex>& lock, const ChunkRun& run, const uint8_t* sealed,
             std::vector<uint8_t>& owner);
  void stop_writing();

  const Sink& sink_;
  SpareBuffers& buffers_;
  std::mutex lock_;
  std::condition_variable stopped_writing_;
  bool is_writing_ = false;
  uint64_t next_chunk_;
  std::map<uint64_t, Queued> queued_;
};

}  // namespace gpucrypt::age
