#include "src/cli/bench/files.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <filesystem>
#include <fstream>

#include "src/base/bytes.h"
#include "src/base/cores.h"
#include "src/base/descriptor.h"
#include "src/base/process.h"
#include "src/base/spans.h"
#include "src/base/thread_pool.h"
#include "src/cli/bench/timing.h"
#include "src/cli/io/memory_block.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/sizes.h"
#include "src/cli/support/statistics.h"
#include "src/cli/support/stopwatch.h"
#include "src/cli/workload/age_file.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t block_size = 2 * mib;
constexpr size_t tensors = 160;
constexpr size_t small_file_size = 4 * kib;
// A loop's time for all the files is that for this many, scaled.
constexpr unsigned looped_files = 300;
constexpr size_t most_samples = 7;
constexpr double seconds_per_row = 3;

using Action = std::function<void()>;

class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& parent) : path_(parent + "/gpucrypt-bench-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) fail_with_errno(parent);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

Descriptor nameless_file(const std::string& folder) {
  std::string path = folder + "/gpucrypt-bench-XXXXXX";
  Descriptor file;
  if (!file.adopt(mkostemp(path.data(), O_CLOEXEC))) fail_with_errno(folder);
  unlink(path.c_str());
  return file;
}

void make_empty(int file) {
  if (ftruncate(file, 0) != 0 || lseek(file, 0, SEEK_SET) != 0) fail_with_errno("the scratch file");
}

void fill_with_keystream(Bytes bytes, uint8_t seed) {
  const std::array<uint8_t, 32> key = {seed};
  check(gpucrypt_keystream("chacha20", key.data(), key.size(), key.data(), 16, bytes.data(),
                           bytes.size(), nullptr));
}

std::array<uint8_t, 32> digest_of(ConstBytes bytes) {
  std::array<uint8_t, 32> digest{};
  check(
      gpucrypt_digest("blake3", bytes.data(), bytes.size(), digest.data(), digest.size(), nullptr));
  return digest;
}

// Runs a shell script in a folder, with this program as $2. Returns whether it succeeded.
bool run_script(const std::string& script, const std::string& folder) {
  std::array<std::string, 6> words = {
      "sh", "-c",   "cd \"$1\" && " + script,
      "sh", folder, std::filesystem::read_symlink("/proc/self/exe")};
  std::array<char*, words.size() + 1> pointers{};
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  int status = 0;
  return posix_spawnp(&child, "sh", nullptr, nullptr, pointers.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

// Times the two in turns, each after `prepare`. Ours runs last, so that its result can be checked.
void time_row(FileResult& row, const Action& prepare, const Action& ours, const Action& limit) {
  const auto timed = [&](const Action& action) {
    prepare();
    const Stopwatch watch;
    action();
    return watch.seconds();
  };
  const Statistics before = read_statistics();
  std::vector<double> our_times;
  std::vector<double> limit_times;
  for (const Stopwatch watch; our_times.size() < most_samples &&
                              watch.seconds() < (our_times.size() < 3 ? 2 : 1) * seconds_per_row;) {
    if (limit) limit_times.push_back(timed(limit));
    our_times.push_back(timed(ours));
  }
  const Statistics after = read_statistics();
  const auto on_gpu = static_cast<double>(after.gpu_bytes - before.gpu_bytes);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  row.seconds = summarize(our_times).median;
  if (limit) row.limit_seconds = summarize(limit_times).median;
  row.samples = our_times.size();
  row.gpu_share =
      on_gpu / std::max(1.0, on_gpu + static_cast<double>(after.cpu_bytes - before.cpu_bytes));
  row.buffer_bytes = after.buffer_bytes;
  row.peak_resident_bytes = usage.ru_maxrss * kib;
}

// One buffer of data, and a file of it.
class FileBench {
 public:
  FileBench(const std::string& folder, size_t size, gpucrypt_place place, bool emulated)
      : on_gpu_(place == GPUCRYPT_GPU),
        emulated_(emulated),
        memory_(size, place),
        data_(memory_.first(size)),
        staging_(2 * block_size * core_count(), on_gpu_ ? GPUCRYPT_PINNED : GPUCRYPT_ORDINARY),
        blocks_(staging_.first(staging_.capacity())),
        file_(nameless_file(folder)),
        age_file_(file_.get()) {
    fill_with_keystream(data_, 1);
    fill_with_keystream(blocks_, 2);
    digest_ = digest_of(data_);
  }

  // The reads that follow check its output.
  void time_writing(FileResult& row) {
    time_row(
        row, [&] { make_empty(file_.get()); }, [&] { seal(); }, [&] { write_plainly(); });
  }

  void time_reading(FileResult& row, size_t ranges, bool cold) {
    if (lseek(file_.get(), 0, SEEK_END) == 0) seal();
    if (cold && fsync(file_.get()) != 0) fail_with_errno("the scratch file");
    fill_with_keystream(data_, 3);
    open(ranges);
    const auto drop_cache = [&] {
      if (cold) posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
    };
    time_row(
        row, drop_cache, [&] { open(ranges); }, [&] { read_plainly(); });
    if (digest_of(data_) != digest_) fail("what was read differs from what was written");
  }

 private:
  void seal() const { age_file_.seal(data_); }

  // The ranges are of an odd size, so that they meet inside chunks.
  void open(size_t count) const { age_file_.open(data_, data_.size() / count | 1U); }

  void write_plainly() const {
    for (size_t at = 0; at < data_.size(); at += block_size) {
      if (!write_all(file_.get(),
                     as_text(blocks_.first(std::min(block_size, data_.size() - at))))) {
        fail_with_errno("the scratch file");
      }
    }
  }

  // On each core, one pinned block is read while the one before is copied.
  void read_plainly() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): CUDA's name for the thread's own stream.
    const gpucrypt_order order = {emulated_ ? nullptr : reinterpret_cast<void*>(2), GPUCRYPT_ASYNC};
    std::atomic<size_t> next = 0;
    parallel_for(core_count(), core_count(), [&](size_t thread) {
      for (size_t turn = 0, at = 0; (at = next.fetch_add(block_size)) < data_.size(); turn ^= 1) {
        const auto size = static_cast<ssize_t>(std::min(block_size, data_.size() - at));
        uint8_t* block = on_gpu_ ? &blocks_[(2 * thread + turn) * block_size] : data_.data() + at;
        if (pread(file_.get(), block, size, static_cast<off_t>(at)) != size)
          fail_with_errno("the scratch file");
        if (!on_gpu_) continue;
        check(gpucrypt_synchronize(order.stream));
        check(gpucrypt_copy(block, data_.data() + at, size, &order));
      }
      if (on_gpu_) check(gpucrypt_synchronize(order.stream));
    });
  }

  bool on_gpu_;
  bool emulated_;
  MemoryBlock memory_;
  Bytes data_;
  MemoryBlock staging_;
  Bytes blocks_;
  Descriptor file_;
  AgeFile age_file_;
  std::array<uint8_t, 32> digest_{};
};

// Whole commands, as a user would time them.
class SmallFilesBench {
 public:
  SmallFilesBench(const std::string& parent, unsigned count) : folder_(parent), count_(count) {
    run("mkdir plain && \"$2\" keygen -o key 2>/dev/null && \"$2\" keygen -y key >public");
    std::vector<uint8_t> data(count * small_file_size);
    fill_with_keystream(data, 4);
    for (unsigned i = 0; i < count; ++i) {
      std::ofstream(text("{}/plain/{}", folder_.path(), i))
          << as_text(data).substr(i * small_file_size, small_file_size);
    }
  }

  void time_sealing(FileResult& row) const {
    time(row, "seal -R public --recursive plain -o out", "age -R public -o out/$i.age plain/$i");
    run("mv out sealed");
  }

  void time_opening(FileResult& row) const {
    time(row, "open -i key --recursive sealed -o out", "age -d -i key -o out/$i sealed/$i.age");
    run("diff -r plain out >/dev/null");
  }

 private:
  void run(const std::string& script) const {
    if (!run_script(script, folder_.path())) fail("this failed: {}", script);
  }

  void time(FileResult& row, const char* ours, const char* theirs) const {
    const unsigned looped = std::min(count_, looped_files);
    const Action loop = [&] {
      run(text("for i in $(seq 0 {}); do {} || exit; done", looped - 1, theirs));
    };
    time_row(
        row, [&] { run("rm -rf out && mkdir out"); }, [&] { run(text("\"$2\" {}", ours)); },
        run_script("command -v age >/dev/null", folder_.path()) ? loop : nullptr);
    if (row.limit_seconds) *row.limit_seconds *= static_cast<double>(count_) / looped;
  }

  ScratchFolder folder_;
  unsigned count_;
};

}  // namespace

