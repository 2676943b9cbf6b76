#include "src/crypto/aead/batch_work.h"

#include <utility>

#include "src/crypto/aead/known_answer.h"
#include "src/crypto/batch/small_buffers.h"
#include "src/runtime/memory/copy.h"
#include "src/transfer/grid.h"

namespace gpucrypt {
namespace {

using kernels::AeadItem;
using kernels::unit_size;
using transfer::Arena;
using transfer::Slot;

// A few pieces for each warp of a large card.
constexpr size_t pieces_wanted = 8192;
constexpr size_t bytes_per_piece = sizeof(kernels::AeadPiece) + sizeof(kernels::Element);

// The most that a task's descriptions take when its data is not staged.
constexpr size_t most_unstaged_bytes = 4 * mib;

// Pinned memory may be written by work that is ahead of ours on the stream.
bool is_packed(const Input& buffer) {
  return buffer.place == Place::ordinary && buffer.size <= small_aad;
}

// The most that BatchTask::describe() takes from a slot.
ItemNeeds needs_of(const Item& item, bool expands_keys, bool sealing, bool staged) {
  // With a tag or a verdict on its way back.
  size_t others = sizeof(AeadItem) + unit_size + 1;
  size_t packed = 0;
  const auto stage = [&others](const Input& buffer) {
    if (buffer.on_host()) others += buffer.size + Arena::slack(buffer.size);
  };
  const auto pack = [&packed](const Input& buffer) {
    if (buffer.on_host()) packed += SmallBuffers::room_for(buffer.size);
  };
  expands_keys ? pack(item.key) : pack({nullptr, sizeof(kernels::KeySchedule)});
  pack(item.nonce);
  if (is_packed(item.aad)) {
    pack(item.aad);
  } else if (staged || item.aad.size <= small_aad) {
    stage(item.aad);
  }
  if (!is_packed(item.tag)) {
    stage(item.tag);
  } else if (!sealing) {
    pack(item.tag);
  }
  if (staged) {
    stage(item.in);
    stage(item.out);
  }
  return {item.in.size, others + packed, packed};
}

class BatchTask final : public transfer::Task {
 public:
  BatchTask(const Batch& batch, const ItemRange& items, const Output& verdicts)
      : batch_(batch),
        aead_(*batch.algorithm().aead_kernels),
        sealing_(batch.direction() == Direction::encrypt),
        first_(items.first),
        end_(items.end()),
        verdicts_(verdicts),
        packed_(items.needs.small_buffers) {
    payload = items.needs.payload;
    piece_ = round_up(payload / unit_size / pieces_wanted + 1, kernels::share_step);
    const bool cuts = kernels::count_pieces(batch_.longest(), piece_) > 1;
    most_cuts_ = cuts ? count() + payload / unit_size / piece_ : 0;
    slot_bytes = items.needs.slot_bytes + most_cuts_ * bytes_per_piece;
  }

  void enqueue(Slot& slot) override {
    const auto secrets = slot.stage_on_gpu<uint8_t>(packed_);
    const auto items = slot.list_on_gpu<AeadItem>(count());
    const auto cuts = slot.list_on_gpu<kernels::AeadPiece>(most_cuts_);
    const auto pieces_taken = slot.list_on_gpu<uint32_t>(1);
    *pieces_taken.host = 0;
    uint8_t* verdicts = sealing_ ? nullptr : slot.output(verdicts_.slice(first_, count()));
    describe_all(slot, SmallBuffers(secrets), items.host);
    const uint32_t pieces = most_cuts_ == 0 ? count() : cut(cuts.host);
    const void* tables =
        aead_.cipher == nullptr ? nullptr : slot.constants(aead_.cipher->encrypt_tables);
    slot.launch(*aead_.batch, blocks_for(slot, *aead_.batch, uint64_t{pieces} * kernels::warp_size),
                kernels::AeadBatchParams{
                    .items = items.device,
                    .cuts = most_cuts_ == 0 ? nullptr : cuts.device,
                    .sums = slot.scratch<kernels::Element>(pieces == count() ? 0 : pieces),
                    .pieces_taken = pieces_taken.device,
                    .verdicts = verdicts,
                    .pieces = pieces,
                    .piece = piece_,
                    .key_size = static_cast<uint32_t>(batch_.algorithm().key_size),
                    .direction = batch_.direction(),
                    .tables = static_cast<const uint32_t*>(tables)});
  }

