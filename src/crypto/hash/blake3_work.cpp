#include "src/crypto/hash/blake3_work.h"

#include <cstring>

#include "src/crypto/hash/blake3_stack.h"
#include "src/crypto/hash/digest_memory.h"
#include "src/crypto/hash/side_streams.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

using kernels::Blake3Chain;
using kernels::Blake3Mode;
using kernels::Blake3Params;
using kernels::divide_up;

constexpr size_t tile_size = kernels::blake3_tile_size;
constexpr size_t chain_size = sizeof(Blake3Chain);

// The kernel reads 128 bytes of each chunk at a time, which gets only half of the bus's speed. So a
// copy engine brings long pinned input to GPU memory, one part while another is hashed.
constexpr size_t worth_copying = mib;
constexpr size_t most_copied = 8 * mib;

size_t tiles_in(size_t size) { return divide_up(size, tile_size); }

Blake3Chain tile_on_cpu(const Blake3Mode& mode, const Input& in, size_t index,
                        uint64_t first_tile) {
  const Input rest = in.from(index * tile_size);
  return kernels::blake3_tile_on_host(mode, rest.data, std::min(rest.size, tile_size),
                                      first_tile + index);
}

void digest_on_cpu(const Blake3Mode& mode, const uint8_t* in, size_t size, uint8_t* digest,
                   size_t digest_size) {
  if (size <= tile_size) return kernels::blake3_digest_on_host(mode, in, size, digest, digest_size);
  Blake3Stack stack(mode);
  for (size_t i = 0; i < tiles_in(size); ++i) stack.push(tile_on_cpu(mode, {in, size}, i, 0));
  stack.finish(digest, digest_size);
}

// A block for each piece: the device balances them better than a fixed share would.
void launch(auto& launcher, const kernels::Kernel& kernel, size_t pieces,
            const Blake3Params& params) {
  launcher.launch(kernel, std::max<size_t>(pieces, 1), params);
}

size_t tree_scratch(size_t message_size) { return 2 * tiles_in(message_size) * chain_size; }

// Each level of a message's tree, up to its digest. The launcher is the slot, or its SideStreams.
void launch_tree(transfer::Slot& slot, auto& launcher, const Blake3Mode& mode,
                 const WholeMessage& message) {
  const auto [in, digest] = slot.through(message.in, message.digest);
  const kernels::Kernel* kernel = &kernels::blake3_kernels.tiles;
  Input level = {in, message.in.size};
  for (size_t pieces = tiles_in(level.size); pieces > 1;
       pieces = divide_up<size_t>(pieces, kernels::blake3_group_size)) {
    auto* chains = slot.scratch<uint8_t>(pieces * chain_size);
    launch(launcher, *kernel, pieces, {level.data, level.size, 0, chains, 0, mode});
    kernel = &kernels::blake3_kernels.groups;
    level = {chains, pieces * chain_size};
  }
  launch(launcher, *kernel, 1, {level.data, level.size, 0, digest, message.digest.size, mode});
}

class TilesTask final : public transfer::Task {
 public:
  TilesTask(const Blake3Mode& mode, const Input& in, uint64_t first_tile, const Output& chains,
            bool staged)
      : mode_(mode),
        in_(in),
        first_tile_(first_tile),
        chains_(chains),
        copied_(!staged && is_copied(in)) {
    payload = in.size;
    slot_bytes = chains.size + (staged || copied_ ? in.size : 0);
  }

  static bool is_copied(const Input& in) {
    return in.place == Place::pinned && in.size >= worth_copying;
  }

  void enqueue(transfer::Slot& slot) override {
    const auto [in, out] = slot.through(copied_ ? copy_to_gpu(slot) : in_, chains_);
    launch(slot, kernels::blake3_kernels.tiles, tiles_in(payload),
           {in, payload, first_tile_, out, 0, mode_});
  }

  void run_on_cpu() override {
    auto* chains = reinterpret_cast<Blake3Chain*>(chains_.data);
    for (size_t i = 0; i < tiles_in(payload); ++i)
      chains[i] = tile_on_cpu(mode_, in_, i, first_tile_);
  }

 private:
  Input copy_to_gpu(transfer::Slot& slot) const {
    auto* copy = slot.scratch<uint8_t>(in_.size);
    slot.stream().copy(copy, in_.data, in_.size);
    return {copy, in_.size, Place::gpu};
  }

  const Blake3Mode& mode_;
  Input in_;
  uint64_t first_tile_;
  Output chains_;
  bool copied_;
};

class MessageTask final : public transfer::Task {
 public:
  MessageTask(const Blake3Mode& mode, const Input& in, const Output& digest, bool staged)
      : mode_(mode), in_(in), digest_(digest) {
    payload = in.size;
    slot_bytes = tree_scratch(in.size) + (staged && in.on_host() ? in.size : 0) +
                 (is_staged(digest, staged) ? digest.size : 0);
  }

