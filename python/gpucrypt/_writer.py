"""Writing an age file."""

import io
import os
import sys
import threading
import warnings
from collections.abc import Iterable
from typing import Any

from ._arrays import Data
from ._library import native
from ._sinks import Sink
from ._snapshots import is_settled

# A forked child must not so much as free a parent's upload, which could send its buffer.
_inherited: list[Sink] = []


def _exception_in_flight() -> BaseException | None:
    return sys.exc_info()[1]


class AgeWriter(io.BufferedIOBase):
    """An age file being written, from gpucrypt.open().

    The file appears when close() succeeds. After a failed write, an exception that leaves the
    `with` block, or no close() at all, whatever had its name is untouched: a cut file with a proper
    end would pass for whole.
    """

    mode = "wb"
    closed = True

    def __init__(self, sink: Sink, name: Any, keys: native.Keys, armor: bool) -> None:
        self.name = name
        self._sink = sink
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._in_block = False
        self._handled_at_entry: BaseException | None = None
        self._wrapper_is_dying = False
        self._ended = True
        try:
            self._writer = native.Writer(keys, sink.target, armor)
        except BaseException:
            sink.close()
            raise
        self.closed = self._ended = False

    @property
    def nonce(self) -> bytes:
        """The payload's nonce: random and public, so it tells one file from another."""
        return self._writer.nonce()

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._writer.tell()

    def write(self, data: Data, /) -> int:
        """Adds the data's bytes. Those of a GPU tensor reach the host only as ciphertext."""
        if self.closed:
            raise ValueError("I/O operation on closed file")
        return self._writer.write(data)

    def writelines(self, pieces: Iterable[Data], /) -> None:
        """Adds each piece's bytes. A list of tensors is quicker this way than one at a time."""
        self.flush()
        if is_settled(pieces):
            self._writer.write_pieces(tuple(pieces))
        else:
            for piece in pieces:
                self.write(piece)

    def flush(self) -> None:
        """Writes nothing: age has no way to seal part of a chunk."""
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def close(self) -> None:
        """Ends the file and gives it its name."""
        if self.closed:
            return
        # A wrapper such as io.TextIOWrapper closes its file even as an exception passes. Only
        # __exit__() can tell whether that will leave this file's own block.
        if self._in_block and (
            self._wrapper_is_dying or _exception_in_flight() not in (None, self._handled_at_entry)
        ):
            self.closed = True
        else:
            self._end(publish=True)

    def discard(self) -> None:
        """Closes without making the file."""
        self._end(publish=False)

    def __enter__(self) -> "AgeWriter":
        self.flush()
        self._in_block, self._handled_at_entry = True, _exception_in_flight()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        self._in_block, self._handled_at_entry = False, None
        self._end(publish=kind is None)

    def _dealloc_warn(self, wrapper: object) -> None:
        """The io module's wrappers call this before they close a file because they are freed."""
        self._wrapper_is_dying = True

    def __del__(self) -> None:
        if not getattr(self, "_ended", True):
            self.discard()
            if self._process == os.getpid():
                message = f"{self.name} was not written, because it was never closed"
                warnings.warn(message, RuntimeWarning, stacklevel=2)

    def _end(self, publish: bool) -> None:
        forked = self._process != os.getpid()
        with threading.RLock() if forked else self._lock:
            if self._ended:
                return
            self.closed = self._ended = True
            try:
                if publish:
                    self._writer.finish()
                    self._sink.publish()
            finally:
                self._writer.close()
                if forked:
                    _inherited.append(self._sink)
                else:
                    self._sink.close()


class TextWriter(io.TextIOWrapper):
    """An age file being written in a text mode. No exception lets part of it appear."""

    def __init__(self, file: AgeWriter, **options: Any) -> None:
        self._file = file
        self._handled_at_open = _exception_in_flight()
        # Unless it may ask for the position, the wrapper leaves out UTF-16's byte order mark.
        vars(file)["seekable"] = lambda: True
        super().__init__(file, **options)
        del vars(file)["seekable"]

    def seekable(self) -> bool:
        return False

    def discard(self) -> None:
        """Closes without making the file."""
        self._handled_at_open = None
        self._file.discard()

    def close(self) -> None:
        """Ends the file and gives it its name, unless an exception is passing, as in `finally`."""
        if self._file.closed:
            return
        if _exception_in_flight() in (None, self._handled_at_open):
            return self._publish()
        self.discard()
        message = f"{self._file.name} was not written, because an exception interrupted it"
        warnings.warn(message, RuntimeWarning, stacklevel=2)

    def __exit__(self, kind: type[BaseException] | None, *_: Any) -> None:
        if kind is not None:
            self.discard()
        elif not self._file.closed:
            self._publish()

    def __del__(self) -> None:
        """The inherited one would close the file. Left alone, the file withdraws itself."""

    def _publish(self) -> None:
        try:
            self.flush()
            self._file.close()
        finally:
            self.discard()
