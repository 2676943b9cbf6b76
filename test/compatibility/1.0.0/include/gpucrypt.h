/* gpucrypt: ciphers, authenticated encryption and hashes on a GPU.
 * SPDX-License-Identifier: Apache-2.0
 *
 * These rules hold for every call.
 *
 * Names are OpenSSL's, in any letter case: "aes-256-gcm", "sha256".
 *
 * Memory. A buffer may be ordinary, pinned or GPU memory, in any mix; the library finds out which.
 * The GPU buffers of one call are on one device. Structures, and arrays of structures or of
 * offsets, are in host memory. A buffer may be NULL only if its size is 0. An output is either
 * exactly its input or apart from it. Arguments are checked before anything is launched.
 * Without a GPU, every call on host memory works on the CPU.
 *
 * Errors. A call that fails returns a code and leaves the cause in gpucrypt_last_error().
 *
 * Threads. Any thread may make any call, but a context serves one thread at a time.
 */
#ifndef GPUCRYPT_H
#define GPUCRYPT_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---- */

typedef enum gpucrypt_status {
  GPUCRYPT_OK = 0,
  GPUCRYPT_ERROR_ARGUMENT = 1,       /* a null, overlapping or out-of-range buffer or value */
  GPUCRYPT_ERROR_ALGORITHM = 2,      /* an unknown name, or one that this call does not take */
  GPUCRYPT_ERROR_KEY = 3,            /* a key of the wrong size, or a forbidden one */
  GPUCRYPT_ERROR_IV = 4,             /* an IV or nonce of the wrong size */
  GPUCRYPT_ERROR_LENGTH = 5,         /* a message, tag or batch of a length that is not allowed */
  GPUCRYPT_ERROR_PADDING = 6,        /* wrong padding: a wrong key, or damaged data */
  GPUCRYPT_ERROR_AUTHENTICATION = 7, /* a tag did not verify */
  GPUCRYPT_ERROR_SETTING = 8,        /* an unknown setting or a bad value */
  GPUCRYPT_ERROR_NO_DEVICE = 9,      /* the call needs a GPU and none is usable */
  GPUCRYPT_ERROR_DEVICE = 10,        /* the GPU failed and the CPU could not take over */
  GPUCRYPT_ERROR_MEMORY = 11,        /* out of memory, or past MEMORY_LIMIT */
  GPUCRYPT_ERROR_STATE = 12,         /* calls in the wrong order, or a context that has failed */
  GPUCRYPT_ERROR_FORMAT = 13,        /* malformed input */
  GPUCRYPT_ERROR_INTERNAL = 14,      /* OpenSSL or the system failed */
  GPUCRYPT_ERROR_READER = 15         /* the caller's gpucrypt_reader failed */
} gpucrypt_status;

/* A static description of a code. */
const char* gpucrypt_status_text(gpucrypt_status status);

/* The cause of this thread's latest failure. Valid until its next failure. */
const char* gpucrypt_last_error(void);

/* The library's version, such as "1.0.0". */
const char* gpucrypt_version(void);

/* ---- Settings, devices and statistics ---- */

/* Sets a setting such as "ROUTE" for the whole process, over the environment and openssl.cnf.
 * A NULL value withdraws what an earlier call set. */
gpucrypt_status gpucrypt_set(const char* name, const char* value);

/* Starts the devices now and waits for them. Fails, with the reason, if none is usable.
 * Optional: calls start the devices when that pays. */
gpucrypt_status gpucrypt_start(void);

/* Each returns a JSON text, to be freed with gpucrypt_free_text(). gpucrypt_describe() starts the
 * devices, and gives them (or why there is none), the settings and the algorithms.
 * gpucrypt_statistics() starts nothing, and gives this process's counts. */
gpucrypt_status gpucrypt_describe(char** json);
gpucrypt_status gpucrypt_statistics(char** json);
void gpucrypt_free_text(char* text);

/* ---- Algorithms ---- */

