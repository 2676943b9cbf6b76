// Soak works in rounds. In each, some threads repeat a random job each, all at once, and compare
// every result with the job's first. Then that result is checked against OpenSSL.
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>

#include "src/base/cores.h"
#include "src/base/thread_pool.h"
#include "src/cli/commands/commands.h"
#include "src/cli/support/algorithms.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/sizes.h"
#include "src/cli/support/statistics.h"
#include "src/cli/support/stopwatch.h"
#include "src/cli/workload/evp_methods.h"
#include "src/cli/workload/verify.h"

namespace gpucrypt::cli {
namespace {

constexpr double round_seconds = 0.2;
constexpr size_t most_repeats = 1000;
constexpr size_t most_items = 4096;
constexpr size_t most_offset = 64;
constexpr unsigned most_callers = 256;
constexpr size_t largest_size = 1 << 30;
constexpr int status_lines = 10;

struct SoakOptions {
  double seconds = 60;
  unsigned callers = std::min(core_count(), 16U);
  std::string size = "8M";
  unsigned seed = 1;
};

// Left to itself, malloc keeps twice the largest block ever freed for each thread, which takes many
// minutes to level off and would hide a leak.
void keep_no_free_memory() { mallopt(M_MMAP_THRESHOLD, 128 << 10); }

uint64_t resident_bytes() {
  malloc_trim(0);
  uint64_t total = 0;
  uint64_t resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

// One thread's buffers and its job of the round.
class JobRunner {
 public:
  JobRunner(size_t size, bool has_device, uint64_t seed)
      : size_(size), has_device_(has_device), random_(seed), first_(size), latest_(size) {
    const size_t capacity = size + 2 * most_offset;  // a size may be rounded up to a block
    for (const auto place : {GPUCRYPT_ORDINARY, GPUCRYPT_PINNED, GPUCRYPT_GPU}) {
      if (place == GPUCRYPT_GPU && !has_device) continue;
      in_[place] = MemoryBlock(capacity, place);
      out_[place] = MemoryBlock(capacity, place);
      if (place == GPUCRYPT_ORDINARY) fill_randomly(in_[place].first(capacity), seed);
      // Writing to every buffer now keeps first touches out of the memory figures.
      const uint8_t* source = in_[GPUCRYPT_ORDINARY].first(capacity).data();
      for (MemoryBlock* buffer : {&in_[place], &out_[place]}) {
        check(gpucrypt_copy(source, buffer->first(capacity).data(), capacity, nullptr));
      }
    }
  }

  void repeat_new_job() {
    draw_job();
    const Stopwatch watch;
    for (repeats_ = 0; repeats_ < 2 || (repeats_ < most_repeats && watch.seconds() < round_seconds);
         ++repeats_) {
      run_once(repeats_ == 0 ? first_ : latest_);
      if (repeats_ > 0 && latest_ != first_) fail("WRONG RESULT: two runs of one job differ");
    }
  }

  void check_job() { verify(*job_, input(GPUCRYPT_ORDINARY), 1, INFINITY); }

  const std::string& description() const { return description_; }
  uint64_t repeats() const { return repeats_; }
  uint64_t bytes() const { return repeats_ * job_->work().size; }

 private:
  size_t below(size_t limit) { return random_() % limit; }

  // As many in each power of two.
  size_t size_between(size_t least, size_t most) {
    const double share = std::uniform_real_distribution<>()(random_);
    const double ratio = static_cast<double>(most) / static_cast<double>(least);
    return static_cast<size_t>(static_cast<double>(least) * std::pow(ratio, share));
  }

  // Half the time the kind is drawn first, or the many ciphers would crowd out the rest.
  const gpucrypt_algorithm& draw_algorithm() {
    auto algorithms = all_algorithms();
    const auto kind = static_cast<gpucrypt_kind>(1 + below(3));
    const auto other_kind = [&](const gpucrypt_algorithm* each) { return each->kind != kind; };
    if (below(2) == 0 && !std::all_of(algorithms.begin(), algorithms.end(), other_kind)) {
      std::erase_if(algorithms, other_kind);
    }
    return *algorithms[below(algorithms.size())];
  }

  Workload draw_workload() {
    constexpr std::array shapes = {Shape::call,    Shape::stream, Shape::batch,  Shape::rows,
                                   Shape::one_key, Shape::pages,  Shape::indexed};
    for (;;) {
      const size_t size = size_between(below(4) == 0 ? 1 : size_ / 1024 + 1, size_);
      const Workload work = make_workload(
          draw_algorithm(), static_cast<gpucrypt_direction>(below(2)), shapes[below(shapes.size())],
          size, size_between(size / most_items + 1, size));
      if (work.is_possible()) return work;
    }
  }

  void draw_job() {
    job_.reset();
    description_ = "choosing a job";
    const Workload work = draw_workload();
    const Places places = all_places[below(has_device_ ? all_places.size() : 2)];
    auto front_end = static_cast<FrontEnd>(below(front_end_names.size()));
    if (!places.on_host() ||
        (front_end != FrontEnd::api && !evp_offers(*work.algorithm, front_end)))
      front_end = FrontEnd::api;
    in_offset_ = below(2) * below(most_offset);
    const size_t out_offset = below(2) * below(most_offset);
    description_ =
        text("{}, direction {}, {} of {} bytes in items of {}, {} at +{} and +{}, {}",
             work.algorithm->name, static_cast<int>(work.direction),
             shape_names[static_cast<size_t>(work.shape)], work.size, work.item, places.name,
             in_offset_, out_offset, front_end_names[static_cast<size_t>(front_end)]);
    uint8_t* out = out_[places.out].first(out_offset + work.size).data() + out_offset;
    job_.emplace(work, front_end, input(places.in), out, random_());
  }

  const uint8_t* input(gpucrypt_place place) { return in_[place].first(1).data() + in_offset_; }

  // Spoils what the job writes, runs it, and reads that back.
  void run_once(std::vector<uint8_t>& result) {
    const Workload& work = job_->work();
    std::vector<Bytes> outputs;
    if (!work.is_hash()) outputs.emplace_back(job_->out(), work.size);
    if (work.direction == GPUCRYPT_ENCRYPT && !job_->tags().empty())
      outputs.push_back(job_->tags());
    for (const Bytes output : outputs) {
      result.assign(output.size(), 0);
      check(gpucrypt_copy(result.data(), output.data(), output.size(), nullptr));
    }
    job_->run();
    result.clear();
    for (const Bytes output : outputs) {
      result.resize(result.size() + output.size());
      check(gpucrypt_copy(output.data(), &*(result.end() - output.size()), output.size(), nullptr));
    }
  }

  size_t size_;
  bool has_device_;
  std::mt19937_64 random_;
  std::array<MemoryBlock, 3> in_;  // by place, all with the same bytes
  std::array<MemoryBlock, 3> out_;
  size_t in_offset_ = 0;
  std::optional<Job> job_;
  std::string description_;
  uint64_t repeats_ = 0;
  std::vector<uint8_t> first_;
  std::vector<uint8_t> latest_;
};

struct Counts {
  uint64_t jobs = 0;
  uint64_t results = 0;
  uint64_t bytes = 0;
  uint64_t failures = 0;
};

void run_round(std::span<JobRunner> runners, Counts& counts) {
  std::vector<std::string> errors(runners.size());
  const auto each_runner = [&](void (JobRunner::*step)()) {
    parallel_for(runners.size(), runners.size(), [&](size_t i) {
      try {
        if (errors[i].empty()) (runners[i].*step)();
      } catch (const std::exception& error) {
        errors[i] = error.what();
      }
    });
  };
  each_runner(&JobRunner::repeat_new_job);
  const SettingOverride reference_on_cpu("ROUTE", "cpu");
  each_runner(&JobRunner::check_job);

  for (size_t i = 0; i < runners.size(); ++i) {
    ++counts.jobs;
    if (errors[i].empty()) {
      counts.results += runners[i].repeats();
      counts.bytes += runners[i].bytes();
    } else {
      ++counts.failures;
      warn(runners[i].description() + ": " + errors[i]);
    }
  }
}

void print_status(double seconds, const Counts& counts) {
  const Statistics statistics = read_statistics();
  print("{:7.0f} {:8} {:10} {:>11} {:>11} {:10} {:7} {:8} {:7} MiB {:5} MiB\n", seconds,
        counts.jobs, counts.results, rounded_size(counts.bytes), rounded_size(statistics.gpu_bytes),
        statistics.launches, statistics.faults, counts.failures, resident_bytes() >> 20,
        statistics.buffer_bytes >> 20);
  std::fflush(stdout);
}

void declare(Arguments& arguments, SoakOptions& options) {
  arguments.option("--seconds", options.seconds, "How long to go on (60)");
  arguments.option("--callers", options.callers, "The most threads at once (the cores, up to 16)");
  arguments.option("--size", options.size, "The largest job (8M)");
  arguments.option("--seed", options.seed, "Chooses the jobs (1)");
}

int run(const SoakOptions& options) {
  const size_t size = parse_size(options.size);
  if (size == 0 || size > largest_size) fail("--size is from 1 to 1G");
  if (options.callers == 0 || options.callers > most_callers) fail("--callers is from 1 to 256");
  if (!(options.seconds > 0)) fail("--seconds is more than 0");
  ignore_openssl_configuration();
  keep_no_free_memory();
  const gpucrypt_status started = gpucrypt_start();
  if (given_setting("ROUTE") == "gpu") check(started);
  const bool has_device = started == GPUCRYPT_OK;

  std::mt19937_64 random(options.seed);
  std::vector<JobRunner> runners;
  runners.reserve(options.callers);
  while (runners.size() < options.callers) runners.emplace_back(size, has_device, random());

  print("Device: {}. Up to {} threads and {} a job; seed {}.\n\n",
        has_device ? read_statistics().device : "none", options.callers, rounded_size(size),
        options.seed);
  print(
      "seconds     jobs    results        data  on the GPU   launches  faults failures    "
      "resident   buffers\n");
  Counts counts;
  const Stopwatch watch;
  for (int line = 1; line <= status_lines; ++line) {
    if (counts.jobs > 0 && watch.seconds() >= options.seconds * line / status_lines) continue;
    do {
      run_round(std::span(runners).first(1 + random() % runners.size()), counts);
    } while (watch.seconds() < options.seconds * line / status_lines);
    print_status(watch.seconds(), counts);
  }
  if (counts.failures > 0) fail("{} of {} jobs failed", counts.failures, counts.jobs);
  print("\nAll {} results were right.\n", counts.results);
  return 0;
}

}  // namespace

Command soak_command() {
  return make_command("soak", "Run random work for a while, and check every result", declare, run);
}

}  // namespace gpucrypt::cli
