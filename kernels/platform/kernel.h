// How the host sees a kernel.
//
// A kernel's body is a type with `Params`, the constants `threads`, `blocks_per_sm` and
// `shared_bytes`, and `static void run(const Params&)`. It must be right for any number of blocks.
// A .cu file names it with GPUCRYPT_KERNEL: nvcc makes that an entry point, and the host compiler
// a Kernel.
#pragma once

#include <cstddef>

#define GPUCRYPT_KERNEL(name, ...) GPUCRYPT_KERNEL_OR(name, nullptr, __VA_ARGS__)

namespace gpucrypt::kernels {

struct Kernel {
  const char* name;
  const char* file;  // tells which embedded image holds the entry point
  unsigned threads;
  unsigned blocks_per_sm;
  unsigned shared_bytes;
  size_t params_size;
  void (*emulate)(const void* params);
  const Kernel* fallback;  // the same work in less shared memory
};

template <class Body>
constexpr Kernel describe_kernel(const char* name, const char* file, const Kernel* fallback) {
  using Params = typename Body::Params;
  return {name,
          file,
          Body::threads,
          Body::blocks_per_sm,
          Body::shared_bytes,
          sizeof(Params),
          [](const void* params) { Body::run(*static_cast<const Params*>(params)); },
          fallback};
}

// A block's *team* is its first threads, which take the data while the others only help to set up.
// Its size is a power of two, and at least this.
inline constexpr unsigned smallest_team = 256;

constexpr bool is_team_size(unsigned threads) {
  return threads >= smallest_team && (threads & (threads - 1)) == 0;
}

// Public, unchanging data that is uploaded once to each device.
struct ConstantTable {
  const void* data = nullptr;
  size_t size = 0;
};

}  // namespace gpucrypt::kernels
