/* Seals a buffer with the provider's AES-256-GCM, and opens it with OpenSSL's own.
 *
 *   cc provider.c -o provider -lcrypto && GPUCRYPT_ROUTE=gpu GPUCRYPT_VERBOSE=1 ./provider
 */
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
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
  unsigned char key[32], nonce[12], tag[16];
  memset(message, 'm', SIZE);

  /* Once a program loads any provider, it has to load the default one too. */
  OSSL_PROVIDER* builtin = OSSL_PROVIDER_load(NULL, "default");
  require(builtin != NULL);
  require(RAND_bytes(key, sizeof key) == 1 && RAND_bytes(nonce, sizeof nonce) == 1);
  OSSL_PROVIDER* gpucrypt = OSSL_PROVIDER_load(NULL, "gpucrypt");
  require(gpucrypt != NULL);

  EVP_CIPHER* ours = EVP_CIPHER_fetch(NULL, "AES-256-GCM", "provider=gpucrypt");
  EVP_CIPHER* theirs = EVP_CIPHER_fetch(NULL, "AES-256-GCM", "provider=default");
  EVP_CIPHER_CTX* context = EVP_CIPHER_CTX_new();
  require(ours != NULL && theirs != NULL && context != NULL);

  int written = 0, last = 0;
  require(EVP_EncryptInit_ex2(context, ours, key, nonce, NULL));
  require(EVP_EncryptUpdate(context, buffer, &written, message, SIZE));
  require(EVP_EncryptFinal_ex(context, buffer + written, &last));
  require(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, sizeof tag, tag) == 1);

  require(EVP_DecryptInit_ex2(context, theirs, key, nonce, NULL));
  require(EVP_DecryptUpdate(context, buffer, &written, buffer, SIZE));
  require(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, sizeof tag, tag) == 1);
  require(EVP_DecryptFinal_ex(context, buffer + written, &last));
  require(memcmp(buffer, message, SIZE) == 0);
  printf("OpenSSL verified and restored all %d bytes\n", written);

  OPENSSL_cleanse(key, sizeof key);
  EVP_CIPHER_CTX_free(context);
  EVP_CIPHER_free(ours);
  EVP_CIPHER_free(theirs);
  OSSL_PROVIDER_unload(gpucrypt);
  OSSL_PROVIDER_unload(builtin);
  return EXIT_SUCCESS;
}
