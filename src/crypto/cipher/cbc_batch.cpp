#include "src/crypto/cipher/cbc_batch.h"

#include <bit>

#include "src/crypto/batch/check.h"
#include "src/crypto/batch/packer.h"
#include "src/crypto/batch/per_item.h"
#include "src/crypto/cipher/stream.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"
#include "src/runtime/routing/router.h"
#include "src/transfer/grid.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

using Given = gpucrypt_cbc_item;
using Use = BatchField::Use;

const kernels::Kernel& batch_kernel(const CipherKey& key) {
  return *key.algorithm().cipher_kernels.encrypt_batch;
}

struct CbcBatchTask final : transfer::Task {
  CbcBatchTask(const CbcBatch& whole, const ItemRange& items)
      : batch(whole), first(items.first), count(items.count) {
    payload = items.needs.payload;
    slot_bytes = items.needs.slot_bytes;
  }

  [[gnu::flatten]] void describe(transfer::Slot& slot, kernels::CbcMessage* messages) const {
    const bool in_reach = !batch.memory_kinds().ordinary && !batch.memory_kinds().pinned;
    for (size_t i = first; i < first + count; ++i) {
      if (const Given& item = batch.given()[i]; in_reach) {
        *messages++ = {batch.iv(i), static_cast<const uint8_t*>(item.in),
                       static_cast<uint8_t*>(item.out), item.size};
      } else {
        const auto [in, out] = batch.ends(i);
        const auto [from, to] = slot.through(in, out);
        *messages++ = {batch.iv(i), from, to, in.size};
      }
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
    slot.launch(kernel, blocks_for(slot, kernel, warps * slot.variant_of(kernel).threads), params);
  }

  void run_on_cpu() override {
    const auto cipher = CpuCipher::make(batch.key(), {});
    for (size_t i = first; i < first + count; ++i) {
      const auto [in, out] = batch.ends(i);
      cipher->seek({std::bit_cast<Iv>(batch.iv(i))});
      if (in.size != 0) cipher->crypt(in.data, out.data, in.size);
    }
  }

  const CbcBatch& batch;
  size_t first;
  size_t count;
};

class CbcBatchWork final : public transfer::Work {
 public:
  explicit CbcBatchWork(const CbcBatch& batch) : batch_(batch), packer_(batch.count()) {
    payload = batch.payload();
    messages = batch.count();
    memory_kinds = batch.memory_kinds();
    batch.key().expanded();
  }

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override {
    if (packer_.is_done()) return nullptr;
    constexpr size_t listed = sizeof(kernels::CbcMessage);
    const size_t room = budget.staged ? 2 * budget.bytes : settings().memory_limit / 8;
    const ItemRange items =
        packer_.take(budget, room, ItemNeeds{payload, batch_.count() * listed}, [&](size_t i) {
          const size_t size = batch_.ends(i).first.size;
          const size_t staged = budget.staged ? 2 * (size + transfer::Arena::slack(size)) : 0;
          return ItemNeeds{size, listed + staged};
        });
    return std::make_unique<CbcBatchTask>(batch_, items);
  }

  const kernels::Kernel& kernel() const override { return batch_kernel(batch_.key()); }

  std::vector<uint8_t> known_answer(const Runner& run) const override {
    const CipherKey key = batch_.key().sample();
    const std::vector<uint8_t> in = transfer::sample_bytes(96);
    std::vector<uint8_t> out(in.size());
    const Given items[] = {{&in[1], in.data(), out.data(), 32}, {&in[2], &in[32], &out[32], 64}};
    CbcBatch batch(key.algorithm(), items);
    batch.set_key(key);
    CbcBatchWork sample(batch);
    run(sample);
    return out;
  }

 private:
  const CbcBatch& batch_;
  BatchPacker packer_;
};

}  // namespace

