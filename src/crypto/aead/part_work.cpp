#include "src/crypto/aead/part_work.h"

#include <utility>

#include "src/crypto/aead/known_answer.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {

class PartWork::Chunk final : public transfer::Task {
 public:
  Chunk(PartWork& work, size_t offset, size_t size, bool staged)
      : work_(work),
        position_(work.position_ + offset),
        in_(work.in_.slice(offset, size)),
        out_(work.out_.slice(offset, size)) {
    payload = size;
    slot_bytes = staged ? 2 * size : 0;
  }

  void enqueue(transfer::Slot& slot) override {
    const MessageKey& key = work_.key_;
    const unsigned skip = key.skip_at(position_);
    const auto [in, out] = slot.through(in_, out_, skip + work_.staging_offset_);
    const kernels::Span span = {in, out, payload, skip};
    shares_ = key.plan_shares(slot, span, in_.on_host() || out_.on_host());
    sums_ = slot.result<kernels::Element>(shares_.count);
    key.launch(slot, work_.direction_, position_, span, shares_, sums_.device);
  }

  void collect() override {
    work_.add(work_.key_.total_of(shares_, sums_.host), position_ + payload);
  }

  void run_on_cpu() override {
    // In pieces that the second pass finds in the cache.
    constexpr size_t piece = 512 * kib;
    for (size_t done = 0; done < payload; done += piece) {
      const size_t size = std::min(piece, payload - done);
      work_.add(work_.key_.crypt(work_.direction_, position_ + done, {in_.data + done, size},
                                 out_.data + done),
                position_ + done + size);
    }
  }

 private:
  PartWork& work_;
  uint64_t position_;
  Input in_;
  Output out_;
  MessageKey::Shares shares_{};
  transfer::Shared<kernels::Element> sums_;
};

PartWork::PartWork(const MessageKey& key, Direction direction, uint64_t position, const Input& in,
                   const Output& out)
    : key_(key), direction_(direction), position_(position), in_(in), out_(out) {
  payload = in.size;
  memory_kinds.add(in, position).add(out, position);
}

std::unique_ptr<transfer::Task> PartWork::next(const transfer::Budget& budget) {
  const size_t size = std::min(budget.bytes, payload - dealt_);
  if (size == 0) return nullptr;
  return std::make_unique<Chunk>(*this, std::exchange(dealt_, dealt_ + size), size, budget.staged);
}

void PartWork::add(const kernels::Element& total, uint64_t end) {
  const uint64_t units_after = kernels::units_in(position_ + payload) - kernels::units_in(end);
  const Secret<kernels::Element> shifted = key_.shifted(total, units_after);
  const std::lock_guard lock(lock_);
  total_ = key_.field().add(total_, shifted);
}

const kernels::Kernel& PartWork::kernel() const { return *key_.algorithm().aead_kernels->bulk; }

// The host compares tags on this route, so the device only has to give the right one both ways.
std::vector<uint8_t> PartWork::known_answer(const Runner& run) const {
  // Long enough for threads to take several steps, and ragged at both ends.
  constexpr size_t size = 40001;
  const Algorithm& algorithm = key_.algorithm();
  const std::vector<uint8_t> in = transfer::sample_bytes(size);
  std::vector<uint8_t> out(2 * std::size(staging_offsets) * (size + full_tag_size));
  MessageKey key(algorithm, {in.data(), algorithm.key_size}, {in.data(), usual_nonce_size});
  key.prepare_for_devices();
  const auto crypt = [&](Direction direction, const uint8_t* from, uint8_t* to, size_t offset) {
    PartWork sample(key, direction, 21, {from, size}, {to, size});
    sample.staging_offset_ = offset;
    run(sample);
    kernels::store_unit(to + size,
                        key.field().tag(key.field_key(), key.mask(), sample.total(), 0, size));
  };
  uint8_t* sealed = out.data();
  for (const size_t offset : staging_offsets) {
    crypt(Direction::encrypt, in.data(), sealed, offset);
    crypt(Direction::decrypt, sealed, sealed + size + full_tag_size, offset);
    sealed += 2 * (size + full_tag_size);
  }
  return out;
}

}  // namespace gpucrypt
