#include "src/crypto/batch/check.h"

#include <algorithm>

#include "src/crypto/batch/per_item.h"

namespace gpucrypt {
namespace {

// So many items stay in the fastest cache while each field goes over them.
constexpr size_t stretch = 128;

bool are_same(const BatchField& a, const BatchField& b, size_t first, size_t end) {
  for (size_t i = first; i < end; ++i) {
    if (a.data(i) != b.data(i)) return false;
  }
  return true;
}

struct Extent {
  uintptr_t begin;
  uintptr_t end;
  size_t item;

  bool is_empty() const { return begin == end; }
};

Extent extent_of(const BatchField& field, size_t item) {
  const uintptr_t begin = address_of(field.data(item));
  return {begin, begin + field.size(item), item};
}

void refuse_overlap(const BatchField& field, size_t item, const std::string& other) {
  for_each_item(item, item + 1, field.count(), [&](size_t /*item*/) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "{} overlaps {}", field.name(), other);
  });
}

void keep_apart(const BatchField& field, const Input& other, const char* what) {
  if (!overlap(field.address_range(), other)) return;
  for (size_t i = 0; i < field.count(); ++i) {
    if (overlap(field[i], other)) refuse_overlap(field, i, what);
  }
}

// A written field beside another.
struct Pair {
  const BatchField& written;
  const BatchField& other;
  bool may_be_same;

  // For two buffers that overlap. Throws unless they may.
  [[gnu::noinline]] void judge(const Extent& ours, const Extent& theirs) const {
    if (ours.item != theirs.item)
      return refuse_overlap(written, ours.item, text("{} of item {}", other.name(), theirs.item));
    if (other.use() == BatchField::Use::copied || (may_be_same && ours.begin == theirs.begin))
      return;
    refuse_overlap(written, ours.item,
                   text("{}{}", other.name(), may_be_same ? " without being the same" : ""));
  }

  // Settles the matter if each item's two buffers lie above those of the item before.
  bool check_in_turns() const {
    uintptr_t reach = 0;
    for (size_t i = 0; i < written.count(); ++i) {
      const Extent ours = extent_of(written, i);
      const Extent theirs = extent_of(other, i);
      if (ours.is_empty() || theirs.is_empty()) {
        const Extent& only = ours.is_empty() ? theirs : ours;
        if (only.is_empty()) continue;
        if (only.begin < reach) return false;
        reach = only.end;
      } else {
        if (std::min(ours.begin, theirs.begin) < reach) return false;
        if (ours.begin < theirs.end && theirs.begin < ours.end) judge(ours, theirs);
        reach = std::max(ours.end, theirs.end);
      }
    }
    return true;
  }

  void check_by_search(std::span<const Extent> sorted) const {
    for (size_t i = 0; i < other.count(); ++i) {
      const Extent theirs = extent_of(other, i);
      if (theirs.is_empty()) continue;
      auto ours = std::partition_point(sorted.begin(), sorted.end(), [&](const Extent& extent) {
        return extent.end <= theirs.begin;
      });
      for (; ours != sorted.end() && ours->begin < theirs.end; ++ours) judge(*ours, theirs);
    }
  }
};

// Throws unless they are apart.
std::vector<Extent> sorted_extents(const BatchField& written) {
  std::vector<Extent> sorted;
  sorted.reserve(written.count());
  for (size_t i = 0; i < written.count(); ++i) {
    if (written.size(i) != 0) sorted.push_back(extent_of(written, i));
  }
  if (written.ascends()) return sorted;
  std::sort(sorted.begin(), sorted.end(),
            [](const Extent& a, const Extent& b) { return a.begin < b.begin; });
  for (size_t i = 1; i < sorted.size(); ++i) {
    if (sorted[i].begin < sorted[i - 1].end)
      refuse_overlap(written, sorted[i].item,
                     text("{} of item {}", written.name(), sorted[i - 1].item));
  }
  return sorted;
}

void check_written(const BatchField& written, std::span<const BatchField> fields, bool in_place) {
  std::vector<Extent> sorted;
  if (!written.ascends()) sorted = sorted_extents(written);
  for (const BatchField& other : fields.subspan(in_place ? 1 : 0)) {
    const bool is_done = other.use() == BatchField::Use::written && &other <= &written;
    if (is_done || !overlap(written.address_range(), other.address_range())) continue;
    const Pair pair{written, other, &other == &fields[0] && &written == &fields[1]};
    if (pair.check_in_turns()) continue;
    if (sorted.empty()) sorted = sorted_extents(written);
    pair.check_by_search(sorted);
  }
}

}  // namespace

void check_items(std::span<BatchField> fields, const Input& array,
                 const std::function<void(size_t, size_t)>& check_sizes) {
  const size_t count = fields[0].count();
  const size_t step = fields.size() > 1 ? stretch : count;
  bool in_place = fields.size() > 1;
  for (size_t first = 0; first < count; first += step) {
    const size_t end = std::min(count, first + step);
    if (check_sizes) check_sizes(first, end);
    fields[0].locate_and_measure(first, end);
    for (BatchField& field : fields.subspan(1)) field.locate(first, end);
    in_place = in_place && are_same(fields[0], fields[1], first, end);
  }
  for (const BatchField& field : fields) {
    if (field.use() != BatchField::Use::written) continue;
    keep_apart(field, array, "the batch's array");
    check_written(field, fields, in_place);
  }
}

void check_results(std::span<const BatchField> fields, const Input& array, const Input& results,
                   const char* what) {
  if (overlap(array, results)) fail(GPUCRYPT_ERROR_ARGUMENT, "the batch's array overlaps {}", what);
  for (const BatchField& field : fields) keep_apart(field, results, what);
}

}  // namespace gpucrypt
