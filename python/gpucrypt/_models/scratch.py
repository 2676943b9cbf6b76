"""Temporary copies of plaintext, in PyTorch's or NumPy's arrays."""

import sys
from typing import Any

from .. import _tensors
from .._arrays import is_instance
from .regions import Region


def is_tensor(array: Any) -> bool:
    return is_instance(array, "torch", "Tensor")


def bytes_beside(array: Any, size: int) -> Any:
    """In the same kind of memory as the array."""
    if is_tensor(array):
        return _tensors.new_tensor((size,), sys.modules["torch"].uint8, array.device)
    return sys.modules["numpy"].empty(size, "u1")


def copy_values(span: Any, region: Region, out: Any) -> None:
    """`span` has the file's bytes from the region's first value to its last."""
    if not is_tensor(out):
        out[...] = sys.modules["numpy"].ndarray(region.shape, region.dtype, span, 0, region.strides)
        return
    torch, dtype = sys.modules["torch"], region.dtype
    if out.dtype == dtype and dtype.itemsize == 1 and not out.is_neg():
        # Packed types have no copy of their own.
        out, dtype = out.view(torch.uint8), torch.uint8
    strides = [stride // dtype.itemsize for stride in region.strides]
    with _tensors.beside_captures():
        out.copy_(span.view(dtype).as_strided(region.shape, strides))


def wipe(array: Any) -> None:
    if is_tensor(array):
        if array.numel():
            _tensors.wipe(array)
    elif array.size:
        array.reshape(-1).view("u1").fill(0)
