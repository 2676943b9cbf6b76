#include "src/cli/bench/measure.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <latch>
#include <mutex>
#include <numeric>

#include "src/base/cores.h"
#include "src/base/thread_pool.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/statistics.h"
#include "src/cli/support/stopwatch.h"
#include "src/cli/workload/evp_methods.h"
#include "src/cli/workload/verify.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t largest_peer_size = 256 << 20;
constexpr size_t trial_size = 64 << 10;  // also the least that a core takes of a larger message
constexpr double least_sample_seconds = 100e-6;
constexpr double least_threaded_sample_seconds = 5e-3;  // waking the threads takes a while
constexpr size_t largest_alternated_size = 256 << 10;
constexpr size_t most_portions = 32;

// Keeps threads off each other's pages.
size_t stride(const Workload& work) { return (work.buffer_size() + 4095) / 4096 * 4096; }

size_t room_for(const Case& item) { return item.offset + item.callers * stride(item.work); }

// The slice of a case that each of several threads of OpenSSL takes.
Workload share_of(const Case& item, unsigned threads) {
  const Workload& work = item.work;
  const size_t total = std::min(work.size * item.callers, largest_peer_size);
  return work.resized(std::min(work.size, std::max(total / threads, trial_size)));
}

// A hash writes nothing back, so a copy is not its limit; nor is it that of many calls.
bool has_limit(const Case& item) {
  return !item.work.is_hash() && item.work.calls() <= 1 && item.callers <= 1;
}

void note_gpu_share(const Statistics& before, const Statistics& after, Measurement& result) {
  const auto gpu_bytes = static_cast<double>(after.gpu_bytes - before.gpu_bytes);
  if (gpu_bytes == 0) return;
  result.gpu_share =
      gpu_bytes / (gpu_bytes + static_cast<double>(after.cpu_bytes - before.cpu_bytes));
  result.transfer = after.transfer;
}

// The calls come a few at a time, so that the driver's queue never fills.
double enqueue_seconds(const PageCall& call, double time_limit) {
  constexpr size_t in_a_row = 8;
  const gpucrypt_order order{nullptr, GPUCRYPT_ASYNC};
  std::vector<double> samples;
  const Stopwatch all;
  do {
    for (size_t i = 0; i < in_a_row; ++i) {
      const Stopwatch one;
      call.run(&order);
      samples.push_back(one.seconds());
    }
    check(gpucrypt_synchronize(nullptr));
  } while (all.seconds() < time_limit);
  return summarize(samples).median;
}

}  // namespace

// Threads that each run a job of their own.
class Bench::JobGroup {
 public:
  // Every job has a new key, so what another left in the output never passes for its work.
  JobGroup(const Workload& work, FrontEnd front_end, unsigned threads, Buffers buffers,
           uint64_t& next_seed) {
    // As in a server, this thread loads the front end and each of the others makes its own context.
    // Otherwise a context shares cache lines with what all the threads read.
    if (front_end != FrontEnd::api) evp_method(*work.algorithm, front_end);
    std::vector<std::optional<Job>> made(threads);
    std::mutex making;
    std::latch all_joined(threads);
    on_each_thread(threads, [&](size_t i) {
      all_joined.arrive_and_wait();
      const std::lock_guard one_at_a_time(making);
      made[i].emplace(work, front_end, buffers.in + i * stride(work),
                      buffers.out + i * stride(work), next_seed + i);
    });
    next_seed += threads;
    jobs_.reserve(threads);
    for (std::optional<Job>& job : made) jobs_.push_back(std::move(*job));
  }

  const std::vector<Job>& jobs() const { return jobs_; }

  void make_asynchronous() {
    for (Job& job : jobs_) job.make_asynchronous();
  }

  // The jobs run `repeats` times on average. Threads take portions of that as they come free, so
  // the time gives the sum of their rates, and not the slowest one's.
  void run(size_t repeats) {
    const size_t portions = std::gcd(repeats, most_portions);
    std::atomic<size_t> taken = jobs_.size();
    on_each_thread(jobs_.size(), [&](size_t index) {
      do {
        for (size_t i = 0; i < repeats / portions; ++i) jobs_[index].run();
      } while (taken++ < portions * jobs_.size());
    });
  }

  TimedLoop timed_loop() {
    return {[this](size_t repeats) { run(repeats); },
            jobs_.size() == 1 ? least_sample_seconds : least_threaded_sample_seconds};
  }

  double rate(const Timing& timing) const {
    return static_cast<double>(jobs_.size() * jobs_[0].work().size) / timing.median;
  }

