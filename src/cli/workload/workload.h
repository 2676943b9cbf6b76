// What bench times and soak repeats.
#pragma once

#include <gpucrypt.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace gpucrypt::cli {

enum class Shape {
  call,     // one message in one call
  stream,   // one message, an item at a time
  run,      // the same, but every item is in one small buffer, as with `openssl enc`
  batch,    // a message in each item, in one call; for XTS, sectors
  rows,     // a batch of hashes, given as offsets
  one_key,  // a batch of an AEAD whose items share a key
  pages,    // a message in each item, as pages
  indexed,  // the same, with the plaintext side shuffled by an index
};
inline constexpr std::array shape_names = {"call", "stream",  "run",   "batch",
                                           "rows", "one-key", "pages", "indexed"};

// The way in. `openssl` is OpenSSL alone.
enum class FrontEnd { api, provider, engine, openssl };
inline constexpr std::array front_end_names = {"api", "provider", "engine"};

struct Places {
  const char* name;
  gpucrypt_place in;
  gpucrypt_place out;

  bool on_host() const { return in != GPUCRYPT_GPU && out != GPUCRYPT_GPU; }
};
inline constexpr std::array<Places, 5> all_places = {{
    {"ordinary", GPUCRYPT_ORDINARY, GPUCRYPT_ORDINARY},
    {"pinned", GPUCRYPT_PINNED, GPUCRYPT_PINNED},
    {"gpu", GPUCRYPT_GPU, GPUCRYPT_GPU},
    {"gpu-to-pinned", GPUCRYPT_GPU, GPUCRYPT_PINNED},
    {"pinned-to-gpu", GPUCRYPT_PINNED, GPUCRYPT_GPU},
}};

struct Workload {
  const gpucrypt_algorithm* algorithm;
  gpucrypt_direction direction;
  Shape shape;
  size_t size;  // a whole number of items
  size_t item;  // whole blocks; for a call, the same as size

  bool is_hash() const { return algorithm->kind == GPUCRYPT_KIND_HASH; }
  bool is_aead() const { return algorithm->kind == GPUCRYPT_KIND_AEAD; }
  bool has_sectors() const { return (algorithm->flags & GPUCRYPT_XTS_SECTORS) != 0; }
  bool has_cbc_batches() const { return (algorithm->flags & GPUCRYPT_CBC_BATCHES) != 0; }
  bool is_pages() const { return shape == Shape::pages || shape == Shape::indexed; }
  bool has_one_key() const { return shape == Shape::one_key || is_pages(); }
  bool is_batch() const { return shape == Shape::batch || shape == Shape::rows || has_one_key(); }

  size_t items() const { return size / item; }
  size_t messages() const { return is_batch() ? items() : 1; }
  size_t message_size() const { return is_batch() ? item : size; }
  size_t calls() const { return is_batch() ? 1 : items(); }
  size_t buffer_size() const { return shape == Shape::run ? item : size; }

  // Whether the library has such a call.
  bool is_possible() const;

  // The same work on about `wanted` bytes, and on no less than one item or block.
  Workload resized(size_t wanted) const;
};

// Rounds `item` to whole blocks and `size` to whole items.
Workload make_workload(const gpucrypt_algorithm& algorithm, gpucrypt_direction direction,
                       Shape shape, size_t size, size_t item);

}  // namespace gpucrypt::cli
