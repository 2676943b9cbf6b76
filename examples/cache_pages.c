/* Offloads some pages of a cache from GPU memory to the host, encrypted, and restores them to other
 * places in the cache. Both calls only enqueue their work, here on the default stream.
 *
 *   cc cache_pages.c -o cache_pages $(pkg-config --cflags --libs gpucrypt) && ./cache_pages
 */
#include <gpucrypt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PAGE_SIZE ((size_t)65536)
#define CACHE_PAGES 32
#define MOVED 8

/* All that is kept of the offloaded pages. It is pinned, so that the GPU reads and writes it. */
struct offloaded {
  unsigned char pages[MOVED][PAGE_SIZE];
  unsigned char tags[MOVED][16];
  uint32_t nonces[MOVED][3];
  int32_t sources[MOVED];
  int32_t targets[MOVED];
  uint8_t verdicts[MOVED];
};

static unsigned char contents[CACHE_PAGES][PAGE_SIZE];

static void require(gpucrypt_status status) {
  if (status == GPUCRYPT_OK) return;
  fprintf(stderr, "%s\n", gpucrypt_last_error());
  exit(EXIT_FAILURE);
}

static gpucrypt_key* random_key(void) {
  unsigned char secret[32];
  gpucrypt_key* key = NULL;
  if (getentropy(secret, sizeof secret) != 0) {
    perror("getentropy");
    exit(EXIT_FAILURE);
  }
  require(gpucrypt_key_new(&key, "aes-256-gcm", secret, sizeof secret, NULL));
  explicit_bzero(secret, sizeof secret);
  return key;
}

int main(void) {
  void* cache = NULL;
  struct offloaded* host = NULL;
  require(gpucrypt_alloc(&cache, sizeof contents, GPUCRYPT_GPU));
  require(gpucrypt_alloc((void**)&host, sizeof *host, GPUCRYPT_PINNED));
  for (int page = 0; page < CACHE_PAGES; ++page) memset(contents[page], page, PAGE_SIZE);
  require(gpucrypt_copy(contents, cache, sizeof contents, NULL));

  /* The key is new, so a count of the pages that it has sealed never repeats a nonce. */
  gpucrypt_key* key = random_key();
  uint64_t sealed_so_far = 0;
  memset(host, 0, sizeof *host);
  for (int i = 0; i < MOVED; ++i, ++sealed_so_far) {
    memcpy(host->nonces[i], &sealed_so_far, sizeof sealed_so_far);
    host->sources[i] = 2 * i;
    host->targets[i] = CACHE_PAGES - 1 - i;
  }

  const gpucrypt_order order = {.stream = NULL, .flags = GPUCRYPT_ASYNC};
  gpucrypt_pages pages = {.count = MOVED,
                          .page_size = PAGE_SIZE,
                          .in = cache,
                          .out = host->pages,
                          .nonces = host->nonces,
                          .tags = host->tags,
                          .index = host->sources,
                          .index_size = sizeof(int32_t),
                          .index_rows = CACHE_PAGES};
  require(gpucrypt_seal_pages(key, &pages, &order));

  pages.in = host->pages;
  pages.out = cache;
  pages.index = host->targets;
  pages.verdicts = host->verdicts;
  require(gpucrypt_open_pages(key, &pages, &order));
  gpucrypt_key_free(key); /* The GPU's copy is wiped once both calls have run. */

  require(gpucrypt_synchronize(order.stream));
  require(gpucrypt_copy(cache, contents, sizeof contents, NULL));
  for (int i = 0; i < MOVED; ++i) {
    const unsigned char* restored = contents[host->targets[i]];
    if (!host->verdicts[i] || memcmp(restored, contents[host->sources[i]], PAGE_SIZE) != 0) {
      return EXIT_FAILURE;
    }
  }
  require(gpucrypt_free(host));
  require(gpucrypt_free(cache));
  printf("offloaded and restored %d pages: %zu bytes in all\n", MOVED, 2 * PAGE_SIZE * MOVED);
  return EXIT_SUCCESS;
}
