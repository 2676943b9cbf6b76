// PyTorch's tensors. Its exports leave out its stream, some types, and tensors that require a
// gradient, and they do not check that a tensor's storage still holds it.
#pragma once

#include "arguments.h"

namespace gpucrypt::python {

// Tensor or Parameter, once _tensors.py has seen PyTorch. That module deals with other subclasses.
bool is_plain_tensor(nb::handle type);

Memory from_tensor(nb::handle tensor, const Name& name, Arguments& arguments);

// Keeps PyTorch's allocator from reusing a CUDA tensor's memory before its stream's work so far.
// False if the memory is not that allocator's, as after torch.from_dlpack().
bool record_stream(const Memory& memory);

}  // namespace gpucrypt::python
