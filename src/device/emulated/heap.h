// The emulated devices' memory. As on real ones, host code cannot touch GPU memory, and pinned
// memory stays shared with a forked child.
#pragma once

#include "src/device/device.h"

namespace gpucrypt::device::emulated {

class Heap {
 public:
  void* allocate(Place place, int device, size_t size);
  void release(void* memory) noexcept;

  // Mappings hide the allocation that they lie in, if there is one.
  void map(const Location& mapping);
  void unmap(const Location& mapping) noexcept;

  Location locate(const void* address);
  std::vector<Location> allocations();

  // Opens GPU memory for as long as one operation runs.
  class Access {
   public:
    explicit Access(Heap& heap);
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access();

   private:
    uint8_t* begin_ = nullptr;
    size_t size_ = 0;
  };

 private:
  uint8_t* find_gap(size_t size);

  std::mutex lock_;
  // One reservation holds all GPU memory, so that one system call opens or closes it.
  uint8_t* region_ = nullptr;
  size_t region_used_ = 0;
  std::map<const uint8_t*, Location> live_;
  std::map<const uint8_t*, Location> mappings_;
};

}  // namespace gpucrypt::device::emulated
