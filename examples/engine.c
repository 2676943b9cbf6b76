/* Encrypts a buffer through the engine, and decrypts it with OpenSSL alone.
 *
 *   cc engine.c -o engine -lcrypto && GPUCRYPT_VERBOSE=1 ./engine
 */
#define OPENSSL_API_COMPAT 10101 /* OpenSSL 3 deprecates ENGINE, and 4 has none. */

#include <openssl/engine.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SIZE (1 << 20)

static unsigned char message[SIZE], buffer[SIZE];

static void require(int succeeded) {
  if (succeeded) return;
  ERR_print_errors_fp(stderr);
  exit(EXIT_FAILURE);
}

int main(void) {
  unsigned char key[32], iv[16];
  require(RAND_bytes(key, sizeof key) == 1 && RAND_bytes(iv, sizeof iv) == 1);
  memset(message, 'm', SIZE);

  ENGINE* engine = ENGINE_by_id("gpucrypt");
  require(engine != NULL);
  /* Left alone, the engine would see that the CPU is quicker for one small job. */
  require(ENGINE_ctrl_cmd_string(engine, "THRESHOLD", "64K", 0));
  require(ENGINE_init(engine));

  /* One large call suits a GPU better than many small ones. */
  int written = 0;
  EVP_CIPHER_CTX* context = EVP_CIPHER_CTX_new();
  require(context != NULL);
  require(EVP_EncryptInit_ex(context, EVP_aes_256_ctr(), engine, key, iv));
  require(EVP_EncryptUpdate(context, buffer, &written, message, SIZE));

  require(EVP_CIPHER_CTX_reset(context));
  require(EVP_DecryptInit_ex(context, EVP_aes_256_ctr(), NULL, key, iv));
  require(EVP_DecryptUpdate(context, buffer, &written, buffer, SIZE));
  require(memcmp(buffer, message, SIZE) == 0);
  printf("OpenSSL restored all %d bytes\n", written);

  OPENSSL_cleanse(key, sizeof key);
  EVP_CIPHER_CTX_free(context);
  ENGINE_finish(engine);
  ENGINE_free(engine);
  return EXIT_SUCCESS;
}
