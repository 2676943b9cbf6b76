#include "src/runtime/routing/probe.h"

#include <cstring>
#include <utility>

#include "kernels/utility/utility.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/settings/settings.h"
#include "src/transfer/grid.h"
#include "src/transfer/pipeline.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

class ProbeTask final : public transfer::Task {
 public:
  ProbeTask(const Input& in, const Output& out, bool staged) : in_(in), out_(out) {
    payload = in.size;
    slot_bytes = staged ? 2 * in.size : 0;
  }

  void enqueue(transfer::Slot& slot) override {
    const auto [in, out] = slot.through(in_, out_);
    const unsigned blocks = blocks_for(slot, kernels::copy_span,
                                       threads_at_once(slot, payload, 2 * kernels::unit_size));
    slot.launch(kernels::copy_span, blocks, kernels::Span{in, out, payload, 0});
  }

  void run_on_cpu() override { std::memmove(out_.data, in_.data, payload); }

 private:
  Input in_;
  Output out_;
};

class ProbeWork final : public transfer::Work {
 public:
  ProbeWork(const Input& in, const Output& out) : in_(in), out_(out) {
    payload = in.size;
    memory_kinds.add(in).add(out);
  }

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override {
    const size_t size = std::min(budget.bytes, payload - done_);
    if (size == 0) return nullptr;
    const size_t offset = std::exchange(done_, done_ + size);
    return std::make_unique<ProbeTask>(in_.slice(offset, size), out_.slice(offset, size),
                                       budget.staged);
  }

  const kernels::Kernel& kernel() const override { return kernels::copy_span; }

  std::vector<uint8_t> known_answer(const Runner& run) const override {
    const std::vector<uint8_t> in = transfer::sample_bytes(1000);
    std::vector<uint8_t> out(in.size());
    ProbeWork sample({in.data(), in.size()}, {out.data(), out.size()});
    run(sample);
    return out;
  }

 private:
  Input in_;
  Output out_;
  size_t done_ = 0;
};

}  // namespace

void run_probe(const Input& in, const Output& out, const Order& order) {
  ProbeWork work(in, out);
  const auto resources = current_resources();
  transfer::Pipeline(*resources, work, {order, settings().threads, false}).finish();
}

}  // namespace gpucrypt
