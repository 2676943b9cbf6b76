#include "src/age/payload/ordered_sink.h"

#include <gtest/gtest.h>

#include <atomic>
#include <future>
#include <latch>
#include <numeric>
#include <thread>

namespace gpucrypt::age {
namespace {

// Each run is one chunk, all of whose bytes are its number.
class Ordering : public testing::Test {
 protected:
  void deliver(size_t number, bool owned = true) {
    const ChunkRun run = {number, chunk_size, false};
    std::vector<uint8_t> bytes(run.sealed_size(), number);
    const uint8_t* sealed = bytes.data();
    ordered.deliver(run, sealed, owned ? std::move(bytes) : std::vector<uint8_t>());
  }

  // Returns once the sink is busy with run 0, which it stays until `may_go_on` opens.
  std::future<void> block_the_sink() {
    before_writing = [this](uint8_t number) {
      if (number != 0) return;
      is_busy.count_down();
      may_go_on.wait();
      if (fails) throw std::runtime_error("the disk is full");
    };
    auto writing = std::async(std::launch::async, [this] { deliver(0); });
    is_busy.wait();
    return writing;
  }

  static std::vector<uint8_t> numbers_below(size_t count) {
    std::vector<uint8_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
  }

  std::latch is_busy{1};
  std::latch may_go_on{1};
  bool fails = false;
  std::function<void(uint8_t)> before_writing = [](uint8_t /*number*/) {};
  std::vector<uint8_t> written;
  Sink sink = [this](ConstBytes bytes) {
    before_writing(bytes.back());
    written.push_back(bytes.back());
  };
  SpareBuffers buffers;
  OrderedSink ordered{sink, buffers, 0};
};

TEST_F(Ordering, AnEarlyRunNeverWaitsForItsTurn) {
  constexpr size_t count = 2 * OrderedSink::most_queued;
  for (size_t number = count; number-- > 0;) deliver(number, number % 2 == 0);
  EXPECT_EQ(written, numbers_below(count));
}

TEST_F(Ordering, ThreadsGoOnWhileTheSinkIsBusyUntilTheQueueIsFull) {
  std::future<void> writing = block_the_sink();
  for (size_t number = 1; number <= OrderedSink::most_queued; ++number) deliver(number);
  auto one_more = std::async(std::launch::async, [this] { deliver(OrderedSink::most_queued + 1); });
  EXPECT_EQ(one_more.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
  may_go_on.count_down();
  writing.get();
  one_more.get();
  EXPECT_EQ(written, numbers_below(OrderedSink::most_queued + 2));
}

TEST_F(Ordering, AFailedSinkFreesWaitingThreadsAndGetsNoMore) {
  fails = true;
  std::future<void> writing = block_the_sink();
  deliver(1);
  auto waiting = std::async(std::launch::async, [this] { deliver(2, false); });
  may_go_on.count_down();
  EXPECT_THROW(writing.get(), std::runtime_error);
  waiting.get();
  deliver(3);
  EXPECT_TRUE(written.empty());
}

TEST_F(Ordering, ManyThreadsKeepTheOrder) {
  constexpr size_t count = 250;
  before_writing = [](uint8_t /*number*/) { std::this_thread::yield(); };
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (size_t number = next++; number < count; number = next++)
        deliver(number, number % 5 != 0);
    });
  }
  threads.clear();
  EXPECT_EQ(written, numbers_below(count));
}

}  // namespace
}  // namespace gpucrypt::age
