"""Where a writer's ciphertext goes, and how the file is published or withdrawn."""

import contextlib
import errno
import functools
import io
import os
import posixpath
import secrets
import select
import stat
from collections.abc import Callable
from typing import Any

from . import _urls
from ._errors import InputError
from ._library import native


class Sink:
    """`target` is a descriptor, or a function that takes all the bytes that it is given."""

    target: int | Callable[[bytes], None]

    def publish(self) -> None:
        """After the last chunk."""

    def close(self) -> None:
        """Withdraws the file, if it has not been published and that is possible."""


def _write_fully(write: Callable[[Any], int | None], data: bytes, raw: bool) -> None:
    count = write(data)
    rest = memoryview(data)
    # Many simple file objects return nothing. Only a raw one means by it that it took nothing.
    while (count is not None or raw) and (rest := rest[count or 0 :]):
        if not count:
            raise BlockingIOError(errno.EAGAIN, "the file takes no more bytes")
        count = write(rest)


def _write_pipe(descriptor: int, data: bytes) -> None:
    """In Python, so that a signal such as Ctrl-C ends the wait."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            waiting = select.poll()
            waiting.register(descriptor, select.POLLOUT)
            waiting.poll()


def _target_of(descriptor: int) -> int | Callable[[bytes], None]:
    mode = os.fstat(descriptor).st_mode
    if stat.S_ISREG(mode) or stat.S_ISBLK(mode):
        return descriptor
    return functools.partial(_write_pipe, descriptor)


class _Path(Sink):
    def __init__(self, path: str, exclusive: bool) -> None:
        if "\0" in path:
            raise ValueError("embedded null byte")
        if not os.path.basename(path) and not os.path.exists(path):
            raise FileNotFoundError(f"{path!r} is not the name of a file")
        try:
            self._output = native.Output(os.fsencode(path), exclusive)
        except OSError as error:
            raise OSError(error.errno, os.strerror(error.errno or 0), path) from None
        self.target = _target_of(self._output.descriptor())

    def publish(self) -> None:
        self._output.commit()

    def close(self) -> None:
        self._output.close()


class _Descriptor(Sink):
    def __init__(self, descriptor: int) -> None:
        # The caller may close the original, and its number may then come to mean another file.
        self._file = open(os.dup(descriptor), "wb", buffering=0)
        self.target = _target_of(self._file.fileno())

    def publish(self) -> None:
        self._file.close()

    def close(self) -> None:
        self._file.close()


class _Object(Sink):
    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase):
            raise TypeError("the file must be open in binary mode")
        self._file = file
        self.target = functools.partial(
            _write_fully, file.write, raw=isinstance(file, io.RawIOBase)
        )

    def publish(self) -> None:
        getattr(self._file, "flush", lambda: None)()


class _Upload(_Object):
    """An object store shows nothing of an upload until that is committed."""

    def __init__(self, system: Any, path: str) -> None:
        super().__init__(system.open(path, "wb", autocommit=False))
        self._published = False

    def publish(self) -> None:
        self._file.close()
        self._file.commit()
        self._published = True

    def close(self) -> None:
        if not self._published:
            # The failure that led here is the one to report.
            with contextlib.suppress(Exception):
                self._file.discard()
            self._file.closed = True  # or it would upload its buffer when freed


class _Renamed(_Object):
    """Other file systems, such as SFTP, write in place. So the file first has a hidden name."""

    def __init__(self, system: Any, path: str) -> None:
        self._system, self._path = system, path
        self._hidden = posixpath.join(posixpath.dirname(path), f".gpucrypt-{secrets.token_hex(8)}")
        super().__init__(system.open(self._hidden, "wb"))
        self._published = False

    def publish(self) -> None:
        self._file.close()
        # mv() would expand a name such as a[1].age, and move a file into a folder of that name.
        if type(self._system).mv is _generic_move():
            self._system.cp_file(self._hidden, self._path)
            self._system.rm_file(self._hidden)
        else:
            self._system.mv(self._hidden, self._path)
        self._published = True

    def close(self) -> None:
        if not self._published:
            with contextlib.suppress(Exception):
                self._file.close()
            with contextlib.suppress(Exception):
                self._system.rm_file(self._hidden)


def _generic_move() -> Any:
    from fsspec import AbstractFileSystem

    return AbstractFileSystem.mv


def open_sink(file: Any, exclusive: bool, options: dict[str, Any]) -> Sink:
    if _urls.is_url(file):
        system, path = _urls.resolve(file, options)
        if system is None:
            return _Path(path, exclusive)
        if exclusive and system.exists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
        return _Upload(system, path) if system.async_impl else _Renamed(system, path)
    if not isinstance(file, int) and not hasattr(file, "write"):
        return _Path(os.fsdecode(file), exclusive)
    if exclusive:
        raise InputError("the mode 'x' needs a path or a URL: this file already exists")
    return _Descriptor(file) if isinstance(file, int) else _Object(file)
