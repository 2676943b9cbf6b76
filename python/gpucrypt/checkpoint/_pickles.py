"""Anyone with a public key can make a checkpoint, so its pickles may call only what is listed."""

import io
import pathlib
import pickle
import re
from typing import Any

import torch
from torch.distributed.checkpoint import filesystem, metadata

from .._errors import InputError

_OPT_IN = (
    "If you trust whoever wrote it, allow the type with torch.serialization.add_safe_globals(), "
    "or pass weights_only=False to the Reader."
)

_RECORDS = (
    filesystem._StorageInfo,
    metadata.BytesStorageMetadata,
    metadata.ChunkStorageMetadata,
    metadata.Metadata,
    metadata.MetadataIndex,
    metadata.StorageMeta,
    metadata.TensorProperties,
    metadata.TensorStorageMetadata,
)
_FUNCTIONS = {
    "pathlib.PosixPath": pathlib.PosixPath,
    "pathlib._local.PosixPath": pathlib.PosixPath,
    "torch.Size": torch.Size,
    f"{metadata.__name__}._MEM_FORMAT_ENCODING": metadata._MEM_FORMAT_ENCODING,
    "torch.serialization._get_layout": torch.serialization._get_layout,
}


def _by_name(values: Any) -> dict[str, Any]:
    return {f"{each.__module__}.{each.__qualname__}": each for each in values}


def _users_own() -> dict[str, Any]:
    allowed = torch.serialization.get_safe_globals()
    renamed = {each[1]: each[0] for each in allowed if isinstance(each, tuple)}
    return _by_name(each for each in allowed if hasattr(each, "__qualname__")) | renamed


class _MetadataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # A pickle can set attributes on what it finds, so it gets a stand-in for each class.
        path = f"{module}.{name}"
        if record := _by_name(_RECORDS).get(path):
            return type(name, (), {"__new__": lambda _: object.__new__(record)})
        if function := _FUNCTIONS.get(path):
            return lambda *arguments: function(*arguments)
        if module == "torch" and isinstance(vars(torch).get(name), torch.dtype):
            return vars(torch)[name]
        if (allowed := _users_own().get(path)) is not None:
            return allowed
        raise InputError(f"the checkpoint's metadata would call {path!r}. {_OPT_IN}")


def load_metadata(content: bytes, weights_only: bool) -> metadata.Metadata:
    unpickler = _MetadataUnpickler if weights_only else pickle.Unpickler
    try:
        found = unpickler(io.BytesIO(content)).load()
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the checkpoint's metadata is malformed: {error!r}") from error
    if not isinstance(found, metadata.Metadata) or not isinstance(found.storage_data, dict):
        raise InputError("the checkpoint's metadata is malformed: it lists no stored items")
    return found


def load_item(content: bytes, name: str, weights_only: bool, device: str | None = None) -> Any:
    """With `weights_only`, PyTorch's own list says what is allowed."""
    try:
        return torch.load(io.BytesIO(content), device, weights_only=weights_only)
    except pickle.UnpicklingError as error:
        if not weights_only:
            raise
        called = re.search(r"GLOBAL (\S+)", str(error))
        fault = f"would call {called[1]!r}" if called else "is not a pickle of allowed types"
        raise InputError(f"the checkpoint's item {name!r} {fault}. {_OPT_IN}") from None


def vetted(content: bytes, name: str) -> bytes:
    """A pickle that is safe for a planner, which unpickles freely.

    It is made anew, since two unpicklers need not read the same bytes alike.
    """
    result = io.BytesIO()
    torch.save(load_item(content, name, weights_only=True), result)
    return result.getvalue()
