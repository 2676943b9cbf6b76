/* Linked into a wheel's library beside a static libcrypto, so that nothing on the machine can
 * change that copy: it reads no configuration and loads no module. */
#include <openssl/crypto.h>
#include <string.h>

__attribute__((constructor(101))) static void ignore_configuration(void) {
  /* Nor is it cleaned up at exit, when other threads may still be using it. */
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL);
}

/* NOLINTBEGIN(readability-identifier-naming): the linker's --wrap chooses the names. */
void* __real_DSO_load(void* module, const char* file, void* method, int flags);

/* The folder of modules that is compiled in is the build machine's, and any module would bring
 * another libcrypto with it. The command loads this library itself as a provider. */
void* __wrap_DSO_load(void* module, const char* file, void* method, int flags) {
  const char* name = file == NULL ? NULL : strrchr(file, '/');
  if (name == NULL || strcmp(name, "/libgpucrypt-bundled.so") != 0) return NULL;
  return __real_DSO_load(module, file, method, flags);
}
/* NOLINTEND(readability-identifier-naming) */
