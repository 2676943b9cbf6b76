"""JAX's arrays, which are immutable and are computed in the background."""

import os
from importlib.util import find_spec

import numpy
import pytest
from support import KEY, NONCE

import gpucrypt

if find_spec("jax"):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0")  # tuning takes many seconds
    if os.environ["GPUCRYPT_DEVICE"].startswith("emulated"):
        os.environ["JAX_PLATFORMS"] = "cpu"
    import jax
else:
    pytestmark = pytest.mark.skip(reason="JAX is not installed")


@pytest.mark.parametrize("dtype", ["uint8", "float32", "bfloat16", "float8_e4m3fn", "bool"])
def test_an_array_is_its_bytes_and_is_not_written(dtype):
    host = (numpy.arange(64) % 13).astype(jax.numpy.dtype(dtype)).reshape(8, 8)
    values = jax.device_put(host)
    assert gpucrypt.digest_tensors({0: values}) == {0: gpucrypt.digest(host.tobytes())}
    with pytest.raises(gpucrypt.InputError, match="read-only"):
        gpucrypt.encrypt(bytes(values.nbytes - 16), KEY, NONCE, out=values)


def test_an_array_is_read_once_it_is_computed():
    @jax.jit
    def slow(matrix):
        for _ in range(8):
            matrix = jax.numpy.sin(matrix @ matrix)
        return matrix[:256, :256] + 1

    size = 4096 if jax.default_backend() == "gpu" else 384
    for seed in range(3):
        values = slow(numpy.random.default_rng(seed).random((size, size), "f4"))
        assert gpucrypt.digest(values) == gpucrypt.digest(numpy.asarray(values))


def test_what_has_no_plain_bytes_is_refused():
    with pytest.raises(gpucrypt.InputError, match="uint8"):
        gpucrypt.digest(jax.numpy.zeros(8, "int4"))
    with pytest.raises(gpucrypt.InputError, match="traced"):
        jax.jit(gpucrypt.digest)(numpy.zeros(4))
