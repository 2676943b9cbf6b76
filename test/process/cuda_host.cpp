// A program that uses the NVIDIA driver itself beside the C API, and behaves as its argument says.
// process.sh runs it on a real GPU. It prints nothing unless something is wrong.
#include <gpucrypt.h>
#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "test/process/host_support.h"

namespace {

using Data = std::vector<uint8_t>;

constexpr size_t mib = 1 << 20;

void succeed(gpucrypt_status status) { require(status == GPUCRYPT_OK, gpucrypt_last_error()); }

void expect_refusal(const void* memory, size_t size, const char* words) {
  gpucrypt_place place{};
  require(gpucrypt_locate(memory, size, &place) == GPUCRYPT_ERROR_ARGUMENT, "a refusal");
  require(std::strstr(gpucrypt_last_error(), words) != nullptr, gpucrypt_last_error());
}

void crypt(const void* in, void* out, size_t size, const gpucrypt_order* order = nullptr) {
  const Data key(32, 7);
  succeed(gpucrypt_crypt("chacha20", GPUCRYPT_ENCRYPT, key.data(), 32, key.data(), 16, in, out,
                         size, order));
}

void expect_usable(uint8_t* memory, size_t size, gpucrypt_place expected_place) {
  gpucrypt_place place{};
  succeed(gpucrypt_locate(memory, size, &place));
  require(place == expected_place, "the expected kind of memory");
  Data expected(size, 0x5a);
  Data got(size);
  void* on_gpu = nullptr;
  succeed(gpucrypt_alloc(&on_gpu, size, GPUCRYPT_GPU));
  succeed(gpucrypt_copy(expected.data(), on_gpu, size, nullptr));
  succeed(gpucrypt_copy(on_gpu, memory, size, nullptr));
  crypt(memory, memory, size);
  succeed(gpucrypt_copy(memory, on_gpu, size, nullptr));
  succeed(gpucrypt_copy(on_gpu, got.data(), size, nullptr));
  succeed(gpucrypt_free(on_gpu));
  crypt(expected.data(), expected.data(), size);
  require(got == expected, "the same bytes as in ordinary memory");
}

void map_gpu_memory(uint8_t* address, size_t size) {
  const std::array<int, 8> on_device_0 = {1, 0, 1, 0};  // CUmemAllocationProp
  const std::array<int, 3> read_write = {1, 0, 3};      // CUmemAccessDesc
  uint64_t handle = 0;
  require(cuda("cuMemCreate", &handle, size, &on_device_0, 0UL) == 0 &&
              cuda("cuMemMap", address, size, 0UL, handle, 0UL) == 0 &&
              cuda("cuMemSetAccess", address, size, &read_write, 1UL) == 0,
          "mapping GPU memory");
}

void map_memory_in_pieces() {
  uint8_t* range = nullptr;
  require(cuda("cuMemAddressReserve", &range, 64 * mib, 0UL, 0UL, 0UL) == 0, "a reservation");
  for (const size_t at : {0, 2, 4, 8}) map_gpu_memory(range + at * mib, 2 * mib);
  expect_usable(range + 16, 6 * mib - 16, GPUCRYPT_GPU);
  expect_refusal(range, 6 * mib + 1, "passes the end");
  expect_refusal(range, 10 * mib, "passes the end");
}

void pin_memory_in_pieces() {
  auto* memory = static_cast<uint8_t*>(
      mmap(nullptr, 6 * mib, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (const size_t at : {2, 0, 4}) {
    require(cuda("cuMemHostRegister_v2", memory + at * mib, 2 * mib, 0) == 0, "pinning");
    expect_usable(memory, 6 * mib, GPUCRYPT_ORDINARY);
    expect_usable(memory + at * mib, 2 * mib, GPUCRYPT_PINNED);
    std::thread(expect_usable, memory + at * mib, 2 * mib, GPUCRYPT_PINNED).join();
  }
}

void use_another_context() {
  void* context = nullptr;
  void* memory = nullptr;
  require(cuda("cuCtxCreate_v2", &context, 0, 0) == 0 && cuda("cuMemAlloc_v2", &memory, mib) == 0,
          "memory in a context of our own");
  expect_refusal(memory, mib, "other than the primary context");
  uint8_t* pinned = nullptr;
  require(cuda("cuMemHostAlloc", &pinned, mib, 0) == 0, "pinning");
  expect_usable(pinned, mib, GPUCRYPT_ORDINARY);
}

void fill_slowly(void* data) {
  usleep(100'000);
  *static_cast<uint8_t*>(data) = 1;
}

void follow_the_default_stream() {
  uint8_t first = 0;
  cuda("cuLaunchHostFunc", nullptr, fill_slowly, &first);
  succeed(gpucrypt_synchronize(nullptr));
  require(first == 1, "a wait before any device has started");
  uint8_t second = 0;
  uint8_t copy = 0;
  const gpucrypt_order order{nullptr, 0};
  cuda("cuLaunchHostFunc", nullptr, fill_slowly, &second);
  succeed(gpucrypt_copy(&second, &copy, 1, &order));
  require(copy == 1, "a wait for ordinary memory");
}

// The kernel ends only when told, so a first use that waited for it would never return.
void run_beside_an_endless_kernel() {
  succeed(gpucrypt_start());
  const char* spin =
      ".version 7.0\n.target sm_70\n.address_size 64\n"
      ".visible .entry spin(.param .u64 flag) { .reg .b64 a; .reg .b32 v; .reg .pred p;"
      " ld.param.u64 a, [flag]; L: ld.volatile.global.u32 v, [a]; setp.eq.u32 p, v, 0; @p bra L; "
      "ret; }";
  void *module = nullptr, *function = nullptr, *busy = nullptr, *memory = nullptr;
  gpucrypt_order order{};
  std::atomic<int>* flag = nullptr;
  require(cuda("cuModuleLoadData", &module, spin) == 0 &&
              cuda("cuModuleGetFunction", &function, module, "spin") == 0 &&
              cuda("cuMemHostAlloc", &flag, 4UL, 0) == 0 &&
              cuda("cuMemAlloc_v2", &memory, mib) == 0 && cuda("cuStreamCreate", &busy, 1) == 0 &&
              cuda("cuStreamCreate", &order.stream, 1) == 0,
          "setting up");
  *flag = 0;
  void* arguments[] = {&flag};
  cuda("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, busy, arguments, nullptr);
  alarm(20);
  crypt(memory, memory, mib, &order);
  succeed(gpucrypt_digest("blake3", memory, mib, Data(32).data(), 32, &order));
  *flag = 1;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> behaviours = {
      {"map-memory-in-pieces", map_memory_in_pieces},
      {"pin-memory-in-pieces", pin_memory_in_pieces},
      {"use-another-context", use_another_context},
      {"follow-the-default-stream", follow_the_default_stream},
      {"run-beside-an-endless-kernel", run_beside_an_endless_kernel}};
  const auto found = behaviours.find(argc == 2 ? argv[1] : "");
  require(found != behaviours.end(), "a known behaviour");
  enter_cuda();
  found->second();
}
