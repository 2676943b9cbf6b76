#include "src/cli/bench/buffer_cache.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "src/base/cores.h"
#include "src/base/thread_pool.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/sizes.h"
#include "src/cli/workload/job.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t piece_size = 2 << 20;
constexpr int fixed_byte = 0x5a;

// Tells whether the buffer had to be made anew.
bool grow(MemoryBlock& buffer, size_t size, gpucrypt_place place) {
  if (buffer.capacity() >= size) return false;
  // The system would grant too much, and kill the process as it fills the input and the output.
  const auto memory = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (size > memory / 4) fail("{} is over a quarter of this machine's memory", rounded_size(size));
  buffer = {};
  buffer = MemoryBlock((size + piece_size - 1) / piece_size * piece_size, place);
  return true;
}

void fill(Bytes bytes, bool fixed) {
  parallel_for(bytes.size() / piece_size, core_count(), [&](size_t index) {
    const Bytes piece = bytes.subspan(index * piece_size, piece_size);
    if (fixed) {
      std::memset(piece.data(), fixed_byte, piece.size());
    } else {
      fill_randomly(piece, index);
    }
  });
}

}  // namespace

const uint8_t* BufferCache::input(gpucrypt_place place, size_t size, bool fixed) {
  MemoryBlock& buffer = inputs_[place][fixed ? 1 : 0];
  if (grow(buffer, size, place)) {
    const Bytes all = buffer.first(buffer.capacity());
    if (place == GPUCRYPT_GPU) {
      check(gpucrypt_copy(input(GPUCRYPT_ORDINARY, all.size(), fixed), all.data(), all.size(),
                          nullptr));
    } else {
      fill(all, fixed);
    }
  }
  return buffer.first(size).data();
}

uint8_t* BufferCache::output(gpucrypt_place place, size_t size) {
  MemoryBlock& buffer = outputs_[place];
  // Touching the pages now keeps their faults out of the timing.
  if (grow(buffer, size, place) && place == GPUCRYPT_ORDINARY) {
    fill(buffer.first(buffer.capacity()), true);
  }
  return buffer.first(size).data();
}

}  // namespace gpucrypt::cli
