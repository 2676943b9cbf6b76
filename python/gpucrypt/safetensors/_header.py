"""The header of a safetensors file (https://github.com/huggingface/safetensors#format)."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .._errors import InputError

MAX_SIZE = 100_000_000  # safetensors' own limit
MAX_DIMENSIONS = 64  # PyTorch's and NumPy's
_LENGTH_SIZE = 8
_METADATA = "__metadata__"

# The bits of each type, and its name in PyTorch and NumPy. safetensors stores tensors in this
# order, which keeps each one aligned.
TYPES = {
    "U64": (64, "uint64"),
    "I64": (64, "int64"),
    "F64": (64, "float64"),
    "C64": (64, "complex64"),
    "F32": (32, "float32"),
    "U32": (32, "uint32"),
    "I32": (32, "int32"),
    "BF16": (16, "bfloat16"),
    "F16": (16, "float16"),
    "U16": (16, "uint16"),
    "I16": (16, "int16"),
    "F8_E5M2FNUZ": (8, "float8_e5m2fnuz"),
    "F8_E4M3FNUZ": (8, "float8_e4m3fnuz"),
    "F8_E8M0": (8, "float8_e8m0fnu"),
    "F8_E4M3": (8, "float8_e4m3fn"),
    "F8_E5M2": (8, "float8_e5m2"),
    "I8": (8, "int8"),
    "U8": (8, "uint8"),
    "F6_E3M2": (6, ""),
    "F6_E2M3": (6, ""),
    "F4": (4, "float4_e2m1fn_x2"),
    "BOOL": (8, "bool"),
}


class Description(NamedTuple):
    name: str
    dtype: str
    shape: tuple[int, ...]
    size: int


class Entry(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    offset: int  # from the file's start
    size: int


class Header(NamedTuple):
    entries: dict[str, Entry]  # in the file's order
    metadata: dict[str, str] | None


def _is_text_for_text(metadata: Any) -> bool:
    return isinstance(metadata, Mapping) and all(
        isinstance(each, str) for pair in metadata.items() for each in pair
    )


def encode(tensors: Iterable[Description], metadata: Mapping[str, str] | None) -> bytes:
    """All that comes before the tensors' bytes."""
    fields: dict[str, Any] = {}
    if metadata is not None:
        if not _is_text_for_text(metadata):
            raise InputError("the metadata must be a mapping of strings to strings")
        fields[_METADATA] = dict(metadata)
    end = 0
    for name, dtype, shape, size in tensors:
        if not isinstance(name, str) or name == _METADATA:
            raise InputError(f"a tensor cannot be named {name!r}")
        if len(shape) > MAX_DIMENSIONS:
            raise InputError(f"the tensor {name!r} has more than {MAX_DIMENSIONS} dimensions")
        fields[name] = {"dtype": dtype, "shape": shape, "data_offsets": [end, end + size]}
        end += size
    try:
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
    except UnicodeEncodeError:
        raise InputError("a tensor's name or the metadata is not valid Unicode") from None
    text += b" " * (-len(text) % 8)
    if len(text) > MAX_SIZE:
        raise InputError(f"the header would have {len(text)} bytes, and the limit is {MAX_SIZE}")
    return len(text).to_bytes(_LENGTH_SIZE, "little") + text


def decode(read: Callable[[int, int], bytes], file_size: int, name: object) -> Header:
    """`read` gives the bytes at an offset. Every byte of the file must belong to one tensor."""
    try:
        return _decode(read, file_size)
    except _Malformed as fault:
        raise InputError(f"{name} does not hold a valid safetensors file: {fault}") from None


class _Malformed(Exception):
    pass


def _decode(read: Callable[[int, int], bytes], file_size: int) -> Header:
    if file_size < _LENGTH_SIZE:
        raise _Malformed("it is too short for a header")
    size = int.from_bytes(read(0, _LENGTH_SIZE), "little")
    if size > MAX_SIZE:
        raise _Malformed(f"its header is too large: the limit is {MAX_SIZE} bytes")
    start = _LENGTH_SIZE + size
    if start > file_size:
        raise _Malformed("its header passes its end")
    text = read(_LENGTH_SIZE, size)
    try:
        fields = json.loads(text.decode(), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError):
        raise _Malformed("its header is not JSON in UTF-8") from None
    if not isinstance(fields, dict):
        raise _Malformed("its header is not a JSON object")
    metadata = fields.pop(_METADATA, None)
    if metadata is not None and not _is_text_for_text(metadata):
        raise _Malformed("its metadata is not an object of strings")

    entries = [(name, _entry(name, each, start)) for name, each in fields.items()]
    entries.sort(key=lambda pair: (pair[1].offset, pair[1].size))
    end = start
    for name, entry in entries:
        if entry.offset != end:
            raise _Malformed(f"the tensor {name!r} overlaps another, or follows a gap")
        end += entry.size
    if end != file_size:
        raise _Malformed(f"its tensors need {end - start} bytes, but it has {file_size - start}")
    return Header(dict(entries), metadata)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise _Malformed("its header has a name twice")
    return fields


def _are_sizes(values: Any) -> bool:
    return isinstance(values, list) and all(
        type(each) is int and 0 <= each < 1 << 63 for each in values
    )


def _entry(name: str, fields: Any, start: int) -> Entry:
    what = f"the tensor {name!r}"
    if not isinstance(fields, dict):
        raise _Malformed(f"{what} is not described by an object")
    dtype, shape, offsets = (fields.get(each, {}) for each in ("dtype", "shape", "data_offsets"))
    if not isinstance(dtype, str) or dtype not in TYPES:
        raise _Malformed(f"{what} has an unknown type")
    if not _are_sizes(shape) or len(shape) > MAX_DIMENSIONS:
        raise _Malformed(f"{what} has no shape of up to {MAX_DIMENSIONS} lengths")
    if not _are_sizes(offsets) or len(offsets) != 2:
        raise _Malformed(f"{what} has no pair of offsets")
    bits = TYPES[dtype][0]
    for length in shape:
        bits *= length or 1
    if bits >= 8 << 63:
        raise _Malformed(f"{what} has an impossible shape")
    size = offsets[1] - offsets[0]
    if 8 * size != (0 if 0 in shape else bits):
        raise _Malformed(f"{what} has {size} bytes, which do not fit its type and shape")
    return Entry(dtype, tuple(shape), start + offsets[0], size)
