#include "src/crypto/aead/whole_work.h"

#include <utility>

#include "src/crypto/aead/batch.h"
#include "src/crypto/aead/known_answer.h"
#include "src/transfer/grid.h"

namespace gpucrypt {

class WholeWork::WholeTask final : public transfer::Task {
 public:
  WholeTask(const WholeWork& work, bool staged) : work_(work) {
    payload = work.payload;
    slot_bytes = staged ? 2 * payload + work.item_.aad.size : 0;
  }

  void enqueue(transfer::Slot& slot) override {
    const MessageKey& key = work_.key_;
    const Item& item = work_.item_;
    const bool sealing = work_.direction_ == Direction::encrypt;
    const uint8_t* aad = slot.input(item.aad);
    const auto [in, out] = slot.through(item.in, item.out, work_.staging_offset_);
    Secret<kernels::AeadEndParams> end;
    end.item.out = out;
    end.item.tag = sealing ? slot.output(item.tag) : const_cast<uint8_t*>(slot.input(item.tag));
    end.verdict = slot.output(work_.verdict_);
    end.item.aad_size = item.aad.size;
    end.item.size = payload;
    end.item.tag_size = item.tag.size;
    end.direction = work_.direction_;
    end.key = key.field_key();
    end.mask = key.mask();

    const kernels::Span span = {in, out, payload, 0};
    const auto shares = key.plan_shares(slot, span, item.in.on_host() || item.out.on_host());
    auto* sums = slot.scratch<kernels::Element>(1 + shares.count);
    end.sums = sums;
    end.share = shares.length;
    if (aad != nullptr) {
      const kernels::Span of_aad = {aad, nullptr, item.aad.size, 0};
      key.launch(slot, Direction::decrypt, 0, of_aad, key.one_share(slot, of_aad), sums++);
    }
    key.launch(slot, work_.direction_, 0, span, shares, sums);
    slot.launch(work_.kernel(), sealing ? 1 : blocks_for(slot, work_.kernel(), payload / kib), end);
  }

  void run_on_cpu() override {
    OpenSslAead cipher(work_.key_.algorithm());
    const bool right = run_on_openssl(cipher, work_.direction_, work_.item_);
    if (work_.verdict_.size != 0) *work_.verdict_.data = right ? 1 : 0;
  }

 private:
  const WholeWork& work_;
};

bool WholeWork::suits(const Item& item) {
  return item.key.on_host() && item.nonce.on_host() && item.in.size >= mib &&
         std::max(item.in.size, item.aad.size) <= kernels::max_span_size;
}

WholeWork::WholeWork(const Algorithm& algorithm, Direction direction, const Item& item,
                     const Output& verdict, const MemoryKinds& data)
    : key_(algorithm, {item.key.data, item.key.size}, {item.nonce.data, item.nonce.size}),
      direction_(direction),
      item_(item),
      verdict_(verdict) {
  key_.prepare_for_devices();
  payload = item.in.size;
  memory_kinds = data;
}

std::unique_ptr<transfer::Task> WholeWork::next(const transfer::Budget& budget) {
  return std::exchange(dealt_, true) ? nullptr : std::make_unique<WholeTask>(*this, budget.staged);
}

std::vector<uint8_t> WholeWork::known_answer(const Runner& run) const {
  const Algorithm& algorithm = key_.algorithm();
  std::vector<uint8_t> out;
  for (const size_t offset : staging_offsets) {
    const auto run_whole = [&](Direction direction, const gpucrypt_aead_item& item,
                               const Output& verdict) {
      const Batch one(algorithm, direction, {&item, 1});
      WholeWork work(algorithm, direction, one[0], verdict, {});
      work.staging_offset_ = offset;
      run(work);
    };
    AeadSample sample(algorithm, 40001);
    uint8_t verdicts[2] = {AeadSample::unwritten, AeadSample::unwritten};
    run_whole(Direction::encrypt, sample.sealing(), {});
    run_whole(Direction::decrypt, sample.opening(), {verdicts, 1});
    run_whole(Direction::decrypt, sample.opening_with_wrong_tag(), {verdicts + 1, 1});
    out.insert(out.end(), verdicts, verdicts + 2);
    sample.append_outputs(out);
  }
  return out;
}

}  // namespace gpucrypt
