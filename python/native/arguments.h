// Finds the bytes behind the caller's objects, without copying them.
#pragma once

#include <array>
#include <forward_list>
#include <span>
#include <vector>

#include "library.h"

namespace gpucrypt::python {

// What an argument is called in a message: "the key", or "message 3".
struct Name {
  const char* text;
  Py_ssize_t index = -1;

  Name(const char* text, Py_ssize_t index = -1) : text(text), index(index) {}
  std::string operator+(const char* rest) const;
  nb::str str() const { return nb::str((*this + "").c_str()); }
};

// An array, as rows along its first axis.
struct Memory {
  uint8_t* data = nullptr;
  size_t size = 0;  // without gaps
  size_t item_size = 1;
  size_t dimensions = 1;
  size_t rows = 0;
  size_t row_size = 1;
  int64_t row_stride = 1;
  bool rows_are_contiguous = true;
  bool holds_signed_integers = false;
  bool read_only = false;
  bool on_gpu = false;
  int device = -1;               // if it is known
  void* stream = nullptr;        // where the pending work on GPU memory is
  bool stream_is_owners = true;  // DLPack does not say which stream the array's owner uses
  nb::handle owner;              // keeps the bytes alive
  nb::handle cuda_tensor;        // if the memory is PyTorch's

  bool is_contiguous() const {
    return rows_are_contiguous && (rows <= 1 || row_stride == static_cast<int64_t>(row_size));
  }

  // Strides are in units of `unit` bytes, and none means C order. `item_size` must be set.
  void set_shape(std::span<const int64_t> shape, const int64_t* strides, size_t unit,
                 const Name& name);
};

// PyTorch's current stream on a device.
struct CurrentStream {
  int device = -1;
  void* handle = nullptr;
};

// The caller's objects for the length of one call: none can be freed or resized meanwhile.
class Arguments {
 public:
  Arguments() = default;
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments();

  // With any strides.
  Memory array(nb::handle object, const Name& name);

  Memory input(nb::handle object, const Name& name);
  Memory output(nb::handle object, const Name& name);

  // Where a result of `size` bytes goes: `out`, which becomes new bytes if it is None.
  uint8_t* result(nb::object& out, size_t size);

  nb::handle hold(nb::object object) {
    if (few_held_count_ == few_held_.size()) return more_held_.emplace_back(std::move(object));
    return few_held_[few_held_count_++] = std::move(object);
  }

  // That of the last CUDA tensor, so that a call asks PyTorch once.
  CurrentStream& current_stream() { return current_stream_; }

  // After the pending work on all the objects so far. Null if they are all in host memory.
  const gpucrypt_order* order(unsigned flags = 0);

  // Whether all later work on the GPU arrays goes to the order's stream. If not, a call must wait.
  bool share_a_stream() const { return share_a_stream_; }

 private:
  Memory find(nb::handle object, const Name& name);
  Memory from_buffer(nb::handle object, const Name& name);

  std::array<nb::object, 4> few_held_;  // most calls need no allocation
  size_t few_held_count_ = 0;
  std::vector<nb::object> more_held_;
  CurrentStream current_stream_;
  std::forward_list<Py_buffer> buffers_;
  bool has_gpu_memory_ = false;
  bool share_a_stream_ = true;
  gpucrypt_order order_{};
  std::vector<void*> other_streams_;
};

void require_writable(const Memory& memory, const Name& name);

bool is_pinned(const Memory& memory);

// CU_STREAM_PER_THREAD. Unlike the legacy default stream, it does not join other threads' streams,
// which would end a graph capture on one. Unlike a caller's, it cannot have been destroyed.
inline void* const per_thread_stream = reinterpret_cast<void*>(2);

// On the device with this number or, for -1, the current one.
void* allocate_on_gpu(size_t size, int device);

// A list or a tuple, which other threads can no longer change.
class Items {
 public:
  explicit Items(nb::handle sequence);
  size_t size() const { return size_; }
  nb::handle operator[](size_t index) const { return PyTuple_GetItem(tuple_.ptr(), index); }

 private:
  nb::object tuple_;
  size_t size_;
};

// nanobind refuses None unless it is told otherwise. Our own checks give better messages.
inline constexpr auto any = nb::arg().none();

}  // namespace gpucrypt::python
