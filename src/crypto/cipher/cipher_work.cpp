#include "src/crypto/cipher/cipher_work.h"

#include "kernels/utility/utility.h"
#include "src/crypto/cipher/cpu_cipher.h"
#include "src/runtime/memory/copy.h"
#include "src/transfer/grid.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

using kernels::unit_size;
using kernels::warp_size;

// Bounds the scratch for chained decryption in place.
constexpr unsigned most_runs = 16384;

bool is_chained(const CipherMode& mode) { return mode.feedback == Feedback::ciphertext; }

bool maps_host(const transfer::Slot& slot) {
  return slot.gpu().method().slot_path() == transfer::Path::mapped_slot;
}

// Each run of chained decryption reads one more unit, which over the bus is worth avoiding for as
// long as enough runs remain to keep the bus busy.
unsigned count_runs(size_t size, unsigned warps, bool over_the_bus) {
  constexpr size_t fewest_runs = 512;
  constexpr size_t long_run = 2 * kib;
  const size_t most =
      std::min<size_t>({warps, most_runs, kernels::divide_up<size_t>(size, warp_size * unit_size)});
  return over_the_bus ? std::min(most, std::max(fewest_runs, size / long_run)) : most;
}

transfer::Grid plan_grid(const transfer::Slot& slot, const CipherKey& key, size_t size) {
  const kernels::Kernel& kernel = *key.kernel();
  const size_t step = std::max(inner_block_size(key.algorithm()), unit_size);
  if (const auto paced = paced_teams(slot, kernel, size, step)) return *paced;
  const uint64_t threads = kernels::divide_up(size, step);
  const unsigned blocks = key.expanded().has_secret_tables()
                              ? blocks_for(slot, kernel, threads)
                              : spread_blocks_for(slot, kernel, threads);
  return {blocks, slot.variant_of(kernel).threads};
}

class CipherTask final : public transfer::Task {
 public:
  CipherTask(const CipherKey& key, const Position& position, const Input& in, const Output& out,
             bool staged, bool is_sample)
      : key_(key), position_(position), in_(in), out_(out), is_sample_(is_sample) {
    payload = out.size;
    slot_bytes = staged ? 2 * payload : 0;
    if (is_chained(key.algorithm().mode) && in.data == out.data && in.place != Place::ordinary) {
      slot_bytes += std::min<size_t>(payload / warp_size, most_runs * unit_size);
    }
  }

  void enqueue(transfer::Slot& slot) override {
    const uint32_t skip = position_.used;
    if (sends_keystream_alone(slot)) {
      const auto made = slot.result<uint8_t>(skip + payload);
      bulk_ = slot.use().bulk;
      keystream_ = made.host + skip;
      return launch_cipher(slot, key_, position_, {nullptr, made.device + skip, payload, skip});
    }
    const auto [in, out] = slot.through(in_, out_, skip);
    launch_cipher(
        slot, key_, position_, {in, out, payload, skip},
        {.in_place = in == out || is_sample_, .over_the_bus = in_.on_host() && maps_host(slot)});
  }

  void collect() override {
    if (keystream_ != nullptr)
      (bulk_ ? xor_in_bulk : xor_bytes)(in_.data, keystream_, out_.data, payload);
  }

  void run_on_cpu() override {
    if (in_.data == nullptr) std::memset(out_.data, 0, payload);
    CpuCipher::make(key_, position_)
        ->crypt(in_.data == nullptr ? out_.data : in_.data, out_.data, payload);
  }

 private:
  // Where the CPU would copy the data in and out anyway, one pass of XOR is half the work, and the
  // bus carries half as much.
  bool sends_keystream_alone(const transfer::Slot& slot) const {
    return key_.algorithm().mode.has_counter() && !is_sample_ && in_.data != nullptr &&
           in_.on_host() && out_.place == Place::ordinary && maps_host(slot);
  }

  const CipherKey& key_;
  Secret<Position> position_;
  Input in_;
  Output out_;
  bool is_sample_;
  bool bulk_ = false;
  const uint8_t* keystream_ = nullptr;
};

}  // namespace

void launch_cipher(transfer::Slot& slot, const CipherKey& key, const Position& position,
                   const kernels::Span& span, const ChainedInput& input) {
  const Algorithm& algorithm = key.algorithm();
  const kernels::Kernel& kernel = *key.kernel();
  Secret<kernels::CipherParams> params;
  params.span = span;
  std::memcpy(reinterpret_cast<uint8_t*>(&params.iv + 1) - algorithm.iv_size, position.iv.data(),
              algorithm.iv_size);

  const auto [blocks, team] = plan_grid(slot, key, span.size);
  key.expanded().load(slot, params.key, blocks == 1);
  params.team = team;
  const unsigned warps = params.runs =
      count_runs(span.size, blocks * team / warp_size, input.over_the_bus);
  if (is_chained(algorithm.mode) && input.in_place && span.size > warp_size * unit_size) {
    auto* boundaries = slot.scratch<kernels::Unit>(warps);
    slot.launch(kernels::save_boundaries, blocks_for(slot, kernels::save_boundaries, warps),
                kernels::BoundaryParams{span, boundaries, warps});
    params.boundaries = boundaries;
  }
  slot.launch(kernel, blocks, params);
}

CipherWork::CipherWork(const CipherKey& key, const Position& start, const Input& in,
                       const Output& out)
    : key_(key), position_(start), in_(in), out_(out) {
  payload = out.size;
  memory_kinds.add(in, start.used).add(out, start.used);
  scatters_over_bus = is_chained(key.algorithm().mode) && in.on_host() && out.on_host();
  key.expanded();
}

std::unique_ptr<transfer::Task> CipherWork::next(const transfer::Budget& budget) {
  const size_t left = payload - done_;
  if (left == 0) return nullptr;
  const size_t size = left <= budget.bytes ? left : budget.bytes - position_.used;
  const Input in = in_.slice(done_, size);
  auto task = std::make_unique<CipherTask>(key_, position_, in, out_.slice(done_, size),
                                           budget.staged, is_sample_);
  done_ += size;
  const Algorithm& algorithm = key_.algorithm();
  if (algorithm.mode.has_counter()) {
    advance(algorithm.mode, position_, size);
  } else if (is_chained(algorithm.mode) && done_ != payload) {
    copy_bytes(in.from(size - algorithm.iv_size), {position_.iv.data(), algorithm.iv_size});
  }
  return task;
}

std::vector<uint8_t> CipherWork::known_answer(const Runner& run) const {
  const CipherKey key = key_.sample();
  const std::vector<uint8_t> in = transfer::sample_bytes(1104);
  std::vector<uint8_t> out(in.size());
  Position start;
  start.iv.fill(0xfe);
  CipherWork sample(key, start, {in.data(), in.size()}, {out.data(), out.size()});
  sample.is_sample_ = true;
  run(sample);
  return out;
}

}  // namespace gpucrypt
