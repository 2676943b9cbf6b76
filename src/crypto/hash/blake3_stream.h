// BLAKE3 over the router: in pieces, and in one call.
#pragma once

#include <optional>

#include "src/crypto/hash/blake3_stack.h"
#include "src/crypto/hash/pending_input.h"
#include "src/crypto/hash/source.h"
#include "src/crypto/hash/stream.h"

namespace gpucrypt {

// Hashes whole tiles, and gathers the rest. Small updates are gathered too, up to 8 MiB, until they
// are worth a GPU or several threads.
class Blake3Stream final : public HashStream {
 public:
  // A null algorithm keeps the message on this thread, outside the router and the statistics.
  explicit Blake3Stream(const Algorithm* routed_as,
                        const kernels::Blake3Mode& mode = kernels::blake3_plain)
      : routed_as_(routed_as), stack_(mode) {}

  std::unique_ptr<HashStream> clone() const override {
    return std::make_unique<Blake3Stream>(*this);
  }
  void update(Input in, const Order& order) override;
  void update_from(const HashSource& source, uint64_t size) override;
  void finish(uint8_t* digest, size_t size) override;
  void squeeze(uint8_t* out, size_t size) override;

 private:
  size_t gather_limit() const;

  const Algorithm* routed_as_;
  Blake3Stack stack_;
  PendingInput pending_;
  std::optional<Secret<kernels::Blake3Root>> root_;
  uint64_t squeezed_ = 0;
};

// Messages for keyed hashing and for key derivation. The key and the context are in host memory.
std::unique_ptr<HashStream> keyed_blake3(const Algorithm& algorithm, const Input& key);
std::unique_ptr<HashStream> deriving_blake3(const Algorithm& algorithm, const Input& context);

void blake3_digest(const Algorithm& algorithm, const Input& in, const Output& digest,
                   const Order& order);

}  // namespace gpucrypt
