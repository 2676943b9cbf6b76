"""Chooses the interface through which the extension reads an object that it does not know."""

import re
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _tensors
from ._errors import InputError
from ._library import native

# Anything with the buffer protocol, DLPack or the CUDA array interface. No type says that.
Data = Any

_HOST_DEVICES = (1, 3)  # kDLCPU, kDLCUDAHost
_GPU_DEVICES = (2, 13)  # kDLCUDA, kDLCUDAManaged
_LEGACY_STREAM = 1


class Dlpack(NamedTuple):
    capsule: object
    owner: Data
    read_only: bool


class CudaArray(NamedTuple):
    address: int
    shape: Sequence[int]
    strides: Sequence[int]  # in bytes; none for C order
    item_size: int
    signed: bool
    stream: int
    device: int  # or -1
    owner: Data
    read_only: bool


def _from_dlpack(data: Data, what: str, read_only: bool = False) -> Dlpack:
    """The producer orders its pending work before the legacy default stream."""
    try:
        kind = int(data.__dlpack_device__()[0])
        if kind not in _HOST_DEVICES + _GPU_DEVICES:
            raise InputError(f"{what} is in neither host nor CUDA memory (DLPack type {kind})")
        options = {"stream": _LEGACY_STREAM} if kind in _GPU_DEVICES else {}
        try:
            capsule = data.__dlpack__(max_version=(1, 1), copy=False, **options)
        except TypeError:  # how a producer from before DLPack 1.0 answers
            capsule = data.__dlpack__(**options)
    except (BufferError, RuntimeError) as error:
        raise InputError(
            f"{what} cannot be read where it is ({error}): pass one device's part of it, as uint8"
        ) from error
    return Dlpack(capsule, data, read_only)


def _from_cuda_array(data: Data, interface: dict[str, Any], what: str) -> CudaArray | Dlpack:
    typestr = re.fullmatch(r"([<>|=])([^O])(\d+)(\[.*\])?", interface["typestr"])
    if typestr is None or interface.get("mask") is not None:
        raise InputError(f"{what} is masked, or holds objects")
    address, read_only = interface["data"]
    stream = interface.get("stream")
    if stream is None and hasattr(data, "__dlpack__"):
        # Some producers name no stream although they have work pending.
        return _from_dlpack(data, what, bool(read_only))
    shape, strides = interface["shape"], interface.get("strides") or ()
    if strides and len(strides) != len(shape):
        raise InputError(f"{what} has {len(shape)} axes but {len(strides)} strides")
    return CudaArray(
        address=int(address or 0),
        shape=[int(each) for each in shape],
        strides=[int(each) for each in strides],
        item_size=int(typestr[3]) * (4 if typestr[2] == "U" else 1),
        signed=typestr[2] == "i" and typestr[1] != ">",
        stream=0 if stream in (None, _LEGACY_STREAM) else int(stream),
        device=int(data.__dlpack_device__()[1]) if hasattr(data, "__dlpack_device__") else -1,
        owner=data,
        read_only=bool(read_only),
    )


def _has_buffer(data: Data) -> bool:
    try:
        memoryview(data).release()
    except TypeError:
        return False
    except BufferError:  # some types have a buffer only while they are in host memory
        return not hasattr(data, "__dlpack__")
    except ValueError:  # NumPy has a buffer, but no format, for some types
        pass
    return True


def is_instance(data: object, module: str, name: str) -> bool:
    """Without importing the module."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def export(data: Data, what: str) -> Any:
    """A plain PyTorch tensor, a Dlpack, a CudaArray, or None for the buffer protocol."""
    if is_instance(data, "torch", "Tensor"):
        return _tensors.plain(data, what)
    if is_instance(data, "numpy", "ndarray"):
        if type(data) is sys.modules["numpy"].ndarray:
            native.use_numpy(type(data))
        return None
    if is_instance(data, "jax", "Array"):
        # JAX's exports say neither that an array is still being computed nor that it is immutable.
        if not hasattr(data, "block_until_ready"):
            raise InputError(f"{what} is being traced: call gpucrypt outside of jax.jit")
        return _from_dlpack(data.block_until_ready(), what, read_only=True)
    if (interface := getattr(data, "__cuda_array_interface__", None)) is not None:
        return _from_cuda_array(data, interface, what)
    if _has_buffer(data):
        return None
    if hasattr(data, "__dlpack__"):
        return _from_dlpack(data, what)
    raise TypeError(f"{what} must be bytes, an array or a tensor, not {type(data).__name__}")
