#include "kernels/platform/emulator.h"

#include <sys/mman.h>

#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <cstring>
#include <new>
#include <vector>

#include "kernels/platform/platform.h"

// ThreadSanitizer's shadow stack would not survive the switches.
#define GPUCRYPT_SWITCHES_STACKS __attribute__((no_sanitize("thread")))

namespace gpucrypt::kernels {
namespace {

namespace context = boost::context::detail;

constexpr unsigned max_threads = 1024;
// The odd 256 bytes spread the stacks' tops over the cache's sets.
constexpr size_t stack_size = 64 * 1024 + 256;

enum class State { ready, at_warp_barrier, at_block_barrier, finished };

struct Fiber {
  context::fcontext_t context = nullptr;
  State state = State::finished;
  // Two, because a lane may offer its next word before the others have read the last one.
  std::array<uint64_t, 2> offered{};
  unsigned shuffles = 0;
};

struct Block {
  Block() {
    stacks = mmap(nullptr, max_threads * stack_size, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED) throw std::bad_alloc();
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { munmap(stacks, max_threads * stack_size); }

  void* stacks;
  std::array<Fiber, max_threads> fibers;
  context::fcontext_t scheduler = nullptr;
  const Kernel* kernel = nullptr;
  const void* params = nullptr;
  uint8_t* shared = nullptr;
  unsigned thread = 0;
  unsigned index = 0;
  unsigned count = 0;
};

thread_local Block* running = nullptr;

GPUCRYPT_SWITCHES_STACKS void pause(Block& block, State state) {
  block.fibers[block.thread].state = state;
  block.scheduler = context::jump_fcontext(block.scheduler, nullptr).fctx;
}

GPUCRYPT_SWITCHES_STACKS void fiber_main(context::transfer_t from) {
  Block& block = *running;
  block.scheduler = from.fctx;
  for (;;) {
    block.kernel->emulate(block.params);
    pause(block, State::finished);
  }
}

GPUCRYPT_SWITCHES_STACKS void resume(Block& block, unsigned thread) {
  Fiber& fiber = block.fibers[thread];
  if (fiber.context == nullptr) {
    char* top = static_cast<char*>(block.stacks) + (thread + 1) * stack_size;
    fiber.context = context::make_fcontext(top, stack_size, fiber_main);
  }
  block.thread = thread;
  fiber.context = context::jump_fcontext(fiber.context, nullptr).fctx;
}

// Runs a warp up to its next block barrier. False if only some lanes reach a warp barrier.
bool run_warp(Block& block, unsigned first) {
  for (;;) {
    unsigned waiting = 0;
    for (unsigned thread = first; thread < first + warp_size; ++thread) {
      if (block.fibers[thread].state != State::finished) resume(block, thread);
      waiting += block.fibers[thread].state == State::at_warp_barrier ? 1 : 0;
    }
    if (waiting != warp_size) return waiting == 0;
  }
}

bool run_threads(Block& block) {
  const unsigned threads = block.kernel->threads;
  for (bool unfinished = true; unfinished;) {
    for (unsigned first = 0; first < threads; first += warp_size) {
      if (!run_warp(block, first)) return false;
    }
    unfinished = false;
    for (unsigned thread = 0; thread < threads; ++thread) {
      unfinished |= block.fibers[thread].state != State::finished;
    }
  }
  return true;
}

}  // namespace

unsigned thread_index() { return running->thread; }
unsigned block_index() { return running->index; }
unsigned block_count() { return running->count; }
uint8_t* shared_memory() { return running->shared; }
void sync_block() { pause(*running, State::at_block_barrier); }
void sync_warp() { pause(*running, State::at_warp_barrier); }

uint32_t shuffle(uint32_t word, unsigned lane) { return shuffle_wide(word, lane); }

uint64_t shuffle_wide(uint64_t word, unsigned lane) {
  Block& block = *running;
  Fiber& self = block.fibers[block.thread];
  const Fiber& source = block.fibers[block.thread / warp_size * warp_size + lane % warp_size];
  const unsigned turn = self.shuffles++ % 2;
  self.offered[turn] = word;
  pause(block, State::at_warp_barrier);
  return source.offered[turn];
}

bool emulate_block(const Kernel& kernel, const void* params, unsigned block, unsigned blocks) {
  thread_local Block state;
  // Of the exact size, so that AddressSanitizer sees an overrun.
  std::vector<uint8_t> shared(kernel.shared_bytes, 0xa5);
  running = &state;
  state.kernel = &kernel;
  state.params = params;
  state.shared = shared.data();
  state.index = block;
  state.count = blocks;
  for (unsigned thread = 0; thread < kernel.threads; ++thread) {
    state.fibers[thread].state = State::ready;
    state.fibers[thread].shuffles = 0;
  }
  const bool finished = run_threads(state);
  if (!finished) state.fibers.fill({});
  if (!shared.empty()) explicit_bzero(shared.data(), shared.size());
  return finished;
}

}  // namespace gpucrypt::kernels
