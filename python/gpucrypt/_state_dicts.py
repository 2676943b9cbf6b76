"""Hashes of all the tensors of a model."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeVar

from . import _tensors
from ._arrays import Data, is_instance
from ._library import native

Name = TypeVar("Name")


def _enqueue(tensors: list[tuple[Any, str]], algorithm: str, out: Any) -> None:
    """Hashes one device's tensors into the rows of `out`, with one copy alive at a time."""
    start = 0
    for at, (tensor, what) in enumerate([*tensors, (None, "")]):
        if tensor is not None and _tensors.is_in_order(tensor):
            continue
        native.digest_batch(
            [each for each, _ in tensors[start:at]], algorithm, out[start:at], False
        )
        start = at + 1
        if tensor is not None:
            copy = _tensors.copy_in_order(tensor, what)
            native.digest_batch([copy], algorithm, out[at], False)
            _tensors.wipe(copy)


def _digest_on_stream(tensors: list[tuple[Any, str]], algorithm: str, size: int) -> list[bytes]:
    torch = sys.modules["torch"]
    with _tensors.beside_captures():
        out = torch.empty((len(tensors), size), dtype=torch.uint8, device=tensors[0][0].device)
    _enqueue(tensors, algorithm, out)
    digests = bytearray(len(tensors) * size)
    native.copy(out, digests)
    return [bytes(digests[at : at + size]) for at in range(0, len(digests), size)]


def _digest_of_copy(array: Data, what: str, algorithm: str) -> bytes | None:
    """None for an array that needs no copy."""
    if is_instance(array, "torch", "Tensor"):
        if _tensors.is_in_order(array):
            return None
        copy = _tensors.copy_in_order(array, what)
        try:
            return native.digest(copy, algorithm, None)
        finally:
            _tensors.wipe(copy)
    if getattr(getattr(array, "flags", None), "c_contiguous", True):
        return None
    with _tensors.beside_captures():
        copy = array.copy(order="C")
        digest = native.digest(copy, algorithm, None)
        copy.view("u1").fill(0)
    return digest


def _digest_blocking(arrays: list[tuple[Data, str]], algorithm: str) -> list[bytes]:
    copied = [_digest_of_copy(array, what, algorithm) for array, what in arrays]
    rest = [array for (array, _), digest in zip(arrays, copied, strict=True) if digest is None]
    others = iter(native.digest_batch(rest, algorithm, None, True))
    return [digest or next(others) for digest in copied]


def digest_tensors(tensors: Mapping[Name, Data], algorithm: str = "blake3") -> dict[Name, bytes]:
    """The digest of each tensor's bytes in C order, whatever its strides.

    A DTensor gives the digest of this rank's shard. With BLAKE3, there is one wait for each GPU.
    """
    _, size, _, is_tree = native.hash_named(algorithm)
    groups: dict[tuple[bool, Any], dict[Name, tuple[Data, str]]] = defaultdict(dict)
    for name, array in tensors.items():
        what = f"the tensor {name!r}"
        if is_instance(array, "torch", "Tensor"):
            array = _tensors.local(array, what)
            # On a stream, any other hash would give a whole tensor to one GPU thread.
            groups[is_tree and array.is_cuda, array.device][name] = array, what
        else:
            groups[False, str(getattr(array, "device", ""))][name] = array, what

    digests: dict[Name, bytes] = {}
    for (on_stream, _), group in groups.items():
        arrays = list(group.values())
        try:
            if on_stream:
                found = _digest_on_stream(arrays, algorithm, size)
            else:
                found = _digest_blocking(arrays, algorithm)
        except (TypeError, ValueError):
            _name_the_fault(arrays)
            raise
        digests.update(zip(group, found, strict=True))
    return {name: digests[name] for name in tensors}


def _name_the_fault(arrays: list[tuple[Data, str]]) -> None:
    """A batch knows only an item's number."""
    for array, what in arrays:
        if is_instance(array, "torch", "Tensor") and not _tensors.is_in_order(array):
            continue
        if getattr(getattr(array, "flags", None), "c_contiguous", True):
            try:
                native.size_of(array, what)
            except (TypeError, ValueError) as error:
                raise error from None
