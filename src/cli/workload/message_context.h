// Messages in pieces, through any front end.
#pragma once

#include <memory>

#include "src/cli/workload/workload.h"

namespace gpucrypt::cli {

class MessageContext {
 public:
  virtual ~MessageContext() = default;

  // The key and IV have the algorithm's usual sizes. A hash ignores them, and `out` too.
  virtual void begin(const uint8_t* key, const uint8_t* iv) = 0;
  virtual void update(const uint8_t* in, uint8_t* out, size_t size) = 0;

  // Writes the digest or the tag. When decrypting it reads the tag, and tells whether it is right.
  virtual bool finish(uint8_t* tag) = 0;
};

std::unique_ptr<MessageContext> make_message_context(const Workload& work, FrontEnd front_end);

}  // namespace gpucrypt::cli
