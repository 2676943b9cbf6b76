"""Digests, authenticated encryption and settings, on every kind of buffer."""

import array
import hashlib
import mmap
import pickle
import sys
import threading

import numpy
import pytest
from support import (
    KEY,
    NONCE,
    CudaArray,
    OnlyDlpack,
    data,
    done_on,
    each_gpu_kind,
    on_cpu,
    run_python,
)

import gpucrypt

each_aead = pytest.mark.parametrize("aead", ["aes-256-gcm", "chacha20-poly1305"])


def test_known_answers(route):
    assert gpucrypt.digest(b"abc").hex().startswith("6437b3ac38465133ffb63b75273a8db5")
    assert gpucrypt.digest(b"", size=100).hex().startswith("af1349b9f5f9a1a6a0404dea36dcc949")
    assert gpucrypt.digest(b"abc", "SHA256") == hashlib.sha256(b"abc").digest()
    sealed = bytes.fromhex("cea7403d4d606b6e074ec5d3baf39d18d0d1c8a799996bf0265b98b5d48ab919")
    assert gpucrypt.encrypt(bytes(16), bytes(32), bytes(12)) == sealed
    assert gpucrypt.decrypt(sealed, bytes(32), bytes(12)) == bytes(16)


@pytest.mark.parametrize(
    "buffer",
    [
        bytearray(data(100)),
        memoryview(data(100))[3:50],
        array.array("d", range(9)),
        numpy.arange(24, dtype="float16").reshape(2, 3, 4),
        numpy.arange(5).astype("datetime64[s]"),
        numpy.frombuffer(data(64), dtype="uint32"),
        numpy.array(1.5),
        numpy.zeros((0, 4)),
    ],
    ids=lambda buffer: type(buffer).__name__,
)
def test_host_buffers_are_their_bytes(buffer):
    content = buffer.tobytes() if isinstance(buffer, numpy.ndarray) else bytes(buffer)
    assert gpucrypt.digest(buffer, "sha256") == hashlib.sha256(content).digest()


def test_dlpack_on_the_host():
    values = numpy.arange(60, dtype="complex64").reshape(3, 1, 20)[1:]
    references = sys.getrefcount(values)
    digest = gpucrypt.digest(OnlyDlpack(values))
    assert sys.getrefcount(values) == references
    assert digest == gpucrypt.digest(values.tobytes())


@pytest.mark.parametrize(
    "make",
    [
        lambda: memoryview(bytes(8))[::2],
        lambda: numpy.zeros((4, 4)).T,
        lambda: numpy.zeros(4)[::-1],
        lambda: OnlyDlpack(numpy.zeros((4, 4))[:, :2]),
        lambda: CudaArray(bytes(16), shape=(4, 2), strides=(4, 1)),
    ],
)
def test_gaps_are_refused(make):
    with pytest.raises(gpucrypt.InputError, match="not contiguous"):
        gpucrypt.digest(make())


@each_gpu_kind
@pytest.mark.parametrize("size", [0, 1, 300_001])
def test_digest_of_gpu_memory(kind, size):
    expected = on_cpu(gpucrypt.digest, data(size))
    with done_on("gpu", size):
        assert gpucrypt.digest(kind(data(size))) == expected


def test_the_cuda_array_interface_gives_the_size():
    values = CudaArray(data(96), shape=(2, 1, 6), typestr="<f8", strides=(48, 0, 8), stream=None)
    assert gpucrypt.digest(values) == gpucrypt.digest(data(96))


@each_gpu_kind
def test_digest_batch(kind):
    messages = [data(size) for size in (0, 55, 64, 5000)]
    expected = [hashlib.sha256(each).digest() for each in messages]
    assert gpucrypt.digest_batch(iter(messages), "sha256") == expected
    out = kind(bytes(4 * 32))
    with done_on("gpu", 5119):
        assert gpucrypt.digest_batch(map(kind, messages), "sha256", out=out) is out
    assert bytes(out) == b"".join(expected)


@each_gpu_kind
@pytest.mark.parametrize("name", ["sha512-224", "sha512-256", "sha3-224", "shake128", "shake256"])
def test_hashes_agree_with_hashlib(kind, name):
    message = data(5000)
    theirs = hashlib.new(name, message)
    usual = {"shake128": [32], "shake256": [64]}.get(name, [])
    with done_on("gpu", 5000):
        assert gpucrypt.digest_batch([kind(message)], name) == [theirs.digest(*usual)]
    assert gpucrypt.digest(message, name) == theirs.digest(*usual)
    if usual:
        assert gpucrypt.digest(message, name, size=999) == theirs.digest(999)


def test_empty_batches():
    assert gpucrypt.digest_batch([]) == []
    assert gpucrypt.encrypt_batch([], KEY, []) == gpucrypt.decrypt_batch([], KEY, []) == []


@each_gpu_kind
@each_aead
@pytest.mark.parametrize("size", [0, 100_003])
def test_aead_in_gpu_memory(kind, aead, size):
    expected = on_cpu(gpucrypt.encrypt, data(size), KEY, NONCE, aead, aad=b"label")
    sealed, opened = kind(bytes(size + 16)), kind(bytes(size))
    with done_on("gpu", 3 * size):
        assert gpucrypt.encrypt(kind(data(size)), KEY, NONCE, aead, aad=b"label") == expected
        gpucrypt.encrypt(kind(data(size)), KEY, NONCE, aead, aad=b"label", out=sealed)
        assert gpucrypt.decrypt(sealed, KEY, NONCE, aead, aad=b"label", out=opened) is opened
    assert (bytes(sealed), bytes(opened)) == (expected, data(size))


