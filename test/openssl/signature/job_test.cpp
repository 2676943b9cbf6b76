// Signatures inside OpenSSL's asynchronous jobs.
#include <fcntl.h>
#include <openssl/async.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>

#include <atomic>
#include <deque>
#include <thread>

#include "src/base/descriptor.h"
#include "src/openssl/signature/wake_descriptor.h"
#include "test/openssl/signature/signing.h"
#include "test/support/sanitizer.h"

namespace gpucrypt::test {
namespace {

constexpr int patience_ms = 120000;

// Fills most of a job's 32 KiB of stack with a mark, and returns where the marks begin.
constexpr size_t marked_size = 28 << 10;
constexpr uint8_t mark = 0x5a;

[[gnu::noinline]] uintptr_t mark_stack() {
  volatile uint8_t marks[marked_size];
  for (volatile uint8_t& each : marks) each = mark;
  return reinterpret_cast<uintptr_t>(marks);  // NOLINT(clang-analyzer-core.StackAddressEscape)
}

size_t marks_gone(uintptr_t start) {
  size_t left = 0;
  while (left < marked_size && *reinterpret_cast<volatile uint8_t*>(start + left) == mark) ++left;
  return marked_size - left;
}

// One signature of its own digest, made in a job.
struct Job {
  Job(const Library& library, const Key& key, Data to_sign)
      : context(context_for(library, key)), digest(std::move(to_sign)) {
    EXPECT_EQ(EVP_PKEY_sign_init(context.get()), 1);
  }

  // Starts or resumes it, and tells whether it has paused.
  bool step() {
    Job* self = this;
    const auto body = [](void* address) {
      Job& job = **static_cast<Job**>(address);
      size_t size = job.signature.size();
      const uintptr_t marks = job.stack_used ? mark_stack() : 0;
      if (job.may_not_pause) ASYNC_block_pause();
      const int signed_it = EVP_PKEY_sign(job.context.get(), job.signature.data(), &size,
                                          job.digest.data(), job.digest.size());
      if (job.may_not_pause) ASYNC_unblock_pause();
      if (job.stack_used) job.stack_used = marks_gone(marks);
      return signed_it;
    };
    result = 0;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): OpenSSL copies the pointer
    const int status = ASYNC_start_job(&job, waiting.get(), &result, body, &self, sizeof self);
    EXPECT_TRUE(status == ASYNC_PAUSE || status == ASYNC_FINISH);
    return status == ASYNC_PAUSE;
  }

  int descriptor() const {
    int number = -1;
    size_t count = 0;
    ASYNC_WAIT_CTX_get_all_fds(waiting.get(), nullptr, &count);
    EXPECT_LE(count, 1U);
    ASYNC_WAIT_CTX_get_all_fds(waiting.get(), &number, &count);
    return number;
  }

  bool is_readable(int milliseconds) const {
    pollfd one{descriptor(), POLLIN, 0};
    EXPECT_GE(one.fd, 0);
    return poll(&one, 1, milliseconds) == 1;
  }

  // As an event loop does it: one wake-up is enough, and it leaves the descriptor quiet.
  void resume_when_woken() {
    ASSERT_TRUE(is_readable(patience_ms));
    ASSERT_FALSE(step());
    EXPECT_FALSE(is_readable(0));
  }

  KeyContext context;
  Data digest;
  Data signature = Data(256);
  std::shared_ptr<ASYNC_WAIT_CTX> waiting{ASYNC_WAIT_CTX_new(), ASYNC_WAIT_CTX_free};
  ASYNC_JOB* job = nullptr;
  int result = 0;
  bool may_not_pause = false;
  std::optional<size_t> stack_used;  // measured if it has a value
};

class Jobs : public Signing {
 protected:
  Job new_job() { return {ours, key, random.bytes(32)}; }

  std::deque<Job> paused_jobs(size_t count) {
    std::deque<Job> jobs;
    while (jobs.size() < count) EXPECT_TRUE(jobs.emplace_back(new_job()).step());
    return jobs;
  }

  testing::AssertionResult is_right(const Job& job) const {
    if (job.result != 1) return testing::AssertionFailure() << openssl_errors();
    const KeyContext context = context_for(alone, their_key);
    EVP_PKEY_verify_init(context.get());
    return testing::AssertionResult(EVP_PKEY_verify(context.get(), job.signature.data(), 256,
                                                    job.digest.data(), job.digest.size()) == 1);
  }

  void finish(std::deque<Job>& jobs) const {
    for (Job& job : jobs) {
      job.resume_when_woken();
      EXPECT_TRUE(is_right(job));
    }
  }

