// Input that is fetched where and when it is hashed, such as a file's.
#pragma once

#include <functional>

#include "src/base/bytes.h"
#include "src/base/secret.h"

namespace gpucrypt {

// Fills a buffer with the bytes from `offset` on, or throws. Several threads may call it at once.
using HashSource = std::function<void(uint64_t offset, uint8_t* to, size_t size)>;

// Hands `use` the bytes from `begin` to `end`, through a buffer of at most `piece` bytes.
template <class Use>
void read_in_pieces(const HashSource& source, uint64_t begin, uint64_t end, size_t piece, Use use) {
  // Both the copy and the vector loads are slower across the edges of cache lines.
  struct alignas(64) Line {
    uint8_t bytes[64];
  };
  const size_t room = std::min<uint64_t>(end - begin, piece);
  SecretVector<Line> lines(round_up(room, sizeof(Line)) / sizeof(Line));
  auto* buffer = reinterpret_cast<uint8_t*>(lines.data());
  for (uint64_t at = begin; at < end; at += piece) {
    const size_t size = std::min<uint64_t>(end - at, piece);
    source(at, buffer, size);
    use(buffer, size);
  }
}

}  // namespace gpucrypt
