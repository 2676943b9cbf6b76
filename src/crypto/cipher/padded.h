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

  void set_padding(bool pads) {
    pads_ = pads;
    note_what_is_held();
  }

  void init(Direction direction, const uint8_t* key, size_t key_size, const uint8_t* iv) {
    pending_ = 0;
    stream_.init(direction, key, key_size, iv);
    note_what_is_held();
  }

  // What update() writes for `size` more bytes.
  size_t output_size(size_t size) const {
    const size_t total = pending_ + size;
    return (total - (total != 0 ? held_ : 0)) & ~(block_ - 1);
  }

  // Whether update() would hand `size` bytes to the stream as they are.
  bool passes_through(size_t size) const {
    return block_ == 1 || (pending_ == 0 && output_size(size) == size);
  }

  // As the stream's, if nothing has to be gathered or held back.
  bool take_fast_path(size_t size) {
    return (pending_ | held_) == 0 && stream_.take_fast_path(size);
  }

  // `out` has exactly output_size(in.size) bytes.
  void update(const Input& in, const Output& out, const Order& order = {}) {
    passes_through(in.size) ? stream_.update(in, out, order) : update_buffered(in, out, order);
  }

  // The end of the message: up to one block, valid until the next call.
  Input finish();

 private:
  // Only the end of the message tells that a block is the one with the padding.
  bool holds_last_block() const { return held_ != 0; }
  void note_what_is_held() {
    held_ = pads_ && block_ != 1 && stream_.direction() == Direction::decrypt ? 1 : 0;
  }

  void update_buffered(Input in, const Output& out, const Order& order);

  CipherStream stream_;
  size_t block_;
  bool pads_ = true;
  Secret<Iv> partial_;
  size_t pending_ = 0;
  size_t held_ = 0;  // the least that stays pending after an update: 0 or 1
};

}  // namespace gpucrypt
