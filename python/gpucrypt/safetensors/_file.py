"""One open safetensors file, and slices of its tensors."""

import functools
import os
from collections.abc import Iterable
from typing import Any

from .. import _tensors
from .._errors import InputError
from .._models import scratch
from .._models.reading import read_regions
from .._models.regions import Region, is_basic, spelled_out
from .._reader import AgeReader
from . import _header
from ._frameworks import Framework


class TensorFile:
    """It takes over the reader, and verifies the file's end before anything else."""

    def __init__(self, reader: AgeReader, framework: Framework) -> None:
        self.reader, self._framework = reader, framework
        try:
            size = reader.seek(0, os.SEEK_END)
            read = functools.partial(framework.read_header, reader)
            self.entries, self.metadata = _header.decode(read, size, reader.name)
        except BaseException:
            reader.close()
            raise

    def close(self) -> None:
        self.reader.close()

    def entry(self, name: str) -> _header.Entry:
        if name not in self.entries:
            raise InputError(f"{self.reader.name} does not contain the tensor {name!r}")
        return self.entries[name]

    def region(self, name: str) -> Region:
        return self._framework.region(name, self.entry(name))

    def read(self, regions: list[Region]) -> list[Any]:
        arrays = [self._framework.empty(each.shape, each.dtype) for each in regions]
        try:
            read_regions(self.reader, zip(regions, arrays, strict=True))
        except Exception:
            for array in arrays:
                scratch.wipe(array)
            raise
        return arrays

    def tensors(self, names: Iterable[str]) -> dict[str, Any]:
        regions = {name: self.region(name) for name in names}
        return dict(zip(regions, self.read(list(regions.values())), strict=True))


class Slice:
    """A tensor that has not been read. Indexing it opens only the chunks that the result needs."""

    def __init__(self, file: TensorFile, name: str) -> None:
        self._file, self._name, self._entry = file, name, file.entry(name)

    def get_shape(self) -> list[int]:
        return list(self._entry.shape)

    def get_dtype(self) -> str:
        return self._entry.dtype

    @_tensors.beside_captures()
    def __getitem__(self, index: Any) -> Any:
        region = self._file.region(self._name)
        if self._entry.dtype == "F4":
            index = self._in_pairs(index)
        if is_basic(index):
            return self._file.read([region[index]])[0]
        (whole,) = self._file.read([region])
        try:
            picked = whole[index]
            return picked.clone() if scratch.is_tensor(picked) else picked.copy()
        finally:
            scratch.wipe(whole)

    def _in_pairs(self, index: Any) -> Any:
        """An index of 4-bit values, as one of the bytes that hold two each."""
        if is_basic(index):
            *others, last = spelled_out(index, len(self._entry.shape))
            if isinstance(last, slice):
                start, stop, step = last.indices(self._entry.shape[-1])
                if step == 1 and start % 2 == stop % 2 == 0:
                    return (*others, slice(start // 2, stop // 2))
        raise InputError(f"a slice of {self._name!r} must have rows of whole, adjacent bytes")
