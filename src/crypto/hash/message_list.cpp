#include "src/crypto/hash/message_list.h"

#include <algorithm>
#include <bit>

#include "src/crypto/batch/per_item.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/memory/locate.h"

namespace gpucrypt {
namespace {

static_assert(sizeof(gpucrypt_message) == sizeof(kernels::Message) &&
              offsetof(gpucrypt_message, size) == offsetof(kernels::Message, size));

// MessageList of one size, back to back, need no list. Sizes that could overflow are left to other
// checks.
constexpr size_t longest_even_row = PTRDIFF_MAX / GPUCRYPT_MAX_BATCH;

// Reading the list is all that the host does for such a batch, while the GPU waits. A core reads
// faster from several places at once, and with few branches.
bool are_even(const gpucrypt_message* messages, size_t count) {
  using Pair = uint64_t __attribute__((vector_size(16)));
  constexpr size_t parts = 8;
  const size_t size = messages[0].size;
  // Parts a multiple of 4 KiB apart would compete for one set of the cache.
  const size_t part = count / parts - (count / parts % 256 == 0 && count >= parts ? 20 : 0);
  const auto error_at = [messages](size_t i, Pair expected) {
    return std::bit_cast<Pair>(messages[i]) ^ expected;
  };
  const auto is_zero = [](Pair error) { return (error[0] | error[1]) == 0; };
  const Pair first = {address_of(messages[0].in), size};
  const Pair to_next_part = {part * size, 0};
  for (size_t i = 0; i < part; ++i) {
    Pair expected = first + Pair{i * size, 0};
    Pair error = {};
#pragma GCC unroll 8
    for (size_t n = 0; n < parts; ++n, expected += to_next_part)
      error |= error_at(n * part + i, expected);
    if (!is_zero(error)) return false;
  }
  for (size_t i = parts * part; i < count; ++i) {
    if (!is_zero(error_at(i, first + Pair{i * size, 0}))) return false;
  }
  return size <= longest_even_row;
}

bool are_even(const uint64_t* offsets, size_t count) {
  const uint64_t size = offsets[1] - offsets[0];
  uint64_t expected = offsets[0];
  for (size_t i = 0; i <= count; ++i, expected += size) {
    if (offsets[i] != expected) return false;
  }
  return size <= longest_even_row && offsets[count] >= offsets[0];
}

struct Survey {
  uintptr_t begin = UINTPTR_MAX;
  uintptr_t end = 0;
  size_t total = 0;
  size_t longest = 0;
};

Survey survey(const gpucrypt_message* messages, size_t count) {
  Survey found;
  for (size_t i = 0; i < count; ++i) {
    const auto [in, size] = messages[i];
    if (size == 0) continue;
    found.begin = std::min(found.begin, address_of(in));
    found.end = std::max(found.end, std::max(address_of(in), address_of(in) + size));
    found.total += size;
    found.longest = std::max(found.longest, size);
  }
  return found;
}

// The surveyed range, if it is within one pinned or GPU allocation.
std::optional<Input> one_allocation(const Survey& rows) {
  if (rows.longest == 0) return Input{};
  const auto* first = reinterpret_cast<const uint8_t*>(rows.begin);
  const device::Location found = locate_address(first);
  const size_t size = rows.end - rows.begin;
  if (found.place == Place::ordinary || rows.longest > size ||
      size > found.size - (first - found.begin)) {
    return std::nullopt;
  }
  return Input{first, size, found.place, found.device};
}

std::vector<Input> locate_each(const gpucrypt_message* messages, size_t count) {
  Locator locator;
  std::vector<Input> located;
  located.reserve(count);
  for_each_item(0, count, count, [&](size_t i) {
    located.push_back(locator.input(messages[i].in, messages[i].size, "the input"));
  });
  return located;
}

}  // namespace

MessageList::MessageList(const Input& only_row)
    : count_(1), total_(only_row.size), longest_(only_row.size) {
  set_address_range(only_row);
}

MessageList::MessageList(std::vector<Input> located) : count_(located.size()) {
  adopt(std::move(located));
}

MessageList::MessageList(const gpucrypt_message* messages, size_t count) : count_(count) {
  if (count == 0) return;
  const bool even = are_even(messages, count);
  const uintptr_t first = address_of(messages[0].in);
  const size_t size = messages[0].size;
  const Survey found =
      even ? Survey{first, first + count * size, count * size, size} : survey(messages, count);
  const std::optional<Input> hull = one_allocation(found);
  if (!hull) {
    adopt(locate_each(messages, count));
    return;
  }
  if (!even) messages_ = messages;
  total_ = found.total;
  longest_ = found.longest;
  set_address_range(*hull);
}

MessageList::MessageList(const void* base, const uint64_t* offsets, size_t count) : count_(count) {
  if (count == 0) return;
  longest_ = offsets[1] - offsets[0];
  if (!are_even(offsets, count)) {
    offsets_ = offsets;
    size_t longest = 0;
    for (size_t i = 0; i < count; ++i) {
      if (offsets[i + 1] < offsets[i]) {
        fail(GPUCRYPT_ERROR_ARGUMENT, "row {} ends at offset {}, before its start at {}", i,
             offsets[i + 1], offsets[i]);
      }
      longest = std::max<size_t>(longest, offsets[i + 1] - offsets[i]);
    }
    longest_ = longest;
  }
  total_ = offsets[count] - offsets[0];
  if (total_ != 0)
    set_address_range(Locator().input(base, offsets[count], "the input").from(offsets[0]));
}

void MessageList::set_address_range(const Input& hull) {
  address_range_ = hull;
  memory_kinds_.add(hull);
}

void MessageList::adopt(std::vector<Input> located) {
  located_ = std::move(located);
  for (const Input& row : located_) {
    memory_kinds_.add(row);
    total_ += row.size;
    longest_ = std::max(longest_, row.size);
  }
}

bool MessageList::overlaps(const Input& other) const {
  if (located_.empty() && !overlap(address_range_, other)) return false;
  for (size_t i = 0; i < count_; ++i) {
    if (overlap((*this)[i], other)) return true;
  }
  return false;
}

size_t MessageList::listing_size() const {
  if (!is_one_buffer()) return sizeof(kernels::Message);
  return offsets_ != nullptr ? sizeof *offsets_ : 0;
}

size_t MessageList::staging_slack(size_t row_size) const {
  return is_one_buffer() ? 0 : transfer::Arena::slack(row_size);
}

kernels::Rows MessageList::for_kernel(transfer::Slot& slot, size_t first, size_t count,
                                      bool staged) const {
  kernels::Rows rows{};
  rows.count = count;
  if (!is_one_buffer()) {
    const auto list = slot.stage<kernels::Message>(count);
    rows.messages = list.device;
    if (messages_ != nullptr && (!staged || !address_range_.on_host())) {
      std::memcpy(list.host, messages_ + first, count * sizeof *messages_);
      return rows;
    }
    for (size_t i = 0; i < count; ++i) {
      const Input row = (*this)[first + i];
      list.host[i] = {slot.input(row), row.size};
    }
  } else if (offsets_ == nullptr) {
    rows.base = slot.input(address_range_.slice(first * longest_, count * longest_));
    rows.row_size = longest_;
  } else {
    const uint64_t* offsets = offsets_ + first;
    const auto list = slot.stage<uint64_t>(count + 1);
    std::copy_n(offsets, count + 1, list.host);
    rows.offsets = list.device;
    rows.base =
        slot.input(address_range_.slice(offsets[0] - offsets_[0], offsets[count] - offsets[0]));
    rows.first_offset = offsets[0];
  }
  return rows;
}

}  // namespace gpucrypt