void measure_files(const FileBenchOptions& options, const Selection& given, bool has_device,
                   bool emulated, const std::function<void(const FileResult&)>& report) {
  const auto measure = [&](FileResult row, const std::function<void(FileResult&)>& time) {
    try {
      time(row);
    } catch (const std::exception& error) {
      row.error = error.what();
    }
    report(row);
  };
  const Selection::List usual_places =
      has_device ? Selection::List{"gpu", "ordinary"} : Selection::List{"ordinary"};
  for (const std::string& name : given.places.empty() ? usual_places : given.places) {
    if (name != "gpu" && name != "ordinary")
      fail("the files suite has the places gpu and ordinary");
    const gpucrypt_place place = name == "gpu" ? GPUCRYPT_GPU : GPUCRYPT_ORDINARY;
    const std::string reading =
        text("pread{} on {} threads", name == "gpu" ? " and copy" : "", core_count());
    for (const std::string& typed :
         given.sizes.empty() ? Selection::List{name == "gpu" ? "2G" : "1G"} : given.sizes) {
      const size_t size = parse_size(typed);
      if (size == 0) fail("a size is more than 0");
      std::optional<FileBench> bench(std::in_place, options.ram_folder, size, place, emulated);
      measure({name + " to file", size, "write"},
              [&](FileResult& row) { bench->time_writing(row); });
      measure({"file to " + name, size, reading},
              [&](FileResult& row) { bench->time_reading(row, 1, false); });
      measure({text("file to {}, {} ranges", name, tensors), size, reading},
              [&](FileResult& row) { bench->time_reading(row, tensors, false); });
      if (!options.disk_folder) continue;
      bench.emplace(*options.disk_folder, size, place, emulated);
      measure({"cold file to " + name, size, reading},
              [&](FileResult& row) { bench->time_reading(row, 1, true); });
    }
  }
  if (options.small_files == 0) return;
  const SmallFilesBench small(options.ram_folder, options.small_files);
  const uint64_t size = options.small_files * small_file_size;
  measure({text("seal {} files", options.small_files), size, "a loop over age"},
          [&](FileResult& row) { small.time_sealing(row); });
  measure({text("open {} files", options.small_files), size, "a loop over age"},
          [&](FileResult& row) { small.time_opening(row); });
}

}  // namespace gpucrypt::cli
