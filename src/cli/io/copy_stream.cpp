#include "src/cli/io/copy_stream.h"

#include <array>
#include <future>

#include "src/base/bytes.h"
#include "src/base/secret.h"
#include "src/cli/io/memory_block.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t first_block = mib;
constexpr size_t largest_block = 16 * mib;
constexpr size_t worth_a_thread = 512 * kib;

void copy_on_this_thread(InputStream& source, OutputStream& sink, Progress& progress) {
  // A file's size may be too low, as in /proc.
  SecretBytes buffer(
      std::clamp<uint64_t>(source.remaining().value_or(first_block), 4 * kib, first_block));
  while (const size_t size = source.read_some(buffer)) {
    sink.write(ConstBytes(buffer).first(size));
    progress.advance(size);
  }
}

}  // namespace

void copy_stream(InputStream& source, OutputStream& sink, Progress& progress, Overlap overlap) {
  if (overlap == Overlap::none || source.remaining().value_or(first_block) < first_block) {
    return copy_on_this_thread(source, sink, progress);
  }
  size_t block = first_block;
  std::array buffers = {MemoryBlock(largest_block, GPUCRYPT_ORDINARY),
                        MemoryBlock(largest_block, GPUCRYPT_ORDINARY)};
  std::future<void> writing;
  const auto finish_writing = [&] {
    if (writing.valid()) writing.get();
  };
  const auto write = [&](ConstBytes data) {
    try {
      sink.write(data);
    } catch (...) {
      source.interrupt();
      throw;
    }
  };
  for (size_t turn = 0;; turn ^= 1) {
    const Bytes buffer = buffers[turn].first(block);
    ConstBytes data;
    try {
      data = buffer.first(source.read_some(buffer));
    } catch (...) {
      finish_writing();  // its failure came first
      throw;
    }
    finish_writing();
    if (data.empty()) return;
    if (data.size() >= worth_a_thread) {
      writing = std::async(std::launch::async, write, data);
    } else {
      write(data);
    }
    progress.advance(data.size());
    if (data.size() == block) block = std::min(4 * block, largest_block);
  }
}

}  // namespace gpucrypt::cli
