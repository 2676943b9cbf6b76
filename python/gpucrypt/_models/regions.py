"""Where the values of a tensor, or of a slice of one, lie in a file's plaintext."""

import math
import operator
from dataclasses import dataclass, replace
from typing import Any

from .._errors import InputError

# The most that is copied in one piece, where a copy is needed.
BLOCK_SIZE = 64 << 20

Index = tuple[Any, ...]


def strides_in_order(shape: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    return tuple(item_size * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def halves(shape: tuple[int, ...]) -> list[Index]:
    """Two indexes that pick the first and the second part of the values, in C order."""
    axis = next(axis for axis, length in enumerate(shape) if length > 1)
    before, half = (slice(None),) * axis, shape[axis] // 2
    return [(*before, slice(half)), (*before, slice(half, None))]


def is_basic(index: Any) -> bool:
    """Whether the index picks evenly spaced values, as a list, an array or a boolean need not."""
    return all(
        part is None
        or part is ...
        or isinstance(part, slice)
        or (hasattr(part, "__index__") and type(part) is not bool and not getattr(part, "ndim", 0))
        for part in (index if isinstance(index, tuple) else (index,))
    )


def spelled_out(index: Any, dimensions: int) -> Index:
    """A basic index with an entry for each axis, beside any None."""
    parts = list(index) if isinstance(index, tuple) else [index]
    ellipses = [at for at, part in enumerate(parts) if part is ...]
    missing = dimensions - sum(part is not None and part is not ... for part in parts)
    if missing < 0 or len(ellipses) > 1:
        raise IndexError(f"too many indices for a tensor of {dimensions} dimensions")
    at = ellipses[0] if ellipses else len(parts)
    parts[at : at + 1] = [slice(None)] * missing
    return tuple(parts)


@dataclass(frozen=True)
class Region:
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes, and in C order
    dtype: Any  # PyTorch's or NumPy's

    @classmethod
    def whole(cls, offset: int, shape: tuple[int, ...], dtype: Any) -> "Region":
        return cls(offset, shape, strides_in_order(shape, dtype.itemsize), dtype)

    @property
    def nbytes(self) -> int:
        return int(math.prod(self.shape) * self.dtype.itemsize)

    def extent(self) -> tuple[int, int]:
        """The bytes from the first value to the last, and the widest gap among them."""
        span, gap = self.dtype.itemsize, 0
        for length, stride in zip(reversed(self.shape), reversed(self.strides), strict=True):
            if length > 1:
                gap = max(gap, stride - span)
                span += (length - 1) * stride
        return span, gap

    def __getitem__(self, index: Any) -> "Region":
        offset, shape, strides = self.offset, [], []
        axes = enumerate(zip(self.shape, self.strides, strict=True))
        for part in spelled_out(index, len(self.shape)):
            if part is None:
                shape.append(1)
                strides.append(0)
                continue
            axis, (length, stride) = next(axes)
            if isinstance(part, slice):
                if part.step is not None and part.step <= 0:
                    raise InputError("a slice's step must be greater than zero")
                picked = range(length)[part]
                offset += picked.start * stride
                shape.append(len(picked))
                strides.append(stride * picked.step if len(picked) > 1 else 0)
            elif -length <= (at := operator.index(part)) < length:
                offset += at % length * stride
            else:
                raise IndexError(
                    f"index {at} is out of bounds for dimension {axis} with size {length}"
                )
        return replace(self, offset=offset, shape=tuple(shape), strides=tuple(strides))
