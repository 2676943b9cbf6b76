#include "src/crypto/hash/message_list.h"

#include <algorithm>
#include <bit>

#include "src/crypto/batch/check.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/memory/locate.h"

namespace gpucrypt {
namespace {

static_assert(sizeof(gpucrypt_message) == sizeof(kernels::Message) &&
              offsetof(gpucrypt_message, size) == offsetof(kernels::Message, size));

// Messages of one size, back to back, need no list. Sizes that could overflow are left to other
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
  // With no branch in it, this loop is as quick wherever the compiler puts it.
  uint64_t error = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; ++i) error |= (offsets[i + 1] - offsets[i]) ^ size;
  return error == 0 && size <= longest_even_row && offsets[count] >= offsets[0];
}

// The messages as one buffer, if they are even and within one pinned or GPU allocation.
std::optional<Input> as_one_buffer(const gpucrypt_message* messages, size_t count) {
  if (!are_even(messages, count)) return std::nullopt;
  const size_t size = count * messages[0].size;
  if (size == 0) return Input{};
  const auto* first = static_cast<const uint8_t*>(messages[0].in);
  const device::Location found = locate_address(first);
  if (found.place == Place::ordinary || !holds(found, first, size)) return std::nullopt;
  return Input{first, size, found.place, found.device};
}

}  // namespace

MessageList::MessageList(const Input& only_row)
    : count_(1), total_(only_row.size), longest_(only_row.size) {
  set_address_range(only_row);
}

MessageList::MessageList(const gpucrypt_message* messages, size_t count)
    : count_(count), array_(array_of(std::span(messages, count))) {
  if (count == 0) return;
  if (const std::optional<Input> all = as_one_buffer(messages, count)) {
    total_ = all->size;
    longest_ = messages[0].size;
    set_address_range(*all);
    return;
  }
  BatchField& field =
      listed_.emplace("the input", BatchField::Use::read, std::span(messages, count),
                      &gpucrypt_message::in, &gpucrypt_message::size);
  check_items({&field, 1}, array_);
  total_ = field.total();
  longest_ = field.longest();
  field.add_to(memory_kinds_);
}

MessageList::MessageList(const void* base, const uint64_t* offsets, size_t count) : count_(count) {
  if (count == 0) return;
  array_ = array_of(std::span(offsets, count + 1));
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

void MessageList::set_address_range(const Input& range) {
  address_range_ = range;
  memory_kinds_.add(range);
}

void MessageList::check_output(const Output& out) const {
  const bool in_place = count_ == 1 && (*this)[0].data == out.data;
  std::span<const BatchField> fields;
  if (listed_ && !in_place) fields = {&*listed_, 1};
  check_results(fields, array_, out, "the output");
  if (!in_place && overlap(address_range_, out))
    fail(GPUCRYPT_ERROR_ARGUMENT, "the input overlaps the output");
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
    if (!memory_kinds_.ordinary && !(staged && memory_kinds_.pinned)) {
      std::memcpy(list.host, array_.data + first * sizeof *list.host, count * sizeof *list.host);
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
