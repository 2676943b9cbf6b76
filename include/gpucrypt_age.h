/* gpucrypt: the age v1 file format (https://c2sp.org/age).
 * SPDX-License-Identifier: Apache-2.0
 *
 * The rules of gpucrypt.h hold here too. Keys and headers are in host memory.
 *
 * Most programs need keys, a reader or a writer, and an output file. The last two sections have the
 * format in parts, for a program that does its own input and output.
 *
 * A file is a header, then its plaintext in chunks, each sealed and followed by a tag. Only the
 * last chunk may be short, and it is empty only if the whole plaintext is.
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
#define GPUCRYPT_AGE_MAX_RSA_BITS 16384U
#define GPUCRYPT_AGE_MAX_BCRYPT_ROUNDS 2048U /* of an SSH key's passphrase */
#define GPUCRYPT_AGE_MAX_ANSWER_SIZE 1024U   /* of a user's answer to a prompt */

/* ---- Keys ---- */

/* Room for an X25519 identity or recipient as text, with its terminating zero. */
#define GPUCRYPT_AGE_KEY_TEXT_SIZE 75U

/* Makes a new X25519 identity, "AGE-SECRET-KEY-1...". */
gpucrypt_status gpucrypt_age_keygen(char identity[GPUCRYPT_AGE_KEY_TEXT_SIZE]);

/* Makes a new post-quantum identity, "AGE-SECRET-KEY-PQ-1...". Such keys need OpenSSL 3.5. Their
 * recipients have about 2,000 characters, and come from gpucrypt_age_keys_recipients(). */
#define GPUCRYPT_AGE_PQ_IDENTITY_TEXT_SIZE 78U
gpucrypt_status gpucrypt_age_keygen_pq(char identity[GPUCRYPT_AGE_PQ_IDENTITY_TEXT_SIZE]);

/* A set of keys, to seal a file for or to try on one. Once filled, it serves several threads. */
typedef struct gpucrypt_age_keys gpucrypt_age_keys;

typedef enum gpucrypt_age_key_kind {
  GPUCRYPT_AGE_RECIPIENTS = 1, /* public keys, "age1..." or "ssh-...": they only seal */
  GPUCRYPT_AGE_IDENTITIES = 2, /* secret keys, of age, SSH or a plugin: they open and seal */
  GPUCRYPT_AGE_PASSPHRASE = 3  /* any bytes, but not none; replaces an earlier one */
} gpucrypt_age_key_kind;

gpucrypt_status gpucrypt_age_keys_new(gpucrypt_age_keys** keys);

/* Recipients and identities come one a line, as in their files: with any line ends, blank lines,
 * spaces, # comments and byte order mark. A text without a key, or with a bad or unsupported one,
 * gives GPUCRYPT_ERROR_KEY and adds nothing. The error names the line, and never quotes a key.
 * A text of identities may also be one SSH private key, or an age file sealed with a passphrase.
 * A key's passphrase is asked for once, when the key is first needed. */
gpucrypt_status gpucrypt_age_keys_add(gpucrypt_age_keys* keys, gpucrypt_age_key_kind kind,
                                      const void* text, size_t size);

/* The same, with a name for the text, such as its file's, to be used in prompts. */
gpucrypt_status gpucrypt_age_keys_add_named(gpucrypt_age_keys* keys, gpucrypt_age_key_kind kind,
                                            const void* text, size_t size, const char* name);

typedef enum gpucrypt_age_prompt_kind {
  GPUCRYPT_AGE_NOTICE = 1,             /* to be shown; it has no answer */
  GPUCRYPT_AGE_ASK_KEY_PASSPHRASE = 2, /* of an encrypted key */
  GPUCRYPT_AGE_ASK_SECRET = 3,         /* for a plugin, such as a PIN */
  GPUCRYPT_AGE_ASK_TEXT = 4,           /* for a plugin; it may show as it is typed */
  GPUCRYPT_AGE_ASK_YES_OR_NO = 5       /* for a plugin; an answer that begins with "y" is yes */
} gpucrypt_age_prompt_kind;

/* Shows `message`, and puts up to GPUCRYPT_AGE_MAX_ANSWER_SIZE bytes in `answer` and their number
 * in
 * `*size`. Returns 0, or another value if there is no answer. It is called on the thread that uses
 * the keys, for one question at a time, and must not use them itself. */
typedef int (*gpucrypt_age_prompt)(void* context, gpucrypt_age_prompt_kind kind,
                                   const char* message, void* answer, size_t* size);

/* Without a prompt, encrypted keys are tried with the set's passphrase, and a plugin's questions go
 * unanswered. With one, a list of recipients may hold SSH keys of other types: each gives a notice.
 */
gpucrypt_status gpucrypt_age_keys_set_prompt(gpucrypt_age_keys* keys, gpucrypt_age_prompt prompt,
                                             void* context);

/* A plugin's key starts the program age-plugin-NAME, from an absolute folder of PATH, for each
 * file. One that stays silent for so many seconds is killed; 0 is no limit. */
