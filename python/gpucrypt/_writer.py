"""Writing an age file."""

import io
import os
import threading
import warnings
from typing import Any

from . import _library
from ._age import CHUNK, RUN_CHUNKS, TAG, FileKey, chunk_count
from ._draft import Draft
from ._memory import Borrowed, Data, Memory
from ._scratch import PlainChunk, SealedRun, copy


class AgeWriter(io.BufferedIOBase):
    """An age file being written, from gpucrypt.open().

    The file appears when close() succeeds. After a failed write, an exception that leaves the
    `with` block, or no close() at all, whatever had its name is untouched: a cut file with a proper
    end would pass for whole.
    """

    def __init__(self, path: str, exclusive: bool, key: FileKey, header: bytes) -> None:
        self.name = path
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._key = key
        self._sealed = SealedRun()
        # Whether a chunk is the last shows only later, so up to a whole one is held back.
        self._held = PlainChunk()
        self._held_size = 0
        self._next_chunk = 0
        self._failed = False
        self._draft = Draft(path, exclusive)
        try:
            self._draft.write(header)
        except OSError:
            self.discard()
            raise

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._next_chunk * CHUNK + self._held_size

    def write(self, data: Data, /) -> int:
        """Adds the data's bytes. Those of a GPU tensor reach the host only as ciphertext."""
        with self._lock, Borrowed() as call:
            self._require_usable()
            source = call.input(data)
            order = call.order()
            self._failed = True
            self._add(source, order)
            self._failed = False
            return source.size

    def close(self) -> None:
        """Ends the file and gives it its name."""
        with self._lock:
            if self.closed:
                return
            try:
                self._require_usable()
                self._seal(self._held.memory.part(0, self._held_size), None, last=True)
                self._draft.publish()
            finally:
                self.discard()

    def discard(self) -> None:
        """Closes without making the file."""
        with self._lock:
            if self.closed:
                return
            super().close()
            self._key.free()
            if self._process == os.getpid():
                self._draft.clean_up()
                self._held.release()

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        if kind is None:
            self.close()
        else:
            self.discard()

    def __del__(self) -> None:
        if hasattr(self, "_draft") and not self.closed and self._process == os.getpid():
            self.discard()
            message = f"{self.name} was not written, because it was never closed"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def _require_usable(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")
        if self._process != os.getpid():
            # Parent and child would seal different chunks under one key and number.
            raise io.UnsupportedOperation("a file cannot be written on in a forked child")
        if self._failed:
            raise OSError(f"{self.name} cannot be completed, because an earlier write failed")

    def _add(self, source: Memory, order: _library.Order | None) -> None:
        if source.on_gpu and not self._held.memory.on_gpu:
            on_host, self._held = self._held, PlainChunk(source)
            copy(on_host.memory.part(0, self._held_size), self._held.memory, order)
            on_host.release()
        while source.size:
            if self._held_size == CHUNK:
                self._seal(self._held.memory, order)
                self._held_size = 0
            if self._held_size == 0 and source.size > CHUNK:
                piece = source.part(0, min((source.size - 1) // CHUNK, RUN_CHUNKS) * CHUNK)
                self._seal(piece, order)
            else:
                piece = source.part(0, CHUNK - self._held_size)
                copy(piece, self._held.memory.part(self._held_size), order)
                self._held_size += piece.size
            source = source.part(piece.size)

    def _seal(self, plain: Memory, order: _library.Order | None, last: bool = False) -> None:
        count = chunk_count(plain.size, CHUNK)
        self._key.seal(self._next_chunk, last, plain, self._sealed.memory, order)
        self._next_chunk += count
        self._draft.write(self._sealed.view[: plain.size + count * TAG])
