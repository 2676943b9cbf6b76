"""The ways to load tensors."""

import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from .. import _files
from .._errors import InputError
from .._keys import Keys, Prompt, key_set
from .._models.folders import Folder, Location
from ._file import Slice, TensorFile
from ._frameworks import framework_named
from ._shards import open_shards

# Reads of this size keep all the library's threads busy.
_READ_AHEAD = 256 << 20


class safe_open:
    """As safetensors.safe_open(): a file whose tensors are decrypted when they are asked for.

    Opening verifies the header and the file's end. `framework` is "pt" or "numpy". `recipients`
    are not needed to read.
    """

    def __init__(
        self,
        file: _files.File,
        framework: str = "pt",
        device: Any = "cpu",
        *,
        recipients: Keys = (),
        identities: Keys = (),
        passphrase: str | bytes | None = None,
        prompt: Prompt | None = None,
        storage_options: dict[str, Any] | None = None,
    ) -> None:
        arrays = framework_named(framework, device)
        reader = _files.open(
            file,
            identities=identities,
            passphrase=passphrase,
            prompt=prompt,
            storage_options=storage_options,
        )
        self._file: TensorFile | None = TensorFile(reader, arrays)
        self._slices: weakref.WeakSet[Slice] = weakref.WeakSet()

    def __enter__(self) -> "safe_open":
        return self

    def __exit__(self, *_: object) -> None:
        # As in safetensors, a slice outlasts the block. The file then closes with the last one.
        if self._file is not None and not self._slices:
            self._file.close()
        self._file = None

    def keys(self) -> list[str]:
        """The tensors' names, sorted."""
        return sorted(self._open_file().entries)

    def offset_keys(self) -> list[str]:
        """The tensors' names, in the order in which they are stored."""
        return list(self._open_file().entries)

    def metadata(self) -> dict[str, str] | None:
        metadata = self._open_file().metadata
        return None if metadata is None else dict(metadata)

    def get_tensor(self, name: str) -> Any:
        return self._open_file().tensors([name])[name]

    def get_tensors(self) -> dict[str, Any]:
        """All the tensors, which is quicker than one at a time."""
        return self._open_file().tensors(self.offset_keys())

    def get_slice(self, name: str) -> Slice:
        """An object with get_shape() and get_dtype(), which gives a tensor when it is indexed."""
        self._slices.add(result := Slice(self._open_file(), name))
        return result

    def _open_file(self) -> TensorFile:
        if self._file is None:
            raise InputError("the file is closed")
        return self._file


def load_file(
    file: _files.File,
    device: Any = "cpu",
    *,
    framework: str = "pt",
    recipients: Keys = (),
    identities: Keys = (),
    passphrase: str | bytes | None = None,
    prompt: Prompt | None = None,
    storage_options: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """As safetensors.torch.load_file(). With framework="numpy", it gives NumPy's arrays."""
    with safe_open(
        file,
        framework,
        device,
        identities=identities,
        passphrase=passphrase,
        prompt=prompt,
        storage_options=storage_options,
    ) as opened:
        return opened.get_tensors()


def iter_tensors(
    folder: Location,
    device: Any = "cpu",
    *,
    framework: str = "pt",
    variant: str | None = None,
    recipients: Keys = (),
    identities: Keys = (),
    passphrase: str | bytes | None = None,
    prompt: Prompt | None = None,
    storage_options: dict[str, Any] | None = None,
) -> Iterator[tuple[str, Any]]:
    """Each (name, tensor) of a model's folder, with at most 256 MiB of them read ahead.

    The files are those of a transformers model or else all named *.safetensors.age. Each one's
    header and end are verified before the first tensor is given.
    """
    arrays, place = framework_named(framework, device), Folder(folder, storage_options)
    with ExitStack() as resources:
        with key_set((), identities, passphrase, prompt) as keys:
            files = open_shards(place, keys, arrays, resources, variant, any_names=not variant)
        for file, names in _batches(files):
            tensors = file.tensors(names)
            for name in names:
                yield name, tensors.pop(name)


def _batches(files: dict[str, TensorFile]) -> list[tuple[TensorFile, list[str]]]:
    batches: list[tuple[TensorFile, list[str]]] = []
    total = 0
    for name, file in files.items():
        size = file.entries[name].size
        if not batches or batches[-1][0] is not file or total + size > _READ_AHEAD:
            batches.append((file, []))
            total = 0
        batches[-1][1].append(name)
        total += size
    return batches