  void enqueue(transfer::Slot& slot) override { launch_tree(slot, slot, mode_, {in_, digest_}); }

  void run_on_cpu() override {
    digest_on_cpu(mode_, in_.data, in_.size, digest_.data, digest_.size);
  }

 private:
  const Blake3Mode& mode_;
  Input in_;
  Output digest_;
};

class ListTask final : public transfer::Task {
 public:
  // Takes at least one message from the front of `rest`.
  ListTask(std::span<const WholeMessage>& rest, size_t room) {
    size_t count = 0;
    for (const auto& [in, digest] : rest) {
      const size_t needed = tree_scratch(in.size) + digest.size + tree_padding;
      if (count != 0 && slot_bytes + needed > room) break;
      slot_bytes += needed;
      payload += in.size;
      ++count;
    }
    messages_ = rest.first(count);
    rest = rest.subspan(count);
  }

  void enqueue(transfer::Slot& slot) override {
    SideStreams streams(slot);
    for (const WholeMessage& message : messages_) {
      streams.choose(message.in.size);
      launch_tree(slot, streams, kernels::blake3_plain, message);
    }
    streams.join();
  }

  void run_on_cpu() override { fail(GPUCRYPT_ERROR_INTERNAL, "the CPU was given GPU memory"); }

 private:
  // Covers the alignment of a tree's levels, and of its digest.
  static constexpr size_t tree_padding = kib;

  std::span<const WholeMessage> messages_;
};

}  // namespace

void blake3_on_cpu(const uint8_t* in, size_t size, uint8_t* digest, size_t digest_size) {
  digest_on_cpu(kernels::blake3_plain, in, size, digest, digest_size);
}

Blake3Work::Blake3Work(const Blake3Mode& mode, const Input& in, uint64_t first_tile,
                       Blake3Chain* chains)
    : mode_(mode),
      in_(in),
      out_{reinterpret_cast<uint8_t*>(chains), tiles_in(in.size) * chain_size},
      tile_(first_tile),
      whole_message_(false) {
  payload = in.size;
  memory_kinds = hash_memory_kinds(MemoryKinds().add(in), out_);
}

Blake3Work::Blake3Work(const Blake3Mode& mode, const Input& in, const Output& digest)
    : mode_(mode), in_(in), out_(digest), whole_message_(true) {
  payload = in.size;
  memory_kinds = hash_memory_kinds(MemoryKinds().add(in), digest);
}

std::unique_ptr<transfer::Task> Blake3Work::next(const transfer::Budget& budget) {
  if (done_) return nullptr;
  if (whole_message_) {
    done_ = true;
    return std::make_unique<MessageTask>(mode_, in_, out_, budget.staged);
  }
  const size_t most = TilesTask::is_copied(in_)
                          ? std::min({budget.bytes, most_copied, settings().memory_limit / 8})
                          : budget.bytes;
  const size_t size = std::min(in_.size, std::max(tile_size, round_down(most, tile_size)));
  const Output chains = out_.slice(0, tiles_in(size) * chain_size);
  auto task = std::make_unique<TilesTask>(mode_, in_.slice(0, size), tile_, chains, budget.staged);
  in_ = in_.from(size);
  out_ = out_.from(chains.size);
  tile_ += tiles_in(size);
  done_ = in_.size == 0;
  return task;
}

Blake3ListWork::Blake3ListWork(std::span<const WholeMessage> messages) : rest_(messages) {
  for (const auto& [in, digest] : messages) {
    payload += in.size;
    memory_kinds = hash_memory_kinds(memory_kinds.add(in), digest);
  }
}

std::unique_ptr<transfer::Task> Blake3ListWork::next(const transfer::Budget& /*budget*/) {
  if (rest_.empty()) return nullptr;
  return std::make_unique<ListTask>(rest_, std::min(2 * mib, settings().memory_limit / 8));
}

// A lone chunk; and a whole tile with part of another, which takes both kernels.
std::vector<uint8_t> blake3_known_answer(const transfer::Work::Runner& run) {
  constexpr size_t digest_size = 100;
  const std::vector<uint8_t> in = transfer::sample_bytes(tile_size + 2500);
  std::vector<uint8_t> out(2 * digest_size);
  Blake3Work lone(kernels::blake3_plain, {in.data(), 200}, {out.data(), digest_size});
  const Blake3Mode keyed = {{{1, 2, 3, 4, 5, 6, 7, 8}}, kernels::blake3_keyed_hash};
  Blake3Work tree(keyed, {in.data(), in.size()}, {out.data() + digest_size, digest_size});
  run(lone);
  run(tree);
  return out;
}

}  // namespace gpucrypt
