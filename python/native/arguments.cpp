#include "arguments.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "tensors.h"

namespace gpucrypt::python {
namespace {

// DLPack 1's envelope. nanobind's importer drops its flags, and copies where it sees fit.
struct VersionedTensor {
  uint32_t major;
  uint32_t minor;
  void* manager;
  void* deleter;
  uint64_t flags;
  nb::dlpack::dltensor tensor;
};
constexpr uint64_t read_only_flag = 1;
constexpr uint64_t copied_flag = 2;
constexpr uint64_t padded_flag = 4;

// An item's bytes as they were at one moment, in the same kind of memory. Wiped when freed.
class Snapshot {
 public:
  explicit Snapshot(nb::handle object, nb::handle name) {
    Arguments arguments;
    const Memory from = arguments.input(object, c_text(name));
    memory_.rows = memory_.size = from.size;
    if (from.size == 0) return;
    const gpucrypt_order* order = arguments.order();
    if (from.on_gpu) {
      on_gpu_.reset(allocate_on_gpu(from.size, from.device));
      memory_.on_gpu = true;
      memory_.stream = per_thread_stream;
    } else {
      on_host_.reset(new uint8_t[from.size]);
    }
    memory_.data = from.on_gpu ? static_cast<uint8_t*>(on_gpu_.get()) : on_host_.get();
    run([&] { return library.copy(from.data, memory_.data, from.size, order); });
  }
  ~Snapshot() {
    if (on_host_) explicit_bzero(on_host_.get(), memory_.size);
    free_without_gil(on_gpu_);
  }

  const Memory& memory() const { return memory_; }

 private:
  Memory memory_;
  std::unique_ptr<uint8_t[]> on_host_;
  Owned<void> on_gpu_{nullptr, [](void* memory) { library.free(memory); }};
};

bool holds_objects(std::string_view format) {
  bool in_field_name = false;
  return std::ranges::any_of(format, [&](char letter) {
    in_field_name ^= letter == ':';
    return letter == 'O' && !in_field_name;
  });
}

bool is_signed_integer(std::string_view format) {
  if (format.find_first_of("@=<") == 0) format.remove_prefix(1);
  return format.size() == 1 && format.find_first_of("bhilqn") == 0;
}

std::vector<int64_t> integers(nb::handle sequence) {
  std::vector<int64_t> values;
  for (const nb::handle each : sequence) values.push_back(nb::cast<int64_t>(each));
  return values;
}

// The capsule is never marked as used, so its own destructor releases the tensor.
Memory from_dlpack(nb::handle capsule, const Name& name) {
  const nb::dlpack::dltensor* tensor = nullptr;
  uint64_t flags = 0;
  bool versioned = false;
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0) {
    tensor = static_cast<nb::dlpack::dltensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  } else if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0) {
    const auto* envelope =
        static_cast<VersionedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
    if ((versioned = envelope->major == 1)) {
      tensor = &envelope->tensor;
      flags = envelope->flags;
    }
  }
  if (tensor == nullptr || tensor->ndim < 0) {
    refuse(name + " gave a DLPack capsule that is used up, or of an unknown version");
  }

  Memory memory;
  const int type = tensor->device.device_type;
  memory.on_gpu = type == nb::device::cuda::value || type == nb::device::cuda_managed::value;
  if (!memory.on_gpu && type != nb::device::cpu::value && type != nb::device::cuda_host::value) {
    refuse(name + " is in neither host nor CUDA memory");
  }
  memory.device = memory.on_gpu ? tensor->device.device_id : -1;
  memory.stream_is_owners = false;
  memory.data = static_cast<uint8_t*>(tensor->data) + tensor->byte_offset;
  // What is written to a copy would be lost.
  memory.read_only = (flags & (read_only_flag | copied_flag)) != 0;
  memory.holds_signed_integers = tensor->dtype.code == 0 && tensor->dtype.lanes == 1;
  const size_t bits = size_t{tensor->dtype.bits} * tensor->dtype.lanes;
  memory.item_size = (bits + 7) / 8;
  memory.set_shape({tensor->shape, static_cast<size_t>(tensor->ndim)}, tensor->strides,
                   memory.item_size, name);
  if (bits % 8 != 0 && (flags & padded_flag) == 0) {
    // Only a versioned capsule says whether such items are packed.
    if (!versioned || !memory.is_contiguous()) {
      refuse(name + " has items of part of a byte: pass a view of it as uint8");
    }
    const auto size = static_cast<int64_t>((memory.size / memory.item_size * bits + 7) / 8);
    memory.item_size = 1;
    memory.holds_signed_integers = false;
    memory.set_shape({&size, 1}, nullptr, 1, name);
  }
  return memory;
}

