// Pages on the caller's streams and in graphs, and how long a key lasts there.
#include <cstring>
#include <deque>
#include <thread>

#include "src/device/emulated/backend.h"
#include "src/device/emulated/graph.h"
#include "src/runtime/devices/startup.h"
#include "test/crypto/pages/page_call.h"
#include "test/process/host_support.h"

namespace gpucrypt::test {
namespace {

// On the device under test, as a program captures one.
class Graph {
 public:
  Graph(void* stream, const std::function<void()>& enqueue) {
    if (!on_real_gpu()) {
      emulated_.emplace(stream, enqueue);
      return;
    }
    enter_cuda();
    void* graph = nullptr;
    EXPECT_EQ(cuda("cuStreamBeginCapture_v2", stream, 0), 0);
    enqueue();
    EXPECT_EQ(cuda("cuStreamEndCapture", stream, &graph), 0);
    EXPECT_EQ(cuda("cuGraphInstantiateWithFlags", &executable_, graph, 0ULL), 0);
    cuda("cuGraphDestroy", graph);
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() {
    if (!emulated_) cuda("cuGraphExecDestroy", executable_);
  }

  void replay(void* stream) const {
    if (emulated_) return emulated_->replay(stream);
    EXPECT_EQ(cuda("cuGraphLaunch", executable_, stream), 0);
  }

 private:
  std::optional<device::emulated::Graph> emulated_;
  void* executable_ = nullptr;
};

// Both AEADs' schedules begin with the secret. Freeing memory lets all waiting work run.
bool is_on_emulated_device(const Data& secret) {
  { const Placed freed(GPUCRYPT_GPU, Data(1)); }
  return std::ranges::any_of(device::emulated::allocations(), [&](const auto& each) {
    if (each.size > 4 * kib) return false;
    Data contents(each.size);
    // Memory of a device that earlier settings had is out of reach.
    gpucrypt_copy(each.begin, contents.data(), contents.size(), nullptr);
    return memmem(contents.data(), contents.size(), secret.data(), 16) != nullptr;
  });
}

class OnAStream : public AeadTest {
 protected:
  // Its pages are cut, so that it needs a workspace.
  PagePlan indexed_plan(Job job = Job::seal) const {
    PagePlan plan{name, job, 3, 9000, 5};
    plan.index_size = 8;
    return plan;
  }

  void warm_up(const PageCall& call) const {
    ASSERT_OK(call.run(&order));
    ASSERT_OK(gpucrypt_synchronize(order.stream));
  }