  void collect() override {
    for (size_t i = 0; tags_.host != nullptr && i < count(); ++i) {
      const Output tag = batch_[first_ + i].tag;
      if (tag.place == Place::ordinary) std::memcpy(tag.data, &tags_.host[i], tag.size);
    }
  }

  void run_on_cpu() override {
    OpenSslAead cipher(batch_.algorithm());
    for (size_t i = first_; i < end_; ++i) {
      const bool right = run_on_openssl(cipher, batch_.direction(), batch_[i]);
      if (!sealing_) verdicts_.data[i] = right ? 1 : 0;
    }
  }

 private:
  size_t count() const { return end_ - first_; }

  AeadItem describe(Slot& slot, SmallBuffers& small, size_t index) {
    const Item item = batch_[first_ + index];
    const auto copied = [&](const Input& buffer) {
      return buffer.on_host() ? small.add(buffer) : buffer.data;
    };
    const auto read = [&](const Input& buffer) {
      if (!buffer.on_host()) return buffer.data;
      return is_packed(buffer) ? small.add(buffer) : slot.input(buffer);
    };
    const bool in_reach = !item.in.on_host() && !item.out.on_host();
    const auto [in, out] =
        in_reach ? std::pair{item.in.data, item.out.data} : slot.through(item.in, item.out);
    return {.key = aead_.expands_keys ? copied(item.key)
                                      : expand(slot, item.key, small.take<kernels::KeySchedule>(1)),
            .nonce = copied(item.nonce),
            .aad = read(item.aad),
            .in = in,
            .out = out,
            .tag = sealing_ ? place_for_tag(slot, item.tag, index)
                            : const_cast<uint8_t*>(read(item.tag)),
            .aad_size = item.aad.size,
            .nonce_size = item.nonce.size,
            .size = item.in.size,
            .tag_size = item.tag.size};
  }

  [[gnu::flatten]] void describe_all(Slot& slot, SmallBuffers small, AeadItem* items) {
    if (is_plain()) return describe_plainly(small, items);
    for (size_t i = 0, end = count(); i < end; ++i) items[i] = describe(slot, small, i);
  }

  // Whether the items are alike, and each of their buffers is packed or in GPU memory.
  bool is_plain() const {
    const Item item = batch_[first_];
    return batch_.is_uniform() && aead_.expands_keys && !item.in.on_host() && !item.out.on_host() &&
           !item.tag.on_host() &&
           (item.aad.size == 0 || !item.aad.on_host() || is_packed(item.aad));
  }

  // As describe(), with each choice made once. Such a batch is the quickest on the GPU.
  [[gnu::noinline, gnu::flatten]] void describe_plainly(SmallBuffers small, AeadItem* items) const {
    const Item first = batch_[first_];
    const auto copied = [&small](const void* data, const Input& model) {
      const auto* bytes = static_cast<const uint8_t*>(data);
      return model.on_host() ? small.add({bytes, model.size}) : bytes;
    };
    for (const gpucrypt_aead_item& given : batch_.given().subspan(first_, count())) {
      *items++ = {.key = copied(given.key, first.key),
                  .nonce = copied(given.nonce, first.nonce),
                  .aad = first.aad.size == 0 ? nullptr : copied(given.aad, first.aad),
                  .in = static_cast<const uint8_t*>(given.in),
                  .out = static_cast<uint8_t*>(given.out),
                  .tag = static_cast<uint8_t*>(given.tag),
                  .aad_size = first.aad.size,
                  .nonce_size = first.nonce.size,
                  .size = given.size,
                  .tag_size = first.tag.size};
    }
  }

