"""Saving a checkpoint."""

import contextlib
import errno
import io
import math
import pickle
from typing import Any

import torch
from torch.distributed.checkpoint import StorageWriter
from torch.distributed.checkpoint.planner import WriteItemType
from torch.distributed.checkpoint.staging import AsyncStager
from torch.distributed.checkpoint.storage import WriteResult

from .. import _tensors
from .._errors import InputError
from .._models.folders import SUFFIX
from .._models.reading import CHUNK_SIZE
from .._models.regions import Region
from .._models.stored import StoredTensor
from .._models.writing import ValueWriter, blocks, checked
from . import _format, _staging
from ._storage import Storage, finished

# The library opens a chunk in place if its destination is aligned to this.
_ALIGNMENT = 16


def _values_in(item: Any) -> int:
    return (
        -1 if item.type == WriteItemType.BYTE_IO else int(math.prod(item.tensor_data.chunk.sizes))
    )


def _write_item(writer: ValueWriter, data: Any, name: str) -> tuple[int, Region | None]:
    """Gives where the item's record starts, and where a tensor's bytes are."""
    if _format.is_wrapper(data):
        tensor, data = data, io.BytesIO()
        torch.save(tensor.detach().cpu(), data)
    if isinstance(data, io.BytesIO):
        offset = writer.position
        writer.write(data.getvalue())
        return offset, None
    if not isinstance(data, StoredTensor):
        data = checked(data, f"the tensor {name!r}")
    start = _format.record_start(tuple(data.shape), data.dtype)
    writer.align(_ALIGNMENT, ahead=len(start))
    offset = writer.position
    writer.write(start)
    values = Region.whole(writer.position, tuple(data.shape), data.dtype)
    if isinstance(data, StoredTensor):
        for block in blocks(data):
            writer.write_and_wipe(block.read())
    else:
        writer.write_values(data)
    return offset, values


class Writer(Storage, StorageWriter, AsyncStager):
    """The `storage_writer` of save() and async_save(). Each rank encrypts its own shard.

    All ranks must see the same folder. A checkpoint that is already there stays loadable until the
    new one is whole, and is then removed.
    """

    _rank = 0
    _superseded: frozenset[str] = frozenset()

    @property
    def should_synchronize_after_execute(self) -> bool:
        return False

    @_tensors.beside_captures()
    def stage(self, state_dict: dict[str, Any]) -> dict[str, Any]:
        """For async_save(): encrypts the tensors where they are, into host memory."""
        return _staging.stage(state_dict)

    def set_up_storage_writer(self, is_coordinator: bool, *args: Any, **kwargs: Any) -> None:
        if not kwargs.get("use_collectives", True):
            raise InputError("with use_collectives=False, no rank can tell when all have saved")
        self._rank = kwargs.get("rank") or 0

    def prepare_local_plan(self, plan: Any) -> Any:
        self._folder.create()
        return plan

    def prepare_global_plan(self, plans: list[Any]) -> list[Any]:
        # Shards that appear from now on may be those of a later save.
        self._superseded = frozenset(filter(_format.is_stored_shard, self._folder.names()))
        return plans

    @_tensors.beside_captures()
    def write_data(self, plan: Any, planner: Any) -> Any:
        with _staging.writing_of(getattr(planner, "state_dict", {}).values()):
            return finished(self._write_shard(plan.items, planner) if plan.items else [])

    def finish(self, metadata: Any, results: list[list[Any]]) -> None:
        records = {result.index: result.storage_data for each in results for result in each}
        shards = {record.relative_path + SUFFIX for record in records.values()}
        if missing := shards.difference(self._folder.names()):
            raise FileNotFoundError(
                errno.ENOENT,
                f"the shard {min(missing)} is not in the folder: all ranks must share that, and "
                "save to it one checkpoint at a time",
            )
        metadata.storage_data = records
        metadata.version = _format.VERSION
        with self._keys() as keys, self._folder.writer(_format.METADATA, keys) as file:
            file.write(pickle.dumps(metadata))
        for name in self._superseded:
            with contextlib.suppress(OSError):  # the checkpoint is saved, and the next tries again
                self._folder.remove(name)

    def _write_shard(self, items: list[Any], planner: Any) -> list[Any]:
        name, results, was_on_gpu = _format.new_shard_name(self._rank), [], False
        with (
            self._keys() as keys,
            self._folder.writer(name, keys) as file,
            ValueWriter(file) as writer,
        ):
            nonce = file.nonce.hex()
            # By size, which puts objects and the host's counters before the GPU's tensors.
            for item in sorted(items, key=_values_in):
                data = planner.resolve_data(item)
                on_gpu = isinstance(data, torch.Tensor) and data.device.type == "cuda"
                if on_gpu != was_on_gpu:  # no chunk that the host opens holds a GPU's values
                    writer.align(CHUNK_SIZE)
                was_on_gpu = on_gpu
                offset, values = _write_item(writer, data, item.index.fqn)
                record = _format.new_record(name, nonce, offset, writer.position, values)
                results.append(WriteResult(item.index, record.length, record))
        return results
