#include "tensors.h"

#include <array>
#include <optional>

namespace gpucrypt::python {
namespace {

nb::handle interned(const char* text) { return PyUnicode_InternFromString(text); }

// Never freed, since that would be after the interpreter's end.
struct Torch {
  nb::handle tensor_type;
  nb::handle parameter_type;
  nb::handle types;           // dtype: (item size, is complex, is a signed integer)
  nb::handle current_stream;  // device number -> handle
  nb::handle streams;         // (device number, handle): Stream
  nb::handle storage;         // the name of a tensor's method for it

  nb::handle data_ptr = interned("data_ptr");
  nb::handle dtype = interned("dtype");
  nb::handle get_device = interned("get_device");
  nb::handle is_conj = interned("is_conj");
  nb::handle is_cpu = interned("is_cpu");
  nb::handle is_cuda = interned("is_cuda");
  nb::handle is_neg = interned("is_neg");
  nb::handle nbytes = interned("nbytes");
  nb::handle record_stream = interned("record_stream");
  nb::handle resizable = interned("resizable");
  nb::handle shape = interned("shape");
  nb::handle stride = interned("stride");
};

const Torch* torch = nullptr;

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
  const auto start = nb::cast<uintptr_t>(storage.attr(torch->data_ptr)());
  const auto size = nb::cast<size_t>(storage.attr(torch->nbytes)());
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
  memory.on_gpu = is_true(tensor.attr(torch->is_cuda));
  if (!memory.on_gpu && !is_true(tensor.attr(torch->is_cpu))) return {};
  const nb::object dtype = tensor.attr(torch->dtype);
  const nb::handle type = PyDict_GetItem(torch->types.ptr(), dtype.ptr());
  if (!type.is_valid() || is_true(tensor.attr(torch->is_neg)())) return {};
  const auto traits = nb::borrow<nb::tuple>(type);
  if (is_true(traits[1]) && is_true(tensor.attr(torch->is_conj)())) return {};
  memory.item_size = nb::cast<size_t>(traits[0]);
  memory.holds_signed_integers = is_true(traits[2]);

  // The storage, and not the tensor, which another thread could point elsewhere.
  memory.owner = arguments.hold(tensor.attr(torch->storage)());
  memory.data = reinterpret_cast<uint8_t*>(nb::cast<uintptr_t>(tensor.attr(torch->data_ptr)()));
  const Integers shape(tensor.attr(torch->shape));
  const Integers strides(tensor.attr(torch->stride)());
  if (shape.get().size() != strides.get().size()) return {};
  memory.set_shape(shape.get(), strides.get().data(), memory.item_size, name);
  if (memory.size != 0 && !lies_in_storage(memory, shape.get(), strides.get(), memory.owner)) {
    return {};
  }
  if (memory.on_gpu) {
    const nb::object device = tensor.attr(torch->get_device)();
    memory.device = nb::cast<int>(device);
    memory.stream = reinterpret_cast<void*>(nb::cast<uintptr_t>(torch->current_stream(device)));
    memory.cuda_tensor = tensor;
  }
  return memory;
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
  const nb::object resizable = nb::getattr(memory.owner, torch->resizable, nb::none());
  if (!resizable.is_none() && !is_true(resizable())) return false;  // an old PyTorch does not say
  const nb::object stream =
      torch->streams[nb::make_tuple(memory.device, reinterpret_cast<uintptr_t>(memory.stream))];
  memory.cuda_tensor.attr(torch->record_stream)(stream);
  return true;
}

void bind_tensors(nb::module_& module) {
  module.def("use_torch", [](nb::handle tensor_type, nb::handle parameter_type, nb::handle types,
                             nb::handle current_stream, nb::handle streams, nb::handle storage) {
    torch = new Torch{tensor_type.inc_ref(),    parameter_type.inc_ref(), types.inc_ref(),
                      current_stream.inc_ref(), streams.inc_ref(),        storage.inc_ref()};
  });
}

}  // namespace gpucrypt::python