@each_aead
def test_aead_in_place(route, aead):
    buffer = numpy.frombuffer(data(5016), dtype="uint8").copy()
    gpucrypt.encrypt(buffer[:-16], KEY, NONCE, aead, out=buffer)
    assert buffer.tobytes() == gpucrypt.encrypt(data(5016)[:-16], KEY, NONCE, aead)
    gpucrypt.decrypt(buffer, KEY, NONCE, aead, out=buffer[:-16])
    assert buffer[:-16].tobytes() == data(5016)[:-16]


def test_a_wrong_tag_leaves_zeros(route):
    out = bytearray(b"x" * 500)
    with pytest.raises(gpucrypt.AuthenticationError):
        gpucrypt.decrypt(gpucrypt.encrypt(data(500), KEY, NONCE), KEY, NONCE, aad=b"a", out=out)
    assert out == bytes(500)


@each_aead
def test_aead_batches(route, aead):
    messages = [data(size) for size in (0, 17, 70_000)]
    keys, nonces, aad = ([data(size, seed) for seed in range(3)] for size in (32, 12, 5))
    with done_on(route, 70_017):
        sealed = gpucrypt.encrypt_batch(messages, keys, nonces, aead, aad=aad)
    for index, each in enumerate(sealed):
        opened = gpucrypt.decrypt(each, keys[index], nonces[index], aead, aad=aad[index])
        assert opened == messages[index]
    assert gpucrypt.decrypt_batch(sealed, keys, nonces, aead, aad=aad) == messages

    sealed[1] = sealed[1][::-1]
    with pytest.raises(gpucrypt.BatchAuthenticationError, match="1 of 3") as caught:
        gpucrypt.decrypt_batch(sealed, keys, nonces, aead, aad=aad)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.failed, error.results) == ([1], [b"", None, messages[2]])
    assert len(repr(error)) < 100


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("not a hash", lambda: gpucrypt.digest(b"", "aes-256-gcm")),
        ("zero character", lambda: gpucrypt.digest(b"", "sha256\0x")),
        ("cannot have -1", lambda: gpucrypt.digest(b"", size=-1)),
        ("holds objects", lambda: gpucrypt.digest(numpy.array([None]))),
        ("key", lambda: gpucrypt.encrypt(b"", b"short", NONCE)),
        ("rot13", lambda: gpucrypt.encrypt(b"", KEY, NONCE, "rot13")),
        ("at least 16", lambda: gpucrypt.decrypt(bytes(15), KEY, NONCE)),
        ("result has 17", lambda: gpucrypt.encrypt(b"a", KEY, NONCE, out=bytearray(1))),
        ("read-only", lambda: gpucrypt.encrypt(b"", KEY, NONCE, out=bytes(16))),
        ("read-only", lambda: gpucrypt.digest_batch([b""], out=numpy.frombuffer(bytes(32)))),
        ("2 messages but 1 nonces", lambda: gpucrypt.encrypt_batch([b"", b""], KEY, [NONCE])),
        ("ROUTE", lambda: gpucrypt.configure(route="sideways")),
    ],
)
def test_bad_input_is_named(message, call):
    with pytest.raises(gpucrypt.InputError, match=message):
        call()


def test_text_is_not_data():
    with pytest.raises(TypeError, match="not str"):
        gpucrypt.digest("text")


def test_memory_that_only_claims_a_gpu_is_refused():
    with pytest.raises(gpucrypt.DeviceError, match="cannot use"):
        gpucrypt.digest(CudaArray(bytes(8), data=(id(KEY), True)))


def test_other_threads_run_during_a_call_and_cannot_free_its_data():
    buffer = mmap.mmap(-1, 1 << 27, mmap.MAP_PRIVATE)
    worker = threading.Thread(target=on_cpu, args=(gpucrypt.digest, buffer, "sha512"))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so this thread goes on only when the other lets go of the GIL
    try:
        worker.start()
        while worker.is_alive():
            try:
                buffer.resize(len(buffer))
            except BufferError:
                break
            worker.join(0.001)
        else:
            pytest.fail("the call held the GIL, or not its buffer")
    finally:
        sys.setswitchinterval(interval)
        worker.join()
    buffer.close()


def test_a_missing_library_is_explained():
    result = run_python("-c", "import gpucrypt", GPUCRYPT_LIBRARY="/missing/libgpucrypt.so.1")
    assert "ImportError" in result.stderr and "set GPUCRYPT_LIBRARY" in result.stderr


def test_it_needs_neither_a_gpu_nor_another_package():
    script = "import gpucrypt as g; g.describe(); print(g.digest(bytearray(9)).hex()); g.start()"
    result = run_python("-S", "-c", script, GPUCRYPT_DEVICE="none")
    assert result.stdout.strip() == gpucrypt.digest(bytes(9)).hex()
    assert "DeviceError" in result.stderr
