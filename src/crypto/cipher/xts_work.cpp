#include "src/crypto/cipher/xts_work.h"

#include <openssl/proverr.h>

#include "src/crypto/cipher/cpu_cipher.h"
#include "src/transfer/grid.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

using kernels::unit_size;

struct Sectors {
  const CipherKey& key;
  Iv first;
  size_t sector_size;
  Input in;
  Output out;

  size_t count() const { return in.size / sector_size; }
  size_t segments() const { return count() * kernels::xts_segments(sector_size); }

  Iv iv_of(uint64_t sector) const {
    uint64_t number = 0;
    std::memcpy(&number, first.data(), sizeof number);
    number += sector;
    Iv iv = first;
    std::memcpy(iv.data(), &number, sizeof number);
    return iv;
  }

  Sectors slice(size_t sector, size_t sectors) const {
    const size_t offset = sector * sector_size;
    const size_t size = sectors * sector_size;
    return {key, iv_of(sector), sector_size, in.slice(offset, size), out.slice(offset, size)};
  }
};

transfer::Grid plan_grid(const transfer::Slot& slot, const Sectors& sectors) {
  const kernels::Kernel& kernel = *sectors.key.kernel();
  // Sectors that leave some of a warp's lanes idle need all the warps to fill the bus.
  if (sectors.sector_size % (kernels::warp_size * unit_size) == 0) {
    if (const auto paced = paced_teams(slot, kernel, sectors.in.size, unit_size)) return *paced;
  }
  return {spread_blocks_for(slot, kernel, sectors.segments() * kernels::warp_size),
          slot.variant_of(kernel).threads};
}

class XtsTask final : public transfer::Task {
 public:
  XtsTask(const Sectors& sectors, bool staged) : sectors_(sectors) {
    payload = sectors.in.size;
    slot_bytes = (staged ? payload * (sectors.in.on_host() + sectors.out.on_host()) : 0) +
                 sectors.segments() * unit_size;
  }

  void enqueue(transfer::Slot& slot) override {
    Secret<kernels::XtsParams> params;
    sectors_.key.expanded().load(slot, params.key);
    sectors_.key.expanded_second().load(slot, params.tweak_key);
    std::tie(params.in, params.out) = slot.through(sectors_.in, sectors_.out);
    std::memcpy(&params.first_sector, sectors_.first.data(), unit_size);
    params.sector_size = sectors_.sector_size;
    params.sectors = sectors_.count();
    params.tweaks = slot.scratch<kernels::Unit>(sectors_.segments());
    const auto [blocks, team] = plan_grid(slot, sectors_);
    params.team = team;
    params.direction = sectors_.key.direction();
    slot.launch(*sectors_.key.kernel(), blocks, params);
  }

  void run_on_cpu() override {
    const auto cipher = CpuCipher::make(sectors_.key, {});
    for (size_t i = 0; i < sectors_.count(); ++i) {
      const Sectors one = sectors_.slice(i, 1);
      cipher->seek({one.first});
      cipher->crypt(one.in.data, one.out.data, one.sector_size);
    }
  }

 private:
  Sectors sectors_;
};

class XtsWork final : public transfer::Work {
 public:
  explicit XtsWork(const Sectors& sectors) : sectors_(sectors) {
    payload = sectors.in.size;
    memory_kinds.add(sectors.in).add(sectors.out);
    sectors.key.expanded();
    sectors.key.expanded_second();
  }

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override {
    if (done_ == sectors_.count()) return nullptr;
    const size_t most_tweaks = std::min(4 * mib, settings().memory_limit / 8) / unit_size;
    const size_t fitting = std::min(budget.bytes / sectors_.sector_size,
                                    most_tweaks / kernels::xts_segments(sectors_.sector_size));
    const size_t count = std::clamp<size_t>(fitting, 1, sectors_.count() - done_);
    done_ += count;
    return std::make_unique<XtsTask>(sectors_.slice(done_ - count, count), budget.staged);
  }

  const kernels::Kernel& kernel() const override { return *sectors_.key.kernel(); }

  std::vector<uint8_t> known_answer(const Runner& run) const override {
    // Two segments and stolen ciphertext.
    constexpr size_t sector_size = 4200;
    const CipherKey key = sectors_.key.sample();
    const std::vector<uint8_t> in = transfer::sample_bytes(2 * sector_size);
    std::vector<uint8_t> out(in.size());
    XtsWork sample({key, {7}, sector_size, {in.data(), in.size()}, {out.data(), out.size()}});
    run(sample);
    return out;
  }

 private:
  Sectors sectors_;
  size_t done_ = 0;
};

}  // namespace

void check_xts_unit(size_t size) {
  if (size >= shortest_xts_unit && size <= longest_xts_unit) return;
  refuse(
      size > longest_xts_unit ? PROV_R_XTS_DATA_UNIT_IS_TOO_LARGE : PROV_R_CIPHER_OPERATION_FAILED,
      GPUCRYPT_ERROR_LENGTH, "an XTS data unit has 16 bytes to 16 MiB, not {} bytes", size);
}

void run_xts(Route& route, const CipherKey& key, const Iv& first, size_t sector_size,
             const Input& in, const Output& out) {
  XtsWork work({key, first, sector_size, in, out});
  route.run(work);
}

}  // namespace gpucrypt