// From the CudaArray of _arrays.py.
Memory from_cuda_array(nb::handle array, const Name& name) {
  Memory memory;
  memory.on_gpu = true;
  memory.data = reinterpret_cast<uint8_t*>(nb::cast<uintptr_t>(array.attr("address")));
  memory.stream = reinterpret_cast<void*>(nb::cast<uintptr_t>(array.attr("stream")));
  memory.device = nb::cast<int>(array.attr("device"));
  memory.item_size = nb::cast<size_t>(array.attr("item_size"));
  memory.holds_signed_integers = nb::cast<bool>(array.attr("signed"));
  const std::vector<int64_t> shape = integers(array.attr("shape"));
  const std::vector<int64_t> strides = integers(array.attr("strides"));
  memory.set_shape(shape, strides.size() == shape.size() ? strides.data() : nullptr, 1, name);
  return memory;
}

// GPU memory that the library took for ordinary memory would crash the process.
void require_reachable(const Memory& memory, const Name& name) {
  gpucrypt_place place = GPUCRYPT_ORDINARY;
  check(library.locate(memory.data, 1, &place));
  if (place != GPUCRYPT_ORDINARY) return;
  fail(GPUCRYPT_ERROR_NO_DEVICE,
       name + " is on a GPU that gpucrypt cannot use: see gpucrypt.describe()");
}

// NumPy's arrays are common enough to be spared the search for other interfaces.
nb::handle numpy_array_type;

void copy(nb::handle from, nb::object to) {
  Arguments arguments;
  const Memory source = arguments.input(from, "the data");
  uint8_t* target = arguments.result(to, source.size);
  const gpucrypt_order* order = arguments.order();
  run([&] { return library.copy(source.data, target, source.size, order); });
}

}  // namespace

std::string Name::operator+(const char* rest) const {
  return text + (index < 0 ? "" : " " + std::to_string(index)) + rest;
}

void Memory::set_shape(std::span<const int64_t> shape, const int64_t* strides, size_t unit,
                       const Name& name) {
  const auto times = [&](int64_t a, int64_t b) {
    int64_t product = 0;
    if (__builtin_mul_overflow(a, b, &product)) refuse(name + " has an impossible shape");
    return product;
  };
  if (std::ranges::any_of(shape, [](int64_t length) { return length < 0; })) {
    refuse(name + " has an impossible shape");
  }
  dimensions = shape.size();
  rows = shape.empty() ? 1 : shape[0];
  rows_are_contiguous = true;
  auto bytes = static_cast<int64_t>(item_size);
  for (size_t axis = shape.size(); axis-- > 1;) {
    if (strides != nullptr && shape[axis] != 1 && times(strides[axis], unit) != bytes) {
      rows_are_contiguous = false;
    }
    bytes = times(bytes, shape[axis]);
  }
  row_size = bytes;
  size = times(bytes, rows);
  rows_are_contiguous |= size == 0;
  row_stride = strides != nullptr && rows > 1 && size != 0 ? times(strides[0], unit) : bytes;
}

Arguments::~Arguments() {
  for (Py_buffer& buffer : buffers_) PyBuffer_Release(&buffer);
}

