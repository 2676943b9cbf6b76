"""async_save() keeps a state dict on the host until it is written. Here it is kept encrypted.

Which rank writes a replicated tensor is decided only later. So each rank seals all its tensors
under a throwaway key, and those that it is given are then opened and sealed again on their device.
"""

import copy
import dataclasses
import functools
import os
import weakref
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.reduction import ForkingPickler
from typing import Any, NoReturn

import torch
from torch.distributed.checkpoint import DefaultSavePlanner
from torch.distributed.checkpoint.metadata import MetadataIndex

from .. import _files
from .._errors import InputError
from .._keys import keygen
from .._library import native
from .._models.regions import BLOCK_SIZE, Region
from .._models.stored import StoredTensor
from .._models.writing import ValueWriter, checked
from .._reader import AgeReader
from ._format import is_wrapper

# One file in memory takes only about 3 GB/s, and training waits meanwhile.
_FILES_FOR_A_DEVICE = 4


@contextmanager
def _on_stream(stream: Any) -> Iterator[None]:
    if stream is None:
        yield
        return
    # Without the first, a new thread would make a context on device 0 as it leaves the second.
    with torch.cuda.device(stream.device), torch.cuda.stream(stream):
        yield


@functools.cache
def _side_stream(device: torch.device) -> Any:
    return torch.cuda.Stream(device)


class _Stage:
    """An age file in host memory, with some tensors of one device."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._keys = keygen()
        self._process, self._descriptor = os.getpid(), native.memory_file()
        self._free = weakref.finalize(self, os.close, self._descriptor)
        self._free.atexit = False  # a save may still be running
        self._reader: AgeReader | None = None
        self._is_closed = False

    def __getstate__(self) -> dict[str, Any]:
        """For PyTorch's saving process. The memory stays this one's."""
        return vars(self) | {"_free": None, "_reader": None}

    def fill(self, tensors: list[Any], stream: Any) -> list[Region]:
        regions = []
        with (
            _on_stream(stream),
            _files.open(self._descriptor, "wb", recipients=self._keys.recipient) as file,
            ValueWriter(file) as writer,
        ):
            for tensor in tensors:
                writer.align(16)
                regions.append(Region.whole(writer.position, tuple(tensor.shape), tensor.dtype))
                writer.write_values(tensor)
        return regions

    def tensor(self, region: Region) -> StoredTensor:
        if self._is_closed:
            raise InputError("a staged state dict can be saved only once")
        if self._reader is None:
            owner = "self" if self._process == os.getpid() else self._process
            path = f"/proc/{owner}/fd/{self._descriptor}"
            self._reader = _files.open(path, identities=self._keys.identity)
        return StoredTensor.of(self._reader, region, self.device)

    def close(self) -> None:
        self._is_closed = True
        if self._reader is not None:
            self._reader.close()
        if self._process == os.getpid():
            self._free()


@dataclasses.dataclass
class _Shard:
    item: Any  # the WriteItem that a planner would have made for it
    stage: _Stage
    region: Region


class StagedTensor(torch.Tensor):
    """Stands for a tensor, sharded or not, in the way that PyTorch's planners ask of a DTensor."""

    shards: dict[Any, _Shard]  # by offset

    @staticmethod
    def of(shape: Any, dtype: torch.dtype, shards: dict[Any, _Shard]) -> "StagedTensor":
        outline = torch.empty(shape, dtype=dtype, device="meta")
        tensor: StagedTensor = outline.as_subclass(StagedTensor)
        tensor.shards = shards
        return tensor

    def __create_write_items__(self, name: str, _: Any) -> list[Any]:
        return [
            dataclasses.replace(shard.item, index=MetadataIndex(name, offset))
            for offset, shard in self.shards.items()
        ]

    def __get_tensor_shard__(self, index: MetadataIndex) -> StoredTensor:
        shard = self.shards[index.offset]
        return shard.stage.tensor(shard.region)

    def __reduce_ex__(self, protocol: Any) -> NoReturn:
        raise InputError("async_save needs a planner that flattens the state dict, as is usual")

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, arguments: Any = (), options: dict[str, Any] | None = None
    ) -> Any:
        """What is made from it is an ordinary tensor without values, which a Writer refuses."""
        with torch._C.DisableTorchFunctionSubclass():
            return function(*arguments, **(options or {}))


