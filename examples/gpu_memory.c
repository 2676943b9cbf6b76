/* Seals and opens a buffer that stays in GPU memory. One from cudaMalloc would do as well.
 *
 *   cc gpu_memory.c -o gpu_memory $(pkg-config --cflags --libs gpucrypt) && ./gpu_memory
 */
#include <gpucrypt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIZE (1 << 20)

static unsigned char message[SIZE], restored[SIZE];

static void require(gpucrypt_status status) {
  if (status == GPUCRYPT_OK) return;
  fprintf(stderr, "%s\n", gpucrypt_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  unsigned char key[32], nonce[12], tag[16];
  if (getentropy(key, sizeof key) != 0 || getentropy(nonce, sizeof nonce) != 0) {
    perror("getentropy");
    return EXIT_FAILURE;
  }
  memset(message, 'm', SIZE);

  void* on_gpu = NULL;
  require(gpucrypt_alloc(&on_gpu, SIZE, GPUCRYPT_GPU));
  require(gpucrypt_copy(message, on_gpu, SIZE, NULL));

  /* Only the key, the nonce and the tag cross the bus. */
  const gpucrypt_aead_item item = {.key = key,
                                   .key_size = sizeof key,
                                   .nonce = nonce,
                                   .nonce_size = sizeof nonce,
                                   .in = on_gpu,
                                   .out = on_gpu,
                                   .size = SIZE,
                                   .tag = tag,
                                   .tag_size = sizeof tag};
  require(gpucrypt_seal("aes-256-gcm", &item, NULL));
  require(gpucrypt_open("aes-256-gcm", &item, NULL, NULL));
  explicit_bzero(key, sizeof key);

  require(gpucrypt_copy(on_gpu, restored, SIZE, NULL));
  require(gpucrypt_free(on_gpu));
  if (memcmp(restored, message, SIZE) != 0) return EXIT_FAILURE;
  printf("sealed and opened %d bytes in GPU memory\n", SIZE);
  return EXIT_SUCCESS;
}