  const std::shared_ptr<device::Device> device =
      start_devices()->devices.first_usable().shared_device();
  const std::unique_ptr<device::Stream> stream = device->make_stream();
  const gpucrypt_order order{stream->handle(), GPUCRYPT_ASYNC};
};
FOR_BOTH_MODES(OnAStream);

TEST_P(OnAStream, AsynchronousCallsGiveTheSameBytes) {
  for (int round = 0; round < 20; ++round) {
    PagePlan plan{name, round % 2 == 0 ? Job::seal : Job::open, random.between(1, 9),
                  random.between(1, 9000)};
    plan.vary(random, {GPUCRYPT_PINNED, GPUCRYPT_GPU});
    if (round % 4 < 2) plan.nonces.place = plan.aad.place = plan.index = GPUCRYPT_ORDINARY;
    const PageCall call(plan, random);
    const Tally tally;
    EXPECT_OK(call.run(&order));
    // Only this stream hears of a bad index, and only once.
    EXPECT_OK(gpucrypt_synchronize(nullptr));
    EXPECT_EQ(gpucrypt_synchronize(order.stream),
              plan.out_of_range.empty() ? GPUCRYPT_OK : GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_OK(gpucrypt_synchronize(order.stream));
    call.expect_done();
    EXPECT_EQ(tally.gpu_bytes(), call.payload());
  }
}

TEST_P(OnAStream, ACallNeitherWaitsNorFetchesAnArray) {
  const With settings({{"MEMORY_LIMIT", "2M"}});
  PagePlan plan = indexed_plan();
  plan.tags.place = GPUCRYPT_PINNED;
  const PageCall call(plan, random);
  warm_up(call);
  const With traced({{"TRACE", "on"}, {"QUIET", "off"}});
  testing::internal::CaptureStderr();
  for (int i = 0; i < 30; ++i) EXPECT_OK(call.run(&order));
  const std::string trace = testing::internal::GetCapturedStderr();
  EXPECT_NE(trace.find("launch"), std::string::npos);
  for (const char* word : {"synchronize", "copy"}) EXPECT_EQ(trace.find(word), std::string::npos);
  EXPECT_OK(gpucrypt_synchronize(order.stream));
  call.expect_done();
}

TEST_P(OnAStream, AKeyIsWipedAfterTheWorkThatUsesIt) {
  PageCall call(indexed_plan(), random);
  const PageCall again(indexed_plan(), random, call.secret);
  warm_up(call);
  EXPECT_TRUE(on_real_gpu() || is_on_emulated_device(call.secret));
  call.refill_from(again);
  ASSERT_OK(call.run(&order));
  call.key.reset();
  // Looking for room for the next key hurries the wipe, which must still wait for the stream.
  const PageCall next(indexed_plan(), random);
  EXPECT_OK(next.run());
  EXPECT_OK(gpucrypt_synchronize(order.stream));
  call.expect_done();
  next.expect_done();
  EXPECT_TRUE(on_real_gpu() || !is_on_emulated_device(call.secret));
}

TEST_P(OnAStream, ManyThreadsAndStreamsShareAKey) {
  const Data secret = random.bytes(32);
  const auto key = make_key(name, secret);
  std::deque<PageCall> calls;
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; ++i) calls.emplace_back(indexed_plan(), random, secret);
  threads.reserve(calls.size());
  for (const PageCall& call : calls) {
    threads.emplace_back([&] {
      // More streams than have records kept for them.
      for (int round = 0; round < 10; ++round) {
        const auto own = device->make_stream();
        const gpucrypt_order own_order{round % 5 == 0 ? order.stream : own->handle(),
                                       GPUCRYPT_ASYNC};
        EXPECT_OK(gpucrypt_seal_pages(key.get(), &call.pages, &own_order));
        EXPECT_OK(gpucrypt_synchronize(own_order.stream));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const PageCall& call : calls) call.expect_done();
}

TEST_P(OnAStream, AGraphReadsItsArraysAtEachReplayAndKeepsItsKey) {
  PageCall call(indexed_plan(), random);
  const Data secret = call.secret;
  warm_up(call);
  {
    const Graph graph(order.stream, [&] { EXPECT_OK(call.run(&order)); });
    call.key.reset();
    const With other_settings({{"BUFFER_SIZE", "32K"}});
    for (int replay = 0; replay < 3; ++replay) {
      const PageCall under_another_key(indexed_plan(), random);
      EXPECT_OK(under_another_key.run());
      call.refill_from(PageCall(indexed_plan(), random, secret));
      const auto any_stream = device->make_stream();
      graph.replay(any_stream->handle());
      EXPECT_OK(gpucrypt_synchronize(any_stream->handle()));
      call.expect_done();
    }
    EXPECT_TRUE(on_real_gpu() || is_on_emulated_device(secret));
  }
  EXPECT_TRUE(on_real_gpu() || !is_on_emulated_device(secret));
}

TEST_P(OnAStream, AReplayReportsWrongTagsAndIndexes) {
  PageCall call(indexed_plan(Job::open), random);
  const PageCall hashing({"blake3", Job::digest, 5, 3000}, random);
  warm_up(call);
  const Graph graph(order.stream, [&] {
    EXPECT_OK(call.run(&order));
    EXPECT_OK(hashing.run(&order));
  });
  PagePlan spoiled = indexed_plan(Job::open);
  spoiled.wrong_tags = {0};
  spoiled.out_of_range = {2};
  call.refill_from(PageCall(spoiled, random, call.secret));
  graph.replay(order.stream);
  EXPECT_EQ(gpucrypt_synchronize(order.stream), GPUCRYPT_ERROR_ARGUMENT);
  call.expect_done();
  hashing.expect_done();
}

TEST_P(OnAStream, ARefusedCallLeavesTheCaptureIntact) {
  PageCall call(indexed_plan(), random);
  PagePlan with_ordinary_nonces = indexed_plan();
  with_ordinary_nonces.nonces.place = GPUCRYPT_ORDINARY;
  const PageCall copying(with_ordinary_nonces, random);
  warm_up(call);
  const gpucrypt_order blocking{order.stream, 0};
  const Graph graph(order.stream, [&] {
    for (const gpucrypt_status status :
         {call.run(&blocking), copying.run(&order),
          gpucrypt_digest("sha256", call.pages.in, 64, call.pages.out, 32, &order)}) {
      EXPECT_EQ(status, GPUCRYPT_ERROR_ARGUMENT);
      EXPECT_TRUE(last_error_has("capturing"));
    }
    EXPECT_OK(call.run(&order));
  });
  call.refill_from(PageCall(indexed_plan(), random, call.secret));
  graph.replay(order.stream);
  EXPECT_OK(gpucrypt_synchronize(order.stream));
  call.expect_done();
}

TEST_P(OnAStream, AKeyServesEachDeviceAndAForkedChild) {
  if (on_real_gpu()) GTEST_SKIP() << "needs two emulated devices";
  const With two({{"DEVICE", "emulated:2"}, {"ROUTE", "auto"}});
  const Data secret = random.bytes(32);
  auto key = make_key(name, secret);
  for (const int index : {0, 1, -1}) {
    device::emulated::set_current_device(index);
    const PageCall call(indexed_plan(), random, secret);
    EXPECT_OK(gpucrypt_seal_pages(key.get(), &call.pages, nullptr));
    call.expect_done();
  }
  const PageCall on_host(indexed_plan().all_in(GPUCRYPT_ORDINARY), random, secret);
  EXPECT_TRUE(passes_in_child([&] {
    EXPECT_OK(gpucrypt_seal_pages(key.get(), &on_host.pages, nullptr));
    on_host.expect_done();
    key.reset();
  }));
}

}  // namespace
}  // namespace gpucrypt::test