Memory Arguments::from_buffer(nb::handle object, const Name& name) {
  Py_buffer& view = buffers_.emplace_front();
  bool objects = false;
  if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_RECORDS_RO) == 0) {
    objects = view.format != nullptr && holds_objects(view.format);
  } else {
    // NumPy has no format for dates, and for some other types.
    PyErr_Clear();
    if (PyObject_GetBuffer(object.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
    const nb::object type = nb::getattr(object, "dtype", nb::none());
    objects = nb::getattr(type, "hasobject", nb::none()).ptr() == Py_True;
  }
  if (objects) refuse(name + " holds objects, whose bytes are only addresses");
  Memory memory;
  memory.data = static_cast<uint8_t*>(view.buf);
  memory.read_only = view.readonly != 0;
  memory.item_size = view.itemsize;
  memory.holds_signed_integers = view.format != nullptr && is_signed_integer(view.format);
  memory.owner = object;
  memory.set_shape({view.shape, static_cast<size_t>(view.ndim)}, view.strides, 1, name);
  // ctypes.resize() changes an array's length but not its shape.
  if (const int64_t size = view.len; memory.size != static_cast<size_t>(size)) {
    memory.item_size = 1;
    memory.set_shape({&size, 1}, nullptr, 1, name);
  }
  return memory;
}

Memory Arguments::find(nb::handle object, const Name& name) {
  const nb::handle type = object.type();
  if (is_plain_tensor(type)) return from_tensor(object, name, *this);
  if (PyByteArray_CheckExact(object.ptr()) || PyMemoryView_Check(object.ptr()) ||
      type.is(numpy_array_type)) {
    return from_buffer(object, name);
  }
  if (nb::isinstance<Snapshot>(object) && nb::inst_ready(object)) {
    return nb::inst_ptr<Snapshot>(object)->memory();
  }

  const nb::handle found = hold(imported("gpucrypt._arrays", "export")(object, name.str()));
  if (is_plain_tensor(found.type())) return from_tensor(found, name, *this);
  if (found.is_none()) return from_buffer(object, name);
  const nb::object capsule = nb::getattr(found, "capsule", nb::none());
  Memory memory = capsule.is_none() ? from_cuda_array(found, name) : from_dlpack(capsule, name);
  memory.read_only |= nb::cast<bool>(found.attr("read_only"));
  memory.owner = found;
  return memory;
}

Memory Arguments::array(nb::handle object, const Name& name) {
  if (PyBytes_CheckExact(object.ptr())) {
    Memory memory;
    memory.data = data_of(object);
    memory.rows = memory.size = PyBytes_Size(object.ptr());
    memory.read_only = true;
    return memory;
  }
  Memory memory = find(object, name);
  memory.on_gpu &= memory.size != 0;
  if (memory.data == nullptr && memory.size != 0) refuse(name + " has no memory");
  if (!memory.on_gpu) return memory;
  // A tensor's memory is CUDA's for certain, so one question to the driver serves for them all.
  if (!has_gpu_memory_ || !memory.cuda_tensor.is_valid()) require_reachable(memory, name);
  if (!std::exchange(has_gpu_memory_, true)) {
    order_.stream = memory.stream;
  } else if (memory.stream != order_.stream &&
             std::ranges::find(other_streams_, memory.stream) == other_streams_.end()) {
    other_streams_.push_back(memory.stream);
  }
  share_a_stream_ &=
      memory.stream == order_.stream && (memory.stream_is_owners || memory.read_only);
  return memory;
}

Memory Arguments::input(nb::handle object, const Name& name) {
  const Memory memory = array(object, name);
  if (!memory.is_contiguous()) {
    refuse(name + " is not contiguous: copy it first, with .contiguous() or ascontiguousarray()");
  }
  return memory;
}

Memory Arguments::output(nb::handle object, const Name& name) {
  const Memory memory = input(object, name);
  require_writable(memory, name);
  return memory;
}

uint8_t* Arguments::result(nb::object& out, size_t size) {
  if (out.is_none()) return data_of(out = new_bytes(size));
  const Memory memory = output(out, "out");
  if (memory.size != size) {
    refuse("out has " + std::to_string(memory.size) + " bytes, but the result has " +
           std::to_string(size));
  }
  return memory.data;
}

const gpucrypt_order* Arguments::order(unsigned flags) {
  for (void* stream : other_streams_) run([&] { return library.synchronize(stream); });
  other_streams_.clear();
  order_.flags = flags;
  return has_gpu_memory_ ? &order_ : nullptr;
}

void require_writable(const Memory& memory, const Name& name) {
  if (memory.read_only) refuse(name + " is read-only");
}

bool is_pinned(const Memory& memory) {
  gpucrypt_place place = GPUCRYPT_ORDINARY;
  if (!memory.on_gpu && memory.size != 0) library.locate(memory.data, 1, &place);
  return place == GPUCRYPT_PINNED;
}

void* allocate_on_gpu(size_t size, int device) {
  void* memory = nullptr;
  run([&] {
    return device < 0 ? library.alloc(&memory, size, GPUCRYPT_GPU)
                      : library.alloc_on(&memory, size, device);
  });
  return memory;
}

Items::Items(nb::handle sequence) : tuple_(nb::steal(PySequence_Tuple(sequence.ptr()))) {
  if (!tuple_.is_valid()) throw nb::python_error();
  size_ = PyTuple_Size(tuple_.ptr());
}

void bind_arguments(nb::module_& module) {
  nb::class_<Snapshot>(module, "Snapshot").def(nb::init<nb::handle, nb::handle>(), any, any);
  module.def("use_numpy", [](nb::handle type) { numpy_array_type = type.inc_ref(); });
  module.def("copy", copy);
  module.def(
      "size_of",
      [](nb::handle object, nb::handle name) {
        return Arguments().input(object, c_text(name)).size;
      },
      any, any);
}

}  // namespace gpucrypt::python
