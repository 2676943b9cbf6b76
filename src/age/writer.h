// Writes one age file. gpucrypt_age.h has the contracts.
#pragma once

#include "src/age/io/armor.h"
#include "src/age/keys/envelope.h"
#include "src/age/payload/pending_chunk.h"
#include "src/age/payload/seal_pieces.h"

namespace gpucrypt::age {

class Writer {
 public:
  Writer(const NewFile& file, Sink sink, bool armored, bool verifies);

  // None of the pieces is empty.
  void write(std::deque<Input> pieces, const Order& order);
  void finish(const Order& order);

  const std::string& nonce() const { return nonce_; }

  // What the next call will seal along with its own pieces.
  Input pending() const { return pending_.bytes(); }

 private:
  void begin_call();
  void seal(size_t size, bool last, std::deque<Input>& pieces, const Order& order);

  PayloadKey key_;
  std::string nonce_;
  FileEncoder encoder_;
  bool verifies_;
  SpareBuffers buffers_;
  PendingChunk pending_;
  uint64_t next_chunk_ = 0;
  const char* refusal_ = nullptr;  // why no more may be written
};

}  // namespace gpucrypt::age
