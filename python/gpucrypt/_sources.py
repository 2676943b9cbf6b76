"""Where a reader's ciphertext comes from."""

import errno
import functools
import io
import os
import select
import stat
import threading
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from . import _urls
from ._library import native
from ._remote import RemoteFile

# What was inherited must not be used, or even closed, in a forked child.
_inherited: list[Any] = []


def regular_descriptor(file: Any) -> int | None:
    """The descriptor of an ordinary file. Other objects, such as GzipFile, give another's."""
    raw = file.raw if type(file) in (io.BufferedReader, io.BufferedRandom) else file
    if type(raw) is not io.FileIO or not raw.readable():
        return None
    file.flush()
    status = os.fstat(raw.fileno())
    # Files that are made up as they are read, as in /proc, claim to be empty.
    return raw.fileno() if stat.S_ISREG(status.st_mode) and status.st_size else None


def _read_fully(read: Callable[[int], bytes], size: int) -> bytes:
    pieces = []
    while size > 0 and (piece := _checked(read(size))):
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _checked(piece: Any) -> bytes:
    if piece is None:
        raise BlockingIOError(errno.EAGAIN, "the file is non-blocking, and has nothing to read yet")
    if isinstance(piece, str):
        raise TypeError("the file must be open in binary mode")
    return bytes(piece)


def _read_pipe(descriptor: int, size: int) -> bytes:
    """In Python, so that a signal such as Ctrl-C ends the wait."""
    while True:
        try:
            return os.read(descriptor, size)
        except BlockingIOError:
            waiting = select.poll()
            waiting.register(descriptor, select.POLLIN)
            waiting.poll()


def _read_descriptor_at(descriptor: int, start: int, offset: int, size: int) -> bytes:
    """With a position of its own, since forked readers share the descriptor's."""
    piece = os.pread(descriptor, size, start + offset)
    if 0 < len(piece) < size:
        return piece + _read_descriptor_at(
            descriptor, start, offset + len(piece), size - len(piece)
        )
    return piece


class _SeekableObject:
    """Reads at an offset, for several threads. `reopen` gives a forked child a file of its own."""

    def __init__(self, file: Any, reopen: Callable[[], Any] | None = None) -> None:
        self._file, self._reopen = file, reopen
        self._process = os.getpid()
        self._locks: dict[int, threading.Lock] = {}  # a fork may leave one locked
        self._start = file.tell()
        file.seek(0, os.SEEK_END)
        self.size = max(file.tell() - self._start, 0)

    def __call__(self, offset: int, size: int) -> bytes:
        process = os.getpid()
        with self._locks.setdefault(process, threading.Lock()):
            if self._reopen and self._process != process:
                _inherited.append(self._file)
                self._file, self._process = self._reopen(), process
            self._file.seek(self._start + offset)
            return _read_fully(self._file.read, size)

    def close(self) -> None:
        if self._process == os.getpid():
            self._file.close()
        else:
            _inherited.append(self._file)


def _is_seekable(file: Any) -> bool:
    return bool(getattr(file, "seekable", lambda: False)())


def _from_descriptor(descriptor: int) -> native.Reader:
    mode = os.fstat(descriptor).st_mode
    if stat.S_ISREG(mode) or stat.S_ISBLK(mode):
        return native.Reader(descriptor, None)
    return native.Reader(functools.partial(_read_pipe, descriptor), None)


def _own_copy(descriptor: int, resources: ExitStack) -> int:
    """The caller may close the original, and its number may then come to mean another file."""
    return resources.enter_context(open(os.dup(descriptor), "rb", buffering=0)).fileno()


def _from_stream(file: Any) -> native.Reader:
    # read() would wait for all that was asked, and not give a pipe's chunks as they come.
    own_read1 = getattr(type(file), "read1", io.BufferedIOBase.read1) is not io.BufferedIOBase.read1
    read = file.read1 if own_read1 else file.read
    return native.Reader(lambda size: _checked(read(size)), None)


def _from_object(file: Any, resources: ExitStack) -> native.Reader:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file must be open in binary mode")
    if (descriptor := regular_descriptor(file)) is not None:
        start = file.tell()
        read_at = functools.partial(_read_descriptor_at, _own_copy(descriptor, resources), start)
        return native.Reader(read_at, max(os.fstat(descriptor).st_size - start, 0))
    if not _is_seekable(file):
        return _from_stream(file)
    source = _SeekableObject(file)
    return native.Reader(source, source.size)


def _from_url(url: str, options: dict[str, Any], resources: ExitStack) -> native.Reader:
    def reopen() -> Any:
        system, path = _urls.resolve(url, options)
        _inherited.append(system)
        return system.open(path, "rb")

    system, path = _urls.resolve(url, options)
    if system is None:
        return _from_path(path, resources)
    if "memory" in system.protocol:
        # It gives every caller the same object, with one position.
        return _from_object(io.BytesIO(system.cat_file(path)), resources)
    # An archive's files close when their file system is freed.
    resources.callback(id, system)
    # Another process may have replaced the file since its folder was listed.
    system.invalidate_cache(path)
    file = system.open(path, "rb")
    if not _is_seekable(file) or getattr(file, "size", 0) is None:
        return _from_stream(resources.enter_context(file))
    source: RemoteFile | _SeekableObject
    if system.async_impl and hasattr(file, "size"):
        with file:
            source = RemoteFile(system, path, file.size, lambda: _urls.resolve(url, options)[0])
    else:
        source = _SeekableObject(file, reopen)
    resources.callback(source.close)
    return native.Reader(source, source.size)


def _from_path(path: Any, resources: ExitStack) -> native.Reader:
    return _from_descriptor(resources.enter_context(open(path, "rb", buffering=0)).fileno())


def open_source(file: Any, options: dict[str, Any], resources: ExitStack) -> native.Reader:
    """Reads the file's header. What must be closed after the reader is added to `resources`."""
    if _urls.is_url(file):
        return _from_url(file, options, resources)
    if isinstance(file, int):
        return _from_descriptor(_own_copy(file, resources))
    if hasattr(file, "read"):
        return _from_object(file, resources)
    return _from_path(file, resources)
