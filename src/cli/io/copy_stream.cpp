#include "src/cli/io/copy_stream.h"

#include <array>
#include <future>

#include "src/base/bytes.h"
#include "src/base/secret.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t first_block = mib;
constexpr size_t largest_overlapped_block = 16 * mib;

}  // namespace

void copy_stream(InputStream& source, OutputStream& sink, Progress& progress, Overlap overlap) {
  const uint64_t expected = source.remaining().value_or(UINT64_MAX);
  const bool overlaps = overlap == Overlap::writing && expected >= first_block;
  const size_t largest_block = overlaps ? largest_overlapped_block : first_block;
  size_t block = std::min<uint64_t>(expected, first_block - 1) + 1;
  std::array<SecretBytes, 2> buffers;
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
  for (size_t turn = 0;; turn ^= overlaps ? 1 : 0) {
    SecretBytes& buffer = buffers[turn];
    if (buffer.size() < block) buffer = SecretBytes(block);
    ConstBytes data;
    try {
      data = ConstBytes(buffer).first(source.read_some(buffer));
    } catch (...) {
      finish_writing();  // its failure came first
      throw;
    }
    finish_writing();
    if (data.empty()) return;
    if (overlaps) {
      writing = std::async(std::launch::async, write, data);
    } else {
      write(data);
    }
    progress.advance(data.size());
    if (data.size() == block) block = std::min(4 * block, largest_block);
  }
}

}  // namespace gpucrypt::cli
