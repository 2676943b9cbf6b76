// For programs that play gpucrypt's host. They reach the NVIDIA driver without its header.
#pragma once

#include <dlfcn.h>
#include <openssl/err.h>
#include <unistd.h>

#include <cstdio>

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  ERR_print_errors_fp(stderr);
  _exit(1);
}

template <class... Arguments>
int cuda(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...);
}

inline void enter_cuda() {
  void* context = nullptr;
  require(cuda("cuInit", 0) == 0 && cuda("cuDevicePrimaryCtxRetain", &context, 0) == 0 &&
              cuda("cuCtxSetCurrent", context) == 0,
          "starting CUDA");
}
