"""Writes tensors to an age file by value, many in each call to the library."""

from collections.abc import Iterator
from typing import Any

from .. import _tensors
from .._arrays import is_instance
from .._errors import InputError
from .._library import native
from .._writer import AgeWriter
from . import scratch
from .regions import BLOCK_SIZE, halves

# A piece may have been made only to be written, and is kept until it has been.
_MOST_HELD = 2 * BLOCK_SIZE


def checked(array: Any, what: str) -> Any:
    """A plain PyTorch tensor or NumPy array whose values can be read."""
    if is_instance(array, "numpy", "ndarray"):
        return array
    if not scratch.is_tensor(array):
        kind = type(array).__name__
        raise InputError(f"{what} must be a PyTorch tensor or a NumPy array, not {kind}")
    tensor = _tensors.plain(array, what)
    if tensor.is_quantized or tensor.device.type not in ("cpu", "cuda"):
        raise InputError(f"{what} {_tensors.fault_of(tensor)}")
    if _tensors.is_in_order(tensor):
        native.size_of(tensor, what)
    else:
        _tensors.require_storage(tensor, what)
    return tensor.detach()


def blocks(array: Any) -> Iterator[Any]:
    """Views of the array that are small enough to copy, in C order."""
    if array.nbytes <= BLOCK_SIZE:
        yield array
    else:
        for half in halves(array.shape):
            yield from blocks(array[half])


class ValueWriter:
    """A context manager, which has written all that it was given when it ends."""

    def __init__(self, file: AgeWriter) -> None:
        self.position = file.tell()
        self._file = file
        self._pieces: list[Any] = []
        self._copies: list[Any] = []
        self._held = 0
        self._gpu: Any = None

    def __enter__(self) -> "ValueWriter":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self._flush()
        finally:
            self._clear()

    def write(self, content: bytes) -> None:
        self._add(content, len(content))

    def align(self, alignment: int, ahead: int = 0) -> None:
        """Writes zeros, so that the position is aligned after `ahead` more bytes."""
        self.write(bytes(-(self.position + ahead) % alignment))

    def write_values(self, array: Any) -> None:
        """Little-endian and in C order. The array is from checked()."""
        if not scratch.is_tensor(array):
            little = array.dtype.newbyteorder("<") if array.dtype.byteorder == ">" else array.dtype
            if array.flags.c_contiguous and array.dtype == little:
                return self._add(array, array.nbytes)
            for block in blocks(array):
                self.write_and_wipe(block.astype(little, order="C"))
        elif _tensors.is_in_order(array) and not self._is_elsewhere(array):
            self._add(array, array.nbytes)
        else:
            for block in blocks(array):
                self.write_and_wipe(_tensors.copy_in_order(block, "the tensor"))

    def write_and_wipe(self, copy: Any) -> None:
        """For a contiguous array that nobody else uses."""
        self._copies.append(copy)
        if scratch.is_tensor(copy) and self._is_elsewhere(copy):
            with _tensors.beside_captures():
                copy = copy.to(self._gpu)
            self._copies.append(copy)
        self._add(copy, copy.nbytes)

    def _is_elsewhere(self, tensor: Any) -> bool:
        """One file is sealed on one GPU: that of its first tensor."""
        if tensor.is_cuda and self._gpu is None:
            self._gpu = tensor.device
        return bool(tensor.is_cuda and tensor.device != self._gpu)

    def _add(self, piece: Any, size: int) -> None:
        if size:
            self._pieces.append(piece)
            self.position += size
            self._held += size
        if self._held >= _MOST_HELD:
            self._flush()

    def _flush(self) -> None:
        if self._pieces:
            self._file.writelines(self._pieces)
        self._clear()

    def _clear(self) -> None:
        while self._copies:
            scratch.wipe(self._copies.pop())
        self._pieces, self._held = [], 0
