// The C API's hashes.
#include "src/api/boundary.h"
#include "src/base/process.h"
#include "src/crypto/batch/check.h"
#include "src/crypto/hash/blake3_stream.h"
#include "src/crypto/hash/hasher.h"
#include "src/crypto/hash/one_shot.h"
#include "src/runtime/memory/copy.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

struct gpucrypt_hash {
  Hasher hasher;
};

namespace {

const Algorithm& hash_named(const char* name) { return algorithm_named(name, GPUCRYPT_KIND_HASH); }

// The messages are read from `array` while digests are written. Only an HMAC has a `key`.
template <class Entry>
void run_batch(const Algorithm& algorithm, const std::optional<Input>& key,
               const MessageList& messages, std::span<const Entry> array, void* out,
               const gpucrypt_order* given) {
  const Output to = Locator().output(out, messages.count() * algorithm.digest_size, "the output");
  if (overlap(array_of(array), to))
    fail(GPUCRYPT_ERROR_ARGUMENT, "the output overlaps the batch's array");
  const Order order = order_for(given, MemoryKinds(messages.memory_kinds()).add(to),
                                MemoryKinds().add(key.value_or(Input{})));
  if (!key) return hash_batch(HashSpec::digest(algorithm), messages, to, order);
  const SecretBytes secret = fetch_bytes(*key, order);
  hash_batch(HashSpec::hmac(algorithm, {secret.data(), secret.size()}), messages, to, order);
}

gpucrypt_status new_blake3(gpucrypt_hash** context, decltype(keyed_blake3)& begin, const void* data,
                           size_t size, const char* what) {
  return guarded([&] {
    required(context, "the result") = nullptr;
    const Algorithm& algorithm = hash_named("blake3");
    const SecretBytes bytes = fetch_bytes(Locator().input(data, size, what));
    *context = new gpucrypt_hash{Hasher(algorithm, begin(algorithm, {bytes.data(), bytes.size()}))};
  });
}

}  // namespace

gpucrypt_status gpucrypt_digest(const char* hash, const void* in, size_t size, void* digest,
                                size_t digest_size, const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = hash_named(hash);
    check_digest_size(algorithm, digest_size);
    Locator locator;
    const Input from = locator.input(in, size, "the input");
    const Output to = locator.output(digest, digest_size, "the digest");
    check_apart(from, to);
    hash_message(algorithm, from, to, order_for(order, MemoryKinds().add(from).add(to)));
  });
}

gpucrypt_status gpucrypt_digest_batch(const char* hash, const gpucrypt_message* messages,
                                      size_t count, void* digests, const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = hash_named(hash);
    check_batch(messages, count, order);
    run_batch(algorithm, {}, MessageList(messages, count), std::span(messages, count), digests,
              order);
  });
}

gpucrypt_status gpucrypt_digest_rows(const char* hash, const void* in, const uint64_t* offsets,
                                     size_t count, void* digests, const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = hash_named(hash);
    check_batch(offsets, count, order);
    run_batch(algorithm, {}, MessageList(in, offsets, count),
              std::span(offsets, count == 0 ? 0 : count + 1), digests, order);
  });
}

gpucrypt_status gpucrypt_hmac_batch(const char* hash, const void* key, size_t key_size,
                                    const gpucrypt_message* messages, size_t count, void* macs,
                                    const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = hash_named(hash);
    if (!algorithm.hash->has_hmac())
      fail(GPUCRYPT_ERROR_ALGORITHM, "HMAC is not defined for {}", algorithm.name);
    check_batch(messages, count, order);
    run_batch(algorithm, Locator().input(key, key_size, "the key"), MessageList(messages, count),
              std::span(messages, count), macs, order);
  });
}

gpucrypt_status gpucrypt_hash_new(gpucrypt_hash** context, const char* hash) {
  return guarded([&] {
    required(context, "the result") = nullptr;
    *context = new gpucrypt_hash{Hasher(hash_named(hash))};
  });
}

gpucrypt_status gpucrypt_blake3_keyed_new(gpucrypt_hash** context, const void* key,
                                          size_t key_size) {
  return new_blake3(context, keyed_blake3, key, key_size, "the key");
}

gpucrypt_status gpucrypt_blake3_derive_key_new(gpucrypt_hash** context, const void* purpose,
                                               size_t purpose_size) {
  return new_blake3(context, deriving_blake3, purpose, purpose_size, "the purpose");
}

gpucrypt_status gpucrypt_hash_copy(gpucrypt_hash** copy, const gpucrypt_hash* context) {
  return guarded([&] {
    required(copy, "the result") = nullptr;
    *copy = new gpucrypt_hash(required(context, "the context"));
  });
}

gpucrypt_status gpucrypt_hash_update(gpucrypt_hash* context, const void* in, size_t size,
                                     const gpucrypt_order* order) {
  return guarded([&] {
    Hasher& hasher = required(context, "the context").hasher;
    const Input from = Locator().input(in, size, "the input");
    hasher.update(from, order_for(order, MemoryKinds().add(from)));
  });
}

gpucrypt_status gpucrypt_hash_read(gpucrypt_hash* context, gpucrypt_reader reader, void* source,
                                   uint64_t size) {
  return guarded([&] {
    Hasher& hasher = required(context, "the context").hasher;
    if (reader == nullptr) fail(GPUCRYPT_ERROR_ARGUMENT, "the reader is null");
    const auto read = [&](uint64_t offset, uint8_t* to, size_t length) {
      if (const int error = reader(source, offset, to, length); error != 0) {
        fail(GPUCRYPT_ERROR_READER, "the reader returned {} at offset {}", error, offset);
      }
    };
    // Readers make system calls, at which a cancelled thread would unwind through this one.
    const NoCancellation uncancelled;
    hasher.update_from(read, size);
  });
}

gpucrypt_status gpucrypt_hash_final(gpucrypt_hash* context, void* digest, size_t digest_size) {
  return guarded([&] {
    Hasher& hasher = required(context, "the context").hasher;
    check_digest_size(hasher.algorithm(), digest_size);
    hasher.finish(Locator().output(digest, digest_size, "the digest"));
  });
}

void gpucrypt_hash_free(gpucrypt_hash* context) { delete context; }
