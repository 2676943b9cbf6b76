#include "src/crypto/hash/batch_work.h"

#include "src/crypto/hash/digest_memory.h"
#include "src/runtime/report/monitor.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {

class MessageListWork::Task final : public transfer::Task {
 public:
  Task(const MessageListWork& work, const ItemRange& items, bool staged)
      : spec_(work.spec_),
        rows_(work.rows_),
        out_(work.out_.slice(items.first * spec_.output_size(), items.count * spec_.output_size())),
        first_(items.first),
        count_(items.count),
        staged_(staged) {
    payload = items.needs.payload;
    slot_bytes = items.needs.slot_bytes;
  }

  void enqueue(transfer::Slot& slot) override {
    Secret<kernels::RowsParams> params;
    params.spec = spec_.for_kernel();
    if (const Input only = rows_[first_]; count_ == 1) {
      // Only a row that is alone may be hashed in place.
      std::tie(params.rows.base, params.out) = slot.through(only, out_);
      params.rows.row_size = only.size;
      params.rows.count = 1;
    } else {
      params.rows = rows_.for_kernel(slot, first_, count_, staged_);
      params.out = slot.output(out_);
    }
    // A block for each warp of rows: the device balances uneven ones as its blocks end.
    const kernels::Kernel& kernel = *spec_.algorithm().hash->function.rows;
    slot.launch<kernels::RowsParams>(kernel, kernels::divide_up<size_t>(count_, kernel.threads),
                                     params);
  }

  void run_on_cpu() override {
    OpenSslHash scratch;
    for (size_t i = 0; i < count_; ++i) {
      spec_.run_on_cpu(rows_[first_ + i], out_.data + i * spec_.output_size(), scratch);
    }
  }

 private:
  const HashSpec& spec_;
  const MessageList& rows_;
  Output out_;
  size_t first_;
  size_t count_;
  bool staged_;
};

MessageListWork::MessageListWork(const HashSpec& spec, const MessageList& rows, const Output& out)
    : spec_(spec), rows_(rows), out_(out), packer_(rows.count()) {
  payload = rows.total();
  memory_kinds = hash_memory_kinds(rows.memory_kinds(), out);
}

Route MessageListWork::route(const Order& order) const {
  size_t serial_bytes = rows_.longest();
  if (memory_kinds.ordinary) {
    // Only the rows that are in slots run side by side.
    const size_t in_flight = 2 * settings().threads * effective_buffer_size();
    serial_bytes = std::max(serial_bytes, payload / rows_.count() * (payload / in_flight));
  }
  return Route({.algorithm = spec_.algorithm(),
                .size = payload,
                .memory_kinds = memory_kinds,
                .order = order,
                .serial_bytes = serial_bytes,
                .suits_cpu_threads = rows_.count() > 1,
                .divisible = rows_.count() > 1});
}

std::unique_ptr<transfer::Task> MessageListWork::next(const transfer::Budget& budget) {
  if (packer_.is_done()) return nullptr;
  const size_t per_row =
      rows_.listing_size() + (is_staged(out_, budget.staged) ? spec_.output_size() : 0);
  const size_t room =
      budget.staged ? budget.bytes : std::min(32 * mib, settings().memory_limit / 4);
  const ItemRange items =
      packer_.take(budget, room, ItemNeeds{payload, rows_.count() * per_row}, [&](size_t i) {
        const Input row = rows_[i];
        const bool staged = budget.staged && row.on_host();
        return ItemNeeds{row.size,
                         per_row + (staged ? row.size + rows_.staging_slack(row.size) : 0)};
      });
  return std::make_unique<Task>(*this, items, budget.staged);
}

// HMACs take every path of the kernel. The rows fill more than a warp, at every alignment.
std::vector<uint8_t> MessageListWork::known_answer(const Runner& run) const {
  constexpr size_t count = 35;
  std::vector<uint64_t> offsets(count + 1);
  for (size_t i = 0; i < count; ++i) offsets[i + 1] = offsets[i] + (i + 1 < count ? 9 * i : 3100);
  const std::vector<uint8_t> in = transfer::sample_bytes(offsets.back());
  const HashSpec spec = HashSpec::hmac(spec_.algorithm(), {in.data(), 20});
  const MessageList rows(in.data(), offsets.data(), count);
  std::vector<uint8_t> out(count * spec.output_size());
  MessageListWork sample(spec, rows, {out.data(), out.size()});
  run(sample);
  return out;
}

}  // namespace gpucrypt
