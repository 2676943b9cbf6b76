"""A folder of age files, on this machine or at an fsspec URL."""

import contextlib
import os
import posixpath
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .. import _urls
from .._errors import InputError
from .._library import native
from .._reader import AgeReader
from .._sinks import open_sink
from .._sources import open_source
from .._writer import AgeWriter

Location = str | os.PathLike[str]

SUFFIX = ".age"


def checked_name(name: object, source: str) -> str:
    """A file's name that came from another file, and so must not lead out of their folder."""
    if not isinstance(name, str) or not name or any(part in name for part in ("/", "::", "\0")):
        raise InputError(f"{source} names {name!r}, which is not a file in its folder")
    return name


class Folder:
    """Its age files go by the names that they would have once decrypted."""

    def __init__(self, location: Location, storage_options: dict[str, Any] | None) -> None:
        self.location = os.fsdecode(location)
        self.options = storage_options or {}
        self.is_url = _urls.is_url(self.location)
        if self.options and not self.is_url:
            raise InputError("storage_options are for a URL")
        if not self.location:
            raise InputError("the folder has no name: for the current one, pass '.'")

    def path_of(self, name: str) -> str:
        # In a chained URL, the first part with a path is the innermost file system's.
        parts = self.location.split("::") if self.is_url else [self.location]
        at = next((at for at, part in enumerate(parts) if "://" in part), 0)
        parts[at] = posixpath.join(parts[at], name)
        return "::".join(parts)

    def create(self) -> None:
        system, path = self._resolve("")
        if system is None:
            os.makedirs(path, exist_ok=True)
        elif not system.async_impl:  # an object store has no folders, and would make a bucket
            system.makedirs(path, exist_ok=True)

    def names(self) -> list[str]:
        """Those of all its files as they are stored, in order."""
        system, path = self._resolve("")
        try:
            found = os.listdir(path) if system is None else system.ls(path, detail=False)
        except FileNotFoundError:
            return []
        return sorted(posixpath.basename(each) for each in found)

    def has(self, name: str) -> bool:
        system, path = self._resolve(name)
        return os.path.isfile(path) if system is None else bool(system.exists(path))

    def remove(self, name: str) -> None:
        system, path = self._resolve(name)
        with contextlib.suppress(FileNotFoundError):
            (os.remove if system is None else system.rm_file)(path)

    def reader(self, name: str, keys: native.Keys) -> AgeReader:
        return AgeReader(self.path_of(name + SUFFIX), name + SUFFIX, keys, self.options)

    def writer(self, name: str, keys: native.Keys) -> AgeWriter:
        sink = open_sink(self.path_of(name + SUFFIX), False, self.options)
        return AgeWriter(sink, name + SUFFIX, keys, False)

    def nonce(self, name: str) -> bytes:
        """It takes no key, and so is not verified."""
        with ExitStack() as resources:
            reader = open_source(self.path_of(name + SUFFIX), self.options, resources)
            resources.callback(reader.close)
            return reader.nonce()

    def read(self, name: str, keys: native.Keys) -> bytes | None:
        """A small file that may be encrypted or not, or None if there is neither."""
        if self.has(name + SUFFIX):
            with self.reader(name, keys) as file:
                return file.read()
        if not self.has(name):
            return None
        system, path = self._resolve(name)
        return Path(path).read_bytes() if system is None else bytes(system.cat_file(path))

    def write_unencrypted(self, name: str, content: bytes) -> None:
        with contextlib.closing(open_sink(self.path_of(name), False, self.options)) as sink:
            if callable(sink.target):
                sink.target(content)
            else:
                with open(sink.target, "wb", closefd=False) as file:
                    file.write(content)
            sink.publish()

    def _resolve(self, name: str) -> tuple[Any, str]:
        path = self.path_of(name)
        if not self.is_url:
            return None, path
        system, path = _urls.resolve(path, self.options)
        if system is not None:
            system.invalidate_cache(path)  # other processes write here too
        return system, path
