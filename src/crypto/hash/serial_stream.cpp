#include "src/crypto/hash/serial_stream.h"

#include "src/crypto/hash/message_list_work.h"
#include "src/runtime/report/monitor.h"

namespace gpucrypt {
namespace {

// Enough that each half of an HMAC of something short is one launch.
constexpr size_t gathered_blocks = 8;

}  // namespace

void SerialStream::update(Input in, const Order& order) {
  const size_t block_size = algorithm_.block_size;
  const size_t limit = gathered_blocks * block_size;
  if (pending_.size() + in.size <= limit) return pending_.append(in, order, limit);

  if (pending_.size() != 0) {
    const size_t missing = round_up(pending_.size(), block_size) - pending_.size();
    pending_.append(in.slice(0, missing), order, limit);
    in = in.from(missing);
    absorb(pending_.bytes(), {}, false);
    pending_.clear();
  }
  while (in.size >= block_size) {
    const size_t size = round_down(std::min(in.size, effective_buffer_size()), block_size);
    absorb(in.slice(0, size), order, false);
    in = in.from(size);
  }
  pending_.append(in, order, limit);
}

void SerialStream::finish(uint8_t* digest, size_t size) {
  absorb(pending_.bytes(), {}, true);
  std::memcpy(digest, state_.words, size);
}

void SerialStream::absorb(const Input& in, const Order& order, bool last) {
  const HashSpec spec = HashSpec::continuing(algorithm_, state_, absorbed_, last);
  const MessageList row(in);
  MessageListWork work(spec, row, {reinterpret_cast<uint8_t*>(state_.words), spec.output_size()});
  work.route(order).run(work);
  absorbed_ += in.size;
}

}  // namespace gpucrypt
