"""Loading a checkpoint."""

import errno
import io
import os
from collections import defaultdict
from typing import Any

import torch
from torch.distributed.checkpoint import CheckpointException, StorageReader
from torch.distributed.checkpoint.planner import LoadItemType

from .. import _tensors
from .._errors import AuthenticationError, InputError
from .._keys import Keys, Prompt
from .._models import scratch
from .._models.folders import SUFFIX, Location, checked_name
from .._models.reading import read_regions
from .._models.regions import Region
from .._models.writing import checked
from .._reader import AgeReader
from . import _format, _pickles
from ._storage import Storage, finished

# A planner may make a tensor only to have it filled, and has it back after this many bytes.
_BATCH_SIZE = 256 << 20

Reads = list[tuple[Any, Any]]  # a plan's items, each with its record in the metadata


def _wanted_part(item: Any, stored: Any, target: Any) -> Any:
    """The part of a region or a tensor that the item asks for."""
    pairs = zip(item.storage_offsets, item.lengths, strict=True)
    part = stored[tuple(slice(start, start + length) for start, length in pairs)]
    if tuple(part.shape) != tuple(target.shape):
        raise InputError(
            f"the checkpoint has values of shape {tuple(part.shape)} for {item.dest_index.fqn!r}, "
            f"which needs {tuple(target.shape)}"
        )
    return part


def _require_nonce(name: str, nonce: bytes, reads: Reads) -> None:
    # A checkpoint of PyTorch's own that was sealed afterwards records none.
    if any(
        getattr(record, "payload_nonce", None) not in (None, nonce.hex()) for _, record in reads
    ):
        raise AuthenticationError(
            f"{name}{SUFFIX} is not the shard that this checkpoint was saved with: it is another "
            "rank's or another checkpoint's, or was encrypted anew"
        )


def _read_tensors(file: AgeReader, reads: list[tuple[Any, Region]], planner: Any) -> None:
    reads = sorted(reads, key=lambda each: each[1].offset, reverse=True)
    while reads:
        batch, size = [], 0
        while reads and size < _BATCH_SIZE:
            item, values = reads.pop()
            target = planner.resolve_tensor(item).detach()
            if _format.is_wrapper(target):
                out = _tensors.new_tensor(target.shape, values.dtype, target.device)
            else:
                out = checked(target, f"the tensor {item.dest_index.fqn!r}")
            batch.append((item, target, _wanted_part(item, values, target), out))
            size += out.nbytes
        read_regions(file, [(region, out) for _, _, region, out in batch])
        for item, target, _, out in batch:
            if _format.is_wrapper(target):
                target.copy_(out)
                scratch.wipe(out)
            torch.autograd.graph.increment_version(target)
            planner.commit_tensor(item, target)


class Reader(Storage, StorageReader):
    """The `storage_reader` of load(), on any number of ranks and with any sharding.

    Loading runs no code of the checkpoint's. Its objects may be of the types that
    torch.load(weights_only=True) allows, unless `weights_only` is False here.
    """

    def __init__(
        self,
        folder: Location,
        *,
        recipients: Keys = (),
        identities: Keys = (),
        passphrase: str | bytes | None = None,
        prompt: Prompt | None = None,
        storage_options: dict[str, Any] | None = None,
        weights_only: bool = True,
    ) -> None:
        super().__init__(
            folder,
            recipients=recipients,
            identities=identities,
            passphrase=passphrase,
            prompt=prompt,
            storage_options=storage_options,
        )
        self._weights_only = weights_only
        self._records: dict[Any, Any] = {}

    def read_metadata(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._read_metadata()
        except Exception as error:
            if kwargs.get("rank") is None:
                raise
            # load() hides the cause of a failure here, and tries again with a rank. This kind of
            # exception it lets through.
            raise CheckpointException("read_metadata", {kwargs["rank"]: (error, None)}) from error

    def set_up_storage_reader(
        self, metadata: Any, is_coordinator: bool, *args: Any, **kwargs: Any
    ) -> None:
        self._records = metadata.storage_data

    def prepare_local_plan(self, plan: Any) -> Any:
        """A missing or swapped shard shows here, before any rank has overwritten anything."""
        for name, reads in self._by_shard(plan).items():
            try:
                _require_nonce(name, self._folder.nonce(name), reads)
            except FileNotFoundError:
                message = f"the checkpoint's shard {name}{SUFFIX} is missing"
                raise FileNotFoundError(errno.ENOENT, message) from None
        return plan

    def prepare_global_plan(self, plans: list[Any]) -> list[Any]:
        return plans

    @_tensors.beside_captures()
    def read_data(self, plan: Any, planner: Any) -> Any:
        with self._keys() as keys:
            for name, reads in self._by_shard(plan).items():
                with self._folder.reader(name, keys) as file:
                    _require_nonce(name, file.nonce, reads)
                    self._read_shard(file, reads, planner)
        return finished(None)

    def _read_metadata(self) -> Any:
        try:
            with self._keys() as keys, self._folder.reader(_format.METADATA, keys) as file:
                return _pickles.load_metadata(file.read(), self._weights_only)
        except FileNotFoundError:
            if self._folder.has(_format.METADATA + SUFFIX):
                raise
            message = f"the folder holds no checkpoint: it has no {_format.METADATA}{SUFFIX}"
            raise FileNotFoundError(errno.ENOENT, message) from None

    def _by_shard(self, plan: Any) -> dict[str, Reads]:
        shards: dict[str, Reads] = defaultdict(list)
        for item in plan.items:
            record, name = self._records.get(item.storage_index), item.storage_index.fqn
            if record is None or getattr(record, "transform_descriptors", None):
                raise InputError(f"the checkpoint's item {name!r} is missing, or is compressed")
            shard = checked_name(record.relative_path, "the checkpoint's metadata")
            shards[shard].append((item, record))
        return shards

    def _read_shard(self, file: AgeReader, reads: Reads, planner: Any) -> None:
        size, tensors = file.seek(0, os.SEEK_END), []
        for item, record in reads:
            if not 0 <= record.offset <= record.offset + record.length <= size:
                raise InputError(f"the checkpoint's metadata has items past the end of {file.name}")
            values = _format.values_of(record)
            if values is None or item.type == LoadItemType.BYTE_IO:
                # Unlike read(), this opens no chunk beyond the item's own.
                content = bytearray(record.length)
                file.read_ranges([(record.offset, content)])
                self._load_pickle(item, bytes(content), planner)
            else:
                tensors.append((item, values))
        _read_tensors(file, tensors, planner)

    def _load_pickle(self, item: Any, content: bytes, planner: Any) -> None:
        name = item.storage_index.fqn
        if item.type == LoadItemType.BYTE_IO:
            safe = _pickles.vetted(content, name) if self._weights_only else content
            planner.load_bytes(item, io.BytesIO(safe))
            return
        stored = _pickles.load_item(content, name, self._weights_only, "cpu")
        target = planner.resolve_tensor(item).detach()
        target.copy_(_wanted_part(item, stored, target))
        planner.commit_tensor(item, target)
