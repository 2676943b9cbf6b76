"""What the tests share: data, GPU memory without a framework, and age itself."""

import ctypes
import os
import random
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import gpucrypt
from gpucrypt import _dlpack, _library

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


def run_python(*arguments, **environment):
    """Another interpreter, with this package."""
    paths = [str(Path(gpucrypt.__file__).parent.parent), os.environ.get("PYTHONPATH", "")]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths)), **environment}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)


class GpuMemory:
    def __init__(self, content):
        self.size = len(content)
        self.address = ctypes.c_void_p()
        _library.alloc(ctypes.byref(self.address), max(self.size, 1), _library.PLACE_GPU)
        _library.copy(content, self.address, self.size, None)

    def __del__(self):
        _library.free(self.address)

    def __bytes__(self):
        content = ctypes.create_string_buffer(self.size)
        _library.copy(self.address, content, self.size, None)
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


class DlpackArray(GpuMemory):
    """A producer from before DLPack 1.0."""

    _NAME = b"dltensor"

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        assert stream == 1
        self._shape = (ctypes.c_int64 * 1)(self.size)
        self._tensor = _dlpack.Tensor(
            self.address.value - 8, 2, ndim=1, bits=8, lanes=1, shape=self._shape, byte_offset=8
        )
        prototype = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)
        return prototype(("PyCapsule_New", ctypes.pythonapi))(
            ctypes.addressof(self._tensor), self._NAME, None
        )


class OnlyDlpack:
    """Hides an array's other interfaces."""

    def __init__(self, values):
        self.__dlpack__ = values.__dlpack__
        self.__dlpack_device__ = values.__dlpack_device__


each_gpu_kind = pytest.mark.parametrize("kind", [CudaArray, DlpackArray])