  std::optional<double> kernel_seconds(double time_limit) {
    return time_kernels([&] { run(1); }, time_limit);
  }

 private:
  static void on_each_thread(unsigned threads, const std::function<void(size_t)>& task) {
    threads == 1 ? task(0) : run_on_workers(threads, task);
  }

  std::vector<Job> jobs_;
};

Measurement Bench::measure(const Case& item) {
  const bool evp_on_gpu = item.front_end == FrontEnd::provider && !item.places.on_host();
  const SettingOverride pointers("GPU_POINTERS", evp_on_gpu ? "on" : "");
  const SettingOverride route("ROUTE", item.route);
  const SettingOverride transfer("TRANSFER", item.transfer);
  const SettingOverride threads("THREADS", item.staging_threads);
  Measurement result;
  result.route = item.route.empty() ? given_setting("ROUTE") : item.route;
  if (result.route.empty()) result.route = "auto";
  // Start-up is not what is measured. Only a case that insists on the GPU needs it to succeed.
  if (result.route != "cpu") {
    const gpucrypt_status started = gpucrypt_start();
    if (result.route == "gpu") check(started);
  }
  if (item.fresh_calls != 0) {
    measure_after_fresh_pages(item, result);
    return result;
  }

  const Buffers aligned = buffers(item, item.places.in, item.places.out);
  JobGroup ours(item.work, item.front_end, item.callers,
                {aligned.in + item.offset, aligned.out + item.offset}, next_seed_);
  if (item.is_asynchronous) ours.make_asynchronous();
  time_with_peer(item, ours, result);
  check_output(item, ours, result);
  // On host memory kernels overlap and wait for the bus, so the sum of their times says little.
  if (item.places.in == GPUCRYPT_GPU && item.places.out == GPUCRYPT_GPU && result.gpu_share > 0) {
    result.kernel_seconds = ours.kernel_seconds(seconds_ / 2);
  }
  if (const PageCall* call = ours.jobs()[0].page_call();
      call != nullptr && result.gpu_share > 0 && item.places.in != GPUCRYPT_ORDINARY) {
    result.enqueue_seconds = enqueue_seconds(*call, seconds_ / 2);
  }
  if (!with_peers_) return result;
  if (result.gpu_share > 0 && !result.limit) result.limit = limit(item);
  if (evp_offers(*item.work.algorithm, FrontEnd::openssl)) {
    if (!result.one_core) result.one_core = openssl_rate(item, 1);
    if (!result.all_cores) result.all_cores = openssl_rate(item, core_count());
  }
  return result;
}

// Where the library may pass small calls to OpenSSL the difference is slight, and shows only if the
// two take turns. Between large calls, a peer would let the library's threads fall asleep.
// Pinned memory needs no threads, and takes turns with its limit: the host's other work moves both.
void Bench::time_with_peer(const Case& item, JobGroup& ours, Measurement& result) {
  std::vector<TimedLoop> loops = {ours.timed_loop()};
  std::optional<JobGroup> peer;
  if (with_peers_ && result.route != "gpu" && item.places.on_host() &&
      item.work.buffer_size() <= largest_alternated_size &&
      (item.callers == 1 || item.callers == core_count()) &&
      evp_offers(*item.work.algorithm, FrontEnd::openssl)) {
    loops.push_back(peer.emplace(openssl_jobs(item, item.callers)).timed_loop());
  }
  const bool beside_limit =
      with_peers_ && result.route == "gpu" && has_limit(item) &&
      (item.places.in == GPUCRYPT_PINNED || item.places.out == GPUCRYPT_PINNED);
  if (beside_limit) loops.push_back(copy_loop(item));
  Statistics before;
  Stopwatch watch;
  std::clock_t cpu_before = 0;
  const auto timings = time_in_turns(loops, seconds_, [&] {
    before = read_statistics();
    watch = {};
    cpu_before = std::clock();
  });
  const double busy_cores =
      static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC / watch.seconds();
  const Statistics after = read_statistics();

  result.timing = timings[0];
  result.rate = ours.rate(timings[0]);
  if (!peer) result.cpu_seconds_per_byte = busy_cores / result.rate;
  if (peer) (item.callers == 1 ? result.one_core : result.all_cores) = peer->rate(timings[1]);
  note_gpu_share(before, after, result);
  if (beside_limit && result.gpu_share > 0)
    result.limit = static_cast<double>(item.work.size) / timings[1].median;
}