typedef enum gpucrypt_kind {
  GPUCRYPT_KIND_CIPHER = 1,
  GPUCRYPT_KIND_AEAD = 2,
  GPUCRYPT_KIND_HASH = 3
} gpucrypt_kind;

/* The library owns these; later versions may add fields at the end. */
typedef struct gpucrypt_algorithm {
  const char* name;
  gpucrypt_kind kind;
  const char* mode;   /* ecb, cbc, cfb, ofb, ctr, xts, stream, gcm, poly1305 or empty */
  size_t key_size;    /* the usual one; for XTS, both halves */
  size_t iv_size;     /* the usual one */
  size_t block_size;  /* 1 for a cipher that takes any length */
  size_t digest_size; /* of a hash, or an AEAD's full tag */
} gpucrypt_algorithm;

/* The algorithm at `index`, counting from 0; NULL past the last. */
const gpucrypt_algorithm* gpucrypt_algorithm_at(size_t index);

/* The algorithm with this name or alias; NULL if there is none. */
const gpucrypt_algorithm* gpucrypt_algorithm_named(const char* name);

/* ---- Order ---- */

/* Return once the work is enqueued. The buffers must then stay valid until the stream has run it;
 * keys, IVs, structures and offsets are copied. Only one-shot and batch calls whose buffers are
 * all GPU or pinned memory can do this: any other call ignores the flag and blocks. */
#define GPUCRYPT_ASYNC 1U

/* Orders a call after the work already on a CUDA stream. A NULL order blocks, and on GPU memory
 * follows the legacy default stream. A stream that is capturing a graph is refused. */
typedef struct gpucrypt_order {
  void* stream; /* a cudaStream_t or CUstream of the device's primary context; NULL: the default */
  unsigned flags;
} gpucrypt_order;

/* Waits for the work on a stream, for programs that do not link CUDA. Fails if an asynchronous
 * call has failed since the last such wait. */
gpucrypt_status gpucrypt_synchronize(void* stream);

/* ---- Memory ---- */

typedef enum gpucrypt_place {
  GPUCRYPT_ORDINARY = 0,
  GPUCRYPT_PINNED = 1,
  GPUCRYPT_GPU = 2
} gpucrypt_place;

/* Allocates memory aligned to 256 bytes. Pinned and GPU memory start the devices, and GPU memory
 * is on the first of them. Without a GPU, asking for pinned memory gives ordinary memory.
 * MEMORY_LIMIT does not count these allocations. */
gpucrypt_status gpucrypt_alloc(void** memory, size_t size, gpucrypt_place place);

/* Wipes and frees memory from gpucrypt_alloc(). NULL is ignored. */
gpucrypt_status gpucrypt_free(void* memory);

/* Where a buffer is. Starts nothing. */
gpucrypt_status gpucrypt_locate(const void* memory, size_t size, gpucrypt_place* place);

/* A plain copy between any two places. */
gpucrypt_status gpucrypt_copy(const void* in, void* out, size_t size, const gpucrypt_order* order);

/* Copies through a kernel that does nothing else, on the route that a cipher would take to the
 * GPU. Its speed is the limit of that route. Needs a GPU. */
gpucrypt_status gpucrypt_probe(const void* in, void* out, size_t size, const gpucrypt_order* order);

/* ---- Ciphers ---- */

typedef enum gpucrypt_direction { GPUCRYPT_DECRYPT = 0, GPUCRYPT_ENCRYPT = 1 } gpucrypt_direction;

/* One whole message, without padding: ECB and CBC take whole blocks. For XTS the message is one
 * data unit, of 16 bytes to 16 MiB. Serial work (CBC and CFB encryption, OFB) runs on the CPU and
 * blocks, wherever the data is. ECB takes no IV. ChaCha20's is a little-endian 32-bit counter and
 * then the nonce. */
gpucrypt_status gpucrypt_crypt(const char* cipher, gpucrypt_direction direction, const void* key,
                               size_t key_size, const void* iv, size_t iv_size, const void* in,
                               void* out, size_t size, const gpucrypt_order* order);

