#include "src/crypto/hash/blake3_stream.h"

#include "src/crypto/hash/blake3_source_work.h"
#include "src/crypto/hash/blake3_work.h"
#include "src/crypto/hash/digest_memory.h"
#include "src/crypto/hash/tree_hash.h"
#include "src/runtime/memory/order.h"
#include "src/runtime/routing/router.h"
#include "src/transfer/pipeline.h"

namespace gpucrypt {
namespace {

constexpr size_t tile_size = kernels::blake3_tile_size;
constexpr size_t most_gathered = 8 * mib;

// An update of this size gains less from being gathered than the copy costs.
constexpr size_t large_update = 2 * mib;

// Longer output for the host is made there, so that it needs no slot.
constexpr size_t most_staged_output = 64 * kib;

// Bounds the chaining values that wait for the end of a call.
constexpr uint64_t most_read_at_once = 4 * gib;

void run_tiles(const Algorithm* routed_as, transfer::Work& work, const Order& order) {
  if (routed_as == nullptr) return transfer::run_on_cpu(work, 1);
  Route({.algorithm = *routed_as,
         .size = work.payload,
         .memory_kinds = work.memory_kinds,
         .order = order,
         .serial_bytes = kernels::blake3_chunk_size,
         .suits_cpu_threads = work.payload > tile_size})
      .run(work);
}

// `in` is whole tiles, unless it ends the message.
void add_tiles(const Algorithm* routed_as, const Input& in, const Order& order,
               Blake3Stack& stack) {
  if (in.size == 0) return;
  SecretVector<kernels::Blake3Chain> chains(kernels::divide_up(in.size, tile_size));
  Blake3Work work(stack.mode(), in, stack.tiles(), chains.data());
  run_tiles(routed_as, work, order);
  for (const kernels::Blake3Chain& chain : chains) stack.push(chain);
}

void run_as_one_task(const Algorithm& algorithm, const kernels::Blake3Mode& mode, const Input& in,
                     const Output& digest, const Order& order) {
  Blake3Work work(mode, in, digest);
  Route route({.algorithm = algorithm,
               .size = in.size,
               .memory_kinds = work.memory_kinds,
               .order = order,
               .serial_bytes = std::min<size_t>(in.size, kernels::blake3_chunk_size),
               .suits_cpu_threads = false,
               .divisible = false});
  if (!route.stays_here() || in.size > tile_size) return route.run(work);
  route.run_here(
      [&] { kernels::blake3_digest_on_host(mode, in.data, in.size, digest.data, digest.size); });
}

void digest_side_by_side(const Algorithm& algorithm, std::span<const WholeMessage> messages,
                         const Order& order) {
  Blake3ListWork work(messages);
  run_tiles(&algorithm, work, order);
}

}  // namespace

// It grows with the message, so that a short one never pays for a large buffer.
size_t Blake3Stream::gather_limit() const {
  if (routed_as_ == nullptr || settings().shortcuts[routed_as_->index].reason == Reason::disabled) {
    return tile_size;
  }
  return std::clamp<size_t>(stack_.tiles() * tile_size, tile_size, most_gathered);
}

void Blake3Stream::update(Input in, const Order& order) {
  const size_t limit = gather_limit();
  const bool large = in.size >= std::min(limit, large_update) || !in.on_host();
  const size_t goal = round_up(std::max(pending_.size(), large ? tile_size : limit), tile_size);
  // A message of one tile is its own root, so a tile is hashed only when more than one is there.
  if (pending_.size() + in.size <= goal) return pending_.append(in, order, limit);

  if (pending_.size() != 0) {
    const size_t missing = goal - pending_.size();
    pending_.append(in.slice(0, missing), order, limit);
    in = in.from(missing);
    add_tiles(routed_as_, pending_.bytes(), {}, stack_);
    pending_.clear();
  }
  const size_t direct = large ? round_down(in.size, tile_size) : 0;
  add_tiles(routed_as_, in.slice(0, direct), order, stack_);
  pending_.append(in.from(direct), order, limit);
}

void Blake3Stream::update_from(const HashSource& source, uint64_t size) {
  const auto copy_in = [&](uint64_t from, uint64_t to) {
    read_in_pieces(source, from, to, tile_size, [this](const uint8_t* piece, size_t length) {
      update({piece, length}, {});
    });
  };
  const uint64_t head = round_up(pending_.size(), tile_size) - pending_.size();
  if (size < head + 2 * tile_size) return copy_in(0, size);
  copy_in(0, head);
  add_tiles(routed_as_, pending_.bytes(), {}, stack_);
  pending_.clear();

  const uint64_t end = head + round_down(size - head, tile_size);
  for (uint64_t at = head; at < end; at += most_read_at_once) {
    SecretVector<kernels::Blake3Chain> chains(std::min(end - at, most_read_at_once) / tile_size);
    Blake3SourceWork work(stack_.mode(), source, at, stack_.tiles(), chains);
    run_tiles(routed_as_, work, {});
    for (const kernels::Blake3Chain& chain : chains) stack_.push(chain);
  }
  copy_in(end, size);
}

void Blake3Stream::finish(uint8_t* digest, size_t size) {
  const Input rest = pending_.bytes();
  if (stack_.tiles() != 0) {
    add_tiles(routed_as_, rest, {}, stack_);
    stack_.finish(digest, size);
  } else if (routed_as_ != nullptr && size != 0 && size <= most_staged_output) {
    run_as_one_task(*routed_as_, stack_.mode(), rest, {digest, size}, {});
  } else {
    squeeze(digest, size);
  }
}

void Blake3Stream::squeeze(uint8_t* out, size_t size) {
  const Input rest = pending_.bytes();
  if (!root_ && stack_.tiles() != 0) {
    add_tiles(routed_as_, rest, {}, stack_);
    root_.emplace(stack_.root());
  } else if (!root_) {
    // The kernel for one tile gives a digest, and not the root.
    root_.emplace(kernels::blake3_root_on_host(stack_.mode(), rest.data, rest.size));
    if (routed_as_ != nullptr && rest.size != 0) count_cpu(*routed_as_, Reason::small, rest.size);
  }
  kernels::blake3_read_output(*root_, squeezed_, out, size);
  squeezed_ += size;
}

std::unique_ptr<HashStream> keyed_blake3(const Algorithm& algorithm, const Input& key) {
  Secret<kernels::Blake3Mode> mode({{}, kernels::blake3_keyed_hash});
  if (key.size != sizeof mode.key) {
    fail(GPUCRYPT_ERROR_KEY, "keyed BLAKE3 takes a key of {} bytes, not {}", sizeof mode.key,
         key.size);
  }
  std::memcpy(&mode.key, key.data, key.size);
  return std::make_unique<Blake3Stream>(&algorithm, mode);
}

std::unique_ptr<HashStream> deriving_blake3(const Algorithm& algorithm, const Input& context) {
  Blake3Stream first(nullptr, {kernels::blake3_plain.key, kernels::blake3_derive_key_context});
  first.update(context, {});
  kernels::Blake3Mode mode = {{}, kernels::blake3_derive_key_material};
  first.finish(reinterpret_cast<uint8_t*>(&mode.key), sizeof mode.key);
  return std::make_unique<Blake3Stream>(&algorithm, mode);
}

void blake3_digest(const Algorithm& algorithm, const Input& in, const Output& digest,
                   const Order& order) {
  if (digest.size == 0) return;
  const bool fits = digest.size <= most_staged_output || !digest.on_host();
  if (order.async || (fits && (in.size <= tile_size || !in.on_host()))) {
    return run_as_one_task(algorithm, kernels::blake3_plain, in, digest, order);
  }
  if (in.size <= tile_size) {
    wait_for_turn(order, MemoryKinds().add(in));
    PendingInput copy;
    copy.append(in, order, in.size);
    blake3_on_cpu(copy.bytes().data, in.size, digest.data, digest.size);
    return count_cpu(algorithm, Reason::small, in.size);
  }
  Blake3Stack stack;
  add_tiles(&algorithm, in, order, stack);
  write_from_host(digest, order, [&](uint8_t* to) { stack.finish(to, digest.size); });
}

constexpr TreeHash blake3_tree = {
    .begin = [](const Algorithm* routed_as) -> std::unique_ptr<HashStream> {
      return std::make_unique<Blake3Stream>(routed_as);
    },
    .digest = blake3_digest,
    .digest_on_cpu = blake3_on_cpu,
    .digest_side_by_side = digest_side_by_side,
    .pages = kernels::blake3_pages,
    .chunk_size = kernels::blake3_chunk_size,
};

}  // namespace gpucrypt
