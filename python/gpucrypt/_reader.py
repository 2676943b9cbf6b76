"""Reading an age file, from any position."""

import ctypes
import io
import operator
import os
import threading
from contextlib import ExitStack

from . import _library
from ._age import CHUNK, RUN_CHUNKS, SEALED_CHUNK, TAG, FileKey, chunk_count
from ._errors import AuthenticationError, InputError
from ._memory import Borrowed, Data, Memory, new_bytes
from ._scratch import PlainChunk, SealedRun, copy


class AgeReader(io.BufferedIOBase):
    """An age file being read, from gpucrypt.open().

    Each byte is verified before it is given, and the end of the file before it is reported.
    """

    def __init__(self, path: str, keys: ctypes.c_void_p) -> None:
        self.name = path
        self._lock = threading.RLock()
        self._resources = ExitStack()
        with ExitStack() as resources:
            self._file = resources.enter_context(open(path, "rb"))
            if not self._file.seekable():
                raise InputError(f"{path} is not seekable: use `gpucrypt open` on a pipe")
            self._key, self._header_size = FileKey.unlock(keys, self._file)
            resources.callback(self._key.free)
            self._sealed_size = self._file.seek(0, os.SEEK_END) - self._header_size
            self._resources = resources.pop_all()
        self._chunks = chunk_count(self._sealed_size, SEALED_CHUNK)
        # A last chunk too short for its tag counts as empty here, and fails when it is opened.
        self._size = max(self._sealed_size - self._chunks * TAG, (self._chunks - 1) * CHUNK)
        self._end_verified = False
        self._position = 0
        self._sealed = SealedRun()
        # For reads of part of a chunk: one chunk on the host and one on the GPU, and their numbers.
        self._rooms: dict[bool, PlainChunk] = {}
        self._cached: dict[bool, int] = {}

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        with self._lock:
            self._require_open()
            origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}
            if whence not in origins:
                raise ValueError(f"invalid whence ({whence})")
            if whence == os.SEEK_END:
                self._verify_end(new_bytes(0), None)
            position = origins[whence] + operator.index(offset)
            if position < 0:
                raise OSError(f"cannot seek to {position}, before the start of {self.name}")
            self._position = position
            return position

    def read(self, size: int | None = -1, /) -> bytes:
        with self._lock:
            self._require_open()
            rest = max(self._size - self._position, 0)
            to_end = size is None or size < 0 or size > rest
            result = new_bytes(rest if to_end else size or 0)
            self._fill(result, None)
            if to_end:
                self._verify_end(result, None)
            return bytes(result.owner)

    def read1(self, size: int = -1, /) -> bytes:
        """Like read(), but stops at the end of a chunk."""
        with self._lock:
            rest = CHUNK - self._position % CHUNK
            return self.read(rest if size < 0 else min(size, rest))

    def peek(self, size: int = 0, /) -> bytes:
        """Some of the next bytes, without moving on. readline() and pickle are quick with it."""
        with self._lock:
            position = self._position
            data = self.read1(io.DEFAULT_BUFFER_SIZE)
            self._position = position
            return data

    def readinto(self, out: Data, /) -> int:
        """Fills `out`, unless the file ends first. For a GPU tensor, the host sees no plaintext."""
        with self._lock, Borrowed() as call:
            self._require_open()
            target = call.output(out, what="the buffer")
            order = call.order()
            size = min(target.size, max(self._size - self._position, 0))
            self._fill(target.part(0, size), order)
            if size < target.size:
                self._verify_end(target, order)
            return size

    def close(self) -> None:
        with self._lock:
            super().close()
            self._resources.close()

    def _require_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def _fill(self, target: Memory, order: _library.Order | None) -> None:
        position = self._position
        while target.size:
            number, offset = divmod(position, CHUNK)
            if offset == 0 and target.size >= CHUNK:
                count = min(target.size // CHUNK, RUN_CHUNKS)
                self._open(number, count, target, order)
                done = count * CHUNK
            else:
                copy(self._chunk(number, target, order).part(offset), target, order)
                done = min(CHUNK - offset, target.size)
            position += done
            target = target.part(done)
        self._position = position

    def _verify_end(self, beside: Memory, order: _library.Order | None) -> None:
        if not self._end_verified:
            self._chunk(self._chunks - 1, beside, order)

    def _chunk(self, number: int, beside: Memory, order: _library.Order | None) -> Memory:
        """One chunk's plaintext, in the same kind of memory as `beside`."""
        place = beside.on_gpu
        if place not in self._rooms:
            self._rooms[place] = PlainChunk(beside)
            self._resources.callback(self._rooms[place].release)
        room = self._rooms[place].memory
        if self._cached.pop(place, None) != number:
            self._open(number, 1, room, order)
        self._cached[place] = number
        return room

    def _open(self, first: int, count: int, plain: Memory, order: _library.Order | None) -> None:
        start = first * SEALED_CHUNK
        size = min(count * SEALED_CHUNK, self._sealed_size - start)
        # With a position of its own, since forked readers share the file's.
        done = 0
        while done < size:
            view = self._sealed.view[done:size]
            read = os.preadv(self._file.fileno(), [view], self._header_size + start + done)
            if not read:
                raise AuthenticationError(f"{self.name} was cut short while it was open")
            done += read
        last = first + count == self._chunks
        self._key.open(first, last, self._sealed.memory.part(0, size), plain, order)
        self._end_verified |= last