CbcBatch::CbcBatch(const Algorithm& algorithm, std::span<const Given> items)
    : algorithm_(algorithm),
      items_(items),
      fields_{{{"the input", Use::read, items, &Given::in, &Given::size},
               {"the output", Use::written, items, &Given::out, &Given::size},
               {"the IV", Use::copied, items, &Given::iv, algorithm.iv_size}}} {
  check_items(fields_, array_of(items),
              [this](size_t first, size_t end) { check_sizes(first, end); });
  for (const Kind kind : {inputs, outputs}) fields_[kind].add_to(memory_kinds_);
  payload_ = fields_[inputs].total();
  longest_ = fields_[inputs].longest();
}

MemoryKinds CbcBatch::copied() const {
  MemoryKinds found;
  fields_[ivs].add_to(found);
  return found;
}

void CbcBatch::check_sizes(size_t first, size_t end) const {
  const size_t part_of_block = algorithm_.block_size - 1;
  for_each_item(first, end, count(), [&](size_t i) {
    const size_t size = items_[i].size;
    if ((size & part_of_block) != 0) check_whole_blocks(algorithm_, size);
  });
}

// IVs that lie back to back in one allocation come in one copy.
void CbcBatch::hold_ivs(const Order& order) {
  const size_t size = algorithm_.iv_size;
  held_ivs_.resize(count() * size);
  Locator locator;
  for (size_t i = 0; i < count();) {
    Input run = locator.input(fields_[ivs].data(i), size, "the IV");
    const device::Location around = locator.latest_in(run.place);
    uint8_t* to = &held_ivs_[i * size];
    while (++i < count() && fields_[ivs].data(i) == run.data + run.size &&
           holds(around, run.data, run.size + size)) {
      run.size += size;
    }
    copy_bytes(run, {to, run.size}, run.on_host() ? Order{} : blocking(order));
  }
}

kernels::Unit CbcBatch::iv(size_t index) const {
  const size_t size = algorithm_.iv_size;
  const void* from = held_ivs_.empty() ? items_[index].iv : &held_ivs_[index * size];
  // Copies of a constant size are single moves.
  kernels::Unit iv = {};
  size == sizeof iv ? std::memcpy(&iv, from, sizeof iv) : std::memcpy(&iv, from, sizeof iv / 2);
  return iv;
}

bool CbcBatch::runs_alone(const Input& in, const Input& out) const {
  return in.size > longest_staged_ && (in.on_host() || out.on_host());
}

std::pair<Input, Output> CbcBatch::ends(size_t index) const {
  const Input in = fields_[inputs][index];
  const Output out = fields_[outputs][index];
  if (runs_alone(in, out)) return {};
  return {in, out};
}

// A slot could not hold them, and a core is faster at one message than a GPU thread anyway.
void CbcBatch::encrypt_long_items_alone(const Order& order) {
  longest_ = 0;
  for (size_t i = 0; i < count(); ++i) {
    const Input in = fields_[inputs][i];
    const Output out = fields_[outputs][i];
    if (!runs_alone(in, out)) {
      longest_ = std::max(longest_, in.size);
      continue;
    }
    CipherStream stream(algorithm_);
    stream.init(Direction::encrypt, key_->bytes().data(), key_->bytes().size(),
                std::bit_cast<Iv>(iv(i)).data());
    stream.run_once(in, out, order);
    payload_ -= in.size;
  }
}

void CbcBatch::encrypt(const Order& order) {
  if (payload_ == 0) return;
  // A failing device might write over an IV that the CPU then needs.
  if (fields_[ivs].on_gpu().size != 0 ||
      overlap(fields_[ivs].address_range(), fields_[outputs].address_range()))
    hold_ivs(order);
  const auto choose_route = [&] {
    return Route({.algorithm = algorithm_,
                  .size = payload_,
                  .memory_kinds = memory_kinds_,
                  .order = order,
                  .serial_bytes = longest_});
  };
  std::optional route = choose_route();
  const size_t slot_share = settings().memory_limit / 8;
  if (route->on_gpu() && !order.async && longest_ > slot_share) {
    longest_staged_ = slot_share;
    encrypt_long_items_alone(order);
    if (payload_ == 0) return;
    route.emplace(choose_route());
  }
  CbcBatchWork work(*this);
  route->run(work);
}

}  // namespace gpucrypt
