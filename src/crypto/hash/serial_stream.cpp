#include "src/core/hash/serial_stream.h"

#include "src/core/hash/rows_work.h"
#include "src/core/monitor.h"

namespace gpucrypt {
namespace {

// Enough that each half of an HMAC of something short is one launch.
constexpr size_t gathered_blocks = 8;

}  // namespace

void SerialStream::update(Input in, const Order& order) {
  const size_t block_size = algorithm_.block_size;
  const size_t limit = gathered_blocks * block_size;
  if (gathered_.size() + in.size <= limit) return gathered_.append(in, order, limit);

  if (gathered_.size() != 0) {
    const size_t missing = round_up(gathered_.size(), block_size) - gathered_.size();
    gathered_.append(in.slice(0, missing), order, limit);
    in = in.from(missing);
    absorb(gathered_.bytes(), {}, false);
    gathered_.clear();
  }
  while (in.size >= block_size) {
    const size_t size = round_down(std::min(in.size, effective_buffer_size()), block_size);
    absorb(in.slice(0, size), order, false);
    in = in.from(size);
  }
  gathered_.append(in, order, limit);
}

void SerialStream::finish(uint8_t* digest, size_t size) {
  absorb(gathered_.bytes(), {}, true);
  std::memcpy(digest, state_.words, size);
}

void SerialStream::absorb(const Input& in, const Order& order, bool last) {
  const Recipe recipe = Recipe::continuing(algorithm_, state_, absorbed_, last);
  const Rows row(in);
  RowsWork work(recipe, row, {reinterpret_cast<uint8_t*>(state_.words), recipe.output_size()});
  work.route(order).run(work);
  absorbed_ += in.size;
}

}  // namespace gpucrypt
