#include "src/base/bytes.h"

namespace gpucrypt {

void xor_bytes(const uint8_t* a, const uint8_t* b, uint8_t* out, size_t size) {
  using Vector [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = uint8_t;
  constexpr size_t line = 64;
  // The hardware's prefetcher stops at each page's end, and keystream is never in this core's
  // cache.
  constexpr size_t lead = 2 * kib;
  size_t done = 0;
  for (; done + line <= size; done += line) {
    __builtin_prefetch(b + done + lead);
#pragma GCC unroll 4
    for (size_t i = 0; i < line; i += sizeof(Vector)) {
      *reinterpret_cast<Vector*>(out + done + i) = *reinterpret_cast<const Vector*>(a + done + i) ^
                                                   *reinterpret_cast<const Vector*>(b + done + i);
    }
  }
  for (; done < size; ++done) out[done] = a[done] ^ b[done];
}

}  // namespace gpucrypt
