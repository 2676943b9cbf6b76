"""gpucrypt.open()."""

import os
from typing import Literal, overload

from ._age import FileKey, Keys, KeySource, key_set, listed
from ._errors import InputError
from ._reader import AgeReader
from ._writer import AgeWriter

Path = str | bytes | os.PathLike[str]


def _refuse_to_replace_keys(path: Path, sources: list[KeySource]) -> None:
    key_files = [each for each in sources if isinstance(each, os.PathLike)]
    if os.path.isfile(path) and any(os.path.samefile(path, each) for each in key_files):
        raise InputError(f"{os.fsdecode(path)} is also a file of keys: write to another file")


@overload
def open(
    path: Path,
    mode: Literal["r", "rb"] = ...,
    *,
    identities: Keys = ...,
    passphrase: str | bytes | None = ...,
) -> AgeReader: ...
@overload
def open(
    path: Path,
    mode: Literal["w", "wb", "x", "xb"],
    *,
    recipients: Keys = ...,
    identities: Keys = ...,
    passphrase: str | bytes | None = ...,
) -> AgeWriter: ...
def open(
    path: Path,
    mode: str = "rb",
    *,
    recipients: Keys = (),
    identities: Keys = (),
    passphrase: str | bytes | None = None,
) -> AgeReader | AgeWriter:
    """Opens an age file as a binary file object, such as torch.save() and torch.load() take.

    Reading needs `identities` or the `passphrase`. A new file opens with any of its `recipients`
    and `identities`, or else with its `passphrase`. Keys are given as text ("age1...",
    "AGE-SECRET-KEY-1..."), as the pathlib.Path of a file of them, or as a list of either.
    """
    if mode not in ("r", "rb", "w", "wb", "x", "xb"):
        raise InputError(f"the mode must be 'rb', 'wb' or 'xb', not {mode!r}")
    recipients, identities = listed(recipients), listed(identities)
    with key_set(recipients, identities, passphrase) as keys:
        if mode.startswith("r"):
            return AgeReader(os.fsdecode(path), keys)
        _refuse_to_replace_keys(path, recipients + identities)
        return AgeWriter(os.fsdecode(path), mode.startswith("x"), *FileKey.create(keys))