ForkingPickler.register(
    StagedTensor, lambda each: (StagedTensor.of, (each.shape, each.dtype, each.shards))
)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """The tensors that a planner would find, and their names."""
    if isinstance(value, torch.Tensor):
        yield path, value
    elif isinstance(value, Mapping | list):
        for key, each in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _leaves(each, f"{path}.{key}" if path else str(key))


def _replaced(value: Any, staged: dict[int, Any]) -> Any:
    if isinstance(value, torch.Tensor):
        return staged[id(value)]
    if next(_leaves(value, ""), None) is None:
        return copy.deepcopy(value)
    if isinstance(value, Mapping):
        return {key: _replaced(each, staged) for key, each in value.items()}
    return [_replaced(each, staged) for each in value]


def _local_shards(name: str, tensor: Any) -> list[tuple[Any, Any]]:
    planner = DefaultSavePlanner()
    planner.set_up_planner({name: tensor})
    return [(item, planner.resolve_data(item)) for item in planner.create_local_plan().items]


def _seal(waiting: list[tuple[StagedTensor, Any, Any]]) -> None:
    """Gives each stand-in the shard that is listed with it."""
    groups: dict[tuple[Any, int], list[tuple[StagedTensor, Any, Any]]] = defaultdict(list)
    sizes: dict[Any, list[int]] = defaultdict(lambda: [0] * _FILES_FOR_A_DEVICE)
    for each in waiting:
        device = each[2].device
        blocks = [size // BLOCK_SIZE for size in sizes[device]]
        emptiest = blocks.index(min(blocks))
        groups[device, emptiest].append(each)
        sizes[device][emptiest] += each[2].nbytes
    with ThreadPoolExecutor(_FILES_FOR_A_DEVICE) as pool:
        started = []
        for (device, _), group in groups.items():
            stream = torch.cuda.current_stream(device) if device.type == "cuda" else None
            stage = _Stage(device)
            started.append((stage, pool.submit(stage.fill, [each[2] for each in group], stream)))
        for (stage, regions), group in zip(started, groups.values(), strict=True):
            for (stand_in, item, _), region in zip(group, regions.result(), strict=True):
                stand_in.shards[item.index.offset] = _Shard(item, stage, region)


def stage(state: dict[str, Any]) -> dict[str, Any]:
    """A state dict that does not change when the given one does."""
    staged: dict[int, Any] = {}
    waiting = []
    for name, tensor in _leaves(state, ""):
        if id(tensor) in staged:
            continue
        shards = _local_shards(name, tensor)
        if any(is_wrapper(shard) for _, shard in shards):
            staged[id(tensor)] = tensor.detach().clone()
            continue
        stand_in = staged[id(tensor)] = StagedTensor.of(tensor.size(), tensor.dtype, {})
        what = f"the tensor {name!r}"
        waiting += [(stand_in, item, checked(shard, what)) for item, shard in shards]
    result = dict(_replaced(state, staged))
    _seal(waiting)
    if torch.cuda.is_initialized():  # copies on the GPU are read from another stream
        torch.cuda.current_stream().synchronize()
    return result


@contextmanager
def writing_of(values: Iterable[Any]) -> Iterator[None]:
    """Keeps the work on staged values off the training's stream, and then frees their memory."""
    stages = {
        shard.stage
        for value in values
        if isinstance(value, StagedTensor)
        for shard in value.shards.values()
    }
    with ExitStack() as resources:
        for each in stages:
            resources.callback(each.close)
        for device in {each.device for each in stages if each.device.type == "cuda"}:
            resources.enter_context(_on_stream(_side_stream(device)))
        yield
