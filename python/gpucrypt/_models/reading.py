"""Fills tensors from an age file, many in each call to the library."""

import bisect
from collections.abc import Iterable
from typing import Any

from .. import _tensors
from .._reader import AgeReader
from . import scratch
from .regions import BLOCK_SIZE, Region, halves

CHUNK_SIZE = 1 << 16


def read_regions(file: AgeReader, reads: Iterable[tuple[Region, Any]]) -> None:
    """Fills each array with its region's values. It may have any strides, and another type.

    Only the chunks that hold those values are opened, in the array's own kind of memory.
    """
    batch = _Batch(file)
    try:
        for region, out in reads:
            batch.add(region, out)
        batch.flush()
    finally:
        batch.clear()


def _takes_bytes(out: Any, region: Region) -> bool:
    in_order = _tensors.is_in_order(out) if scratch.is_tensor(out) else out.flags.c_contiguous
    return bool(in_order and out.dtype == region.dtype)


class _Batch:
    def __init__(self, file: AgeReader) -> None:
        self._file = file
        self._ranges: list[tuple[int, Any]] = []
        self._copies: list[tuple[Any, Region, Any]] = []
        self._copied = 0
        self._gpu: Any = None
        self._addresses: list[tuple[int, int]] = []

    def add(self, region: Region, out: Any) -> None:
        if not region.nbytes:
            return
        span, gap = region.extent()
        if not gap and _takes_bytes(out, region):
            self._make_room(out, span)
            self._ranges.append((region.offset, out))
        elif span > BLOCK_SIZE or gap >= CHUNK_SIZE:
            for half in halves(region.shape):
                self.add(region[half], out[half])
        else:
            if self._copied + span > 2 * BLOCK_SIZE:
                self.flush()
            buffer = scratch.bytes_beside(out, span)
            self._make_room(buffer, span)
            self._ranges.append((region.offset, buffer))
            self._copies.append((buffer, region, out))
            self._copied += span

    def flush(self) -> None:
        if self._ranges:
            self._file.read_ranges(self._ranges)
        for copy in self._copies:
            scratch.copy_values(*copy)
        self.clear()

    def clear(self) -> None:
        while self._copies:
            scratch.wipe(self._copies.pop()[0])
        self._ranges, self._addresses, self._copied, self._gpu = [], [], 0, None

    def _make_room(self, buffer: Any, size: int) -> None:
        """One call's buffers are on one GPU, and apart. Those of tied weights are not."""
        if not scratch.is_tensor(buffer):
            return
        start, end = buffer.data_ptr(), buffer.data_ptr() + size
        before = bisect.bisect(self._addresses, (end, 0))
        overlaps = before > 0 and self._addresses[before - 1][1] > start
        if overlaps or (buffer.is_cuda and self._gpu not in (None, buffer.device)):
            self.flush()
        bisect.insort(self._addresses, (start, end))
        if buffer.is_cuda:
            self._gpu = buffer.device