  Random random{"jobs"};
  const Key their_key = read_key(alone, rsa_der());
  const Key key = read_key(ours, rsa_der());
  const Tally tally;
};

// It comes first, so that it also starts the device.
TEST_F(Jobs, LeaveAThirdOfTheirStackToTheProgram) {
  if (has_sanitizer) GTEST_SKIP() << "a sanitizer makes every frame larger";
  for (const bool has_context : {true, false}) {
    Job job = new_job();
    job.stack_used = 0;
    if (!has_context) job.waiting = nullptr;
    if (job.step()) job.resume_when_woken();
    EXPECT_TRUE(is_right(job));
    EXPECT_LT(job.stack_used, 21U << 10);
  }
  EXPECT_EQ(tally.gpu_operations(), 2U);
}

// As `openssl speed` runs them. The spare descriptors stand for CUDA's.
TEST_F(Jobs, AThousandShareOneThreadAndKeyAndFitSelect) {
  std::deque<Descriptor> spare(60);
  for (Descriptor& each : spare) each.adopt(dup(STDERR_FILENO));
  std::deque<Job> jobs = paused_jobs(1000);
  for (Job& job : jobs) {
    ASSERT_LT(job.descriptor(), FD_SETSIZE);
    while (job.job != nullptr && job.is_readable(patience_ms)) {
      if (job.step()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    EXPECT_TRUE(is_right(job));
  }
  for (const Job& job : jobs) EXPECT_FALSE(job.is_readable(0));
  EXPECT_EQ(tally.gpu_operations(), 1000U);
  EXPECT_LT(tally.launches(), 500U);
}

// These only take descriptors, and in a child, since what a process uses is looked at once.
TEST_F(Jobs, ShareNoDescriptorInAServerOrUnderEpoll) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_max < 4096) GTEST_SKIP() << "a process may not have 4096 descriptors";
  limit.rlim_cur = 4096;
  for (const bool uses_epoll : {false, true}) {
    EXPECT_TRUE(passes_in_child([&] {
      setrlimit(RLIMIT_NOFILE, &limit);
      const int set = epoll_create1(0);
      std::set<std::shared_ptr<WakeDescriptor>> all;
      for (int i = 0; i < 1100; ++i) {
        const auto descriptor = *all.insert(WakeDescriptor::obtain()).first;
        epoll_event event{EPOLLIN, {}};
        ASSERT_GE(
            uses_epoll ? epoll_ctl(set, EPOLL_CTL_ADD, descriptor->number(), &event) : dup(set), 0);
      }
      EXPECT_EQ(all.size(), 1100U);
    }));
  }
}

TEST_F(Jobs, MayBeResumedEarlyAndKeepTheirDescriptor) {
  Job job = new_job();
  for (const size_t expected : {1, 0, 0}) {
    job.digest = random.bytes(32);
    ASSERT_TRUE(job.step());
    size_t added = 0;
    size_t removed = 0;
    ASYNC_WAIT_CTX_get_changed_fds(job.waiting.get(), nullptr, &added, nullptr, &removed);
    EXPECT_EQ(std::pair(added, removed), std::pair(expected, size_t{0}));
    while (job.step()) std::this_thread::sleep_for(std::chrono::microseconds(50));
    EXPECT_TRUE(is_right(job));
    EXPECT_FALSE(job.is_readable(0));
  }
  EXPECT_EQ(tally.gpu_operations(), 3U);
}

TEST_F(Jobs, MayShareAWaitContext) {
  Job first = new_job();
  Job second = new_job();
  second.waiting = first.waiting;
  ASSERT_TRUE(first.step() && second.step());
  while (first.job != nullptr || second.job != nullptr) {
    ASSERT_TRUE(first.is_readable(patience_ms));
    for (Job* job : {&first, &second}) {
      if (job->job != nullptr) job->step();
    }
  }
  EXPECT_TRUE(is_right(first) && is_right(second));
  EXPECT_FALSE(first.is_readable(0));
  EXPECT_EQ(tally.gpu_operations(), 2U);
}

TEST_F(Jobs, CallTheProgramsCallback) {
  std::atomic<int> calls{0};
  Job job = new_job();
  const auto count = [](void* address) {
    auto& counter = *static_cast<std::atomic<int>*>(address);
    ++counter;
    counter.notify_all();
    return 1;
  };
  ASYNC_WAIT_CTX_set_callback(job.waiting.get(), count, &calls);
  ASSERT_TRUE(job.step());
  EXPECT_EQ(ASYNC_WAIT_CTX_get_status(job.waiting.get()), ASYNC_STATUS_OK);
  calls.wait(0);
  ASSERT_FALSE(job.step());
  EXPECT_TRUE(is_right(job));
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(tally.gpu_operations(), 1U);
}

TEST_F(Jobs, BlockWhereTheyCannotPause) {
  Job forbidden = new_job();
  forbidden.may_not_pause = true;
  Job without_context = new_job();
  without_context.waiting = nullptr;
  for (Job* job : {&forbidden, &without_context}) {
    EXPECT_FALSE(job->step());
    EXPECT_TRUE(is_right(*job));
  }

  // They are used up, as in a busy server. A limit of zero would also stop CUDA's own poll().
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit few{std::min<rlim_t>(1024, limit.rlim_cur), limit.rlim_max};
  Job without_descriptor = new_job();
  setrlimit(RLIMIT_NOFILE, &few);
  std::vector<int> taken;
  for (int each = 0; (each = dup(STDERR_FILENO)) >= 0;) taken.push_back(each);
  const bool paused = without_descriptor.step();
  for (const int each : taken) close(each);
  setrlimit(RLIMIT_NOFILE, &limit);
  EXPECT_FALSE(paused);
  EXPECT_TRUE(is_right(without_descriptor));
  EXPECT_EQ(tally.gpu_operations(), 3U);
}

TEST_F(Jobs, DoNotPauseOnTheCpu) {
  for (const char* route : {"cpu", "auto"}) {
    const With chosen({{"ROUTE", route}});
    Job job = new_job();
    EXPECT_FALSE(job.step());
    EXPECT_TRUE(is_right(job));
    EXPECT_EQ(job.descriptor(), -1);
  }
  EXPECT_EQ(tally.cpu_operations(), 2U);
}

TEST_F(Jobs, ThatAreNeverResumedLeaveNothingOfOurs) {
  // OpenSSL cannot free a paused job, so these stay where a leak checker can see them.
  static auto& never_resumed = *new std::vector<ASYNC_JOB*>;
  EXPECT_TRUE(sign_digest(ours, key, {}, random.bytes(32)).signature);
  std::atomic<int> calls{0};
  for (int i = 0; i < 4; ++i) {
    Job job(ours, read_key(ours, rsa_der()), random.bytes(32));
    ASYNC_WAIT_CTX_set_callback(
        job.waiting.get(), [](void* counter) { return ++*static_cast<std::atomic<int>*>(counter); },
        &calls);
    ASSERT_TRUE(job.step());
    never_resumed.push_back(job.job);
    const int descriptor = job.descriptor();
    job.waiting = nullptr;
    EXPECT_EQ(fcntl(descriptor, F_GETFD), -1);
  }
  const int calls_while_open = calls;

  // These get the same descriptors, and would be woken by the requests that were dropped.
  std::deque<Job> later = paused_jobs(4);
  finish(later);
  wait_for_the_queue();
  EXPECT_EQ(calls, calls_while_open);
  EXPECT_EQ(tally.gpu_operations(), 9U);
}

TEST_F(Jobs, GoOnInBothProcessesAfterAFork) {
  std::deque<Job> jobs = paused_jobs(6);
  // The child finishes first, and must not take the parent's wake-ups.
  ASSERT_TRUE(jobs.front().is_readable(patience_ms));
  EXPECT_TRUE(passes_in_child([&] {
    finish(jobs);
    // A child of a process that has started a device signs on the CPU.
    EXPECT_FALSE(jobs.front().step());
    EXPECT_TRUE(is_right(jobs.front()));
  }));
  finish(jobs);
  EXPECT_EQ(tally.gpu_operations(), 6U);
}

TEST_F(Jobs, OutliveARestartOfTheDevices) {
  std::deque<Job> before = paused_jobs(2);
  const With restarted({{"BUFFER_SIZE", "2M"}});
  std::deque<Job> after = paused_jobs(2);
  finish(before);
  finish(after);
  EXPECT_EQ(tally.gpu_operations(), 4U);
}

TEST_F(Jobs, OutliveTheUnloadingOfAnotherLibraryContext) {
  std::deque<Job> jobs = paused_jobs(4);
  {
    const Library reloaded(true);
    EXPECT_TRUE(sign_digest(reloaded, read_key(reloaded, rsa_der()), {}, Data(32)).signature);
  }
  finish(jobs);
  EXPECT_EQ(tally.gpu_operations(), 5U);
}

TEST_F(Jobs, AreSignedByTheCpuWhenTheDeviceFailsUnderThem) {
  // They are queued under ROUTE=gpu, which has to be off again before the fault. The emulated
  // self-test leaves ample time, unless this thread is held up.
  for (int tries = 0; tries < 5; ++tries) {
    const With faulty({{"DEVICE", "emulated"}, {"FAULT", "corrupt:1"}});
    const Tally here;
    Job job = new_job();
    ASSERT_TRUE(job.step());
    const With automatic({{"ROUTE", "auto"}});
    const bool was_in_time = here.faults() == 0;
    job.resume_when_woken();
    if (!was_in_time) continue;
    EXPECT_TRUE(is_right(job));
    EXPECT_EQ(here.cpu_operations("fault"), 1U);
    EXPECT_EQ(here.faults(), 1U);
    return;
  }
  FAIL() << "the fault always came first";
}

TEST_F(Jobs, AreWokenWithAnErrorWhenTheGpuIsInsistedOnAndFails) {
  if (has_sanitizer) GTEST_SKIP() << "a sanitizer cannot follow an exception into a job";
  for (const char* fault : {"launch:1", "corrupt:1"}) {
    const With faulty({{"DEVICE", "emulated"}, {"FAULT", fault}});
    const Tally here;
    Job job = new_job();
    ASSERT_TRUE(job.step());
    job.resume_when_woken();
    EXPECT_LE(job.result, 0);
    EXPECT_NE(openssl_errors().find("gpucrypt: "), std::string::npos);
    EXPECT_TRUE(same(job.signature, Data(256)));
    EXPECT_EQ(here.faults(), 1U);
  }
}

}  // namespace
}  // namespace gpucrypt::test
