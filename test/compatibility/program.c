/* Calls every function of release 1.0.0, and prints its structures' layout, its constants and a
 * digest of each result. Built with that release's headers or with today's, it prints the same.
 * Usage: program host|gpu, which says where the data is. */
#include <gpucrypt.h>
#include <gpucrypt_age.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) check((call), #call)
#define VALUE(expression) printf("%s = %lu\n", #expression, (unsigned long)(expression))
#define FIELD(type, field)                                                      \
  printf("%s.%s: %zu bytes at %zu\n", #type, #field, sizeof(((type*)0)->field), \
         offsetof(type, field))

enum { size = 4096, half = size / 2, room = 2 * size };

static const char key[] = "0123456789abcdefghijklmnopqrstuvABCDEFGHIJKLMNOPQRSTUVWXYZ+/=-_.";
static const char iv[] = "fedcba9876543210";
static unsigned char plain[size];
static unsigned char *in, *out, *back;

static void check(gpucrypt_status status, const char* call) {
  if (status == GPUCRYPT_OK) return;
  fprintf(stderr, "%s: %s: %s\n", call, gpucrypt_status_text(status), gpucrypt_last_error());
  exit(1);
}

static void show(const char* label, const void* bytes, size_t count) {
  unsigned char digest[32];
  CHECK(gpucrypt_digest("sha256", bytes, count, digest, sizeof digest, NULL));
  printf("%s: %zu bytes, ", label, count);
  for (size_t i = 0; i < 8; ++i) printf("%02x", digest[i]);
  putchar('\n');
}

static void constants(void) {
  VALUE(GPUCRYPT_OK);
  VALUE(GPUCRYPT_ERROR_ARGUMENT);
  VALUE(GPUCRYPT_ERROR_ALGORITHM);
  VALUE(GPUCRYPT_ERROR_KEY);
  VALUE(GPUCRYPT_ERROR_IV);
  VALUE(GPUCRYPT_ERROR_LENGTH);
  VALUE(GPUCRYPT_ERROR_PADDING);
  VALUE(GPUCRYPT_ERROR_AUTHENTICATION);
  VALUE(GPUCRYPT_ERROR_SETTING);
  VALUE(GPUCRYPT_ERROR_NO_DEVICE);
  VALUE(GPUCRYPT_ERROR_DEVICE);
  VALUE(GPUCRYPT_ERROR_MEMORY);
  VALUE(GPUCRYPT_ERROR_STATE);
  VALUE(GPUCRYPT_ERROR_FORMAT);
  VALUE(GPUCRYPT_ERROR_INTERNAL);
  VALUE(GPUCRYPT_ERROR_READER);
  VALUE(GPUCRYPT_KIND_CIPHER);
  VALUE(GPUCRYPT_KIND_AEAD);
  VALUE(GPUCRYPT_KIND_HASH);
  VALUE(GPUCRYPT_ASYNC);
  VALUE(GPUCRYPT_ORDINARY);
  VALUE(GPUCRYPT_PINNED);
  VALUE(GPUCRYPT_GPU);
  VALUE(GPUCRYPT_DECRYPT);
  VALUE(GPUCRYPT_ENCRYPT);
  VALUE(GPUCRYPT_MAX_BATCH);
  VALUE(GPUCRYPT_AGE_CHUNK_SIZE);
  VALUE(GPUCRYPT_AGE_TAG_SIZE);
  VALUE(GPUCRYPT_AGE_SEALED_CHUNK_SIZE);
  VALUE(GPUCRYPT_AGE_MAX_TEXT_SIZE);
  VALUE(GPUCRYPT_AGE_MAX_KEYS);
  VALUE(GPUCRYPT_AGE_MAX_WORK_FACTOR);
  VALUE(GPUCRYPT_AGE_KEY_TEXT_SIZE);
  VALUE(GPUCRYPT_AGE_RECIPIENTS);
  VALUE(GPUCRYPT_AGE_IDENTITIES);
  VALUE(GPUCRYPT_AGE_PASSPHRASE);
}

