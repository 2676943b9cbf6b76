#include "src/crypto/aead/message.h"

#include "src/crypto/aead/part_work.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"

namespace gpucrypt {

// A part takes two passes, which only a slow cipher hides.
bool keeps_pace_in_parts(const Algorithm& algorithm) { return algorithm.rates.cpu < 1; }

Call call_for_part(const Algorithm& algorithm, uint64_t position, const Input& in,
                   const Output& out, const Order& order) {
  const bool has_many_threads = std::min<size_t>(settings().threads, in.size / mib) >= 4;
  return {.algorithm = algorithm,
          .size = in.size,
          .memory_kinds = MemoryKinds().add(in, position).add(out, position),
          .order = order,
          .suits_cpu_threads = has_many_threads || keeps_pace_in_parts(algorithm)};
}

void Message::append(uint64_t& position, size_t size, const kernels::Element& total) {
  const uint64_t new_units = kernels::units_in(position + size) - kernels::units_in(position);
  const bool is_first = aad_size_ == 0 && size_ == 0;
  total_ = is_first ? total : key_.field().add(key_.shifted(total_, new_units), total);
  position += size;
}

void Message::add_aad(const Input& aad, const Order& order) {
  if (aad.size == 0) return;
  if (size_ != 0) fail(GPUCRYPT_ERROR_STATE, "AAD must come before the data");
  if (aad.on_host()) {
    wait_for_turn(order, {});
    return append(aad_size_, aad.size, key_.total_of(aad_size_, {aad.data, aad.size}));
  }
  fetch_in_pieces(aad, order, [this](size_t /*offset*/, const Output& piece) {
    append(aad_size_, piece.size, key_.total_of(aad_size_, {piece.data, piece.size}));
    return true;
  });
}

void Message::crypt(Route& route, Direction direction, const Input& in, const Output& out) {
  if (in.size == 0) return;
  if (route.on_gpu()) key_.prepare_for_devices();
  PartWork work(key_, direction, size_, in, out);
  route.run(work);
  append(size_, in.size, work.total());
}

void Message::crypt_here(Direction direction, const Input& in, const Output& out) {
  append(size_, in.size, key_.crypt(direction, size_, {in.data, in.size}, out.data));
}

kernels::Unit Message::tag() const {
  return key_.field().tag(key_.field_key(), key_.mask(), total_, aad_size_, size_);
}

}  // namespace gpucrypt
