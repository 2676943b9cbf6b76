"""The kinds of array that tensors are loaded into. Each library is imported only if asked for."""

from typing import Any

from .. import _tensors
from .._errors import DeviceError, InputError
from .._library import native
from .._models import scratch
from .._models.regions import Region
from .._reader import AgeReader
from ._header import TYPES, Entry


class Framework:
    def dtype(self, name: str) -> Any:
        """The type of this name, or None."""
        raise NotImplementedError

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        raise NotImplementedError

    def read_header(self, file: AgeReader, offset: int, size: int) -> bytes:
        content = bytearray(size)
        file.read_ranges([(offset, content)])
        return bytes(content)

    def region(self, name: str, entry: Entry) -> Region:
        dtype, shape = self.dtype(TYPES[entry.dtype][1]), entry.shape
        if dtype is None:
            raise InputError(
                f"the tensor {name!r} has the type {entry.dtype}, which {type(self).__name__} lacks"
            )
        if entry.dtype == "F4":
            # The header counts values, and PyTorch counts pairs of them.
            if shape[-1] % 2:
                raise InputError(f"the tensor {name!r} has rows that are not whole bytes")
            shape = (*shape[:-1], shape[-1] // 2)
        return Region.whole(entry.offset, shape, dtype)


class PyTorch(Framework):
    def __init__(self, device: Any) -> None:
        import torch

        self._torch = torch
        try:
            self.device = torch.device(f"cuda:{device}" if isinstance(device, int) else device)
        except (RuntimeError, TypeError):
            raise InputError(f"{device!r} is not a device") from None
        if self.device.type not in ("cpu", "cuda"):
            raise InputError(f"the device must be the CPU or a CUDA one, not {device!r}")
        if self.device.type == "cuda":
            if (self.device.index or 0) >= torch.cuda.device_count():
                raise DeviceError(f"PyTorch has no device '{self.device}'")
            if self.device.index is None:  # each thread has a current device of its own
                self.device = torch.device("cuda", torch.cuda.current_device())

    def dtype(self, name: str) -> Any:
        return getattr(self._torch, name, None)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return _tensors.new_tensor(shape, dtype, self.device)

    def read_header(self, file: AgeReader, offset: int, size: int) -> bytes:
        if self.device.type == "cpu" or not size:
            return super().read_header(file, offset, size)
        # The header shares a chunk with the first tensors, so that is opened on the GPU too.
        on_gpu, content = self.empty((size,), self._torch.uint8), bytearray(size)
        file.read_ranges([(offset, on_gpu)])
        native.copy(on_gpu, content)
        scratch.wipe(on_gpu)
        return bytes(content)


class NumPy(Framework):
    def __init__(self, device: Any) -> None:
        import numpy

        self._numpy = numpy
        if str(device) != "cpu":
            raise InputError(f"NumPy's arrays are on the CPU, not on {device!r}")

    def dtype(self, name: str) -> Any:
        if name.startswith(("bfloat", "float8")):
            try:
                import ml_dtypes
            except ImportError as error:
                raise ImportError(f"NumPy needs the package ml_dtypes for {name}") from error
            return self._numpy.dtype(getattr(ml_dtypes, name))
        return self._numpy.dtype(name) if name in self._numpy.sctypeDict else None

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return self._numpy.empty(shape, dtype)


def framework_named(name: str, device: Any) -> Framework:
    if name in ("pt", "torch", "pytorch"):
        return PyTorch(device)
    if name in ("np", "numpy"):
        return NumPy(device)
    raise InputError(f"the framework must be 'pt' or 'numpy', not {name!r}")