/* The size of gpucrypt_algorithm is left out: the library owns those, and may add fields. */
static void layout(void) {
  FIELD(gpucrypt_algorithm, name);
  FIELD(gpucrypt_algorithm, kind);
  FIELD(gpucrypt_algorithm, mode);
  FIELD(gpucrypt_algorithm, key_size);
  FIELD(gpucrypt_algorithm, iv_size);
  FIELD(gpucrypt_algorithm, block_size);
  FIELD(gpucrypt_algorithm, digest_size);
  VALUE(sizeof(gpucrypt_order));
  FIELD(gpucrypt_order, stream);
  FIELD(gpucrypt_order, flags);
  VALUE(sizeof(gpucrypt_cbc_item));
  FIELD(gpucrypt_cbc_item, iv);
  FIELD(gpucrypt_cbc_item, in);
  FIELD(gpucrypt_cbc_item, out);
  FIELD(gpucrypt_cbc_item, size);
  VALUE(sizeof(gpucrypt_aead_item));
  FIELD(gpucrypt_aead_item, key);
  FIELD(gpucrypt_aead_item, key_size);
  FIELD(gpucrypt_aead_item, nonce);
  FIELD(gpucrypt_aead_item, nonce_size);
  FIELD(gpucrypt_aead_item, aad);
  FIELD(gpucrypt_aead_item, aad_size);
  FIELD(gpucrypt_aead_item, in);
  FIELD(gpucrypt_aead_item, out);
  FIELD(gpucrypt_aead_item, size);
  FIELD(gpucrypt_aead_item, tag);
  FIELD(gpucrypt_aead_item, tag_size);
  VALUE(sizeof(gpucrypt_message));
  FIELD(gpucrypt_message, in);
  FIELD(gpucrypt_message, size);
}

static void library(void) {
  VALUE(strncmp(gpucrypt_version(), "1.", 2) == 0);
  VALUE(gpucrypt_set("NO_SUCH_SETTING", "1"));
  CHECK(gpucrypt_set("THREADS", "2"));
  CHECK(gpucrypt_start());

  char* json;
  CHECK(gpucrypt_describe(&json));
  VALUE(strstr(json, "\"settings\"") != NULL);
  gpucrypt_free_text(json);
  CHECK(gpucrypt_statistics(&json));
  VALUE(strstr(json, "\"gpu_bytes\"") != NULL);
  gpucrypt_free_text(json);

  const char* names[] = {gpucrypt_algorithm_at(0)->name, "AES256", "aes-256-gcm", "blake3"};
  for (size_t i = 0; i < sizeof names / sizeof names[0]; ++i) {
    const gpucrypt_algorithm* found = gpucrypt_algorithm_named(names[i]);
    printf("%s: %d '%s' %zu %zu %zu %zu\n", found->name, (int)found->kind, found->mode,
           found->key_size, found->iv_size, found->block_size, found->digest_size);
  }
}

static void memory(gpucrypt_place place) {
  CHECK(gpucrypt_alloc((void**)&in, room, place));
  CHECK(gpucrypt_alloc((void**)&out, room, place));
  CHECK(gpucrypt_alloc((void**)&back, room, place));
  for (size_t i = 0; i < size; ++i) plain[i] = (unsigned char)(i % 251);
  CHECK(gpucrypt_copy(plain, in, size, NULL));
  CHECK(gpucrypt_probe(in, out, size, NULL));
  show("probe", out, size);

  gpucrypt_place found;
  CHECK(gpucrypt_locate(in, size, &found));
  VALUE(found == place);
}

static void ciphers(void) {
  const gpucrypt_order order = {NULL, GPUCRYPT_ASYNC};
  CHECK(gpucrypt_crypt("aes-256-ctr", GPUCRYPT_ENCRYPT, key, 32, iv, 16, in, out, size, &order));
  CHECK(gpucrypt_synchronize(NULL));
  show("crypt", out, size);
  VALUE(gpucrypt_crypt("aes-256-ctr", GPUCRYPT_ENCRYPT, key, 31, iv, 16, in, out, size, NULL));
  CHECK(gpucrypt_keystream("chacha20", key, 32, iv, 16, out, size, NULL));
  show("keystream", out, size);
  CHECK(
      gpucrypt_xts_sectors("aes-256-xts", GPUCRYPT_ENCRYPT, key, 64, 7, 512, in, out, size, NULL));
  show("xts_sectors", out, size);

  const gpucrypt_cbc_item items[] = {{iv, in, out, half}, {key, in + half, out + half, half}};
  CHECK(gpucrypt_cbc_encrypt_batch("aes-128-cbc", key, 16, items, 2, NULL));
  show("cbc_encrypt_batch", out, size);

  gpucrypt_cipher* context;
  size_t written, more;
  CHECK(gpucrypt_cipher_new(&context, "aes-128-ecb", GPUCRYPT_ENCRYPT, key, 16, NULL, 0, 1));
  CHECK(gpucrypt_cipher_update(context, in, out, 1000, &written, NULL));
  CHECK(gpucrypt_cipher_final(context, out + written, &more));
  gpucrypt_cipher_free(context);
  show("cipher", out, written + more);
}

