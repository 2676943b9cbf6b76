// Many messages of one size, as the C API gives them: checked and located, but never listed.
#pragma once

#include <array>

#include "kernels/platform/pages.h"
#include "src/runtime/memory/locate.h"

namespace gpucrypt {

inline constexpr size_t most_pages = size_t{1} << 31;

// Rows of one size, a stride apart. An array that is only read is held in the same way.
struct PageArray {
  Output extent;  // from the first row to the end of the last; empty if there is no such array
  size_t size = 0;
  size_t stride = 0;

  bool exists() const { return extent.size != 0; }
  size_t rows() const { return exists() ? (extent.size - size) / stride + 1 : 0; }
  Output operator[](size_t row) const { return extent.slice(row * stride, size); }

  PageArray slice(size_t first, size_t count) const {
    if (!exists()) return {};
    return {extent.slice(first * stride, (count - 1) * stride + size), size, stride};
  }

  MemoryKinds memory_kinds() const {
    MemoryKinds kinds = MemoryKinds().add(extent);
    kinds.misaligned_pinned |= kinds.pinned && stride % kernels::unit_size != 0 && rows() > 1;
    return kinds;
  }
};

enum class PageJob { seal, open, digest };

struct PageSet {
  // There is at least one page. Throws if an array is null, out of bounds, or written while it
  // overlaps another. `digest_size` is for a hash.
  static PageSet check(const gpucrypt_pages& given, PageJob job, size_t digest_size = 0);

  size_t payload() const { return count * in.size; }

  // The side whose rows the index picks.
  const PageArray& plaintext() const { return job == PageJob::open ? out : in; }

  // Whether the array holds the pages themselves, and not a few bytes for each.
  bool is_bulk(const PageArray& array) const {
    return &array == &in || (&array == &out && job != PageJob::digest);
  }

  // Where the pages themselves are. GPU memory in any array decides the device.
  MemoryKinds bulk() const;

  // For order_for(): the small inputs in ordinary memory are copied, and all else are buffers.
  MemoryKinds buffers() const;
  MemoryKinds copied() const;

  // The side that an index picks from stays whole.
  PageSet slice(size_t first, size_t pages) const;

  // With `entries` as the index's address.
  kernels::PageIndex index_at(const void* entries) const {
    return {entries, static_cast<uint32_t>(index.size), plaintext().rows()};
  }

  std::array<const PageArray*, 7> arrays() const {
    return {&in, &out, &nonces, &tags, &aad, &verdicts, &index};
  }

  PageJob job;
  size_t count;
  PageArray in{};
  PageArray out{};
  PageArray nonces{};
  PageArray tags{};
  PageArray aad{};
  PageArray verdicts{};
  PageArray index{};
};

// What went wrong with a call's pages, as far as the host knows.
struct PageErrors {
  size_t wrong_tags = 0;
  bool bad_index = false;
};

}  // namespace gpucrypt