// `auto` counts among the routes, since only it shares a call among the CPU's threads.
void Bench::measure_after_fresh_pages(const Case& item, Measurement& result) {
  const size_t size = room_for(item);
  MemoryBlock block(size, GPUCRYPT_ORDINARY);
  const Bytes output = block.first(size);
  const uint8_t* input = buffer_cache_.input(item.places.in, size, item.fixed_data);
  JobGroup ours(item.work, item.front_end, item.callers,
                {input + item.offset, output.data() + item.offset}, next_seed_);
  const Statistics before = read_statistics();
  result.timing = time_after_fresh_pages(ours.timed_loop(), output, item.fresh_calls, seconds_);
  result.rate = ours.rate(result.timing);
  note_gpu_share(before, read_statistics(), result);
  check_output(item, ours, result);
  if (!with_peers_) return;
  for (const std::string name : {"auto", "cpu", "gpu"}) {
    const SettingOverride route("ROUTE", name);
    if (name == "gpu" && gpucrypt_start() != GPUCRYPT_OK) continue;
    const Timing steady = time_after_fresh_pages(ours.timed_loop(), output, 0, seconds_ / 2);
    result.limit = std::max(result.limit.value_or(0), ours.rate(steady));
  }
}

void Bench::check_output(const Case& item, const JobGroup& ours, Measurement& result) {
  result.checked_by_openssl = reference_front_end(*item.work.algorithm) == FrontEnd::openssl;
  const SettingOverride on_cpu("ROUTE", result.checked_by_openssl ? "" : "cpu");
  const size_t size = room_for(item);
  const uint8_t* input =
      buffer_cache_.input(GPUCRYPT_ORDINARY, size, item.fixed_data) + item.offset;
  for (const Job& job : ours.jobs()) {
    result.checked_bytes += verify(job, input, core_count(), seconds_ / 2 / item.callers);
    input += stride(item.work);
  }
}

// They have room for the case's peers too, so nothing moves while its jobs exist.
Bench::Buffers Bench::buffers(const Case& item, gpucrypt_place in, gpucrypt_place out) {
  const size_t size = std::max(room_for(item), core_count() * stride(share_of(item, core_count())));
  return {buffer_cache_.input(in, size, item.fixed_data), buffer_cache_.output(out, size)};
}

// A slow algorithm gets less data, so that a few samples fit in the time.
Bench::JobGroup Bench::openssl_jobs(const Case& item, unsigned threads) {
  const gpucrypt_place place = item.places.on_host() ? item.places.in : GPUCRYPT_ORDINARY;
  const Buffers memory = buffers(item, place, place);
  Workload work = share_of(item, threads);
  if (work.size > trial_size) {
    JobGroup trial(work.resized(trial_size), FrontEnd::openssl, 1, memory, next_seed_);
    const double rate = trial.rate(time_in_turns({trial.timed_loop()}, seconds_ / 50)[0]);
    work =
        work.resized(std::clamp(static_cast<size_t>(rate * seconds_ / 5), trial_size, work.size));
  }
  return {work, FrontEnd::openssl, threads, memory, next_seed_};
}

double Bench::openssl_rate(const Case& item, unsigned threads) {
  const Workload work = share_of(item, threads);
  double& rate = known_rates_[text("{} {} {} {} {} {} {}", work.algorithm->name,
                                   static_cast<int>(work.direction), static_cast<int>(work.shape),
                                   work.size, work.item, threads, item.places.name)];
  if (rate == 0) {
    JobGroup jobs = openssl_jobs(item, threads);
    rate = jobs.rate(time_in_turns({jobs.timed_loop()}, seconds_ / 2)[0]);
  }
  return rate;
}

TimedLoop Bench::copy_loop(const Case& item) {
  const Buffers memory = buffers(item, item.places.in, item.places.out);
  const auto copy = item.places.in == item.places.out ? gpucrypt_probe : gpucrypt_copy;
  const auto run = [memory, copy, size = item.work.size](size_t repeats) {
    for (size_t i = 0; i < repeats; ++i) check(copy(memory.in, memory.out, size, nullptr));
  };
  return {run, least_sample_seconds};
}

std::optional<double> Bench::limit(const Case& item) {
  if (!has_limit(item)) return std::nullopt;
  const size_t size = item.work.size;
  double& rate = known_rates_[text("limit {} {} {} {}", size, item.places.name, item.transfer,
                                   item.staging_threads)];
  if (rate == 0) {
    rate = static_cast<double>(size) / time_in_turns({copy_loop(item)}, seconds_ / 2)[0].median;
  }
  return rate;
}

}  // namespace gpucrypt::cli
