#include "src/cli/commands/sum/file_hasher.h"

#include <future>

#include "src/base/cores.h"
#include "src/base/thread_pool.h"
#include "src/cli/io/file_pipeline.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t largest_small_file = 8 << 20;
constexpr size_t group_bytes = 64 << 20;
constexpr size_t group_files = 16384;
constexpr unsigned most_threads = 64;

// Steps through a large file grow while they are quick: each ends with idle threads, but a slow
// disk must still show progress.
constexpr uint64_t first_step = 64 << 20;
constexpr double quick_seconds = 0.05;

// Room for one byte too many, which shows that a file has grown, and aligned for the kernels.
size_t room_for(uint64_t size) { return size / 16 * 16 + 16; }

std::optional<uint64_t> regular_size(const std::string& path) {
  struct stat status {};
  if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return status.st_size;
}

// Part of a regular file, as the source of a gpucrypt_reader.
struct FileRange {
  const InputFile& input;
  uint64_t start;
  std::atomic<int> error = 0;

  static int read(void* source, uint64_t offset, void* buffer, size_t size) {
    auto& range = *static_cast<FileRange*>(source);
    try {
      range.input.read_at(range.start + offset, {static_cast<uint8_t*>(buffer), size});
      return 0;
    } catch (const std::system_error& failure) {
      return range.error = failure.code().value();
    } catch (const std::bad_alloc&) {
      return range.error = ENOMEM;
    }
  }
};

// Takes a regular file as far as it reached when opened.
void let_library_read(InputFile& input, gpucrypt_hash* context, Progress& progress) {
  // The sizes of some files, as in /sys, say nothing of their contents.
  if (input.remaining().value_or(0) <= largest_small_file) return;
  uint64_t step = first_step;
  while (const uint64_t size = std::min(*input.remaining(), step)) {
    FileRange range{input, input.claim(size)};
    const Stopwatch watch;
    const gpucrypt_status status = gpucrypt_hash_read(context, FileRange::read, &range, size);
    if (range.error != 0) throw std::system_error(read_error(range.error));
    check(status);
    progress.advance(size);
    if (watch.seconds() < quick_seconds) step *= 2;
  }
}

}  // namespace

FileHasher::FileHasher(const HashType& hash, const HashParameters& parameters,
                       const RootFolder* root)
    : hash_(hash),
      parameters_(parameters),
      root_(root),
      threads_(parameters.threads != 0 ? parameters.threads : core_count()),
      buffers_{MemoryBlock(group_bytes, GPUCRYPT_ORDINARY),
               MemoryBlock(group_bytes, GPUCRYPT_ORDINARY)} {
  // The library's threads do the reading, and a command need leave no core to a host program.
  if (hash.is_blake3() && given_setting("THREADS").empty()) {
    apply_setting("THREADS", std::to_string(std::min(core_count(), most_threads)));
  }
}

void FileHasher::hash(const std::vector<std::string>& paths, const Reporter& report) {
  std::vector<File> files(paths.size());
  parallel_for(files.size(), threads_, [&](size_t i) {
    files[i] = {&paths[i], regular_size(root_ != nullptr ? root_->full_path(paths[i]) : paths[i])};
  });
  std::optional<uint64_t> total = 0;
  for (const File& file : files) {
    total = total && file.size ? std::optional(*total + *file.size) : std::nullopt;
  }
  Progress progress(total);

  std::span<File> group = first_group(files);
  read_group(group, buffers_[0]);
  for (size_t index = 0, turn = 1; index < files.size(); turn ^= 1) {
    const std::span<File> next = first_group(std::span(files).subspan(index + group.size()));
    auto reading = std::async(next.empty() ? std::launch::deferred : std::launch::async,
                              [&] { read_group(next, buffers_[turn]); });
    const SecretBytes digests = hash_group(group, progress);
    auto next_digest = digests.begin();
    for (const File& file : group) {
      FileDigest digest;
      if (file.data == nullptr) {
        digest = stream(*file.path, progress);
      } else {
        digest.bytes.assign(next_digest, next_digest + hash_.size);
        next_digest += hash_.size;
      }
      progress.erase();
      report(index++, digest);
    }
    reading.get();
    group = next;
  }
}

InputFile FileHasher::open(const std::string& path, unsigned threads) const {
  if (root_ == nullptr) return InputFile(path, threads);
  return {root_->open_regular_file(path).get(), path, threads};
}

// A group's digests are all in memory at once.
bool FileHasher::is_small(const File& file) const {
  return file.size && *file.size <= largest_small_file &&
         parameters_.seek + hash_.size <= group_bytes / group_files;
}

// As many files as have their small ones fit in a buffer.
std::span<FileHasher::File> FileHasher::first_group(std::span<File> files) const {
  size_t count = 0;
  for (size_t bytes = 0; count < std::min(files.size(), group_files); ++count) {
    if (is_small(files[count])) bytes += room_for(*files[count].size);
    if (bytes > group_bytes) break;
  }
  return files.first(count);
}

// A file that fails, or is not of the size expected, is left to be streamed.
void FileHasher::read_group(std::span<File> group, MemoryBlock& buffer) {
  std::vector<size_t> offsets = {0};
  for (const File& file : group) {
    offsets.push_back(offsets.back() + (is_small(file) ? room_for(*file.size) : 0));
  }
  const Bytes all = buffer.first(offsets.back());
  parallel_for(group.size(), threads_, [&](size_t i) {
    const Bytes room = all.subspan(offsets[i], offsets[i + 1] - offsets[i]);
    try {
      if (!room.empty() && open(*group[i].path, 1).read(room) == group[i].size)
        group[i].data = room.data();
    } catch (const std::system_error&) {
      group[i].data = nullptr;
    }
  });
}

SecretBytes FileHasher::hash_group(std::span<const File> group, Progress& progress) {
  std::vector<gpucrypt_message> messages;
  uint64_t bytes = 0;
  for (const File& file : group) {
    if (file.data == nullptr) continue;
    messages.push_back({file.data, *file.size});
    bytes += *file.size;
  }
  if (messages.empty()) return {};
  SecretBytes digests(messages.size() * hash_.size);
  // A batch gives only the library's plain digests, of the usual size.
  if (hash_.algorithm == nullptr || hash_.size != hash_.algorithm->digest_size ||
      !parameters_.is_plain()) {
    parallel_for(messages.size(), threads_, [&](size_t i) {
      HashContext context(hash_, parameters_);
      context.update({static_cast<const uint8_t*>(messages[i].in), messages[i].size});
      std::ranges::copy(context.finish(), digests.begin() + i * hash_.size);
    });
    progress.advance(bytes);
    return digests;
  }
  check(gpucrypt_digest_batch(hash_.algorithm->name, messages.data(), messages.size(),
                              digests.data(), nullptr));
  progress.advance(bytes);
  return digests;
}

FileDigest FileHasher::stream(const std::string& path, Progress& progress) {
  HashContext context(hash_, parameters_);
  const auto apply = [&](ConstBytes in, Bytes /*out*/, bool /*last*/) {
    context.update(in);
    return size_t{0};
  };
  try {
    InputFile input = open(path, threads_);
    if (hash_.is_blake3()) let_library_read(input, context.library_context(), progress);
    run_pipeline(input, {.apply = apply}, nullptr, progress);
  } catch (const std::system_error& error) {
    return {{}, error.code()};
  }
  return {context.finish(), {}};
}

}  // namespace gpucrypt::cli
