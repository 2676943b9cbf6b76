#include "tensors.h"

#include <algorithm>
#include <array>
#include <optional>

namespace gpucrypt::python {
namespace {

nb::handle interned(const char* text) { return PyUnicode_InternFromString(text); }

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

nb::object call_method(nb::handle object, nb::handle name) {
  PyObject* self = object.ptr();
  return checked(PyObject_VectorcallMethod(name.ptr(), &self, 1, nullptr));
}

// A method and a property of a class, each looked up once. A page call uses dozens of them.
class Method {
 public:
  Method(nb::handle type, const char* name) : function_(nb::getattr(type, name).release()) {}

  template <class... Handles>
  nb::object operator()(const Handles&... given) const {
    const std::array pointers = {given.ptr()...};
    return checked(PyObject_Vectorcall(function_.ptr(), pointers.data(), pointers.size(), nullptr));
  }

 private:
  nb::handle function_;
};

class Property {
 public:
  Property(nb::handle type, const char* name)
      : descriptor_(nb::getattr(type, name).release()),
        get_(reinterpret_cast<descrgetfunc>(
            PyType_GetSlot(Py_TYPE(descriptor_.ptr()), Py_tp_descr_get))) {
    if (get_ == nullptr) raise(PyExc_TypeError, "an attribute of torch.Tensor has been replaced");
  }

  nb::object operator()(nb::handle object) const {
    return checked(get_(descriptor_.ptr(), object.ptr(), object.type().ptr()));
  }

 private:
  nb::handle descriptor_;
  descrgetfunc get_;
};

struct ItemType {
  nb::handle dtype;
  size_t size;
  bool is_complex;
  bool is_signed_integer;
};

// Never freed, since that would be after the interpreter's end.
struct Torch {
  nb::handle tensor_type;
  nb::handle parameter_type;
  std::vector<ItemType> types;
  nb::handle current_stream;  // device number -> handle
  nb::handle streams;         // (device number, handle): Stream
  Method storage;

  Property dtype{tensor_type, "dtype"};
  Property is_cpu{tensor_type, "is_cpu"};
  Property is_cuda{tensor_type, "is_cuda"};
  Property shape{tensor_type, "shape"};
  Method data_ptr{tensor_type, "data_ptr"};
  Method get_device{tensor_type, "get_device"};
  Method is_conj{tensor_type, "is_conj"};
  Method is_neg{tensor_type, "is_neg"};
  Method record_stream{tensor_type, "record_stream"};
  Method stride{tensor_type, "stride"};

  // A storage's class depends on PyTorch's version.
  nb::handle storage_data_ptr = interned("data_ptr");
  nb::handle storage_nbytes = interned("nbytes");
  nb::handle storage_resizable = interned("resizable");

  // The entry of `streams` that was used last.
  CurrentStream last_stream = {};
  nb::object last_stream_object = {};
};

Torch* torch = nullptr;

bool is_true(const nb::object& value) { return value.ptr() == Py_True; }

// A tuple's integers, without an allocation for the usual few.
class Integers {
 public:
  explicit Integers(const nb::object& tuple) : size_(nb::len(tuple)) {
    if (size_ > few_.size()) many_.resize(size_);
    int64_t* values = many_.empty() ? few_.data() : many_.data();
    for (size_t i = 0; i < size_; ++i) {
      values[i] = nb::cast<int64_t>(nb::handle(PyTuple_GetItem(tuple.ptr(), i)));
    }
  }
  std::span<const int64_t> get() const {
    return {many_.empty() ? few_.data() : many_.data(), size_};
  }

