"""A PyTorch tensor whose values stay in an age file until they are needed."""

from typing import Any

import torch

from .. import _tensors
from .._reader import AgeReader
from .reading import read_regions
from .regions import Region, is_basic

_PROPERTIES = ("dtype", "itemsize", "layout", "nbytes", "ndim", "requires_grad", "shape")
_METHODS = ("__len__", "dim", "element_size", "is_complex", "is_floating_point", "numel", "size")
_NEED_NO_VALUES = {
    *(getattr(torch.Tensor, name).__get__ for name in _PROPERTIES),
    *(getattr(torch.Tensor, name) for name in _METHODS),
    torch.is_floating_point,
}


def _with_values(argument: Any) -> Any:
    if type(argument) in (list, tuple):
        return type(argument)(map(_with_values, argument))
    return argument.read() if isinstance(argument, StoredTensor) else argument


class StoredTensor(torch.Tensor):
    """Slicing it reads nothing, and to() decrypts it where it is wanted.

    Any other operation decrypts it on its own device first.
    """

    _file: AgeReader
    _region: Region
    _device: torch.device

    @staticmethod
    def of(file: AgeReader, region: Region, device: torch.device) -> "StoredTensor":
        outline = torch.empty(region.shape, dtype=region.dtype, device="meta")
        tensor: StoredTensor = outline.as_subclass(StoredTensor)
        tensor._file, tensor._region, tensor._device = file, region, device
        return tensor

    @property
    def device(self) -> torch.device:
        return self._device

    def read(self, device: Any = None, dtype: torch.dtype | None = None) -> torch.Tensor:
        device = self._device if device is None else torch.device(device)
        if device.type not in ("cpu", "cuda"):
            return self.read("cpu", dtype).to(device)
        out = _tensors.new_tensor(self._region.shape, dtype or self._region.dtype, device)
        read_regions(self._file, [(self._region, out)])
        return out

    def to(self, *arguments: Any, **options: Any) -> torch.Tensor:
        names = {torch.dtype: "dtype", torch.device: "device", str: "device", int: "device"}
        wanted = {names.get(type(each), ""): each for each in arguments} | options
        if wanted.keys() <= {"device", "dtype"}:
            return self.read(**wanted)
        return self.read().to(*arguments, **options)

    def __getitem__(self, index: Any) -> torch.Tensor:
        if is_basic(index):
            return self.of(self._file, self._region[index], self._device)
        return self.read()[index]

    def __repr__(self) -> str:
        return f"<{self._region.dtype} of shape {self._region.shape} in {self._file.name}>"

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: Any = (), options: dict[str, Any] | None = None
    ) -> Any:
        options = options or {}
        if function in _NEED_NO_VALUES:
            with torch._C.DisableTorchFunctionSubclass():
                return function(*arguments, **options)
        arguments = _with_values(arguments)
        options = {name: _with_values(each) for name, each in options.items()}
        with torch._C.DisableTorchFunctionSubclass(), _tensors.beside_captures():
            return function(*arguments, **options)
