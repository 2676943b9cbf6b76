#include "src/crypto/hash/one_shot.h"

#include <bit>

#include "src/crypto/hash/batch_work.h"
#include "src/crypto/hash/digest_memory.h"
#include "src/crypto/hash/hasher.h"
#include "src/crypto/hash/tree_hash.h"
#include "src/runtime/memory/order.h"
#include "src/runtime/report/monitor.h"

namespace gpucrypt {
namespace {

// A batch takes as long as its longest row does on one GPU thread. A row that is hashed alone, as a
// tree or on a core, costs a call of its own.
constexpr double thread_seconds_per_byte = 20e-9;
constexpr double lone_call_seconds = 40e-6;

// No row of this size is worth a second look.
constexpr size_t short_row = 8 * kib;

// A tree's row of this size keeps all threads busy by itself.
constexpr size_t huge_row = 16 * mib;

// The longest row that the kernel and a slot can take.
size_t longest_possible(const HashSpec& spec, const MessageList& rows, const Order& order) {
  const size_t most = spec.algorithm().hash->function.max_row_size - spec.for_kernel().absorbed;
  const bool may_be_staged =
      !order.async && (rows.memory_kinds().ordinary || rows.memory_kinds().pinned);
  return may_be_staged ? std::min(most, effective_buffer_size()) : most;
}

// The limit, of the powers of two and `most`, with which the batch and the longer rows end soonest.
size_t quickest_limit(const Algorithm& algorithm, const MessageList& rows, size_t most) {
  const double seconds_per_byte = algorithm.hash->tree != nullptr ? 0 : 1e-9 / algorithm.rates.cpu;
  std::array<double, 65> lone_seconds{};  // by the bits of the size less one
  for (size_t i = 0; i < rows.count(); ++i) {
    const size_t size = rows[i].size;
    if (size == 0 || size > most) continue;
    lone_seconds[std::bit_width(size - 1)] += lone_call_seconds + seconds_per_byte * size;
  }
  size_t best = std::min(most, rows.longest());
  double best_seconds = thread_seconds_per_byte * best;
  double alone = 0;
  for (unsigned bits = std::bit_width(best - 1); size_t{1} << bits > short_row; --bits) {
    const size_t limit = size_t{1} << (bits - 1);
    alone += lone_seconds[bits];
    if (const double seconds = alone + thread_seconds_per_byte * limit; seconds < best_seconds) {
      best = limit;
      best_seconds = seconds;
    }
  }
  return best;
}

// Rows that are longer than this leave the batch.
size_t row_limit(const HashSpec& spec, const MessageList& rows, const Order& order,
                 const Route& route) {
  const Algorithm& algorithm = spec.algorithm();
  const bool tree = algorithm.hash->tree != nullptr;
  if (!route.on_gpu()) return tree ? huge_row : SIZE_MAX;
  const size_t most = longest_possible(spec, rows, order);
  // Alone, a row must be no slower, and must not block a caller who asked not to be blocked.
  const bool may_gain =
      (tree || settings().policy != Policy::gpu) && (!order.async || (tree && !spec.is_hmac()));
  return may_gain && rows.longest() > short_row ? quickest_limit(algorithm, rows, most) : most;
}

void hash_alone(const HashSpec& spec, const Input& row, const Output& out, const Order& order) {
  if (!spec.is_hmac())
    return hash_message(spec.algorithm(), row, out,
                        spec.algorithm().hash->tree != nullptr ? order : blocking(order));
  Hasher inner(spec.algorithm());
  inner.update(spec.inner_key());
  inner.update(row, order);
  write_from_host(out, blocking(order), [&](uint8_t* mac) {
    inner.finish({mac, out.size});
    OpenSslHash scratch;
    spec.outer_hash(mac, scratch);
  });
}

// Long rows are empty in the batch, and then overwrite what that gave.
void hash_apart(const HashSpec& spec, const MessageList& rows, size_t limit, const Output& out,
                const Order& order) {
  std::vector<gpucrypt_message> kept(rows.count());
  std::vector<size_t> alone;
  for (size_t i = 0; i < rows.count(); ++i) {
    if (rows[i].size > limit) {
      alone.push_back(i);
    } else {
      kept[i] = {rows[i].data, rows[i].size};
    }
  }
  if (alone.size() != rows.count()) {
    const MessageList batch(kept.data(), kept.size());
    MessageListWork work(spec, batch, out);
    work.route(order).run(work);
  }
  const size_t size = spec.output_size();
  const TreeHash* tree = spec.algorithm().hash->tree;
  const bool may_overlap = tree != nullptr && !spec.is_hmac() && alone.size() > 1;
  std::vector<WholeMessage> on_gpu;
  for (const size_t i : alone) {
    const WholeMessage message = {rows[i], out.slice(i * size, size)};
    if (may_overlap && !message.in.on_host()) {
      on_gpu.push_back(message);
    } else {
      hash_alone(spec, message.in, message.digest, order);
    }
  }
  if (!on_gpu.empty()) tree->digest_side_by_side(spec.algorithm(), on_gpu, order);
}

}  // namespace

void hash_message(const Algorithm& algorithm, const Input& in, const Output& digest,
                  const Order& order) {
  if (const TreeHash* tree = algorithm.hash->tree)
    return tree->digest(algorithm, in, digest, order);
  // The kernel gives only a digest of the usual size.
  if (order.async && digest.size == algorithm.digest_size)
    return hash_batch(HashSpec::digest(algorithm), MessageList(in), digest, order);
  Hasher hasher(algorithm);
  hasher.update(in, order);
  hasher.finish(digest, order);
}

void hash_batch(const HashSpec& spec, const MessageList& rows, const Output& out,
                const Order& order) {
  if (rows.count() == 0) return;
  rows.check_output(out);
  MessageListWork work(spec, rows, out);
  Route route = work.route(order);
  const size_t limit = row_limit(spec, rows, order, route);
  if (rows.longest() <= limit) return route.run(work);
  hash_apart(spec, rows, limit, out, order);
}

}  // namespace gpucrypt
