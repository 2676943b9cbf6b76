#include "src/core/cipher/cbc_batch.h"

#include "src/core/cipher/cpu_cipher.h"
#include "src/core/router.h"

namespace gpucrypt {
namespace {

using Items = std::span<const CbcItem>;

const kernels::Kernel& batch_kernel(const CipherKey& key) {
  return *key.algorithm().cipher->cbc_encrypt_batch;
}

struct CbcBatchTask final : transfer::Task {
  explicit CbcBatchTask(const CipherKey& batch_key) : key(batch_key) {}

  void enqueue(transfer::Slot& slot) override {
    Secret<kernels::CbcBatchParams> params;
    key.expanded().load(slot, params.key);
    const auto messages = slot.stage<kernels::CbcMessage>(items.size());
    for (size_t i = 0; i < items.size(); ++i) {
      kernels::CbcMessage& message = messages.host[i];
      std::memcpy(&message.iv, items[i].iv.data(), sizeof message.iv);
      std::tie(message.in, message.out) = slot.through(items[i].in, items[i].out);
      message.size = items[i].in.size;
    }
    params.messages = messages.device;
    params.count = items.size();
    // The kernel deals warps round the blocks, so each warp may have a block of its own.
    const kernels::Kernel& kernel = batch_kernel(key);
    const uint64_t warps = kernels::divide_up<uint64_t>(items.size(), kernels::warp_size);
    slot.launch(kernel, slot.blocks_for(kernel, warps * slot.variant_of(kernel).threads), params);
  }

  void run_on_cpu() override {
    const auto cipher = CpuCipher::make(key, {});
    for (const CbcItem& item : items) {
      cipher->seek({item.iv});
      if (item.in.size != 0) cipher->crypt(item.in.data, item.out.data, item.in.size);
    }
  }

  const CipherKey& key;
  Items items;
};

class CbcBatchWork final : public transfer::Work {
 public:
  CbcBatchWork(const CipherKey& key, Items items) : key_(key), left_(items) {
    for (const CbcItem& item : items) {
      payload += item.in.size;
      longest = std::max(longest, item.in.size);
      footprint.add(item.in).add(item.out);
    }
    key.expanded();
  }

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override {
    if (left_.empty()) return nullptr;
    const size_t room = budget.staged ? 2 * budget.bytes : settings().memory_limit / 8;
    auto task = std::make_unique<CbcBatchTask>(key_);
    size_t count = 0;
    for (const CbcItem& item : left_) {
      const size_t size = item.in.size;
      const size_t needed = sizeof(kernels::CbcMessage) +
                            (budget.staged ? 2 * (size + transfer::Arena::slack(size)) : 0);
      if (count != 0 && (task->slot_bytes + needed > room || task->payload + size > budget.bytes))
        break;
      task->slot_bytes += needed;
      task->payload += size;
      ++count;
    }
    task->items = left_.first(count);
    left_ = left_.subspan(count);
    return task;
  }

  const kernels::Kernel& kernel() const override { return batch_kernel(key_); }

  std::vector<uint8_t> known_answer(const Runner& run) const override {
    const CipherKey key = key_.sample();
    const std::vector<uint8_t> in = transfer::sample_bytes(96);
    std::vector<uint8_t> out(in.size());
    const CbcItem items[] = {{{1}, {in.data(), 32}, {out.data(), 32}},
                             {{2}, {&in[32], 64}, {&out[32], 64}}};
    CbcBatchWork sample(key, items);
    run(sample);
    return out;
  }

  size_t longest = 0;

 private:
  const CipherKey& key_;
  Items left_;
};

}  // namespace

void encrypt_cbc_batch(const CipherKey& key, std::span<const CbcItem> items, const Order& order) {
  CbcBatchWork work(key, items);
  if (work.payload == 0) return;
  Route({key.algorithm(), work.payload, work.footprint, order, work.longest}).run(work);
}

}  // namespace gpucrypt
