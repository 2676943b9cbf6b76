"""Hashes of all the tensors of a model."""

import sys
from collections.abc import Mapping
from typing import Any, TypeVar

from . import _tensors
from ._arrays import Data, is_instance
from ._library import native

Name = TypeVar("Name")

# Smaller tensors wait for the last batch.
_LARGE = 4 << 20
_FIRST_BATCH = 128 << 20


def _digest_batch(arrays: list[tuple[Data, str]], algorithm: str, out: Data = None) -> Any:
    """Each array comes with what to call it. With `out`, this does not wait."""
    try:
        return native.digest_batch([array for array, _ in arrays], algorithm, out, out is None)
    except (TypeError, ValueError) as error:
        fault = error
    for array, what in arrays:  # the batch's message has only an item's number
        native.size_of(array, what)
    raise fault


class _Enqueued:
    """One GPU's tensors, hashed on its current stream with one wait at the end.

    The tensors of a batch share the GPU, which one alone cannot fill. Batches double in size, so
    they are few, and yet the GPU starts early and works while the host looks at the next.
    """

    def __init__(self, algorithm: str, size: int, most: int, device: Any) -> None:
        self._algorithm, self._size = algorithm, size
        self._out = _tensors.new_tensor((most, size), sys.modules["torch"].uint8, device)
        self._enqueued: dict[Any, Any] = {}  # in the order of their rows, and kept alive
        self._small: dict[Any, tuple[Data, str]] = {}
        self._large: dict[Any, tuple[Data, str]] = {}
        self._large_bytes, self._next_batch_at = 0, _FIRST_BATCH

    def add(self, name: Any, tensor: Any, what: str) -> None:
        if not _tensors.is_in_order(tensor):
            copy = _tensors.copy_in_order(tensor, what)
            try:
                self._enqueue({name: (copy, what)})
            finally:
                _tensors.wipe(copy)
            self._enqueued[name] = tensor  # the next copy can use this one's memory
        elif (size := tensor.numel() * tensor.element_size()) >= _LARGE:
            self._large[name] = tensor, what
            self._large_bytes += size
            if self._large_bytes >= self._next_batch_at:
                self._enqueue(self._large)
                self._large, self._next_batch_at = {}, 2 * self._large_bytes
        else:
            self._small[name] = tensor, what

    def digests(self) -> dict[Any, bytes]:
        self._enqueue(self._large)
        self._enqueue(self._small)
        rows = bytearray(len(self._enqueued) * self._size)
        native.copy(self._out[: len(self._enqueued)], rows)
        return {
            name: bytes(rows[row * self._size : (row + 1) * self._size])
            for row, name in enumerate(self._enqueued)
        }

    def _enqueue(self, tensors: dict[Any, tuple[Data, str]]) -> None:
        if not tensors:
            return
        row = len(self._enqueued)
        _digest_batch(list(tensors.values()), self._algorithm, self._out[row : row + len(tensors)])
        self._enqueued.update(tensors)


class _Blocking:
    """Any other arrays of one device."""

    def __init__(self, algorithm: str) -> None:
        self._algorithm = algorithm
        self._digests: dict[Any, bytes] = {}
        self._waiting: dict[Any, tuple[Data, str]] = {}

    def add(self, name: Any, array: Data, what: str) -> None:
        if is_instance(array, "torch", "Tensor") and not _tensors.is_in_order(array):
            copy = _tensors.copy_in_order(array, what)
            try:
                self._digests[name] = native.digest(copy, self._algorithm, None)
            finally:
                _tensors.wipe(copy)
        elif not getattr(getattr(array, "flags", None), "c_contiguous", True):  # NumPy or CuPy
            with _tensors.beside_captures():
                copy = array.copy(order="C")
                native.size_of(copy, what)
                try:
                    self._digests[name] = native.digest(copy, self._algorithm, None)
                finally:
                    copy.view("u1").fill(0)
        else:
            self._waiting[name] = array, what

    def digests(self) -> dict[Any, bytes]:
        found = _digest_batch(list(self._waiting.values()), self._algorithm)
        return self._digests | dict(zip(self._waiting, found, strict=True))


def digest_tensors(tensors: Mapping[Name, Data], algorithm: str = "blake3") -> dict[Name, bytes]:
    """The digest of each tensor's bytes in C order, whatever its strides.

    A DTensor gives the digest of this rank's shard. With BLAKE3, there is one wait for each GPU.
    """
    if not hasattr(tensors, "items"):
        kind = type(tensors).__name__
        raise TypeError(f"the tensors must be in a mapping, such as a state dict, not a {kind}")
    _, size, _, is_tree = native.hash_named(algorithm)
    groups: dict[Any, _Enqueued | _Blocking] = {}
    for name, array in tensors.items():
        what = f"the tensor {name!r}"
        if is_instance(array, "torch", "Tensor"):
            array = _tensors.local(array, what)
            # On a stream, any other hash would give a whole tensor to one GPU thread.
            device, on_stream = array.device, is_tree and array.is_cuda
        else:
            device, on_stream = str(getattr(array, "device", "")), False
        if device not in groups:
            groups[device] = (
                _Enqueued(algorithm, size, len(tensors), device)
                if on_stream
                else _Blocking(algorithm)
            )
        groups[device].add(name, array, what)

    digests: dict[Name, bytes] = {}
    for group in groups.values():
        digests |= group.digests()
    return {name: digests[name] for name in tensors}
