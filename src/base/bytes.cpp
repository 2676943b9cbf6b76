#include "src/base/bytes.h"

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace gpucrypt {
namespace {

using Vector [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = uint8_t;

constexpr size_t line = 64;
constexpr size_t page = 4 * kib;

Vector load(const uint8_t* from) { return *reinterpret_cast<const Vector*>(from); }

#ifdef __SSE2__
void store_past_caches(uint8_t* to, Vector value) {
  _mm_stream_si128(reinterpret_cast<__m128i*>(to), reinterpret_cast<__m128i>(value));
}
void finish_stores() { _mm_sfence(); }
#else
void store_past_caches(uint8_t* to, Vector value) { *reinterpret_cast<Vector*>(to) = value; }
void finish_stores() {}
#endif

// Goes through four pages side by side, since the hardware prefetches each page by itself.
template <bool Xor>
void write_in_bulk(const uint8_t* a, const uint8_t* b, uint8_t* out, size_t size) {
  constexpr size_t group = 4 * page;
  constexpr size_t step = 2 * line;
  constexpr size_t lead = 8 * line;
  const auto write_edge = [&](size_t at, size_t length) {
    Xor ? xor_bytes(a + at, b + at, out + at, length) : (void)std::memcpy(out + at, a + at, length);
  };
  size_t done = std::min(size, -reinterpret_cast<uintptr_t>(out) % line);
  write_edge(0, done);
  for (; done + group <= size; done += group) {
    for (size_t offset = 0; offset < page; offset += step) {
      const size_t ahead = offset + lead < page ? lead : lead + group - page;
      for (size_t at = done + offset; at < done + group; at += page) {
        for (size_t i = at + ahead; i < at + ahead + step; i += line) {
          __builtin_prefetch(a + i);
          if (Xor) __builtin_prefetch(b + i);
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < step; i += sizeof(Vector)) {
          store_past_caches(out + at + i,
                            Xor ? load(a + at + i) ^ load(b + at + i) : load(a + at + i));
        }
      }
    }
  }
  finish_stores();
  write_edge(done, size - done);
}

}  // namespace

void xor_bytes(const uint8_t* a, const uint8_t* b, uint8_t* out, size_t size) {
  // Keystream is never in this core's cache. A page ahead, it arrives before the next small call.
  constexpr size_t lead = page;
  constexpr int second_level = 2;
  size_t done = 0;
  for (; done + line <= size; done += line) {
    __builtin_prefetch(b + done + lead, 0, second_level);
#pragma GCC unroll 4
    for (size_t i = 0; i < line; i += sizeof(Vector)) {
      *reinterpret_cast<Vector*>(out + done + i) = load(a + done + i) ^ load(b + done + i);
    }
  }
  for (; done < size; ++done) out[done] = a[done] ^ b[done];
}

void copy_in_bulk(const uint8_t* in, uint8_t* out, size_t size) {
  write_in_bulk<false>(in, in, out, size);
}

void xor_in_bulk(const uint8_t* a, const uint8_t* b, uint8_t* out, size_t size) {
  // In place, each line has been read anyway.
  a == out ? xor_bytes(a, b, out, size) : write_in_bulk<true>(a, b, out, size);
}

}  // namespace gpucrypt
