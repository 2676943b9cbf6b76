// Single signatures: their route, and the queue that they share.
#include "src/crypto/signature/queue.h"

#include <latch>
#include <thread>

#include "src/base/fork_guard.h"
#include "src/crypto/signature/import/key_types.h"
#include "src/crypto/signature/launch.h"
#include "src/crypto/signature/route.h"
#include "src/crypto/signature/rsa/sample_key.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/report/signature_statistics.h"
#include "test/crypto/signature/rsa_keys.h"
#include "test/support/signature_queue.h"

namespace gpucrypt::test {
namespace {

// Its launches wait until they are let go, and then give no signatures.
class HeldKey final : public SigningKey {
 public:
  HeldKey() : SigningKey(*find_signature_algorithm("rsa-other"), 1) {}

  EncodedMessage encode(std::span<const uint8_t>, const SignOptions&) const override { return {}; }
  void sign_on_cpu(const SignRequest& request) const override { *request.signature = 7; }

  std::unique_ptr<transfer::Work> make_work(std::span<const SignRequest>, Checker) const override {
    is_let_go.wait(false);
    fail(GPUCRYPT_ERROR_DEVICE, "held");
  }

  void let_go() {
    is_let_go = true;
    is_let_go.notify_all();
  }

  std::atomic<bool> is_let_go{false};
};

class SignatureQueueTest : public testing::Test {
 protected:
  void TearDown() override {
    held->let_go();
    wait_for_the_queue();
  }

  std::shared_ptr<QueuedSignature> submit(const std::shared_ptr<const SigningKey>& with,
                                          std::function<void()> notify = {}) {
    SignatureRoute route(*with, Waiting::pauses);
    EXPECT_TRUE(route.on_gpu());
    return route.submit(with, input, {}, std::move(notify));
  }

  static Data take(QueuedSignature& queued, size_t size = 256) {
    while (!queued.is_done()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    Data signature(size);
    queued.take(signature.data());
    return signature;
  }

  const With allowed{{"SIGNATURES", "all"}};
  Random random{"queue"};
  const OpenSslKey openssl = rsa::sample_key(2048);
  const std::shared_ptr<const SigningKey> key = make_signing_key(openssl.get());
  const std::shared_ptr<HeldKey> held = std::make_shared<HeldKey>();
  const Data input = raw_input(random, 256);
  const Data expected = raw_signature(openssl, input);
};

TEST_F(SignatureQueueTest, JoinsRequestsIntoLaunches) {
  constexpr size_t count = 40;
  const Tally tally;
  const SignatureCounts before = signature_counts(key->algorithm());
  std::atomic<size_t> notified = 0;
  std::vector<std::shared_ptr<QueuedSignature>> all;
  for (size_t i = 0; i < count; ++i) all.push_back(submit(key, [&] { ++notified; }));
  for (const auto& queued : all) {
    EXPECT_TRUE(same(take(*queued), expected));
    queued->cancel();
  }
  EXPECT_EQ(notified, count);
  EXPECT_EQ(tally.gpu_operations(), count);
  const SignatureCounts after = signature_counts(key->algorithm());
  EXPECT_EQ(after.queued - before.queued, count);
  EXPECT_LT(after.batches - before.batches, count / 2);
}

TEST_F(SignatureQueueTest, IsSharedByBlockingThreads) {
  constexpr size_t count = 5;
  const Tally tally;
  std::latch together(count);
  std::vector<Data> signatures(count, Data(256));
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (Data& signature : signatures) {
    threads.emplace_back([&] {
      together.arrive_and_wait();
      SignatureRoute(*key, Waiting::blocks).sign(key, input, {}, signature.data());
    });
  }
  threads.clear();
  EXPECT_EQ(signatures, std::vector(count, expected));
  EXPECT_EQ(tally.gpu_operations(), count);
}

TEST_F(SignatureQueueTest, OverflowsToTheCpuAndFreesWhatWasAbandoned) {
  std::weak_ptr<QueuedSignature> last;
  for (size_t i = 0; i < SignatureQueue::capacity; ++i) {
    const auto queued = submit(held, [] { ADD_FAILURE() << "notified after cancel()"; });
    queued->cancel();
    last = queued;
  }
  const Tally tally;
  Data signature(256);
  SignatureRoute route(*key, Waiting::pauses);
  EXPECT_TRUE(route.stays_here());
  route.sign(key, input, {}, signature.data());
  EXPECT_TRUE(same(signature, expected));
  EXPECT_EQ(tally.cpu_operations("queue_full"), 1);
  held->let_go();
  wait_for_the_queue();
  while (!last.expired()) std::this_thread::yield();
}

TEST_F(SignatureQueueTest, LeavesAForkedChildToSignForItself) {
  const auto queued = submit(held);
  EXPECT_TRUE(passes_in_child([&] {
    const Tally tally;
    EXPECT_EQ(take(*queued, 1), Data{7});
    EXPECT_TRUE(SignatureRoute(*key, Waiting::pauses).stays_here());
    EXPECT_EQ(tally.cpu_operations("forked"), 1);
  }));
  held->let_go();
  EXPECT_THROW(take(*queued, 1), Error);
}

TEST_F(SignatureQueueTest, LosesNoRequestToAFault) {
  for (const char* fault : {"launch:1", "launch:5", "copy:3", "wait:3", "partial:5", "corrupt:5"}) {
    const With faulty({{"DEVICE", "emulated"}, {"ROUTE", "auto"}, {"FAULT", fault}});
    const Tally tally;
    const auto queued = std::make_shared<QueuedSignature>(key, input, Data(), nullptr);
    signature_queue().push(queued);
    EXPECT_TRUE(same(take(*queued), expected)) << fault;
    EXPECT_EQ(tally.cpu_operations("fault"), 1) << fault;
  }
}

TEST_F(SignatureQueueTest, SurvivesAFaultThatAnotherThreadMetFirst) {
  const With automatic({{"DEVICE", "emulated:1"}, {"ROUTE", "auto"}});
  const auto resources = start_devices();
  resources->devices.first_usable().report({device::Fault::Kind::broken, "injected"});
  const Tally tally;
  Data signature(256);
  const SignRequest request{key.get(), input, {}, signature.data()};
  sign_on_gpu(*resources, {&request, 1}, Checker::device);
  EXPECT_TRUE(same(signature, expected));
  EXPECT_EQ(tally.cpu_operations("fault"), 1);
}

TEST(ForkGuard, KeepsAForkWaitingUntilItEnds) {
  std::atomic<bool> is_held = false;
  std::latch taken(1);
  std::latch forked(1);
  const std::jthread holder([&] {
    {
      const ForkGuard guard;
      is_held = true;
      taken.count_down();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      is_held = false;
    }
    forked.wait();
  });
  taken.wait();
  EXPECT_TRUE(passes_in_child([&] {
    const ForkGuard own;
    EXPECT_FALSE(is_held);
  }));
  forked.count_down();
}

TEST_F(SignatureQueueTest, IsNotUsedByALoneCallerOnAuto) {
  const With automatic({{"ROUTE", "auto"}});
  const Tally tally;
  for (const Waiting waiting : {Waiting::blocks, Waiting::pauses}) {
    SignatureRoute route(*key, waiting);
    ASSERT_TRUE(route.stays_here());
    // An engine that OpenSSL calls back must not count it again.
    route.run_here([&] { SignatureRoute(*key, waiting).run_here([] {}); });
  }
  EXPECT_EQ(tally.cpu_operations(), 2);
}

}  // namespace
}  // namespace gpucrypt::test
