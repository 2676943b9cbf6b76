#include "src/core/cipher/cbc_batch.h"

#include <bit>

#include "src/core/cipher/cpu_cipher.h"
#include "src/core/router.h"

namespace gpucrypt {
namespace {

const kernels::Kernel& batch_kernel(const CipherKey& key) {
  return *key.algorithm().cipher->cbc_encrypt_batch;
}

struct CbcBatchTask final : transfer::Task {
  CbcBatchTask(const CbcBatch& whole, size_t from) : batch(whole), first(from) {}

  [[gnu::flatten]] void describe(transfer::Slot& slot, kernels::CbcMessage* messages) const {
    for (size_t i = 0; i < count; ++i) {
      const auto [iv, in, out] = batch[first + i];
      const auto ends =
          in.on_host() || out.on_host() ? slot.through(in, out) : std::pair{in.data, out.data};
      messages[i] = {std::bit_cast<kernels::Unit>(iv), ends.first, ends.second, in.size};
    }
  }

  void enqueue(transfer::Slot& slot) override {
    Secret<kernels::CbcBatchParams> params;
    batch.key().expanded().load(slot, params.key);
    const auto messages = slot.list_on_gpu<kernels::CbcMessage>(count);
    describe(slot, messages.host);
    params.messages = messages.device;
    params.count = count;
    // The kernel deals warps round the blocks, so each warp may have a block of its own.
    const kernels::Kernel& kernel = batch_kernel(batch.key());
    const uint64_t warps = kernels::divide_up<uint64_t>(count, kernels::warp_size);
    slot.launch(kernel, slot.blocks_for(kernel, warps * slot.variant_of(kernel).threads), params);
  }

  void run_on_cpu() override {
    const auto cipher = CpuCipher::make(batch.key(), {});
    for (size_t i = 0; i < count; ++i) {
      const CbcBatch::Item item = batch[first + i];
      cipher->seek({item.iv});
      if (item.in.size != 0) cipher->crypt(item.in.data, item.out.data, item.in.size);
    }
  }

  const CbcBatch& batch;
  size_t first;
  size_t count = 0;
};

class CbcBatchWork final : public transfer::Work {
 public:
  explicit CbcBatchWork(const CbcBatch& batch) : batch_(batch) {
    payload = batch.payload();
    footprint = batch.footprint();
    batch.key().expanded();
  }

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override {
    if (dealt_ == batch_.count()) return nullptr;
    const size_t room = budget.staged ? 2 * budget.bytes : settings().memory_limit / 8;
    auto task = std::make_unique<CbcBatchTask>(batch_, dealt_);
    const size_t listed = batch_.count() * sizeof(kernels::CbcMessage);
    if (dealt_ == 0 && !budget.staged && payload <= budget.bytes && listed <= room) {
      task->count = dealt_ = batch_.count();
      task->payload = payload;
      task->slot_bytes = listed;
    }
    for (; dealt_ < batch_.count(); ++dealt_) {
      const size_t size = batch_[dealt_].in.size;
      const size_t needed = sizeof(kernels::CbcMessage) +
                            (budget.staged ? 2 * (size + transfer::Arena::slack(size)) : 0);
      if (task->count != 0 &&
          (task->slot_bytes + needed > room || task->payload + size > budget.bytes))
        break;
      task->slot_bytes += needed;
      task->payload += size;
      ++task->count;
    }
    return task;
  }

  const kernels::Kernel& kernel() const override { return batch_kernel(batch_.key()); }

  std::vector<uint8_t> known_answer(const Runner& run) const override {
    const CipherKey key = batch_.key().sample();
    const std::vector<uint8_t> in = transfer::sample_bytes(96);
    std::vector<uint8_t> out(in.size());
    const gpucrypt_cbc_item items[] = {{&in[1], in.data(), out.data(), 32},
                                       {&in[2], &in[32], &out[32], 64}};
    CbcBatch batch(key, items);
    for (size_t i = 0; i < batch.count(); ++i) batch.check(i, [] { return Order{}; });
    CbcBatchWork sample(batch);
    run(sample);
    return out;
  }

