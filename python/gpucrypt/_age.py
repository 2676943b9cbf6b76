"""age keys, and the key to one file's chunks. The format itself is the library's."""

import ctypes
import os
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import BinaryIO

from . import _library
from ._errors import WrongKeyError
from ._memory import Memory

CHUNK = 65536
TAG = 16
SEALED_CHUNK = CHUNK + TAG
RUN_CHUNKS = 256  # in one call to the library, and in one read or write of the file

_MAX_TEXT_SIZE = 1 << 20
_KEY_TEXT_SIZE = 75
_RECIPIENTS, _IDENTITIES, _PASSPHRASE = 1, 2, 3

# Text that holds keys, one a line, or the path of a file that does.
KeySource = str | bytes | os.PathLike[str]
Keys = KeySource | Iterable[KeySource]


@dataclass(frozen=True)
class KeyPair:
    """`identity` is the secret key, and `recipient` the public one."""

    identity: str = field(repr=False)
    recipient: str


def listed(keys: Keys) -> list[KeySource]:
    return [keys] if isinstance(keys, str | bytes | os.PathLike) else list(keys)


def _add(keys: ctypes.c_void_p, kind: int, text: str | bytes) -> None:
    text = text.encode() if isinstance(text, str) else text
    _library.age_keys_add(keys, kind, text, len(text))


def _add_source(keys: ctypes.c_void_p, kind: int, source: KeySource) -> None:
    try:
        if isinstance(source, os.PathLike):
            with open(source, "rb") as file:
                _add(keys, kind, file.read(_MAX_TEXT_SIZE + 1))
        else:
            _add(keys, kind, source)
    except WrongKeyError as error:
        if isinstance(source, os.PathLike):
            raise WrongKeyError(f"{os.fspath(source)}: {error}") from None
        if os.path.isfile(source):
            raise WrongKeyError("a string is the key itself: name a file with a Path") from None
        raise


@contextmanager
def key_set(
    recipients: Keys = (), identities: Keys = (), passphrase: str | bytes | None = None
) -> Iterator[ctypes.c_void_p]:
    keys = ctypes.c_void_p()
    _library.age_keys_new(ctypes.byref(keys))
    try:
        for kind, sources in ((_RECIPIENTS, recipients), (_IDENTITIES, identities)):
            for source in listed(sources):
                _add_source(keys, kind, source)
        if passphrase is not None:
            _add(keys, _PASSPHRASE, passphrase)
        yield keys
    finally:
        _library.age_keys_free(keys)


def keygen() -> KeyPair:
    """A new age key pair."""
    identity = ctypes.create_string_buffer(_KEY_TEXT_SIZE)
    _library.age_keygen(identity)
    with key_set(identities=identity.value) as keys:
        recipient = _library.returned_text(_library.age_keys_recipients, keys)
    return KeyPair(identity.value.decode(), recipient.strip())


def chunk_count(size: int, chunk_size: int) -> int:
    """Even an empty file has a chunk."""
    return max(1, -(-size // chunk_size))


class FileKey:
    """Seals or opens runs of one file's chunks."""

    def __init__(self, handle: ctypes.c_void_p) -> None:
        self._handle = handle
        self.free = weakref.finalize(self, _library.age_free, handle)
        self.free.atexit = False  # an exit handler may still be saving a file

    @classmethod
    def create(cls, keys: ctypes.c_void_p) -> tuple["FileKey", bytes]:
        """The key and the header of a new file."""
        handle, header, size = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t()
        _library.age_create(ctypes.byref(handle), keys, ctypes.byref(header), ctypes.byref(size))
        return cls(handle), ctypes.string_at(header, size.value)

    @classmethod
    def unlock(cls, keys: ctypes.c_void_p, file: BinaryIO) -> tuple["FileKey", int]:
        """The key of an existing file, and the size of its header."""
        start, size, kind = b"", ctypes.c_size_t(), ctypes.c_int()
        while not size.value and (more := file.read(max(len(start), 4096))):
            start += more
            _library.age_inspect(start, len(start), ctypes.byref(size), ctypes.byref(kind))
        handle = ctypes.c_void_p()
        _library.age_unlock(ctypes.byref(handle), keys, start, len(start))
        return cls(handle), size.value

    def seal(
        self, first: int, last: bool, plain: Memory, sealed: Memory, order: _library.Order | None
    ) -> None:
        _library.age_seal(
            self._handle, first, last, plain.address, sealed.address, plain.size, order
        )

    def open(
        self, first: int, last: bool, sealed: Memory, plain: Memory, order: _library.Order | None
    ) -> None:
        verified = ctypes.byref(ctypes.c_size_t())
        _library.age_open(
            self._handle, first, last, sealed.address, plain.address, sealed.size, verified, order
        )
