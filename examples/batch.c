/* Prints the SHA-256 of each argument, all made by one call. One message is serial work, but a
 * GPU hashes many thousands side by side.
 *
 *   cc batch.c -o batch $(pkg-config --cflags --libs gpucrypt) && ./batch one two three
 */
#include <gpucrypt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGEST_SIZE 32

static void require(int succeeded, const char* otherwise) {
  if (succeeded) return;
  fprintf(stderr, "%s\n", otherwise);
  exit(EXIT_FAILURE);
}

int main(int argc, char** argv) {
  require(argc > 1, "usage: batch TEXT...");
  const size_t count = (size_t)argc - 1;
  gpucrypt_message* messages = calloc(count, sizeof *messages);
  unsigned char* digests = calloc(count, DIGEST_SIZE);
  require(messages != NULL && digests != NULL, "out of memory");
  for (size_t i = 0; i < count; ++i) {
    messages[i] = (gpucrypt_message){.in = argv[i + 1], .size = strlen(argv[i + 1])};
  }

  const gpucrypt_status status = gpucrypt_digest_batch("sha256", messages, count, digests, NULL);
  require(status == GPUCRYPT_OK, gpucrypt_last_error());

  for (size_t i = 0; i < count; ++i) {
    for (size_t byte = 0; byte < DIGEST_SIZE; ++byte)
      printf("%02x", digests[i * DIGEST_SIZE + byte]);
    putchar('\n');
  }
  free(digests);
  free(messages);
  return EXIT_SUCCESS;
}
