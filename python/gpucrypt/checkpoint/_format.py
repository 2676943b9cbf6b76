"""PyTorch's layout of a checkpoint: a pickle of metadata, and shards of torch.save() records."""

import io
import math
import pickle
import re
import secrets
from collections import OrderedDict
from typing import Any

import torch
from torch.distributed.checkpoint.filesystem import _StorageInfo

from .._errors import InputError
from .._models.folders import SUFFIX
from .._models.regions import Region, strides_in_order

METADATA = ".metadata"
VERSION = "1.0.0"

_STORED_SHARD = re.compile(rf"__\d+_[0-9a-f]{{16}}\.distcp{re.escape(SUFFIX)}")


def new_shard_name(rank: int) -> str:
    """Each save has names of its own, so the last one is untouched until the metadata changes."""
    return f"__{rank}_{secrets.token_hex(8)}.distcp"


def is_stored_shard(name: str) -> bool:
    return _STORED_SHARD.fullmatch(name) is not None


def is_wrapper(tensor: Any) -> bool:
    """Whether it is a subclass that holds other tensors, and so has to be pickled."""
    return hasattr(tensor, "__tensor_flatten__")


class _Storage:
    def __init__(self, size: int) -> None:
        self.size = size


class _Tensor:
    def __init__(self, shape: tuple[int, ...], dtype: torch.dtype) -> None:
        self.storage = _Storage(math.prod(shape) * dtype.itemsize)
        hooks: dict[str, Any] = OrderedDict()
        self.layout = (0, shape, strides_in_order(shape, 1), False, hooks, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return torch._utils._rebuild_tensor_v3, (self.storage, *self.layout)


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, _Storage):
            return "storage", torch.ByteStorage, "0", "cpu", value.size, None
        return None


def record_start(shape: tuple[int, ...], dtype: torch.dtype) -> bytes:
    """What torch.load() must find before a tensor's bytes.

    This is the form without a zip archive, whose checksum would need the plaintext on the host.
    """
    tensor, start = _Tensor(shape, dtype), io.BytesIO()
    version = torch.serialization.PROTOCOL_VERSION
    system = {"protocol_version": version, "little_endian": True}
    for part in (torch.serialization.MAGIC_NUMBER, version, system, tensor, ["0"]):
        _Pickler(start, protocol=2).dump(part)
    return start.getvalue() + tensor.storage.size.to_bytes(8, "little")


def new_record(shard: str, nonce: str, offset: int, end: int, values: Region | None) -> Any:
    """The metadata's entry for an item. PyTorch's reader passes over the fields added here."""
    record = _StorageInfo(shard, offset, end - offset)
    record.payload_nonce = nonce
    if values is not None:
        record.values = (values.offset, values.shape, values.dtype)
    return record


def values_of(record: Any) -> Region | None:
    """Where a tensor's bytes are, unless it was pickled whole."""
    match getattr(record, "values", None):
        case None:
            return None
        case (int(offset), tuple(shape), torch.dtype() as dtype) if all(
            type(length) is int and length >= 0 for length in shape
        ):
            region = Region.whole(offset, shape, dtype)
            if record.offset <= offset and offset + region.nbytes == record.offset + record.length:
                return region
    raise InputError(f"the checkpoint's metadata misplaces a tensor in {record.relative_path}")