 private:
  size_t size_;
  std::array<int64_t, 8> few_{};
  std::vector<int64_t> many_;
};

bool lies_in_storage(const Memory& memory, std::span<const int64_t> shape,
                     std::span<const int64_t> strides, nb::handle storage) {
  const auto start = nb::cast<uintptr_t>(call_method(storage, torch->storage_data_ptr));
  const auto size = nb::cast<size_t>(call_method(storage, torch->storage_nbytes));
  const size_t offset = reinterpret_cast<uintptr_t>(memory.data) - start;
  __uint128_t items = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    items += __uint128_t{static_cast<uint64_t>(shape[axis] - 1)} * strides[axis];
    if (strides[axis] < 0 || items > size) return false;
  }
  return start != 0 && offset <= size && items * memory.item_size <= size - offset;
}

std::optional<Memory> inspect(nb::handle tensor, const Name& name, Arguments& arguments) {
  Memory memory;
  memory.on_gpu = is_true(torch->is_cuda(tensor));
  if (!memory.on_gpu && !is_true(torch->is_cpu(tensor))) return {};
  const nb::object dtype = torch->dtype(tensor);
  const auto type = std::ranges::find(torch->types, dtype.ptr(),
                                      [](const ItemType& each) { return each.dtype.ptr(); });
  if (type == torch->types.end() || is_true(torch->is_neg(tensor))) return {};
  if (type->is_complex && is_true(torch->is_conj(tensor))) return {};
  memory.item_size = type->size;
  memory.holds_signed_integers = type->is_signed_integer;

  // The storage, and not the tensor, which another thread could point elsewhere.
  memory.owner = arguments.hold(torch->storage(tensor));
  memory.data = reinterpret_cast<uint8_t*>(nb::cast<uintptr_t>(torch->data_ptr(tensor)));
  const Integers shape(torch->shape(tensor));
  const Integers strides(torch->stride(tensor));
  if (shape.get().size() != strides.get().size()) return {};
  memory.set_shape(shape.get(), strides.get().data(), memory.item_size, name);
  if (memory.size != 0 && !lies_in_storage(memory, shape.get(), strides.get(), memory.owner)) {
    return {};
  }
  if (memory.on_gpu) {
    const nb::object device = torch->get_device(tensor);
    memory.device = nb::cast<int>(device);
    CurrentStream& current = arguments.current_stream();
    if (current.device != memory.device) {
      current = {memory.device,
                 reinterpret_cast<void*>(nb::cast<uintptr_t>(torch->current_stream(device)))};
    }
    memory.stream = current.handle;
    memory.cuda_tensor = tensor;
  }
  return memory;
}

bool is_from_allocator(nb::handle storage) {
  try {
    return is_true(call_method(storage, torch->storage_resizable));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_AttributeError)) throw;
    return true;  // an old PyTorch does not say
  }
}

nb::object stream_object(const Memory& memory) {
  if (torch->last_stream.device != memory.device || torch->last_stream.handle != memory.stream) {
    const nb::object stream =
        torch->streams[nb::make_tuple(memory.device, reinterpret_cast<uintptr_t>(memory.stream))];
    torch->last_stream = {memory.device, memory.stream};
    torch->last_stream_object = stream;
  }
  return torch->last_stream_object;
}

}  // namespace

bool is_plain_tensor(nb::handle type) {
  return torch != nullptr && (type.is(torch->tensor_type) || type.is(torch->parameter_type));
}

Memory from_tensor(nb::handle tensor, const Name& name, Arguments& arguments) {
  try {
    if (const auto memory = inspect(tensor, name, arguments)) return *memory;
  } catch (const nb::python_error& error) {
    // How PyTorch says that a tensor has no storage, or no strides.
    if (!error.matches(PyExc_RuntimeError)) throw;
  }
  const nb::object fault = imported("gpucrypt._tensors", "fault_of")(tensor);
  refuse(name + " " + c_text(fault));
}

bool record_stream(const Memory& memory) {
  if (!is_from_allocator(memory.owner)) return false;
  torch->record_stream(memory.cuda_tensor, stream_object(memory));
  return true;
}

void bind_tensors(nb::module_& module) {
  module.def("use_torch",
             [](nb::handle tensor_type, nb::handle parameter_type, const nb::dict& types,
                nb::handle current_stream, nb::handle streams, nb::handle storage) {
               std::vector<ItemType> listed;
               for (const auto [dtype, traits] : types) {
                 listed.push_back({dtype.inc_ref(), nb::cast<size_t>(traits[0]), is_true(traits[1]),
                                   is_true(traits[2])});
               }
               torch = new Torch{tensor_type.inc_ref(), parameter_type.inc_ref(),
                                 std::move(listed),     current_stream.inc_ref(),
                                 streams.inc_ref(),     Method(tensor_type, c_text(storage))};
             });
}

}  // namespace gpucrypt::python
