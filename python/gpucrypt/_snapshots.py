"""An iterator may yield one buffer again and again, so a batch copies each item as it comes."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from . import _tensors
from ._arrays import Data, is_instance
from ._library import native

_DICT_VALUES: Any = type({}.values())


def is_settled(items: Iterable[Data]) -> bool:
    """Whether all the items exist at once, as a list's do and an array's rows."""
    return isinstance(items, list | tuple | _DICT_VALUES) or hasattr(items, "__dlpack__")


class Snapshots:
    """Copies, each in the same kind of memory as its original. They are wiped at the end."""

    def __init__(self) -> None:
        self._tensors: list[Any] = []

    def __enter__(self) -> "Snapshots":
        return self

    def __exit__(self, *_: object) -> None:
        self.wipe()

    def wipe(self) -> None:
        while self._tensors:
            copy = self._tensors.pop()
            _tensors.wipe(copy)
            # The iterator may have had another stream current, which could now reuse the memory.
            copy.record_stream(sys.modules["torch"].cuda.current_stream(copy.device))

    def of(self, item: Data, what: str) -> Data:
        if type(item) is bytes:
            return item
        if not (is_instance(item, "torch", "Tensor") and item.is_cuda):
            return native.Snapshot(item, what)
        # PyTorch's allocator is far quicker than the driver's.
        size, uint8 = native.size_of(item, what), sys.modules["torch"].uint8
        self._tensors.append(copy := _tensors.new_tensor((size,), uint8, item.device))
        native.copy(item, copy)  # this waits, so any stream may read the copy
        return copy

    def of_all(self, items: Iterable[Data], what: str) -> Sequence[Data]:
        if is_settled(items):
            return tuple(items)
        return [self.of(item, f"{what} {index}") for index, item in enumerate(items)]
