"""A file object's own buffers."""

import ctypes
import mmap
import sys

from . import _library
from ._age import CHUNK, RUN_CHUNKS, SEALED_CHUNK
from ._memory import Borrowed, Memory


def copy(source: Memory, target: Memory, order: _library.Order | None) -> None:
    """Copies as many bytes as both have."""
    size = min(source.size, target.size)
    if source.on_gpu or target.on_gpu:
        _library.copy(source.address, target.address, size, order)
    else:
        ctypes.memmove(target.address, source.address, size)


class SealedRun:
    """Host memory for a run of sealed chunks. The system supplies only the pages that get used."""

    def __init__(self) -> None:
        self.view = memoryview(mmap.mmap(-1, RUN_CHUNKS * SEALED_CHUNK, mmap.MAP_PRIVATE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(self.view))
        self.memory = Memory(address, len(self.view), self.view)


class PlainChunk:
    """Room for one chunk of plaintext, in the host's memory or on the GPU of `beside`."""

    def __init__(self, beside: Memory | None = None) -> None:
        self._allocation = ctypes.c_void_p()
        self.memory = self._allocate(beside)

    def _allocate(self, beside: Memory | None) -> Memory:
        if beside is None or not beside.on_gpu:
            room = ctypes.create_string_buffer(CHUNK)
            return Memory(ctypes.addressof(room), CHUNK, room)
        # The library allocates only on its first device, but a tensor may be on any.
        torch, cupy, like = sys.modules.get("torch"), sys.modules.get("cupy"), beside.owner
        if torch and isinstance(like, torch.Tensor):
            room = torch.empty(CHUNK, dtype=torch.uint8, device=like.device)
        elif cupy and isinstance(like, cupy.ndarray):
            with like.device:
                room = cupy.empty(CHUNK, dtype="uint8")
        else:
            _library.alloc(ctypes.byref(self._allocation), CHUNK, _library.PLACE_GPU)
            return Memory(self._allocation.value or 0, CHUNK, None, stream=0)
        with Borrowed() as call:
            return call.output(room)

    def release(self) -> None:
        """Wipes the chunk. It must not be used again."""
        if self._allocation:
            _library.free(self._allocation)
        else:
            with Borrowed() as call:
                copy(call.input(bytes(CHUNK)), call.output(self.memory.owner), call.order())
