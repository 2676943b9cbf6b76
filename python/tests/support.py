"""What the tests share: data, GPU memory without a framework, and age itself."""

import ctypes
import os
import random
import shutil
import subprocess
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path

import pytest

import gpucrypt
from gpucrypt import _library

CHUNK = 65536
KEY = bytes(range(32))
NONCE = bytes(range(12))

needs_gpu = pytest.mark.skipif(
    os.environ["GPUCRYPT_DEVICE"].startswith("emulated"),
    reason="needs a real GPU: set GPUCRYPT_TEST_DEVICE=auto",
)


def data(size, seed=0):
    return random.Random(seed).randbytes(size)


@contextmanager
def done_on(route, size):
    """The block puts at least `size` bytes on this route, and none on the other."""
    before = gpucrypt.statistics()
    yield
    after = gpucrypt.statistics()
    done = {each: after[f"{each}_bytes"] - before[f"{each}_bytes"] for each in ("cpu", "gpu")}
    assert done[route] >= size
    assert done[route] == sum(done.values())


def on_cpu(function, *arguments, **options):
    """The result of the CPU path, which is OpenSSL's code where that has the algorithm."""
    gpucrypt.configure(route="cpu")
    try:
        return function(*arguments, **options)
    finally:
        gpucrypt.configure(route=None)


def age(*arguments, text=b""):
    if not shutil.which("age"):
        pytest.skip("age is not installed")
    return subprocess.run(["age", *arguments], input=text, capture_output=True, check=True).stdout


def opened_by_age(path, keys):
    return age("-d", "-i", "-", path, text=keys.identity.encode())


def save(path, keys, *pieces):
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
        for piece in pieces:
            file.write(piece)


def reader(path, keys):
    return gpucrypt.open(path, identities=keys.identity)


def in_child(work):
    """Whether `work` returns True in a forked child."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        child = os.fork()
    if child == 0:
        try:
            os._exit(0 if work() is True else 1)
        finally:
            os._exit(2)
    return os.waitpid(child, 0)[1] == 0


def child_environment(**changes):
    """For another interpreter, with this package."""
    paths = [str(Path(gpucrypt.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths)), **changes}


def run_python(*arguments, **environment):
    command, environment = [sys.executable, *arguments], child_environment(**environment)
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)


def c_call(name, *arguments):
    """A function of the C library that the package has loaded."""
    assert getattr(ctypes.CDLL(_library.path), f"gpucrypt_{name}")(*arguments) == 0


class GpuMemory:
    PLACE = 2

    def __init__(self, content):
        content = bytes(content)
        self.size = len(content)
        self.address = ctypes.c_void_p()
        c_call("alloc", ctypes.byref(self.address), ctypes.c_size_t(self.size or 1), self.PLACE)
        c_call("copy", content, self.address, ctypes.c_size_t(self.size), None)

    def __del__(self):
        c_call("free", self.address)

    def __bytes__(self):
        content = ctypes.create_string_buffer(self.size)
        c_call("copy", self.address, content, ctypes.c_size_t(self.size), None)
        return content.raw


class CudaArray(GpuMemory):
    def __init__(self, content, **changes):
        super().__init__(content)
        self.__cuda_array_interface__ = {
            "version": 3,
            "shape": (self.size,),
            "typestr": "|u1",
            "data": (self.address.value, False),
            "stream": 1,
            **changes,
        }


def on_gpu(values):
    """A copy of a NumPy array."""
    return CudaArray(values.tobytes(), shape=values.shape, typestr=values.dtype.str)


class DlTensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    ]


class VersionedTensor(ctypes.Structure):
    _fields_ = [
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", DlTensor),
    ]


class DlpackArray(GpuMemory):
    """Without `flags`, a producer from before DLPack 1.0."""

    def __init__(self, content, flags=None, bits=8, items=None, major=1):
        super().__init__(content)
        self._shape = (ctypes.c_int64 * 1)(self.size if items is None else items)
        self._tensor = DlTensor(
            self.address.value - 8, 2, ndim=1, bits=bits, lanes=1, shape=self._shape, byte_offset=8
        )
        self._name = b"dltensor"
        if flags is not None:
            self._tensor = VersionedTensor(major, flags=flags, tensor=self._tensor)
            self._name = b"dltensor_versioned"

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream, **options):
        if options and self._name == b"dltensor":
            raise TypeError("unexpected keyword argument")
        assert stream == 1
        prototype = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)
        return prototype(("PyCapsule_New", ctypes.pythonapi))(
            ctypes.addressof(self._tensor), self._name, None
        )


class OnlyDlpack:
    """Hides an array's other interfaces."""

    def __init__(self, values):
        self.__dlpack__ = values.__dlpack__
        self.__dlpack_device__ = values.__dlpack_device__


each_gpu_kind = pytest.mark.parametrize("kind", [CudaArray, DlpackArray])
