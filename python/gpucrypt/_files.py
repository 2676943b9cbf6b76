"""gpucrypt.open()."""

import codecs
import io
import os
from typing import IO, Any, Literal, overload

from ._errors import InputError
from ._keys import Keys, KeySource, Prompt, key_set, listed
from ._reader import AgeReader
from ._sinks import open_sink
from ._urls import is_url, resolve
from ._writer import AgeWriter, TextWriter

# A path, a URL, a descriptor or a binary file object.
File = str | bytes | os.PathLike[str] | int | IO[bytes] | io.IOBase

_MODES = [kind + form for kind in "rwx" for form in ("", "b", "t")]


def _name_of(file: Any) -> Any:
    if isinstance(file, int):
        return file
    if hasattr(file, "read") or hasattr(file, "write"):
        return getattr(file, "name", None) or f"<{type(file).__name__}>"
    if not isinstance(file, str | bytes | os.PathLike):
        kinds = "a path, a URL, a descriptor or a file object"
        raise TypeError(f"the file must be {kinds}, not {type(file).__name__}")
    return os.fsdecode(file)


def _refuse_to_replace_keys(file: Any, options: dict[str, Any], sources: list[KeySource]) -> None:
    if is_url(file):
        system, path = resolve(file, options)
        file = path if system is None else None
    if not isinstance(file, str | bytes | os.PathLike) or not os.path.isfile(file):
        return
    if any(isinstance(each, os.PathLike) and os.path.samefile(file, each) for each in sources):
        raise InputError(f"{os.fsdecode(file)} is also a file of keys: write to another file")


@overload
def open(
    path: File,
    mode: Literal["r", "rb"] = ...,
    *,
    identities: Keys = ...,
    passphrase: str | bytes | None = ...,
    prompt: Prompt | None = ...,
    storage_options: dict[str, Any] | None = ...,
) -> AgeReader: ...
@overload
def open(
    path: File,
    mode: Literal["w", "wb", "x", "xb"],
    *,
    recipients: Keys = ...,
    identities: Keys = ...,
    passphrase: str | bytes | None = ...,
    prompt: Prompt | None = ...,
    armor: bool = ...,
    storage_options: dict[str, Any] | None = ...,
) -> AgeWriter: ...
@overload
def open(
    path: File,
    mode: Literal["rt"],
    *,
    identities: Keys = ...,
    passphrase: str | bytes | None = ...,
    prompt: Prompt | None = ...,
    encoding: str | None = ...,
    errors: str | None = ...,
    newline: str | None = ...,
    storage_options: dict[str, Any] | None = ...,
) -> io.TextIOWrapper: ...
@overload
def open(
    path: File,
    mode: Literal["wt", "xt"],
    *,
    recipients: Keys = ...,
    identities: Keys = ...,
    passphrase: str | bytes | None = ...,
    prompt: Prompt | None = ...,
    armor: bool = ...,
    encoding: str | None = ...,
    errors: str | None = ...,
    newline: str | None = ...,
    storage_options: dict[str, Any] | None = ...,
) -> TextWriter: ...
def open(
    path: File,
    mode: str = "rb",
    *,
    recipients: Keys = (),
    identities: Keys = (),
    passphrase: str | bytes | None = None,
    prompt: Prompt | None = None,
    armor: bool = False,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    storage_options: dict[str, Any] | None = None,
) -> AgeReader | AgeWriter | io.TextIOWrapper:
    """Opens an age file as a file object, such as torch.save() and torch.load() take.

    `path` may also be an fsspec URL, or a descriptor or binary file object, which stays open. As
    with gzip.open(), a mode is binary unless it has a "t". Text is UTF-8 by default.

    Reading needs `identities` or the `passphrase`. A new file opens with any of its `recipients`
    and `identities`, or else with its `passphrase`. Keys are given as text ("age1...",
    "AGE-SECRET-KEY-1...", an SSH key), as the pathlib.Path of a file of them, or as a list of
    either. `prompt(kind, message)` answers for an encrypted key or a plugin.
    """
    if mode not in _MODES:
        raise InputError(f"the mode must be 'rb', 'wb', 'xb', 'rt', 'wt' or 'xt', not {mode!r}")
    text: dict[str, Any] = {"encoding": encoding or "utf-8", "errors": errors, "newline": newline}
    if mode.endswith("t"):
        # A bad option must show before anything is written.
        codecs.lookup_error(errors or "strict")
        io.TextIOWrapper(io.BytesIO(), **text)
    elif (encoding, errors, newline) != (None, None, None):
        raise InputError("encoding, errors and newline are for the modes 'rt', 'wt' and 'xt'")
    if storage_options and not is_url(path):
        raise InputError("storage_options are for a URL")

    name, options = _name_of(path), storage_options or {}
    recipients, identities = listed(recipients), listed(identities)
    with key_set(recipients, identities, passphrase, prompt) as keys:
        if mode.startswith("r"):
            reader: Any = AgeReader(path, name, keys, options)
            return io.TextIOWrapper(reader, **text) if mode.endswith("t") else reader
        _refuse_to_replace_keys(path, options, recipients + identities)
        writer = AgeWriter(open_sink(path, mode.startswith("x"), options), name, keys, armor)
        return TextWriter(writer, **text) if mode.endswith("t") else writer
