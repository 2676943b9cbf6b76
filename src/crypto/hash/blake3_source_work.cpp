#include "src/crypto/hash/blake3_source_work.h"

#include "src/crypto/hash/blake3_work.h"

namespace gpucrypt {
namespace {

using kernels::Blake3Chain;

constexpr size_t tile_size = kernels::blake3_tile_size;

class SourceTask final : public transfer::Task {
 public:
  SourceTask(const kernels::Blake3Mode& mode, const HashSource& source, uint64_t offset,
             uint64_t first_tile, std::span<Blake3Chain> chains)
      : mode_(mode), source_(source), offset_(offset), first_tile_(first_tile), chains_(chains) {
    payload = chains.size() * tile_size;
    slot_bytes = payload + chains.size_bytes();
  }

  void enqueue(transfer::Slot& slot) override {
    // The kernel's scattered reads would get only half of the bus's speed.
    const transfer::Shared<uint8_t> in = slot.stage_on_gpu<uint8_t>(payload);
    source_(offset_, in.host, payload);
    uint8_t* out = slot.output({reinterpret_cast<uint8_t*>(chains_.data()), chains_.size_bytes()});
    slot.launch(kernels::blake3_kernels.tiles, chains_.size(),
                kernels::Blake3Params{in.device, payload, first_tile_, out, 0, mode_});
  }

  void run_on_cpu() override {
    size_t done = 0;
    read_in_pieces(
        source_, offset_, offset_ + payload, tile_size, [&](const uint8_t* tile, size_t size) {
          chains_[done] = kernels::blake3_tile_on_host(mode_, tile, size, first_tile_ + done);
          ++done;
        });
  }

 private:
  const kernels::Blake3Mode& mode_;
  const HashSource& source_;
  uint64_t offset_;
  uint64_t first_tile_;
  std::span<Blake3Chain> chains_;
};

}  // namespace

Blake3SourceWork::Blake3SourceWork(const kernels::Blake3Mode& mode, const HashSource& source,
                                   uint64_t offset, uint64_t first_tile,
                                   std::span<Blake3Chain> chains)
    : mode_(mode), source_(source), offset_(offset), tile_(first_tile), chains_(chains) {
  payload = chains.size() * tile_size;
  memory_kinds.ordinary = true;
}

std::unique_ptr<transfer::Task> Blake3SourceWork::next(const transfer::Budget& budget) {
  if (chains_.empty()) return nullptr;
  const size_t tiles = std::clamp<size_t>(budget.bytes / tile_size, 1, chains_.size());
  auto task = std::make_unique<SourceTask>(mode_, source_, offset_, tile_, chains_.first(tiles));
  offset_ += task->payload;
  tile_ += tiles;
  chains_ = chains_.subspan(tiles);
  return task;
}

std::vector<uint8_t> Blake3SourceWork::known_answer(const Runner& run) const {
  return blake3_known_answer(run);
}

}  // namespace gpucrypt
