"""Hashes of one message, of many, and of one in pieces."""

import os
from collections.abc import Iterable
from typing import IO, Any, TypeVar, overload

from ._arrays import Data
from ._library import native
from ._snapshots import Snapshots, is_settled
from ._sources import regular_descriptor

Out = TypeVar("Out")

# An iterator's items are hashed once their copies reach this size. A large one is not copied.
_MOST_COPIED = 128 << 20
_LARGE_ITEM = 16 << 20
_FILE_PIECE = 8 << 20


def digest(data: Data, algorithm: str = "blake3", *, size: int | None = None) -> bytes:
    """The digest of the data's bytes. BLAKE3 and SHAKE give one of any `size`."""
    return native.digest(data, algorithm, size)


def _digest_as_yielded(messages: Iterable[Data], algorithm: str) -> list[bytes]:
    digests: list[bytes] = []
    waiting: list[Data] = []
    copied = 0
    with Snapshots() as snapshots:
        for index, message in enumerate(messages):
            what = f"message {index}"
            size = len(message) if type(message) is bytes else native.size_of(message, what)
            copied += size
            if size < _LARGE_ITEM and copied < _MOST_COPIED:
                waiting.append(snapshots.of(message, what))
                continue
            digests += native.digest_batch([*waiting, message], algorithm, None, True)
            snapshots.wipe()
            waiting, copied = [], 0
        digests += native.digest_batch(waiting, algorithm, None, True)
    return digests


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
    if is_settled(messages):
        return native.digest_batch(tuple(messages), algorithm, out, True)
    native.hash_named(algorithm)
    digests = _digest_as_yielded(messages, algorithm)
    if out is None:
        return digests
    native.copy(b"".join(digests), out)
    return out


class Hash:
    """A message in pieces, with the methods of hashlib's objects. gpucrypt.new() makes one."""

    __slots__ = ("_context", "block_size", "digest_size", "name")

    def __init__(self, name: str) -> None:
        self.name, self.digest_size, self.block_size, _ = native.hash_named(name)
        self._context = native.Hash(name)

    def update(self, data: Data, /) -> None:
        """Adds the data's bytes, from host or GPU memory."""
        self._context.update(data)

    def digest(self, length: int | None = None) -> bytes:
        """The digest so far. BLAKE3 and SHAKE give one of any `length`."""
        return self._context.digest(length)

    def hexdigest(self, length: int | None = None) -> str:
        return self.digest(length).hex()

    def copy(self) -> "Hash":
        twin = Hash(self.name)
        twin._context = self._context.copy()
        return twin

    __copy__ = copy

    def __repr__(self) -> str:
        return f"<gpucrypt.Hash {self.name}>"


def new(name: str = "blake3", data: Data = b"", *, usedforsecurity: bool = True) -> Hash:
    """As hashlib.new(). `usedforsecurity` changes nothing."""
    result = Hash(name)
    # A first update, even an empty one, would choose where the message is hashed.
    if type(data) is not bytes or data:
        result.update(data)
    return result


def file_digest(file: IO[bytes] | Any | str | os.PathLike[str], digest: str = "blake3", /) -> Hash:
    """As hashlib.file_digest(): hashes the rest of a binary file. It also takes a path."""
    if isinstance(file, str | os.PathLike):
        with open(file, "rb") as opened:
            return file_digest(opened, digest)
    result = Hash(digest)
    if (descriptor := regular_descriptor(file)) is not None:
        start = file.tell()
        size = max(os.fstat(descriptor).st_size - start, 0)
        result._context.read(descriptor, start, size)
        file.seek(start + size)
    if not hasattr(file, "read"):
        raise TypeError(f"the file must be a path or a file object, not {type(file).__name__}")
    while (piece := file.read(_FILE_PIECE)) != b"":
        if piece is None:
            raise BlockingIOError("the file is non-blocking, and has nothing to read yet")
        if isinstance(piece, str):
            raise ValueError("the file must be open in binary mode")
        result.update(piece)
    return result
