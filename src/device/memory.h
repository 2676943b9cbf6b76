#pragma once

#include <cstddef>
#include <memory>

namespace gpucrypt {

enum class Place { ordinary, pinned, gpu };

namespace device {

class Device;

void* allocate(Device& device, Place place, size_t size);

struct Releaser {
  Device* device = nullptr;
  Place place = Place::ordinary;
  void operator()(void* memory) const noexcept;
};

// Owns uninitialised elements in pinned or GPU memory. The device must outlive it.
template <class T, Place Where>
class Memory {
 public:
  static_assert(Where != Place::ordinary && std::is_trivially_copyable_v<T>);

  Memory() = default;
  Memory(Device& device, size_t count)
      : data_(static_cast<T*>(allocate(device, Where, count * sizeof(T))), {&device, Where}) {}

  T* data() const { return data_.get(); }

 private:
  std::unique_ptr<T, Releaser> data_;
};

template <class T>
using PinnedMemory = Memory<T, Place::pinned>;

template <class T>
using GpuMemory = Memory<T, Place::gpu>;

}  // namespace device
}  // namespace gpucrypt
