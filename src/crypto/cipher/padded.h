// A cipher stream that takes pieces of any length: ECB and CBC gather blocks, and pad as PKCS#7.
#pragma once

#include "src/crypto/cipher/stream.h"

namespace gpucrypt {

class PaddedCipher {
 public:
  explicit PaddedCipher(const Algorithm& algorithm)
      : stream_(algorithm), block_(algorithm.block_size) {}

  CipherStream& stream() { return stream_; }
  const CipherStream& stream() const { return stream_; }
  bool may_use_device(size_t size) const { return stream_.may_use_device(size); }
  bool pads() const { return pads_; }
  void set_padding(bool pads) { pads_ = pads; }

  void init(Direction direction, const uint8_t* key, size_t key_size, const uint8_t* iv) {
    pending_ = 0;
    stream_.init(direction, key, key_size, iv);
  }

  // What update() writes for `size` more bytes.
  size_t output_size(size_t size) const {
    const size_t total = pending_ + size;
    const size_t held = holds_last_block() && total != 0 ? 1 : 0;
    return (total - held) & ~(block_ - 1);
  }

  // Whether update() would hand `size` bytes to the stream as they are.
  bool passes_through(size_t size) const {
    return block_ == 1 || (pending_ == 0 && output_size(size) == size);
  }

  // `out` has exactly output_size(in.size) bytes.
  void update(const Input& in, const Output& out, const Order& order = {}) {
    passes_through(in.size) ? stream_.update(in, out, order) : update_buffered(in, out, order);
  }

  // The end of the message: up to one block, valid until the next call.
  Input finish();

 private:
  // Only the end of the message tells that a block is the one with the padding.
  bool holds_last_block() const {
    return pads_ && block_ != 1 && stream_.direction() == Direction::decrypt;
  }

  void update_buffered(Input in, const Output& out, const Order& order);

  CipherStream stream_;
  size_t block_;
  bool pads_ = true;
  Secret<Iv> partial_;
  size_t pending_ = 0;
};

}  // namespace gpucrypt
