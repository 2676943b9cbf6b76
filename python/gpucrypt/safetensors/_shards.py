"""A model whose tensors are spread over the files of a folder."""

import errno
import json
import re
from contextlib import ExitStack, closing
from typing import Any

from .._errors import AuthenticationError, InputError
from .._library import native
from .._models.folders import SUFFIX, Folder, checked_name
from ._file import TensorFile
from ._frameworks import Framework

# In the metadata of an index and of each of its shards, if they were saved here.
SAVE_ID = "gpucrypt_save_id"

_NUMBERED = re.compile(r"(.*)-(\d{5})-of-(\d{5})\.safetensors")


def file_names(variant: str | None) -> tuple[str, str]:
    """What transformers calls a model's one file, and the index of one in several."""
    part = f".{checked_name(variant, 'the variant')}" if variant else ""
    return f"model{part}.safetensors", f"model.safetensors.index{part}.json"


def _missing(folder: Folder, name: str) -> FileNotFoundError:
    hint = ", though the unencrypted file is there" if folder.has(name) else ""
    return FileNotFoundError(errno.ENOENT, f"the folder has no {name}{SUFFIX}{hint}")


def _open(
    folder: Folder, name: str, keys: native.Keys, framework: Framework, resources: ExitStack
) -> TensorFile:
    try:
        reader = folder.reader(name, keys)
    except FileNotFoundError:
        raise _missing(folder, name) from None
    return resources.enter_context(closing(TensorFile(reader, framework)))


def _parse_index(content: bytes, name: str) -> tuple[dict[str, str], Any]:
    try:
        index = json.loads(content)
        pairs, save_id = index["weight_map"].items(), (index.get("metadata") or {}).get(SAVE_ID)
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise InputError(f"{name} is not JSON with a weight_map") from None
    return {tensor: checked_name(shard, name) for tensor, shard in pairs}, save_id


def _unlisted_shards(folder: Folder) -> list[str]:
    names = [
        name.removesuffix(SUFFIX)
        for name in folder.names()
        if name.endswith(f".safetensors{SUFFIX}")
    ]
    # Numbered files show whether one of them is missing.
    for stem, count in {match.group(1, 3) for match in map(_NUMBERED.fullmatch, names) if match}:
        for number in range(1, int(count) + 1):
            if (name := f"{stem}-{number:05}-of-{count}.safetensors") not in names:
                raise _missing(folder, name)
    return names


def open_shards(
    folder: Folder,
    keys: native.Keys,
    framework: Framework,
    resources: ExitStack,
    variant: str | None = None,
    any_names: bool = False,
) -> dict[str, TensorFile]:
    """The file of each tensor, in the order in which they are stored. `resources` closes them.

    With `any_names`, a folder without transformers' files gives all its safetensors files.
    """
    single, index_name = file_names(variant)
    listed: dict[str, str] = {}
    save_id = None
    if folder.has(single + SUFFIX):
        names = [single]
    elif (index := folder.read(index_name, keys)) is not None:
        listed, save_id = _parse_index(index, index_name)
        names = sorted(set(listed.values()))
    elif not (names := _unlisted_shards(folder) if any_names else []):
        raise _missing(folder, single)

    files: dict[str, TensorFile] = {}
    for name in names:
        file = _open(folder, name, keys, framework, resources)
        if save_id is not None and (file.metadata or {}).get(SAVE_ID) != save_id:
            raise AuthenticationError(f"{file.reader.name} is from another save than {index_name}")
        for tensor in file.entries:
            if listed.get(tensor, name) != name:
                continue
            if (other := files.setdefault(tensor, file)) is not file:
                raise InputError(
                    f"the tensor {tensor!r} is in both {other.reader.name} and {file.reader.name}"
                )
    for tensor, name in listed.items():
        if tensor not in files:
            raise InputError(f"{name}{SUFFIX} lacks the tensor {tensor!r}, which its index lists")
    return files
