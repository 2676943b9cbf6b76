// A host program that loads the plugin as users' programs do, and then behaves as its argument
// says. process.sh runs it. It prints nothing unless something is wrong.
#include <dirent.h>
#include <malloc.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "config.h"
#include "test/process/host_support.h"

#ifdef HAVE_ENGINE
#include <openssl/engine.h>
#endif

namespace {

using Data = std::vector<uint8_t>;

OSSL_LIB_CTX* library_with(const char* provider, OSSL_PROVIDER** loaded = nullptr) {
  OSSL_LIB_CTX* library = OSSL_LIB_CTX_new();
  OSSL_PROVIDER* handle = OSSL_PROVIDER_load(library, provider);
  require(handle != nullptr, "loading a provider");
  if (loaded != nullptr) *loaded = handle;
  return library;
}

Data encrypt(OSSL_LIB_CTX* library, const char* name, size_t size, size_t calls = 1,
             void (*halfway)() = nullptr) {
  const Data key(32, 7);
  Data data(size, 0x5a);
  EVP_CIPHER* cipher = EVP_CIPHER_fetch(library, name, nullptr);
  EVP_CIPHER_CTX* context = EVP_CIPHER_CTX_new();
  require(EVP_EncryptInit_ex2(context, cipher, key.data(), key.data(), nullptr) == 1, "init");
  int written = 0;
  for (size_t call = 0; call < calls; ++call) {
    if (halfway != nullptr && call == calls / 2) halfway();
    require(
        EVP_EncryptUpdate(context, data.data(), &written, data.data(), static_cast<int>(size)) == 1,
        "update");
  }
  EVP_CIPHER_CTX_free(context);
  EVP_CIPHER_free(cipher);
  return data;
}

// Kept in statics, where leak checkers see that leaving them is meant.
OSSL_LIB_CTX* ours() {
  static OSSL_LIB_CTX* const library = library_with("gpucrypt");
  return library;
}

void encrypt_and_compare(size_t size, size_t calls = 1, OSSL_LIB_CTX* library = ours()) {
  require(
      encrypt(library, "aes-256-ctr", size, calls) == encrypt(nullptr, "aes-256-ctr", size, calls),
      "the same bytes as OpenSSL");
}

size_t entries_in(const char* folder) {
  size_t count = 0;
  DIR* listing = opendir(folder);
  while (readdir(listing) != nullptr) ++count;
  closedir(listing);
  return count;
}

void fork_before_start() {
  ours();
  for (int child = 0; child < 3; ++child) {
    if (fork() == 0) {
      encrypt_and_compare(65536);
      std::exit(0);
    }
  }
  for (int status = 0; wait(&status) > 0;) require(status == 0, "a child's status");
}

// OpenSSL's own clean-up is not safe beside running threads, so such a program turns it off.
void exit_with_work_in_flight() {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  static std::atomic<int> rounds{0};
  for (const size_t size : {4096, 4096, 1 << 20, 1 << 20}) {
    std::thread([size] {
      for (;; ++rounds) encrypt(ours(), "aes-256-ctr", size, size == 4096 ? 100 : 1);
    }).detach();
  }
  while (rounds < 4) usleep(1000);
}

void exit_while_starting() {
  const size_t threads = (ours(), entries_in("/proc/self/task"));
  for (int round = 0; round < 400 && entries_in("/proc/self/task") == threads; ++round) {
    encrypt(ours(), "des-ede3-ecb", 4096, 16);
  }
}

void use_in_exit_handler() {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  std::atexit([] { encrypt_and_compare(4096, 40); });
  encrypt_and_compare(4096, 40);
}

void grow_nothing(void (*load_use_and_unload)()) {
  const auto usage = [] {
    return std::array{entries_in("/proc/self/task"), entries_in("/proc/self/fd"),
                      mallinfo2().uordblks};
  };
  std::array<size_t, 3> settled{};
  for (int round = 0; round < 110; ++round) {
    if (round == 10) settled = usage();
    load_use_and_unload();
  }
  const auto last = usage();
  require(last[0] <= settled[0] && last[1] <= settled[1], "no more threads or files");
  require(last[2] < settled[2] + 50'000, "no more memory");
}

void reload_provider() {
  grow_nothing([] {
    OSSL_PROVIDER* provider = nullptr;
    OSSL_LIB_CTX* library = library_with("gpucrypt", &provider);
    encrypt_and_compare(8192, 1, library);
    OSSL_PROVIDER_unload(provider);
    OSSL_LIB_CTX_free(library);
  });
}

void reload_engine() {
#ifdef HAVE_ENGINE
  static const Data expected = encrypt(nullptr, "aes-256-ctr", 8192);
  grow_nothing([] {
    ENGINE* engine = ENGINE_by_id("gpucrypt");
    require(engine != nullptr && ENGINE_set_default_ciphers(engine) == 1, "loading the engine");
    require(encrypt(nullptr, "aes-256-ctr", 8192) == expected, "the same bytes as OpenSSL");
    ENGINE_unregister_ciphers(engine);
    ENGINE_remove(engine);
    ENGINE_free(engine);
  });
#endif
}

void stay_idle() {
  encrypt_and_compare(1 << 20);
  const auto switches = [] {
    usleep(200'000);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
  };
  const long before = switches();
  // A driver's own threads, and a sanitizer's, wake a few times a second.
  require(switches() - before < 20, "threads asleep");
}

// An OpenSSL job's stack is 32 KiB, with no guard page below it. We may take half.
void first_call_on_a_small_stack() {
  constexpr uint8_t paint = 0xa5;
  static Data stack(256 * 1024, paint);
  ucontext_t job{};
  ucontext_t main{};
  ours();
  getcontext(&job);
  job.uc_stack = {.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
  job.uc_link = &main;
  makecontext(
      &job,
      [] {
        for (const char* name : {"aes-256-ctr", "aes-256-gcm"}) encrypt(ours(), name, 1 << 20);
      },
      0);
  swapcontext(&main, &job);
  const auto deepest =
      std::find_if(stack.begin(), stack.end(), [](uint8_t byte) { return byte != paint; });
  const std::string depth = std::to_string(stack.end() - deepest) + " bytes of stack";
  std::puts(depth.c_str());
  require(stack.end() - deepest <= 16 * 1024, depth.c_str());
}

void first_call_on_a_bound_thread() {
  cpu_set_t all;
  sched_getaffinity(0, sizeof all, &all);
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    encrypt_and_compare(1 << 20);
  }).join();
  size_t workers = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    if (name != "gpucrypt-worker") continue;
    cpu_set_t own;
    sched_getaffinity(std::stoi(task.path().filename()), sizeof own, &own);
    require(CPU_EQUAL(&own, &all), "workers that may use every core");
    ++workers;
  }
  require(workers > 0, "workers");
}

void exhaust_gpu_memory() {
  enter_cuda();
  encrypt_and_compare(4096);
  for (size_t size = size_t{1} << 36; size >= 4096; size /= 2) {
    for (void* memory = nullptr; cuda("cuMemAlloc_v2", &memory, size) == 0;) {
    }
  }
  encrypt_and_compare(16 << 20);
}

void poison_context() {
  enter_cuda();
  encrypt_and_compare(16 << 20);
  const char* bad_kernel =
      ".version 7.0\n.target sm_70\n.address_size 64\n"
      ".visible .entry bad() { .reg .b64 a; mov.b64 a, 16; st.global.b64 [a], a; ret; }";
  void* module = nullptr;
  void* function = nullptr;
  require(cuda("cuModuleLoadData", &module, bad_kernel) == 0 &&
              cuda("cuModuleGetFunction", &function, module, "bad") == 0,
          "loading a kernel");
  cuda("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
  require(cuda("cuCtxSynchronize") != 0, "a poisoned context");
  encrypt_and_compare(16 << 20);
  encrypt_and_compare(4096, 40);
}

void reset_device() { require(cuda("cuDevicePrimaryCtxReset_v2", 0) == 0, "a reset"); }

// A run of small calls has its keystream in pinned memory.
void encrypt_across(void (*reset)()) {
  encrypt_and_compare(16 << 20);
  require(encrypt(ours(), "aes-256-ctr", 4096, 100, reset) ==
              encrypt(nullptr, "aes-256-ctr", 4096, 100),
          "the same bytes as OpenSSL");
  encrypt_and_compare(16 << 20);
}

void reset_and_leave_cuda() { encrypt_across(reset_device); }

void reset_and_go_on_with_cuda() {
  static void* memory = nullptr;
  encrypt_across([] {
    reset_device();
    enter_cuda();
    require(cuda("cuMemAlloc_v2", &memory, size_t{1} << 20) == 0, "the host's allocation");
  });
  require(cuda("cuMemFree_v2", memory) == 0, "the host's context, unharmed");
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> behaviours = {
      {"fork-before-start", fork_before_start},
      {"exit-with-work-in-flight", exit_with_work_in_flight},
      {"exit-while-starting", exit_while_starting},
      {"use-in-exit-handler", use_in_exit_handler},
      {"reload-provider", reload_provider},
      {"reload-engine", reload_engine},
      {"stay-idle", stay_idle},
      {"first-call-on-a-small-stack", first_call_on_a_small_stack},
      {"first-call-on-a-bound-thread", first_call_on_a_bound_thread},
      {"exhaust-gpu-memory", exhaust_gpu_memory},
      {"poison-context", poison_context},
      {"reset-and-leave-cuda", reset_and_leave_cuda},
      {"reset-and-go-on-with-cuda", reset_and_go_on_with_cuda}};
  const auto found = behaviours.find(argc == 2 ? argv[1] : "");
  require(found != behaviours.end(), "a known behaviour");
  found->second();
}
