"""Hashes of one message and of many."""

from collections.abc import Iterable
from typing import TypeVar, overload

from . import _library
from ._errors import InputError
from ._memory import Borrowed, Data, new_bytes

Out = TypeVar("Out")


def _digest_size(algorithm: str) -> int:
    found = _library.algorithm_named(_library.c_text(algorithm))
    if not found or found.contents.kind != _library.KIND_HASH:
        raise InputError(f"{algorithm!r} is not a hash: see gpucrypt.describe() for their names")
    return int(found.contents.digest_size)


def digest(data: Data, algorithm: str = "blake3", *, size: int | None = None) -> bytes:
    """The digest of the data's bytes. BLAKE3 and SHAKE give one of any `size`."""
    usual_size = _digest_size(algorithm)
    if size is not None and size < 1:
        raise InputError(f"a digest cannot have {size} bytes")
    result = new_bytes(size or usual_size)
    with Borrowed() as call:
        source = call.input(data)
        _library.digest(
            algorithm.encode(),
            source.address,
            source.size,
            result.address,
            result.size,
            call.order(),
        )
    return bytes(result.owner)


@overload
def digest_batch(
    messages: Iterable[Data], algorithm: str = ..., *, out: None = ...
) -> list[bytes]: ...
@overload
def digest_batch(messages: Iterable[Data], algorithm: str = ..., *, out: Out) -> Out: ...
def digest_batch(
    messages: Iterable[Data], algorithm: str = "blake3", *, out: Data | None = None
) -> Data:
    """The digest of each message, worked out side by side.

    With `out`, they are written into it back to back, and it is returned.
    """
    size = _digest_size(algorithm)
    with Borrowed() as call:
        sources = [call.input(each, f"message {index}") for index, each in enumerate(messages)]
        target, digests = call.result(out, size * len(sources))
        rows = [_library.Message(each.address, each.size) for each in sources]
        array = (_library.Message * len(rows))(*rows)
        _library.digest_batch(algorithm.encode(), array, len(array), target.address, call.order())
    if out is not None:
        return out
    return [digests[start : start + size] for start in range(0, len(digests), size)]
