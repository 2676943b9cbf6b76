#include "src/crypto/batch/field.h"

#include "kernels/platform/unit.h"
#include "src/crypto/batch/per_item.h"

namespace gpucrypt {

template <bool Measuring>
void BatchField::locate_items(size_t first, size_t end) {
  for (size_t i = first; i < end; ++i) {
    i = ascends_ ? pass_like_items<Measuring, true>(i, end)
                 : pass_like_items<Measuring, false>(i, end);
    if (i == end) break;
    for_each_item(i, i + 1, count_, [this](size_t item) { take(item); });
    if constexpr (Measuring) {
      total_ += size(i);
      longest_ = std::max(longest_, size(i));
    }
  }
}

template void BatchField::locate_items<false>(size_t, size_t);
template void BatchField::locate_items<true>(size_t, size_t);

// Most buffers lie in the same allocation as the one before, and only stretch the range. Returns
// the first item that does more, or `end`.
template <bool Measuring, bool Ascending>
size_t BatchField::pass_like_items(size_t first, size_t end) {
  const device::Location known = locator_.latest_in(place_);
  const uintptr_t limit = address_of(known.begin) + known.size;
  uintptr_t floor = std::max(address_of(known.begin), Ascending ? end_ : begin_);
  uintptr_t reach = end_;
  uintptr_t bits = address_bits_;
  size_t total = total_;
  size_t longest = longest_;
  const size_t stride = stride_;
  const uint8_t* next = addresses_ + first * stride;
  size_t i = first;
  for (; i < end; ++i, next += stride) {
    const size_t length = size(i);
    if (length == 0) continue;
    const auto address = read<uintptr_t>(next);
    const uintptr_t after = address + length;
    if (after < address || after > limit) break;
    if (address < floor) [[unlikely]] {
      if (Ascending || address < address_of(known.begin)) break;
      floor = address;
    }
    bits |= address;
    reach = Ascending ? floor = after : std::max(reach, after);
    if constexpr (Measuring) {
      total += length;
      longest = std::max(longest, length);
    }
  }
  if (!Ascending) begin_ = std::min(begin_, floor);
  end_ = reach;
  address_bits_ = bits;
  total_ = total;
  longest_ = longest;
  return i;
}

void BatchField::take(size_t item) {
  const Input found = locator_.input(data(item), size(item), name_);
  memory_kinds_.add(found);
  if (!found.on_host()) on_gpu_ = found;
  if (end_ != 0 && found.place != place_) earlier_.resize(item, static_cast<uint8_t>(place_));
  place_ = found.place;
  const uintptr_t address = address_of(found.data);
  address_bits_ |= address;
  ascends_ &= address >= end_;
  begin_ = std::min(begin_, address);
  end_ = std::max(end_, address + found.size);
}

void BatchField::add_to(MemoryKinds& memory_kinds) const {
  memory_kinds.add(on_gpu_);
  memory_kinds.ordinary |= memory_kinds_.ordinary;
  memory_kinds.pinned |= memory_kinds_.pinned;
  memory_kinds.misaligned_pinned |= memory_kinds_.pinned && address_bits_ % kernels::unit_size != 0;
}

}  // namespace gpucrypt