/* The keystream of a CTR cipher or ChaCha20: what encrypting zeros would give. */
gpucrypt_status gpucrypt_keystream(const char* cipher, const void* key, size_t key_size,
                                   const void* iv, size_t iv_size, void* out, size_t size,
                                   const gpucrypt_order* order);

/* XTS over consecutive sectors. A sector's tweak is its number as 64 little-endian bits, like
 * dm-crypt's plain64. `sector_size` is 16 bytes to 16 MiB, and divides `size`. */
gpucrypt_status gpucrypt_xts_sectors(const char* cipher, gpucrypt_direction direction,
                                     const void* key, size_t key_size, uint64_t first_sector,
                                     size_t sector_size, const void* in, void* out, size_t size,
                                     const gpucrypt_order* order);

/* The most items in a batch. A batch is refused if anything that it writes overlaps its array or
 * another of its buffers, other than exactly an item's own input, or its own CBC IV. */
#define GPUCRYPT_MAX_BATCH 16777216U

typedef struct gpucrypt_cbc_item {
  const void* iv; /* one block */
  const void* in;
  void* out;
  size_t size; /* whole blocks */
} gpucrypt_cbc_item;

/* CBC encryption of many messages under one key, side by side and without padding. */
gpucrypt_status gpucrypt_cbc_encrypt_batch(const char* cipher, const void* key, size_t key_size,
                                           const gpucrypt_cbc_item* items, size_t count,
                                           const gpucrypt_order* order);

/* A message in pieces, for any cipher but XTS. */
typedef struct gpucrypt_cipher gpucrypt_cipher;

/* With `padding` other than 0, ECB and CBC add or remove PKCS#7 padding. */
gpucrypt_status gpucrypt_cipher_new(gpucrypt_cipher** context, const char* cipher,
                                    gpucrypt_direction direction, const void* key, size_t key_size,
                                    const void* iv, size_t iv_size, int padding);

/* For ECB and CBC, `out` needs room for up to a block more than `size`. */
gpucrypt_status gpucrypt_cipher_update(gpucrypt_cipher* context, const void* in, void* out,
                                       size_t size, size_t* written, const gpucrypt_order* order);

/* Ends the message, writing up to one block. */
gpucrypt_status gpucrypt_cipher_final(gpucrypt_cipher* context, void* out, size_t* written);

/* Wipes and frees a context. NULL is ignored. */
void gpucrypt_cipher_free(gpucrypt_cipher* context);

/* ---- Authenticated encryption ---- */

/* GCM takes a nonce of 1 to 128 bytes and a tag of 4, 8 or 12 to 16. ChaCha20-Poly1305 takes a
 * nonce of 12 and a tag of 16. Never seal twice with one key and nonce. */
typedef struct gpucrypt_aead_item {
  const void* key;
  size_t key_size;
  const void* nonce;
  size_t nonce_size;
  const void* aad;
  size_t aad_size;
  const void* in;
  void* out;
  size_t size;
  void* tag; /* written by seal, read by open */
  size_t tag_size;
} gpucrypt_aead_item;

/* Encrypts one message and writes its tag. */
gpucrypt_status gpucrypt_seal(const char* aead, const gpucrypt_aead_item* item,
                              const gpucrypt_order* order);

/* Decrypts one message. If its tag is wrong, the output is zeros once the call completes, and a
 * blocking call returns GPUCRYPT_ERROR_AUTHENTICATION. `verdict` receives 1 for a right tag and 0
 * for a wrong one; it may be NULL unless the order is asynchronous. */
gpucrypt_status gpucrypt_open(const char* aead, const gpucrypt_aead_item* item, uint8_t* verdict,
                              const gpucrypt_order* order);

/* The same for many messages, with a byte in `verdicts` for each. One wrong tag does not keep the
 * other items from being opened. */
gpucrypt_status gpucrypt_seal_batch(const char* aead, const gpucrypt_aead_item* items, size_t count,
                                    const gpucrypt_order* order);
