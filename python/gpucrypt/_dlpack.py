"""Reads DLPack capsules (https://dmlc.github.io/dlpack), both the old and the versioned kind."""

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

from . import _cpython
from ._errors import InputError

HOST_DEVICES = (1, 3)  # kDLCPU, kDLCUDAHost
GPU_DEVICES = (2, 13)  # kDLCUDA, kDLCUDAManaged
LEGACY_STREAM = 1
_READ_ONLY = 1


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class VersionedTensor(ctypes.Structure):
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    ]


def export(data: Any) -> tuple[object, Tensor, bool]:
    """A capsule, the tensor that it describes while it lives, and whether that is read-only.

    The producer orders its pending work before the legacy default stream. The capsule is never
    marked as used, so its own destructor releases the tensor.
    """
    device_type = int(data.__dlpack_device__()[0])
    if device_type not in HOST_DEVICES + GPU_DEVICES:
        raise InputError(f"the data is in neither host nor CUDA memory (DLPack type {device_type})")
    options = {"stream": LEGACY_STREAM} if device_type in GPU_DEVICES else {}
    try:
        capsule = data.__dlpack__(max_version=(1, 0), copy=False, **options)
    except TypeError:  # how a producer from before DLPack 1.0 answers
        capsule = data.__dlpack__(**options)

    name = _cpython.capsule_name(capsule)
    address = _cpython.capsule_pointer(capsule, name)
    if name == b"dltensor":
        return capsule, Tensor.from_address(address), False
    if name != b"dltensor_versioned" or c_uint32.from_address(address).value != 1:
        raise InputError("the data's DLPack capsule is used up, or of an unknown version")
    versioned = VersionedTensor.from_address(address)
    return capsule, versioned.tensor, bool(versioned.flags & _READ_ONLY)
