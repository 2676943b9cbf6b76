"""Reading an age file."""

import io
import operator
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from ._arrays import Data
from ._errors import InputError
from ._library import native
from ._sources import open_source

_MOST_OFFSET = (1 << 63) - 1


class AgeReader(io.BufferedIOBase):
    """An age file being read, from gpucrypt.open().

    Each byte is verified before it is given, and the end of the file before it is reported.
    """

    mode = "rb"
    # A plain attribute, since io.TextIOWrapper reads it for every line.
    closed = True

    def __init__(self, file: Any, name: Any, keys: native.Keys, options: dict[str, Any]) -> None:
        self.name = name
        with ExitStack() as resources:
            self._reader = open_source(file, options, resources)
            resources.callback(self._reader.close)
            self._reader.unlock(keys)
            self._resources = resources.pop_all()
        self.closed = False

    @property
    def nonce(self) -> bytes:
        """The payload's nonce: random and public, so it tells one file from another."""
        return self._reader.nonce()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._reader.seekable()

    def tell(self) -> int:
        return self._reader.tell()

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._require_seekable()
        if whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
            raise ValueError(f"invalid whence ({whence})")
        position = operator.index(offset)
        if whence != os.SEEK_SET:
            position += self._reader.tell() if whence == os.SEEK_CUR else self._reader.size()
        if position < 0:
            raise OSError(f"cannot seek to {position}, before the start of {self.name}")
        if position > _MOST_OFFSET:
            raise OverflowError(f"cannot seek to {position}")
        self._reader.seek(position)
        return position

    def read(self, size: int | None = -1, /) -> bytes:
        return self._reader.read(-1 if size is None or size > sys.maxsize else size)

    def read1(self, size: int = -1, /) -> bytes:
        """Like read(), but gives only what is buffered, if anything is."""
        return self._reader.read_buffered(size, True)

    def peek(self, size: int = 0, /) -> bytes:
        """Some of the next bytes, without moving on. pickle is quick with it."""
        return self._reader.read_buffered(io.DEFAULT_BUFFER_SIZE, False)

    def readline(self, size: int | None = -1, /) -> bytes:
        return self._reader.readline(-1 if size is None else size)

    def __iter__(self) -> Iterator[bytes]:
        self._reader.tell()
        return self._reader.lines(self)

    def readinto(self, out: Data, /) -> int:
        """Fills `out`, unless the file ends first. For a GPU tensor, the host sees no plaintext."""
        return self._reader.readinto(out)

    def read_ranges(self, ranges: Iterable[tuple[int, Data]], /) -> None:
        """Fills each (offset, out) pair's `out` from that offset, and does not move on.

        One call for many ranges is quicker than many calls. A range past the end is an InputError.
        """
        self._require_seekable()
        pairs = [(operator.index(offset), out) for offset, out in ranges]
        if not all(0 <= offset <= _MOST_OFFSET for offset, _ in pairs):
            raise InputError("a range's offset is negative, or past the end of the file")
        self._reader.read_ranges([offset for offset, _ in pairs], [out for _, out in pairs])

    def flush(self) -> None:
        self._reader.tell()

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._resources.close()

    def _require_seekable(self) -> None:
        if not self._reader.seekable():
            raise io.UnsupportedOperation(f"{self.name} is not seekable")
