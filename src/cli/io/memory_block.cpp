#include "src/cli/io/memory_block.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "src/cli/support/failure.h"
#include "src/cli/support/sizes.h"

namespace gpucrypt::cli {

MemoryBlock::MemoryBlock(size_t capacity, gpucrypt_place place) {
  if (capacity == 0) return;
  void* memory = nullptr;
  if (place == GPUCRYPT_ORDINARY) {
    memory = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) fail_with_errno("a buffer of " + rounded_size(capacity));
    madvise(memory, capacity, MADV_HUGEPAGE);
    madvise(memory, capacity, MADV_DONTDUMP);
  } else {
    check(gpucrypt_alloc(&memory, capacity, place));
  }
  memory_ = {static_cast<uint8_t*>(memory), Release{place, capacity, 0}};
}

Bytes MemoryBlock::first(size_t size) {
  if (size > capacity()) throw std::length_error("a buffer is too small");
  if (size > 0) memory_.get_deleter().used = std::max(memory_.get_deleter().used, size);
  return {memory_.get(), size};
}

void MemoryBlock::Release::operator()(uint8_t* memory) const {
  if (place == GPUCRYPT_ORDINARY) {
    explicit_bzero(memory, used);
    munmap(memory, capacity);
  } else {
    gpucrypt_free(memory);
  }
}

}  // namespace gpucrypt::cli