gpucrypt_status gpucrypt_open_batch(const char* aead, const gpucrypt_aead_item* items, size_t count,
                                    uint8_t* verdicts, const gpucrypt_order* order);

/* A message in pieces: all its AAD, then its data, then the tag.
 * DECRYPTION RELEASES UNVERIFIED DATA: trust none of it until gpucrypt_aead_final() succeeds. */
typedef struct gpucrypt_aead gpucrypt_aead;

gpucrypt_status gpucrypt_aead_new(gpucrypt_aead** context, const char* aead,
                                  gpucrypt_direction direction, const void* key, size_t key_size,
                                  const void* nonce, size_t nonce_size);

/* Adds data that is authenticated but not encrypted. */
gpucrypt_status gpucrypt_aead_aad(gpucrypt_aead* context, const void* aad, size_t size,
                                  const gpucrypt_order* order);

/* Writes exactly `size` bytes. */
gpucrypt_status gpucrypt_aead_update(gpucrypt_aead* context, const void* in, void* out, size_t size,
                                     const gpucrypt_order* order);

/* Writes the tag when encrypting, and checks it when decrypting. */
gpucrypt_status gpucrypt_aead_final(gpucrypt_aead* context, void* tag, size_t tag_size);

/* Wipes and frees a context. NULL is ignored. */
void gpucrypt_aead_free(gpucrypt_aead* context);

/* ---- Hashes ---- */

/* `digest_size` is the hash's own, except that BLAKE3 gives any length. One message is parallel
 * work only for BLAKE3: the other hashes gain from a GPU in batches. */
gpucrypt_status gpucrypt_digest(const char* hash, const void* in, size_t size, void* digest,
                                size_t digest_size, const gpucrypt_order* order);

typedef struct gpucrypt_message {
  const void* in;
  size_t size;
} gpucrypt_message;

/* Writes the digests of many messages back to back, each of the hash's own size. */
gpucrypt_status gpucrypt_digest_batch(const char* hash, const gpucrypt_message* messages,
                                      size_t count, void* digests, const gpucrypt_order* order);

/* The same for the rows of one buffer: row i is its bytes from offsets[i] up to offsets[i + 1], so
 * there are `count` + 1 offsets. */
gpucrypt_status gpucrypt_digest_rows(const char* hash, const void* in, const uint64_t* offsets,
                                     size_t count, void* digests, const gpucrypt_order* order);

/* The HMACs of many messages under one key, back to back. */
gpucrypt_status gpucrypt_hmac_batch(const char* hash, const void* key, size_t key_size,
                                    const gpucrypt_message* messages, size_t count, void* macs,
                                    const gpucrypt_order* order);

/* A message in pieces. */
typedef struct gpucrypt_hash gpucrypt_hash;

gpucrypt_status gpucrypt_hash_new(gpucrypt_hash** context, const char* hash);

/* The input may be reused as soon as this returns. */
gpucrypt_status gpucrypt_hash_update(gpucrypt_hash* context, const void* in, size_t size,
                                     const gpucrypt_order* order);

/* Fills `buffer` with the `size` bytes at `offset` and returns 0, or else returns any other value.
 * It is called on several threads at once, in any order, and perhaps twice for the same bytes. It
 * must not call this library. */
typedef int (*gpucrypt_reader)(void* source, uint64_t offset, void* buffer, size_t size);

/* As gpucrypt_hash_update(), with bytes 0 to `size` - 1 of a source such as a file. For BLAKE3 each
 * thread reads what it hashes or sends to the GPU, which saves a copy. If the reader fails, so does
 * the context. */
gpucrypt_status gpucrypt_hash_read(gpucrypt_hash* context, gpucrypt_reader reader, void* source,
                                   uint64_t size);

/* Ends the message. `digest_size` is as for gpucrypt_digest(). */
gpucrypt_status gpucrypt_hash_final(gpucrypt_hash* context, void* digest, size_t digest_size);

/* Wipes and frees a context. NULL is ignored. */
void gpucrypt_hash_free(gpucrypt_hash* context);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