#define GPUCRYPT_AGE_PLUGIN_TIMEOUT 120U
gpucrypt_status gpucrypt_age_keys_set_plugin_timeout(gpucrypt_age_keys* keys, unsigned seconds);

/* The public key of each recipient and identity, in the order added and each on a line of its own.
 * Free it with gpucrypt_free_text(). */
gpucrypt_status gpucrypt_age_keys_recipients(const gpucrypt_age_keys* keys, char** text);

/* Wipes and frees a set. NULL is ignored. */
void gpucrypt_age_keys_free(gpucrypt_age_keys* keys);

/* ---- Reading ---- */

/* Readers and writers block, whatever an order's flags, and wait for no stream but the order's.
 * Plaintext in GPU memory never passes through host memory. Their buffers stay within MEMORY_LIMIT.
 * A descriptor stays the caller's, and must stay open. A caller's function returns 0 or an errno
 * value, which becomes GPUCRYPT_ERROR_IO; it may run on the library's threads, and must not call
 * the library. */

/* Flags of a writer, and traits of a reader's file. */
#define GPUCRYPT_AGE_ARMOR 1U            /* ASCII text */
#define GPUCRYPT_AGE_VERIFY 2U           /* see the writer */
#define GPUCRYPT_AGE_SEEKABLE 4U         /* it can be read in any order */
#define GPUCRYPT_AGE_NEEDS_PASSPHRASE 8U /* and not identities */

typedef struct gpucrypt_age_reader gpucrypt_age_reader;

/* Waits for some of a stream's next bytes, up to `size`. `*done` is 0 only at the end. */
typedef int (*gpucrypt_stream_reader)(void* source, void* buffer, size_t size, size_t* done);

/* Each reads the header of a binary or an armored file. A regular file or a block device is
 * seekable: it is read from the descriptor's offset, which is not moved. Seekable armor is first
 * read through once. */
gpucrypt_status gpucrypt_age_reader_from_descriptor(gpucrypt_age_reader** reader, int descriptor);
gpucrypt_status gpucrypt_age_reader_from_seekable(gpucrypt_age_reader** reader,
                                                  gpucrypt_reader read, void* source,
                                                  uint64_t size);
gpucrypt_status gpucrypt_age_reader_from_stream(gpucrypt_age_reader** reader,
                                                gpucrypt_stream_reader read, void* source);

unsigned gpucrypt_age_reader_traits(const gpucrypt_age_reader* reader);

/* The payload's nonce: random and public, so it tells one file from another. Rekeying keeps it. */
#define GPUCRYPT_AGE_NONCE_SIZE 16U
gpucrypt_status gpucrypt_age_reader_nonce(const gpucrypt_age_reader* reader,
                                          uint8_t nonce[GPUCRYPT_AGE_NONCE_SIZE]);

/* Must succeed before the calls below. Fails with GPUCRYPT_ERROR_KEY if no key fits, and may then
 * be tried again. The keys are not needed afterwards. */
gpucrypt_status gpucrypt_age_reader_unlock(gpucrypt_age_reader* reader,
                                           const gpucrypt_age_keys* keys);

/* The size of a seekable file's plaintext. This verifies the last chunk, so it shows a cut file. */
gpucrypt_status gpucrypt_age_reader_size(gpucrypt_age_reader* reader, uint64_t* size);

/* Reads on from the last read or seek. `*done` is 0 only at the file's verified end, or for no
 * `size`. A seekable file gives `size` bytes unless it ends first; a stream gives the chunks that
 * have come. Damage gives GPUCRYPT_ERROR_AUTHENTICATION, with the good bytes before it in `*done`.
 * No unverified plaintext is left in `out`. */
gpucrypt_status gpucrypt_age_reader_read(gpucrypt_age_reader* reader, void* out, size_t size,
                                         size_t* done, const gpucrypt_order* order);

/* Sets where in the plaintext the next read begins. A stream can only go forward. */
gpucrypt_status gpucrypt_age_reader_seek(gpucrypt_age_reader* reader, uint64_t offset);

typedef struct gpucrypt_age_range {
  uint64_t offset; /* in the plaintext */
  size_t size;
  void* out;
} gpucrypt_age_range;

/* Fills every range, or fails. Ranges may come in any order, of any size and alignment, and each in
 * its own place; their buffers are apart. Only the chunks that they touch are opened, so one call
 * for many ranges is quicker than many calls. A range past the end gives GPUCRYPT_ERROR_LENGTH.
 * On a seekable file several threads may call this at once, and the reading position stays. On a
 * stream the ranges must lie ahead and not overlap, and the position moves past the last. */
gpucrypt_status gpucrypt_age_reader_read_ranges(gpucrypt_age_reader* reader,
                                                const gpucrypt_age_range* ranges, size_t count,
                                                const gpucrypt_order* order);

