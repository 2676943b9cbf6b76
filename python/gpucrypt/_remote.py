"""Reading from an object store, where each read is a request."""

import itertools
import os
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

# The library reads 2 MiB at most on each of its threads, so together they span several blocks and
# keep several requests under way.
BLOCK_SIZE = 4 << 20
_MOST_BLOCKS = 24

_numbers = itertools.count()


class _Block:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.content: bytes | None = None


class _Cache:
    """The latest blocks of all files, so that memory does not grow with the number of shards."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # a file may be closed by the garbage collector
        self._blocks: OrderedDict[tuple[int, int], _Block] = OrderedDict()

    def block(self, file: int, index: int) -> _Block:
        with self._lock:
            block = self._blocks.setdefault((file, index), _Block())
            self._blocks.move_to_end((file, index))
            if len(self._blocks) > _MOST_BLOCKS:
                self._blocks.popitem(last=False)
            return block

    def forget(self, file: int) -> None:
        with self._lock:
            for key in list(self._blocks):
                if key[0] == file:
                    self._blocks.pop(key, None)


_caches: dict[int, _Cache] = {}  # by process, since a fork may leave a lock held


def _cache() -> _Cache:
    return _caches.setdefault(os.getpid(), _Cache())


class RemoteFile:
    """Reads at an offset, for several threads. `connect` gives a forked child its file system."""

    def __init__(self, system: Any, path: str, size: int, connect: Callable[[], Any]) -> None:
        self._systems, self._connect = {os.getpid(): system}, connect
        self._path, self.size = path, size
        self._number = next(_numbers)

    def __call__(self, offset: int, size: int) -> bytes:
        pieces = []
        for index in range(offset // BLOCK_SIZE, (offset + size - 1) // BLOCK_SIZE + 1):
            start = offset - index * BLOCK_SIZE
            pieces.append(memoryview(self._block(index))[max(start, 0) : start + size])
        return b"".join(pieces)

    def close(self) -> None:
        _cache().forget(self._number)

    def _block(self, index: int) -> bytes:
        block = _cache().block(self._number, index)
        with block.lock:
            if block.content is None:
                block.content = self._fetch(index * BLOCK_SIZE)
            return block.content

    def _fetch(self, start: int) -> bytes:
        if os.getpid() not in self._systems:
            self._systems[os.getpid()] = self._connect()
        end = min(start + BLOCK_SIZE, self.size)
        content = bytes(self._systems[os.getpid()].cat_file(self._path, start=start, end=end))
        if len(content) > end - start:
            raise OSError("the server does not give ranges of a file: download the file first")
        return content
