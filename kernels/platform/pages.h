// The data of one launch, as many messages of one size. A kernel works out every address.
#pragma once

#include "kernels/platform/unit.h"

namespace gpucrypt::kernels {

struct Strided {
  GPUCRYPT_FN uint8_t* at(uint64_t row) const { return base + row * stride; }

  uint8_t* base;
  uint64_t stride;
};

// Says which row of the plaintext side each page is.
struct PageIndex {
  // A negative entry gives a row that is out of range.
  GPUCRYPT_FN uint64_t row_of(uint64_t page) const {
    if (entries == nullptr) return page;
    return entry_size == sizeof(int32_t) ? static_cast<const int32_t*>(entries)[page]
                                         : static_cast<const int64_t*>(entries)[page];
  }

  const void* entries;  // null keeps the pages in order
  uint32_t entry_size;
  uint64_t rows;
};

struct Pages {
  // Tells the caller how a page went.
  GPUCRYPT_FN void report(uint32_t page, bool in_range, bool right) const {
    if (verdicts != nullptr) verdicts[page] = in_range && right ? 1 : 0;
    if (!in_range) *bad_index = 1;
  }

  Strided in;
  Strided out;
  Strided nonces;
  Strided tags;
  Strided aad;
  uint8_t* verdicts;  // may be null
  PageIndex index;
  uint64_t size;
  uint64_t aad_size;
  uint32_t count;
  uint32_t* bad_index;   // is set to 1; needed only with an index
  uint32_t* wrong_tags;  // is added to; may be null
};

}  // namespace gpucrypt::kernels