/* Writes a seekable file again, in its own form, with a header that only `keys` open. The file key
 * stays, so whoever has it, or an old header and its key, can still read the new file. For that
 * reason a classical file is refused post-quantum keys. Only the last chunk is verified. */
gpucrypt_status gpucrypt_age_reader_rekey(gpucrypt_age_reader* reader,
                                          const gpucrypt_age_keys* keys, int descriptor);

/* Wipes and frees a reader. NULL is ignored. */
void gpucrypt_age_reader_free(gpucrypt_age_reader* reader);

/* ---- Writing ---- */

typedef struct gpucrypt_age_writer gpucrypt_age_writer;

/* Takes all of a stream's next bytes. Calls come one at a time, and in order. */
typedef int (*gpucrypt_stream_writer)(void* sink, const void* buffer, size_t size);

/* Each writes the header of a new file that any of the keys opens. A passphrase must be the only
 * key in its set, and post-quantum keys must have no classical one beside them. With
 * GPUCRYPT_AGE_VERIFY the CPU opens each chunk and compares it with its plaintext before it is
 * written, and a mismatch gives GPUCRYPT_ERROR_DEVICE. That does bring plaintext to the host. */
gpucrypt_status gpucrypt_age_writer_to_descriptor(gpucrypt_age_writer** writer,
                                                  const gpucrypt_age_keys* keys, int descriptor,
                                                  unsigned flags);
gpucrypt_status gpucrypt_age_writer_to_stream(gpucrypt_age_writer** writer,
                                              const gpucrypt_age_keys* keys,
                                              gpucrypt_stream_writer write, void* sink,
                                              unsigned flags);

gpucrypt_status gpucrypt_age_writer_nonce(const gpucrypt_age_writer* writer,
                                          uint8_t nonce[GPUCRYPT_AGE_NONCE_SIZE]);

/* Each adds plaintext, and has written all but its last chunk when it returns. The input may then
 * be reused. Pieces may be of any size and alignment, each in its own place. Once sealing or
 * writing has failed, so does every later call. Only one side of a fork may go on with a writer. */
gpucrypt_status gpucrypt_age_writer_write(gpucrypt_age_writer* writer, const void* in, size_t size,
                                          const gpucrypt_order* order);
gpucrypt_status gpucrypt_age_writer_write_pieces(gpucrypt_age_writer* writer,
                                                 const gpucrypt_message* pieces, size_t count,
                                                 const gpucrypt_order* order);

/* Writes the last chunk, without which the file does not open. */
gpucrypt_status gpucrypt_age_writer_finish(gpucrypt_age_writer* writer,
                                           const gpucrypt_order* order);

/* Wipes and frees a writer, and writes nothing. NULL is ignored. */
void gpucrypt_age_writer_free(gpucrypt_age_writer* writer);

/* ---- Output files ---- */

/* A file of any contents that appears whole, or not at all. Until it is committed it has no name
 * or, on a file system without O_TMPFILE, a hidden one: ".gpucrypt-...". A file that it replaces
 * keeps its mode, its ACL and, where allowed, its owner. A file that may be written but not
 * replaced, such as a mount point, is overwritten at the commit. A link is followed. Devices,
 * pipes, /dev/stdout and /dev/fd/N are written through. */
typedef struct gpucrypt_output gpucrypt_output;

#define GPUCRYPT_OUTPUT_NO_SYNC 1U        /* do not wait for the disk */
#define GPUCRYPT_OUTPUT_NO_FOLDER_SYNC 2U /* the caller syncs the folder, after many files */
#define GPUCRYPT_OUTPUT_KEY 4U            /* only its owner may read it, and it replaces no file */
#define GPUCRYPT_OUTPUT_NO_FOLLOW 8U      /* refuse a link, a device or a pipe of this name */
#define GPUCRYPT_OUTPUT_ATOMIC 16U        /* refuse to overwrite or to write through */
#define GPUCRYPT_OUTPUT_EXCLUSIVE 32U     /* refuse a name that is taken, now or at the commit */

/* A relative path starts at `folder`: a descriptor, which need not stay open, or AT_FDCWD. */
gpucrypt_status gpucrypt_output_new(gpucrypt_output** output, int folder, const char* path,
                                    unsigned flags);

/* What to write to. It stays the output's. */
int gpucrypt_output_descriptor(const gpucrypt_output* output);

/* Syncs the data, gives the file its name, and syncs its folder. */
gpucrypt_status gpucrypt_output_commit(gpucrypt_output* output);

/* Discards the file unless it was committed, or this is a forked child. NULL is ignored. */
void gpucrypt_output_free(gpucrypt_output* output);

/* For the handler of a fatal signal: waits for commits under way, and removes the hidden names of
 * all other outputs. None can be committed afterwards. */
void gpucrypt_output_abandon_all(void);

/* ---- Headers ---- */

/* The remaining calls do no input or output, and take the binary form, not the armored one. Here
 * the header includes the payload's nonce, so chunk N starts at header_size + N *
 * GPUCRYPT_AGE_SEALED_CHUNK_SIZE. */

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
