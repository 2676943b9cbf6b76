#include "src/tool/sum/file_hasher.h"

#include "src/tool/failure.h"
#include "src/tool/input.h"
#include "src/tool/pipeline.h"
#include "src/tool/text.h"

namespace gpucrypt::tool {
namespace {

constexpr size_t largest_small_file = 8 << 20;
constexpr size_t group_bytes = 64 << 20;
constexpr size_t group_files = 16384;
constexpr size_t least_parallel_batch = 256;

bool is_tree_hash(const gpucrypt_algorithm& hash) {
  return std::string_view(hash.name) == "blake3";
}

// Room for one byte too many, which shows that a file has grown, and aligned for the kernels.
size_t room_for(uint64_t size) { return size / 16 * 16 + 16; }

std::optional<uint64_t> regular_size(const std::string& path) {
  struct stat status {};
  if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return status.st_size;
}

}  // namespace

FileHasher::FileHasher(const gpucrypt_algorithm& hash, size_t digest_size)
    : hash_(hash),
      digest_size_(digest_size),
      buffers_{Buffer(group_bytes, GPUCRYPT_ORDINARY), Buffer(group_bytes, GPUCRYPT_ORDINARY)},
      starter_({group_bytes, group_bytes}) {}

void FileHasher::hash(const std::vector<std::string>& paths, const Reporter& report) {
  std::vector<File> files(paths.size());
  workers_.run(files.size(), [&](size_t i) { files[i] = {&paths[i], regular_size(paths[i])}; });
  std::optional<uint64_t> total = 0;
  uint64_t small_bytes = 0;
  for (const File& file : files) {
    total = total && file.size ? std::optional(*total + *file.size) : std::nullopt;
    if (is_small(file)) small_bytes += *file.size;
  }
  Progress progress(total);

  std::span<File> group = first_group(files);
  read_group(group, buffers_[0]);
  for (size_t index = 0, turn = 1; index < files.size(); turn ^= 1) {
    if (pinned_.empty()) pinned_ = starter_.take_buffers();
    if (!pinned_.empty()) {
      buffers_[turn] = std::move(pinned_.back());
      pinned_.pop_back();
    }
    const std::span<File> next = first_group(std::span(files).subspan(index + group.size()));
    auto reading = std::async(next.empty() ? std::launch::deferred : std::launch::async,
                              [&] { read_group(next, buffers_[turn]); });
    const std::vector<uint8_t> digests = hash_group(group, small_bytes, progress);
    size_t at = 0;
    for (const File& file : group) {
      const FileDigest digest =
          file.data == nullptr
              ? stream(*file.path, progress)
              : FileDigest{to_hex(ConstBytes(digests).subspan(digest_size_ * at++, digest_size_)),
                           {}};
      progress.erase();
      report(index++, digest);
    }
    reading.get();
    group = next;
  }
}

// A batch gives digests of the usual size only.
bool FileHasher::is_small(const File& file) const {
  return file.size && *file.size <= largest_small_file && digest_size_ == hash_.digest_size;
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
void FileHasher::read_group(std::span<File> group, Buffer& buffer) {
  std::vector<size_t> offsets = {0};
  for (const File& file : group) {
    offsets.push_back(offsets.back() + (is_small(file) ? room_for(*file.size) : 0));
  }
  const Bytes all = buffer.first(offsets.back());
  workers_.run(group.size(), [&](size_t i) {
    const Bytes room = all.subspan(offsets[i], offsets[i + 1] - offsets[i]);
    try {
      if (!room.empty() && Input(*group[i].path, 1).read(room) == group[i].size)
        group[i].data = room.data();
    } catch (const std::system_error&) {
      group[i].data = nullptr;
    }
  });
}

std::vector<uint8_t> FileHasher::hash_group(std::span<const File> group, uint64_t& remaining,
                                            Progress& progress) {
  std::vector<gpucrypt_message> messages;
  uint64_t bytes = 0;
  for (const File& file : group) {
    if (file.data == nullptr) continue;
    messages.push_back({file.data, *file.size});
    bytes += *file.size;
  }
  if (messages.empty()) return {};
  std::vector<uint8_t> digests(messages.size() * digest_size_);
  const Stopwatch watch;
  check(
      gpucrypt_digest_batch(hash_.name, messages.data(), messages.size(), digests.data(), nullptr));
  remaining -= bytes;
  // A few long messages are a few long threads on a GPU.
  if (is_tree_hash(hash_) || messages.size() >= least_parallel_batch)
    starter_.record(bytes, watch.seconds(), remaining);
  progress.advance(bytes);
  return digests;
}

FileDigest FileHasher::stream(const std::string& path, Progress& progress) const {
  gpucrypt_hash* context = nullptr;
  check(gpucrypt_hash_new(&context, hash_.name));
  const std::unique_ptr<gpucrypt_hash, void (*)(gpucrypt_hash*)> owner(
      context, [](auto* each) { gpucrypt_hash_free(each); });
  const auto apply = [&](ConstBytes in, Bytes /*out*/, bool /*last*/) {
    check(gpucrypt_hash_update(context, in.data(), in.size(), nullptr));
    return size_t{0};
  };
  try {
    Input input(path);
    run_pipeline(input, {.suits_gpu = is_tree_hash(hash_), .apply = apply}, nullptr, progress);
  } catch (const std::system_error& error) {
    return {"", error.code()};
  }
  std::vector<uint8_t> digest(digest_size_);
  check(gpucrypt_hash_final(context, digest.data(), digest.size()));
  return {to_hex(digest), {}};
}

}  // namespace gpucrypt::tool
