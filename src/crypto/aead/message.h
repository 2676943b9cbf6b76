// A message whose state is ours, not OpenSSL's, so that each part of it can take any route.
#pragma once

#include "src/crypto/aead/message_key.h"

namespace gpucrypt {

// Whether the CPU does a part of a message about as fast as OpenSSL does a whole one.
bool keeps_pace_in_parts(const Algorithm& algorithm);

// The call for a part of one message, which starts at `position`.
Call call_for_part(const Algorithm& algorithm, uint64_t position, const Input& in,
                   const Output& out, const Order& order);

// If a call throws, the message must be dropped.
class Message {
 public:
  Message(const Algorithm& algorithm, Bytes key, Bytes nonce) : key_(algorithm, key, nonce) {}

  // Before any data.
  void add_aad(const Input& aad, const Order& order);

  // `route` is for call_for_part() of the same buffers, and blocks.
  void crypt(Route& route, Direction direction, const Input& in, const Output& out);

  // On this thread, and not counted.
  void crypt_here(Direction direction, const Input& in, const Output& out);

  // The tag, if the message ended here.
  kernels::Unit tag() const;

 private:
  void append(uint64_t& position, size_t size, const kernels::Element& total);

  MessageKey key_;
  Secret<kernels::Element> total_;
  uint64_t aad_size_ = 0;
  uint64_t size_ = 0;
};

}  // namespace gpucrypt
