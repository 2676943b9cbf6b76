"""Finds the bytes behind the caller's objects, without copying them."""

import ctypes
import math
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any

from . import _cpython, _dlpack, _library
from ._errors import DeviceError, InputError

# Anything with the buffer protocol, DLPack or the CUDA array interface. No type says that.
Data = Any


@dataclass(frozen=True, slots=True)
class Memory:
    address: int
    size: int
    owner: Any  # keeps the bytes alive
    read_only: bool = False
    stream: int | None = None  # where its pending work is; None for host memory, 0 for the default

    @property
    def on_gpu(self) -> bool:
        return self.stream is not None

    def part(self, offset: int, size: int | None = None) -> "Memory":
        """From `offset`, at most `size` bytes."""
        rest = self.size - offset
        size = rest if size is None else min(size, rest)
        return replace(self, address=self.address + offset, size=size)


def new_bytes(size: int) -> Memory:
    """A bytes object, the owner, that must be filled before anyone else sees it."""
    result = _cpython.new_bytes(None, size)
    return Memory(_cpython.bytes_address(result), size, result)


def _not_contiguous(what: str) -> InputError:
    return InputError(
        f"{what} is not contiguous: copy it first, with .contiguous() or ascontiguousarray()"
    )


def _is_contiguous(shape: Sequence[int], strides: Sequence[int] | None, item_size: int) -> bool:
    if strides is None or 0 in shape:
        return True
    expected = item_size
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        if length != 1 and stride != expected:
            return False
        expected *= length
    return True


def _from_torch(tensor: Any, what: str) -> Memory:
    # PyTorch's exports leave out its stream, some types, and tensors that require a gradient.
    torch = sys.modules["torch"]
    if tensor.device.type not in ("cpu", "cuda"):
        raise InputError(f"{what} is on the device '{tensor.device}', not in host or CUDA memory")
    if tensor.layout != torch.strided or tensor.is_nested or not tensor.is_contiguous():
        raise _not_contiguous(what)
    if tensor.is_conj() or tensor.is_neg():
        raise InputError(f"{what} is a lazy view: call .resolve_conj() or .resolve_neg() first")
    stream = torch.cuda.current_stream(tensor.device).cuda_stream if tensor.is_cuda else None
    return Memory(tensor.data_ptr(), tensor.numel() * tensor.element_size(), tensor, stream=stream)


def _from_cuda_array(data: Data, interface: dict[str, Any], what: str) -> Memory:
    digits = re.search(r"\d+", interface["typestr"])
    if digits is None or interface.get("mask") is not None:
        raise InputError(f"{what} is masked, or holds objects")
    item_size, shape = int(digits.group()), interface["shape"]
    if not _is_contiguous(shape, interface.get("strides"), item_size):
        raise _not_contiguous(what)
    address, read_only = interface["data"]
    stream = interface.get("stream")
    if stream in (None, _dlpack.LEGACY_STREAM):
        stream = 0
    return Memory(address or 0, math.prod(shape) * item_size, data, read_only, stream)


def _from_dlpack(data: Data, what: str) -> Memory:
    capsule, tensor, read_only = _dlpack.export(data)
    shape = tensor.shape[: tensor.ndim]
    if not _is_contiguous(shape, tensor.strides[: tensor.ndim] if tensor.strides else None, 1):
        raise _not_contiguous(what)
    size = (math.prod(shape) * tensor.bits * tensor.lanes + 7) // 8
    stream = 0 if tensor.device_type in _dlpack.GPU_DEVICES else None
    address = (tensor.data or 0) + tensor.byte_offset
    return Memory(address, size, (capsule, data), read_only, stream)


def _require_reachable(memory: Memory, what: str) -> None:
    """GPU memory that the library took for ordinary memory would crash the process."""
    place = ctypes.c_int()
    _library.locate(memory.address, memory.size, ctypes.byref(place))
    if place.value == _library.PLACE_ORDINARY:
        raise DeviceError(f"{what} is on a GPU that gpucrypt cannot use: see gpucrypt.describe()")


class Borrowed(ExitStack):
    """The caller's objects for the length of one call: none can be freed or resized meanwhile."""

    def __init__(self) -> None:
        super().__init__()
        self._held: list[Memory] = []

    def input(self, data: Data, what: str = "the data") -> Memory:
        memory = self._find(data, what)
        if memory.on_gpu and memory.size:
            _require_reachable(memory, what)
        self._held.append(memory)
        return memory

    def output(self, data: Data, size: int | None = None, what: str = "out") -> Memory:
        memory = self.input(data, what)
        if memory.read_only:
            raise InputError(f"{what} is read-only")
        if size is not None and memory.size != size:
            raise InputError(f"{what} has {memory.size} bytes, but the result has {size}")
        return memory

    def result(self, out: Data | None, size: int) -> tuple[Memory, Any]:
        """Where a result goes, and what the call returns: `out`, or else new bytes."""
        if out is not None:
            return self.output(out, size), out
        memory = new_bytes(size)
        return memory, memory.owner

    def order(self) -> _library.Order | None:
        """An order after the pending work on all the objects so far."""
        streams = list(dict.fromkeys(each.stream for each in self._held if each.on_gpu))
        for other in streams[1:]:
            _library.synchronize(other)
        return _library.Order(streams[0]) if streams else None

    def _find(self, data: Data, what: str) -> Memory:
        if type(data) is bytes:
            return Memory(_cpython.bytes_address(data), len(data), data, read_only=True)
        if isinstance(data, getattr(sys.modules.get("torch"), "Tensor", ())):
            return _from_torch(data, what)
        if (interface := getattr(data, "__cuda_array_interface__", None)) is not None:
            return _from_cuda_array(data, interface, what)
        if _cpython.has_buffer(data):
            try:
                return self._from_buffer(data, what)
            except BufferError:  # some types have a buffer only while they are in host memory
                if not hasattr(data, "__dlpack__"):
                    raise
        if hasattr(data, "__dlpack__"):
            return _from_dlpack(data, what)
        raise TypeError(f"{what} must be bytes, an array or a tensor, not {type(data).__name__}")

    def _from_buffer(self, data: Data, what: str) -> Memory:
        if getattr(getattr(data, "dtype", None), "hasobject", False):
            raise InputError(f"{what} holds objects, whose bytes are only addresses")
        view = _cpython.BufferView()
        _cpython.get_buffer(data, view, _cpython.STRIDES)
        self.callback(_cpython.release_buffer, view)
        if not _cpython.is_contiguous(view, b"C"):
            raise _not_contiguous(what)
        return Memory(view.buf or 0, view.len, data, bool(view.readonly))
