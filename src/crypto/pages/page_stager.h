// Brings one task's arrays within a kernel's reach.
#pragma once

#include "src/base/secret.h"
#include "src/crypto/pages/page_set.h"
#include "src/transfer/staging/slot.h"

namespace gpucrypt {

// What a kernel takes if it can reach every array where it is.
kernels::Pages pages_in_place(const PageSet& pages);

class PageStager {
 public:
  // Packed rows start `offset` bytes after a multiple of 16.
  PageStager(const PageSet& pages, size_t offset) : pages_(pages), offset_(offset) {}

  // The most that a page takes from a slot. `staged` is as in transfer::Budget.
  static size_t room_for_page(const PageSet& pages, bool staged);

  kernels::Pages stage(transfer::Slot& slot);

  // Once the kernel has succeeded, copies out the rows that stage() had packed.
  void deliver() const;

 private:
  struct Packed {
    const PageArray* array;
    kernels::Strided rows;
  };

  bool is_in_reach(const transfer::Slot& slot, const PageArray& array) const;
  bool is_indexed(const PageArray& array) const;
  bool travels_whole(const PageArray& array) const;
  Output row_for(const PageArray& array, size_t page) const;
  kernels::Strided input(transfer::Slot& slot, const PageArray& array);
  kernels::Strided output(transfer::Slot& slot, const PageArray& array);
  kernels::PageIndex index(transfer::Slot& slot);

  const PageSet& pages_;
  size_t offset_;
  SecretBytes entries_;  // the index, if the host applies it
  std::vector<Packed> packed_outputs_;
};

}  // namespace gpucrypt
