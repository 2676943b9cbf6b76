/* gpucrypt: the age v1 file format (https://c2sp.org/age).
 * SPDX-License-Identifier: Apache-2.0
 *
 * The rules of gpucrypt.h hold here too. Keys and headers are in host memory.
 *
 * A file is a header, then its plaintext in chunks, each sealed and followed by a tag. Only the
 * last chunk may be short, and it is empty only if the whole plaintext is. Here the header includes
 * the payload's nonce, so chunk N starts at header_size + N * GPUCRYPT_AGE_SEALED_CHUNK_SIZE.
 * These calls do no input or output, and take the binary form, not the armored one.
 */
#ifndef GPUCRYPT_AGE_H
#define GPUCRYPT_AGE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this header is C. */
#include <gpucrypt.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define GPUCRYPT_AGE_CHUNK_SIZE 65536U
#define GPUCRYPT_AGE_TAG_SIZE 16U
#define GPUCRYPT_AGE_SEALED_CHUNK_SIZE (GPUCRYPT_AGE_CHUNK_SIZE + GPUCRYPT_AGE_TAG_SIZE)

/* Input past one of these limits is refused. */
#define GPUCRYPT_AGE_MAX_TEXT_SIZE 1048576U /* of a header, or of a text of keys */
#define GPUCRYPT_AGE_MAX_KEYS 1024U         /* stanzas in a header, or keys in a set */
#define GPUCRYPT_AGE_MAX_WORK_FACTOR 22U    /* scrypt takes 2 to this power KiB of memory */

/* ---- Keys ---- */

/* Room for an identity or a recipient as text, with its terminating zero. */
#define GPUCRYPT_AGE_KEY_TEXT_SIZE 75U

/* Makes a new X25519 identity, "AGE-SECRET-KEY-1...". */
gpucrypt_status gpucrypt_age_keygen(char identity[GPUCRYPT_AGE_KEY_TEXT_SIZE]);

/* A set of keys, to seal a file for or to try on one. */
typedef struct gpucrypt_age_keys gpucrypt_age_keys;

typedef enum gpucrypt_age_key_kind {
  GPUCRYPT_AGE_RECIPIENTS = 1, /* public keys, "age1...": they only seal */
  GPUCRYPT_AGE_IDENTITIES = 2, /* secret keys, "AGE-SECRET-KEY-1...": they open and seal */
  GPUCRYPT_AGE_PASSPHRASE = 3  /* any bytes, but not none; replaces an earlier one */
} gpucrypt_age_key_kind;

gpucrypt_status gpucrypt_age_keys_new(gpucrypt_age_keys** keys);

/* Recipients and identities come one a line, as in their files: with any line ends, blank lines,
 * spaces, # comments and byte order mark. A text without a key, or with a bad or unsupported one,
 * gives GPUCRYPT_ERROR_KEY and adds nothing. The error names the line, and never quotes a key. */
gpucrypt_status gpucrypt_age_keys_add(gpucrypt_age_keys* keys, gpucrypt_age_key_kind kind,
                                      const void* text, size_t size);

/* The public key of each recipient and identity, in the order added and each on a line of its own.
 * Free it with gpucrypt_free_text(). */
gpucrypt_status gpucrypt_age_keys_recipients(const gpucrypt_age_keys* keys, char** text);

/* Wipes and frees a set. NULL is ignored. */
void gpucrypt_age_keys_free(gpucrypt_age_keys* keys);

/* ---- Headers ---- */

/* The key to one file's chunks. Several threads may use it at once. */
typedef struct gpucrypt_age gpucrypt_age;

/* Begins a new file that any of the keys opens. A passphrase must be the only key in its set.
 * `*header` is what the file starts with, and lasts as long as `*file`. */
gpucrypt_status gpucrypt_age_create(gpucrypt_age** file, const gpucrypt_age_keys* keys,
                                    const void** header, size_t* header_size);

/* Looks at the first `size` bytes of a file. `*header_size` is 0 if the header needs more of them.
 * Otherwise `*kind` is what opens the file: a passphrase or identities. Fails with
 * GPUCRYPT_ERROR_FORMAT as soon as the bytes cannot begin a header. */
gpucrypt_status gpucrypt_age_inspect(const void* start, size_t size, size_t* header_size,
                                     gpucrypt_age_key_kind* kind);

/* Takes a file's key from its first `size` bytes, which must hold the whole header. Fails with
 * GPUCRYPT_ERROR_KEY if no key fits, and GPUCRYPT_ERROR_AUTHENTICATION if the header was altered.
 */
gpucrypt_status gpucrypt_age_unlock(gpucrypt_age** file, const gpucrypt_age_keys* keys,
                                    const void* start, size_t size);

/* Wipes and frees a file's key. NULL is ignored. */
void gpucrypt_age_free(gpucrypt_age* file);

/* ---- Chunks ---- */

/* Both calls take a run of chunks, starting at chunk number `first`. `last` is other than 0 if the
 * run ends the file; any other run is whole chunks. Runs may come in any order. `in` and `out` are
 * apart, and each may be in any place. The calls block, whatever the order's flags. */

/* Writes `size` bytes and a tag for each chunk. Takes only a file from gpucrypt_age_create().
 * Never seal one chunk number twice. */
gpucrypt_status gpucrypt_age_seal(const gpucrypt_age* file, uint64_t first, int last,
                                  const void* in, void* out, size_t size,
                                  const gpucrypt_order* order);

/* `size` counts the tags, for which `out` needs no room. No unverified plaintext is left in `out`.
 * A cut, altered or extended file gives GPUCRYPT_ERROR_AUTHENTICATION. `*verified` receives the
 * size of the plaintext, or after a failure, of the good chunks before it. A file is whole only
 * once its last run has opened. */
gpucrypt_status gpucrypt_age_open(const gpucrypt_age* file, uint64_t first, int last,
                                  const void* in, void* out, size_t size, size_t* verified,
                                  const gpucrypt_order* order);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