 private:
  const CbcBatch& batch_;
  size_t dealt_ = 0;
};

}  // namespace

Input CbcBatch::check_from(size_t index) {
  const gpucrypt_cbc_item& item = items_[index];
  check_whole_blocks(key_.algorithm(), item.size);
  const Input in = inputs_.input(item.in, item.size, "the input");
  const Input out = outputs_.input(item.out, item.size, "the output");
  if (overlap_partly(in, out))
    fail(GPUCRYPT_ERROR_ARGUMENT, "the input and the output overlap without being the same");
  const Input iv = ivs_.input(item.iv, key_.algorithm().iv_size, "the IV");
  footprint_.add(in).add(out);
  payload_ += item.size;
  longest_ = std::max(longest_, item.size);
  // A failing device might write over an IV that the CPU then needs.
  const bool holds_iv = !iv.on_host() || overlap(iv, out);
  const size_t more =
      holds_iv || item.size == 0 ? 0 : pass_like_items(index, iv.place, in.place, out.place);
  places_.append({static_cast<uint8_t>(in.place), static_cast<uint8_t>(out.place), holds_iv},
                 1 + more);
  return holds_iv ? iv : Input{};
}

// Counts the items after `model` that are right and lie where it does, and so change no footprint.
size_t CbcBatch::pass_like_items(size_t model, Place iv, Place in, Place out) {
  const gpucrypt_cbc_item first = items_[model];
  const device::Location known[] = {ivs_.latest_in(iv), inputs_.latest_in(in),
                                    outputs_.latest_in(out)};
  const size_t block_size = key_.algorithm().block_size;
  const uintptr_t alignment_bits = footprint_.pinned ? kernels::unit_size - 1 : 0;
  size_t payload = 0;
  size_t longest = longest_;
  size_t index = model + 1;
  for (; index < count(); ++index) {
    const gpucrypt_cbc_item& item = items_[index];
    const uintptr_t moved = (address_of(item.in) ^ address_of(first.in)) |
                            (address_of(item.out) ^ address_of(first.out));
    const bool passes = item.size != 0 && (item.size & (block_size - 1)) == 0 &&
                        (moved & alignment_bits) == 0 && holds(known[0], item.iv, block_size) &&
                        holds(known[1], item.in, item.size) &&
                        holds(known[2], item.out, item.size) &&
                        are_apart(item.iv, block_size, item.out, item.size) &&
                        (item.in == item.out || are_apart(item.in, item.size, item.out, item.size));
    if (!passes) break;
    payload += item.size;
    longest = std::max(longest, item.size);
  }
  payload_ += payload;
  longest_ = longest;
  return index - model - 1;
}

void CbcBatch::hold(size_t index, const Input& iv, const Order& order) {
  held_ivs_.resize(count());
  copy_bytes(iv, {held_ivs_[index].data(), iv.size}, order);
}

CbcBatch::Item CbcBatch::operator[](size_t index) const {
  const gpucrypt_cbc_item& given = items_[index];
  const Places places = places_[index];
  const void* from = places.holds_iv ? held_ivs_[index].data() : given.iv;
  Iv iv{};
  // Copies of a constant size are single moves.
  if (key_.algorithm().block_size == iv.size()) {
    std::memcpy(iv.data(), from, iv.size());
  } else {
    std::memcpy(iv.data(), from, iv.size() / 2);
  }
  return {iv,
          {static_cast<const uint8_t*>(given.in), given.size, static_cast<Place>(places.in),
           footprint_.gpu},
          {static_cast<uint8_t*>(given.out), given.size, static_cast<Place>(places.out),
           footprint_.gpu}};
}

void CbcBatch::encrypt(const Order& order) const {
  if (payload_ == 0) return;
  CbcBatchWork work(*this);
  Route({key_.algorithm(), payload_, footprint_, order, longest_}).run(work);
}

}  // namespace gpucrypt