  // Returns the number of pieces.
  uint32_t cut(kernels::AeadPiece* cuts) const {
    uint32_t total = 0;
    for (uint32_t item = 0; item < count(); ++item) {
      const uint32_t pieces = kernels::count_pieces(batch_.given()[first_ + item].size, piece_);
      for (uint32_t index = 0; index < pieces; ++index) cuts[total++] = {item, index, 0};
    }
    return total;
  }

  uint8_t* place_for_tag(Slot& slot, const Output& tag, size_t index) {
    if (tag.place != Place::ordinary) return tag.on_host() ? slot.output(tag) : tag.data;
    if (tags_.host == nullptr) tags_ = slot.result<kernels::Unit>(count());
    return reinterpret_cast<uint8_t*>(tags_.device + index);
  }

  // A key in GPU memory has to come to the host for this, which waits for the stream.
  [[gnu::noinline]] const uint8_t* expand(Slot& slot, Input key,
                                          transfer::Shared<kernels::KeySchedule> schedule) const {
    const SecretBytes bytes = fetch_bytes(key, {.follow = true, .stream = slot.stream().handle()});
    aead_.cipher->expand_key(bytes.data(), bytes.size(), Direction::encrypt, *schedule.host,
                             nullptr);
    return reinterpret_cast<const uint8_t*>(schedule.device);
  }

  const Batch& batch_;
  const kernels::Aead& aead_;
  bool sealing_;
  size_t first_;
  size_t end_;
  Output verdicts_;
  size_t packed_;
  uint32_t piece_ = 0;
  size_t most_cuts_ = 0;
  transfer::Shared<kernels::Unit> tags_;
};

}  // namespace

BatchWork::BatchWork(const Batch& batch, const Output& verdicts, std::span<const uint32_t> skipped,
                     size_t total, const MemoryKinds& data)
    : batch_(batch), verdicts_(verdicts), packer_(batch.count(), skipped) {
  payload = total;
  messages = batch.count();
  memory_kinds = data;
}

std::unique_ptr<transfer::Task> BatchWork::next(const transfer::Budget& budget) {
  if (packer_.is_done()) return nullptr;
  const size_t room = budget.staged ? 2 * budget.bytes + Slot::spare / 2
                                    : std::min(most_unstaged_bytes, settings().memory_limit / 8);
  const bool expands_keys = batch_.algorithm().aead_kernels->expands_keys;
  const bool sealing = batch_.direction() == Direction::encrypt;
  std::optional<ItemNeeds> unstaged;
  if (batch_.is_uniform()) {
    const ItemNeeds each = needs_of(batch_[0], expands_keys, sealing, false);
    unstaged = {batch_.payload(), batch_.count() * each.slot_bytes,
                batch_.count() * each.small_buffers};
  }
  const ItemRange items = packer_.take(budget, room, unstaged, [&](size_t i) {
    return needs_of(batch_[i], expands_keys, sealing, budget.staged);
  });
  return std::make_unique<BatchTask>(batch_, items, verdicts_);
}

std::vector<uint8_t> BatchWork::known_answer(const Runner& run) const {
  const Algorithm& algorithm = batch_.algorithm();
  AeadSample one_piece(algorithm, 37);
  AeadSample two_pieces(algorithm, 5001);
  const auto run_items = [&](Direction direction, const std::vector<gpucrypt_aead_item>& items,
                             const Output& verdicts) {
    const Batch batch(algorithm, direction, items);
    BatchWork work(batch, verdicts, {}, batch.payload(), batch.buffers());
    run(work);
  };
  std::vector<uint8_t> out(4, AeadSample::unwritten);
  run_items(Direction::encrypt, {one_piece.sealing(), two_pieces.sealing()}, {});
  run_items(Direction::decrypt,
            {one_piece.opening(), one_piece.opening_with_wrong_tag(), two_pieces.opening(),
             two_pieces.opening_with_wrong_tag()},
            {out.data(), out.size()});
  one_piece.append_outputs(out);
  two_pieces.append_outputs(out);
  return out;
}

}  // namespace gpucrypt