static void aeads(void) {
  unsigned char tags[2][16];
  uint8_t verdicts[2];
  const gpucrypt_aead_item to_seal[] = {
      {key, 32, iv, 12, "first", 5, in, out, half, tags[0], 16},
      {key + 32, 32, iv, 12, NULL, 0, in + half, out + half, half, tags[1], 16}};
  const gpucrypt_aead_item to_open[] = {
      {key, 32, iv, 12, "first", 5, out, back, half, tags[0], 16},
      {key + 32, 32, iv, 12, NULL, 0, out + half, back + half, half, tags[1], 16}};

  CHECK(gpucrypt_seal("aes-256-gcm", to_seal, NULL));
  show("seal", out, half);
  show("its tag", tags[0], 16);
  CHECK(gpucrypt_open("aes-256-gcm", to_open, verdicts, NULL));
  show("open", back, half);

  CHECK(gpucrypt_seal_batch("chacha20-poly1305", to_seal, 2, NULL));
  show("seal_batch", out, size);
  show("its tags", tags, sizeof tags);
  tags[0][0] ^= 1;
  VALUE(gpucrypt_open_batch("chacha20-poly1305", to_open, 2, verdicts, NULL));
  show("open_batch", back, size);
  VALUE(verdicts[0]);
  VALUE(verdicts[1]);

  gpucrypt_aead* context;
  CHECK(gpucrypt_aead_new(&context, "aes-256-gcm", GPUCRYPT_ENCRYPT, key, 32, iv, 16));
  CHECK(gpucrypt_aead_aad(context, "first", 5, NULL));
  CHECK(gpucrypt_aead_update(context, in, out, size, NULL));
  CHECK(gpucrypt_aead_final(context, tags[0], 12));
  gpucrypt_aead_free(context);
  show("aead", out, size);
  show("its tag", tags[0], 12);
}

static int read_from(void* source, uint64_t offset, void* buffer, size_t count) {
  memcpy(buffer, (const char*)source + offset, count);
  return 0;
}

static void hashes(void) {
  const gpucrypt_message messages[] = {{in, 100}, {in + half, half}};
  const uint64_t offsets[] = {0, 100, size};
  CHECK(gpucrypt_digest_batch("sha512", messages, 2, out, NULL));
  show("digest_batch", out, 128);
  CHECK(gpucrypt_digest_rows("sha3-256", in, offsets, 2, out, NULL));
  show("digest_rows", out, 64);
  CHECK(gpucrypt_hmac_batch("sha256", key, 20, messages, 2, out, NULL));
  show("hmac_batch", out, 64);

  gpucrypt_hash* context;
  unsigned char digest[40];
  CHECK(gpucrypt_hash_new(&context, "blake3"));
  CHECK(gpucrypt_hash_update(context, in, size, NULL));
  CHECK(gpucrypt_hash_read(context, read_from, plain, size));
  CHECK(gpucrypt_hash_final(context, digest, sizeof digest));
  gpucrypt_hash_free(context);
  show("hash", digest, sizeof digest);
}

static void age_files(void) {
  char identity[GPUCRYPT_AGE_KEY_TEXT_SIZE];
  char* recipients;
  gpucrypt_age_keys* keys;
  CHECK(gpucrypt_age_keygen(identity));
  CHECK(gpucrypt_age_keys_new(&keys));
  CHECK(gpucrypt_age_keys_add(keys, GPUCRYPT_AGE_IDENTITIES, identity, strlen(identity)));
  VALUE(gpucrypt_age_keys_add(keys, GPUCRYPT_AGE_RECIPIENTS, "age1bad", 7));
  CHECK(gpucrypt_age_keys_recipients(keys, &recipients));
  VALUE(strlen(recipients));
  gpucrypt_free_text(recipients);

  gpucrypt_age *sealing, *opening;
  const void* header;
  size_t header_size, found_size, verified;
  gpucrypt_age_key_kind kind;
  CHECK(gpucrypt_age_create(&sealing, keys, &header, &header_size));
  CHECK(gpucrypt_age_seal(sealing, 0, 1, in, out, size, NULL));
  CHECK(gpucrypt_age_inspect(header, header_size, &found_size, &kind));
  VALUE(found_size);
  VALUE(kind);
  CHECK(gpucrypt_age_unlock(&opening, keys, header, header_size));
  CHECK(gpucrypt_age_open(opening, 0, 1, out, back, size + GPUCRYPT_AGE_TAG_SIZE, &verified, NULL));
  show("age_open", back, verified);
  VALUE(gpucrypt_age_open(opening, 0, 1, out, back, size, &verified, NULL));
  gpucrypt_age_free(opening);
  gpucrypt_age_free(sealing);
  gpucrypt_age_keys_free(keys);
}

int main(int argc, char** argv) {
  constants();
  layout();
  library();
  memory(argc > 1 && strcmp(argv[1], "gpu") == 0 ? GPUCRYPT_GPU : GPUCRYPT_ORDINARY);
  ciphers();
  aeads();
  hashes();
  age_files();
  CHECK(gpucrypt_free(in));
  CHECK(gpucrypt_free(out));
  CHECK(gpucrypt_free(back));
  return 0;
}
