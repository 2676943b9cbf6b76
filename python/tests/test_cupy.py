"""CuPy's arrays and streams."""

import gc

import numpy
import pytest
from support import KEY, NONCE, OnlyDlpack, data, done_on, needs_gpu, on_cpu, opened_by_age

import gpucrypt

pytestmark = needs_gpu
each_interface = pytest.mark.parametrize("export", [lambda values: values, OnlyDlpack])

LATE_COPY = """
extern "C" __global__ void late_copy(const unsigned char* in, unsigned char* out, long long size) {
  const long long start = clock64();
  while (clock64() - start < 400000000) {}
  for (long long i = threadIdx.x; i < size; i += blockDim.x) out[i] = in[i];
}
"""


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy", reason="CuPy is not installed")


@each_interface
@pytest.mark.parametrize("dtype", ["uint8", "float16", "complex128"])
def test_an_array_is_its_bytes(cupy, export, dtype):
    content = data(1 << 20)
    values = cupy.asarray(numpy.frombuffer(content, dtype)).reshape(16, -1)
    expected = on_cpu(gpucrypt.digest, content[1 << 16 :])
    with done_on("gpu", 15 << 16):
        assert gpucrypt.digest(export(values[1:])) == expected
    with pytest.raises(gpucrypt.InputError, match="not contiguous"):
        gpucrypt.digest(export(values.T))


@each_interface
def test_calls_wait_for_the_current_stream(cupy, export):
    content = data(1_000_000)
    ready = cupy.asarray(numpy.frombuffer(content, "uint8"))
    values, spare = cupy.zeros_like(ready), cupy.zeros_like(ready)
    late_copy = cupy.RawKernel(LATE_COPY, "late_copy")
    # A first launch may wait for the whole GPU, which would hide a missing order.
    late_copy((1,), (256,), (ready, spare, numpy.int64(len(content))))
    expected = gpucrypt.encrypt(spare, KEY, NONCE)
    assert expected == on_cpu(gpucrypt.encrypt, content, KEY, NONCE)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        late_copy((1,), (256,), (ready, values, numpy.int64(len(content))))
        assert not stream.done
        assert gpucrypt.encrypt(export(values), KEY, NONCE) == expected


def test_memory_that_pytorch_only_borrows_is_kept_for_a_call_on_pages(cupy):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    values = cupy.asarray(numpy.frombuffer(data(800), "uint8").reshape(2, 400))
    out = torch.zeros(2, 32, dtype=torch.uint8, device="cuda")
    gc.collect()
    gpucrypt.synchronize(out)  # lets go of the arrays of earlier calls
    used = cupy.get_default_memory_pool().used_bytes
    with_values = used()
    gpucrypt.digest_pages(torch.from_dlpack(values), out=out)
    del values
    assert used() == with_values
    gpucrypt.synchronize(out)
    assert used() < with_values
    assert out[0].cpu().numpy().tobytes() == gpucrypt.digest(data(800)[:400])


@each_interface
def test_arrays_go_straight_to_a_file_and_back(cupy, export, path, keys):
    content = data(20_000_003)
    values = cupy.asarray(numpy.frombuffer(content, "uint8"))
    loaded = cupy.zeros_like(values)
    with done_on("gpu", 2 * len(content)):
        with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
            file.write(export(values[:5]))
            file.write(export(values[5:]))
        with gpucrypt.open(path, identities=keys.identity) as file:
            assert file.readinto(export(loaded[:9])) == 9
            assert file.readinto(export(loaded[9:])) == len(content) - 9
    assert loaded.get().tobytes() == content
    assert opened_by_age(path, keys) == content
