// Cuts a batch between its items, into tasks that each fit a budget and a slot.
#pragma once

#include <optional>
#include <span>

#include "src/transfer/work.h"

namespace gpucrypt {

// What some items take.
struct ItemNeeds {
  size_t payload = 0;
  size_t slot_bytes = 0;
  size_t small_buffers = 0;  // the part of `slot_bytes` for keys and the like, which travel as one

  ItemNeeds operator+(const ItemNeeds& more) const {
    return {payload + more.payload, slot_bytes + more.slot_bytes,
            small_buffers + more.small_buffers};
  }
};

// The items of one task.
struct ItemRange {
  size_t first;
  size_t count;
  ItemNeeds needs;

  size_t end() const { return first + count; }
};

class BatchPacker {
 public:
  // The items that `skipped` lists, in order, are left out.
  explicit BatchPacker(size_t count, std::span<const uint32_t> skipped = {})
      : count_(count), skipped_(skipped) {
    pass_skipped();
  }

  bool is_done() const { return next_ == count_; }

  // At least one item, and as many as fit the budget and `room` bytes of a slot. `needs_of(i)`
  // gives an item's needs. `unstaged`, if the caller knows it, is what the whole batch needs when
  // nothing is staged: the GPU waits meanwhile, and no item is then looked at.
  template <class NeedsOf>
  [[gnu::flatten]] ItemRange take(const transfer::Budget& budget, size_t room,
                                  const std::optional<ItemNeeds>& unstaged, NeedsOf needs_of) {
    const auto fits = [most = budget.bytes, room](const ItemNeeds& needs) {
      return needs.payload <= most && needs.slot_bytes <= room;
    };
    const size_t first = next_;
    const size_t limit = skipped_.empty() ? count_ : skipped_.front();
    const bool all = limit - first == count_ && !budget.staged && unstaged && fits(*unstaged);
    ItemNeeds needs = all ? *unstaged : ItemNeeds{};
    size_t end = all ? limit : first;
    for (; end < limit; ++end) {
      const ItemNeeds more = needs + needs_of(end);
      if (!fits(more) && end != first) break;
      needs = more;
    }
    next_ = end;
    pass_skipped();
    return {first, end - first, needs};
  }

 private:
  void pass_skipped() {
    for (; !skipped_.empty() && skipped_.front() == next_; skipped_ = skipped_.subspan(1)) ++next_;
  }

  size_t count_;
  std::span<const uint32_t> skipped_;
  size_t next_ = 0;
};

}  // namespace gpucrypt
