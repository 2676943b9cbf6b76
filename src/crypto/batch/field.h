// The buffers of a batch, located one kind at a time.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "src/runtime/memory/locate.h"

namespace gpucrypt {

// One buffer of each item, such as its key. It reads the caller's array, which is not empty, in
// place. The GPU waits meanwhile, so a field that stays in one place allocates nothing.
class BatchField {
 public:
  enum class Use {
    read,
    written,
    copied,  // before anything is written, so it may lie in its own item's output
  };

  template <class Item, class Pointer>
  BatchField(const char* name, Use use, std::span<const Item> items, Pointer Item::*data,
             size_t Item::*size)
      : BatchField(name, use, items, data, items[0].*size) {
    size_stride_ = sizeof(Item);
  }

  // For buffers that are all of one `size`, which must outlive the field.
  template <class Item, class Pointer>
  BatchField(const char* name, Use use, std::span<const Item> items, Pointer Item::*data,
             const size_t& size)
      : name_(name),
        use_(use),
        count_(items.size()),
        addresses_(reinterpret_cast<const uint8_t*>(&(items[0].*data))),
        sizes_(reinterpret_cast<const uint8_t*>(&size)),
        stride_(sizeof(Item)) {}

  const char* name() const { return name_; }
  Use use() const { return use_; }
  size_t count() const { return count_; }

  uint8_t* data(size_t item) const { return read<uint8_t*>(addresses_ + item * stride_); }
  size_t size(size_t item) const { return read<size_t>(sizes_ + item * size_stride_); }

  // Takes the next items. Throws if a buffer is null or passes the end of its GPU allocation.
  void locate(size_t first, size_t end) { locate_items<false>(first, end); }

  // The same for the field that holds the payload, whose sizes are added up on the way.
  void locate_and_measure(size_t first, size_t end) { locate_items<true>(first, end); }

  // ---- Once all are located. An empty buffer shares a neighbour's place. ----

  Output operator[](size_t item) const {
    const Place place = item < earlier_.size() ? static_cast<Place>(earlier_[item]) : place_;
    return {data(item), size(item), place, on_gpu_.device};
  }

  // Of a field that was measured.
  size_t total() const { return total_; }
  size_t longest() const { return longest_; }

  bool is_in_one_place() const { return earlier_.empty(); }

  // Whether each buffer starts after the end of the one before.
  bool ascends() const { return ascends_; }

  // The least range that holds all the buffers.
  Input address_range() const {
    return {reinterpret_cast<const uint8_t*>(begin_), end_ == 0 ? 0 : end_ - begin_};
  }

  // One of the buffers in GPU memory, or else an empty one.
  const Input& on_gpu() const { return on_gpu_; }

  void add_to(MemoryKinds& memory_kinds) const;

 private:
  template <class T>
  static T read(const uint8_t* address) {
    T value;
    std::memcpy(&value, address, sizeof value);
    return value;
  }

  template <bool Measuring>
  void locate_items(size_t first, size_t end);
  template <bool Measuring, bool Ascending>
  size_t pass_like_items(size_t first, size_t end);
  void take(size_t item);

  const char* name_;
  Use use_;
  size_t count_;
  const uint8_t* addresses_;
  const uint8_t* sizes_;
  size_t stride_;
  size_t size_stride_ = 0;

  Locator locator_;
  MemoryKinds memory_kinds_;
  Input on_gpu_;
  Place place_ = Place::ordinary;
  std::vector<uint8_t> earlier_;  // the places of the items before the last change of place
  uintptr_t begin_ = UINTPTR_MAX;
  uintptr_t end_ = 0;
  uintptr_t address_bits_ = 0;
  bool ascends_ = true;
  size_t total_ = 0;
  size_t longest_ = 0;
};

}  // namespace gpucrypt
