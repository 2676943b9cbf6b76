"""Saving tensors."""

from collections.abc import Iterable, Mapping
from typing import Any

from .. import _files
from .._errors import InputError
from .._keys import Keys, Prompt
from .._models.writing import ValueWriter, checked
from .._writer import AgeWriter
from . import _header

_CODES = {name: code for code, (_, name) in _header.TYPES.items()}
_RANKS = {code: rank for rank, code in enumerate(_header.TYPES)}


def describe(name: str, array: Any) -> _header.Description:
    """Raises InputError if the array cannot be saved."""
    what = f"the tensor {name!r}"
    array = checked(array, what)
    dtype = getattr(array.dtype, "name", str(array.dtype).removeprefix("torch."))
    if dtype not in _CODES:
        raise InputError(f"{what} has the type {dtype}, which safetensors lacks")
    shape = tuple(array.shape)
    if _CODES[dtype] == "F4":
        if not shape:
            raise InputError(f"{what} is a pair of 4-bit values, and so needs an axis")
        shape = (*shape[:-1], 2 * shape[-1])
    return _header.Description(name, _CODES[dtype], shape, array.nbytes)


def by_type(tensors: Iterable[_header.Description]) -> list[_header.Description]:
    """An order in which each tensor is aligned."""
    return sorted(tensors, key=lambda each: _RANKS[each.dtype])


def write(file: AgeWriter, header: bytes, arrays: Iterable[Any]) -> None:
    with ValueWriter(file) as writer:
        writer.write(header)
        for array in arrays:
            writer.write_values(checked(array, "a tensor"))


def save_file(
    tensors: Mapping[str, Any],
    file: _files.File,
    metadata: Mapping[str, str] | None = None,
    *,
    recipients: Keys = (),
    identities: Keys = (),
    passphrase: str | bytes | None = None,
    prompt: Prompt | None = None,
    storage_options: dict[str, Any] | None = None,
) -> None:
    """As safetensors.torch.save_file(), for NumPy's arrays too. The file appears whole, or not.

    Each tensor is saved by value, even if it is not contiguous or shares memory with another.
    """
    if not isinstance(tensors, Mapping):
        raise InputError(f"the tensors must be in a mapping, not a {type(tensors).__name__}")
    described = by_type(describe(name, tensors[name]) for name in sorted(tensors, key=str))
    header = _header.encode(described, metadata)
    with _files.open(
        file,
        "wb",
        recipients=recipients,
        identities=identities,
        passphrase=passphrase,
        prompt=prompt,
        storage_options=storage_options,
    ) as opened:
        write(opened, header, (tensors[each.name] for each in described))
