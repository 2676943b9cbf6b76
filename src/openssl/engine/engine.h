// For this project's own modules and tests; not part of the C API.
#pragma once

#include <openssl/engine.h>

// Makes `engine` the gpucrypt engine under an id, which must outlive it.
extern "C" [[gnu::visibility("default")]] int gpucrypt_bind_engine_as(ENGINE* engine,
                                                                      const char* id);

// The two symbols by which OpenSSL loads an engine module. The id that it passes along depends on
// how the module was named, and is ignored.
#define GPUCRYPT_ENGINE_MODULE(id)                                  \
  static int bind_as_named(ENGINE* engine, const char* /*given*/) { \
    return gpucrypt_bind_engine_as(engine, id);                     \
  }                                                                 \
  _Pragma("GCC visibility push(default)") extern "C" {              \
      IMPLEMENT_DYNAMIC_CHECK_FN()                                  \
          IMPLEMENT_DYNAMIC_BIND_FN(bind_as_named)} _Pragma("GCC visibility pop")
