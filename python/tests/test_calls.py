"""Digests, authenticated encryption and settings, on every kind of buffer."""

import array
import ctypes
import hashlib
import inspect
import io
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
    DlpackArray,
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


@pytest.mark.parametrize("name", ["sha3_256", "sha512_256", "shake_128"])
def test_hashlibs_names(name):
    theirs = hashlib.new(name, b"abc")
    expected = theirs.digest(32) if name.startswith("shake") else theirs.digest()
    assert gpucrypt.new(name, b"abc").digest() == gpucrypt.digest(b"abc", name) == expected
    assert gpucrypt.digest_pages(numpy.frombuffer(b"abc", "u1")[None], name) == [expected]


def test_aad_may_be_none():
    sealed = gpucrypt.encrypt(b"a", KEY, NONCE)
    assert gpucrypt.encrypt(b"a", KEY, NONCE, aad=None) == sealed
    assert gpucrypt.decrypt_batch([sealed], KEY, [NONCE], aad=None) == [b"a"]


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
    def work():
        for _ in range(200):  # a loaded machine may not run the other thread during one call
            if not seen.is_set():
                on_cpu(gpucrypt.digest, buffer, "sha512")

    buffer, seen = mmap.mmap(-1, 1 << 25, mmap.MAP_PRIVATE), threading.Event()
    worker = threading.Thread(target=work)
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
        seen.set()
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


def test_calls_are_ordinary_functions():
    assert pickle.loads(pickle.dumps(gpucrypt.digest)) is gpucrypt.digest
    assert list(inspect.signature(gpucrypt.encrypt).parameters)[:3] == ["data", "key", "nonce"]


def test_a_daemon_thread_may_be_in_a_call_at_exit():
    script = """if True:
        import gpucrypt, threading, time
        def work():
            while True:
                gpucrypt.digest(bytearray(1000), "sha256")
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        kept = gpucrypt.Key(bytes(32)), gpucrypt.new()
        time.sleep(0.1)
    """
    result = run_python("-c", script)
    assert (result.returncode, result.stderr) == (0, "")


def reusing(buffer, contents):
    for content in contents:
        gpucrypt._library.native.copy(content, buffer)
        yield buffer


@pytest.mark.parametrize("kind", [bytearray, CudaArray, DlpackArray])
def test_a_batch_takes_items_as_they_were_yielded(kind):
    contents, nonces = ([data(size, seed) for seed in range(3)] for size in (40, 12))
    expected = [hashlib.sha256(each).digest() for each in contents]
    assert gpucrypt.digest_batch(reusing(kind(bytes(40)), contents), "sha256") == expected
    sealed = gpucrypt.encrypt_batch(
        reusing(kind(bytes(40)), contents), KEY, reusing(kind(bytes(12)), nonces)
    )
    assert sealed == gpucrypt.encrypt_batch(contents, KEY, nonces)
    assert gpucrypt.decrypt_batch(reusing(kind(bytes(56)), sealed), KEY, nonces) == contents


def test_an_iterator_is_hashed_in_parts(monkeypatch):
    monkeypatch.setattr(gpucrypt._hashes, "_MOST_COPIED", 100)
    contents = [data(40, seed) for seed in range(8)]
    out = gpucrypt.digest_batch(reusing(bytearray(40), contents), out=bytearray(8 * 32))
    assert out == b"".join(map(gpucrypt.digest, contents))


@pytest.mark.parametrize("kind", [bytes, CudaArray])
def test_one_key_and_nonce_twice_is_refused(kind):
    nonces = [kind(data(12, seed)) for seed in (0, 1, 2, 1)]
    out = [bytearray(17) for _ in nonces]
    for key in (KEY, [kind(KEY) for _ in nonces]):
        with pytest.raises(gpucrypt.InputError, match="1 and 3 have the same key and nonce"):
            gpucrypt.encrypt_batch([b"a"] * 4, key, nonces, out=out)
    assert out == [bytes(17)] * 4
    keys = [data(32, seed) for seed in range(4)]
    assert len(set(gpucrypt.encrypt_batch([b"a"] * 4, keys, [NONCE] * 4))) == 4
    sealed = gpucrypt.encrypt(b"a", KEY, NONCE)
    assert gpucrypt.decrypt_batch([sealed] * 2, KEY, [NONCE] * 2) == [b"a"] * 2


@pytest.mark.parametrize("flags", [1, 2], ids=["read-only", "a copy"])
def test_dlpack_flags_forbid_writing(flags):
    values = DlpackArray(data(16), flags)
    assert gpucrypt.digest(values) == gpucrypt.digest(data(16))
    with pytest.raises(gpucrypt.InputError, match="read-only"):
        gpucrypt.encrypt(b"", KEY, NONCE, out=values)
    assert bytes(values) == data(16)


def test_dlpack_items_of_part_of_a_byte():
    expected = gpucrypt.digest(data(8))
    assert gpucrypt.digest(DlpackArray(data(8), flags=0, bits=4, items=15)) == expected
    assert gpucrypt.digest(DlpackArray(data(8), flags=4, bits=4, items=8)) == expected
    with pytest.raises(gpucrypt.InputError, match="as uint8"):
        gpucrypt.digest(DlpackArray(data(8), bits=4))


@pytest.mark.parametrize(
    ("message", "make"),
    [
        ("unknown version", lambda: DlpackArray(bytes(8), flags=0, major=2)),
        ("impossible shape", lambda: DlpackArray(bytes(8), items=-1)),
        ("impossible shape", lambda: CudaArray(bytes(8), shape=(1 << 40, 1 << 40))),
        ("allocation", lambda: CudaArray(bytes(8), shape=(1 << 30,))),
        ("has no memory", lambda: CudaArray(bytes(8), data=(0, False))),
        ("1 axes but 2 strides", lambda: CudaArray(bytes(8), strides=(1, 1))),
        ("holds objects", lambda: CudaArray(bytes(8), typestr="|O8", shape=(1,))),
        ("holds objects", lambda: memoryview(numpy.array([None]))),
        ("holds objects", lambda: numpy.zeros(2, [("a", "M8[s]"), ("b", object)])),
        ("holds objects", lambda: (ctypes.py_object * 2)()),
    ],
)
def test_false_arrays_are_refused(message, make):
    with pytest.raises(gpucrypt.InputError, match=message):
        gpucrypt.digest(make())


def test_more_host_buffers():
    for buffer in (numpy.ones(3, [("One", "i4")]), (ctypes.c_int * 2 * 3)(), ctypes.c_double(2)):
        assert gpucrypt.digest(buffer) == gpucrypt.digest(bytes(buffer))


@pytest.mark.parametrize("name", ["sha256", "sha512", "sha3-256"])
def test_a_hash_object_is_like_hashlibs(route, name):
    ours, theirs = gpucrypt.new(name.upper(), b"start"), hashlib.new(name, b"start")
    assert ours.name == name
    assert (ours.digest_size, ours.block_size) == (theirs.digest_size, theirs.block_size)
    twin = ours.copy()
    for piece in (data(1000), b"", data(70_000)):
        ours.update(CudaArray(piece))
        theirs.update(piece)
        assert ours.hexdigest() == theirs.hexdigest()
    assert twin.digest() == hashlib.new(name, b"start").digest()


def test_blake3_in_pieces():
    content = data(3_000_000)
    expected = on_cpu(gpucrypt.digest, content, size=99)
    ours = gpucrypt.new("blake3")
    with done_on("gpu", 2_000_000):
        ours.update(CudaArray(content))
    assert (ours.digest(99), ours.digest()) == (expected, expected[:32])


@pytest.mark.parametrize("name", ["blake3", "sha256"])
def test_file_digest(tmp_path, name):
    content = data(3_000_001)
    path = tmp_path / "file"
    path.write_bytes(content)
    assert gpucrypt.file_digest(path, name).digest() == gpucrypt.digest(content, name)
    with path.open("rb") as real:
        for file in (real, io.BytesIO(content)):
            file.read(7)
            assert gpucrypt.file_digest(file, name).digest() == gpucrypt.digest(content[7:], name)
            assert file.read() == b""
    with path.open(encoding="latin-1") as text, pytest.raises(ValueError, match="binary"):
        gpucrypt.file_digest(text, name)


def test_digest_tensors_of_other_arrays():
    values = numpy.arange(24, dtype="int16").reshape(4, 6)
    arrays = {"t": values.T, "gpu": CudaArray(data(99)), "plain": values, "back": values[::-1, ::2]}
    found = gpucrypt.digest_tensors(arrays, "sha256")
    expected = [values.T.tobytes(), data(99), values.tobytes(), values[::-1, ::2].tobytes()]
    assert list(found) == list(arrays)
    assert list(found.values()) == [hashlib.sha256(each).digest() for each in expected]
    with pytest.raises(TypeError, match="'step' must be"):
        gpucrypt.digest_tensors({"weight": values, "step": 3})
    with pytest.raises(TypeError, match="state dict, not a list"):
        gpucrypt.digest_tensors([values])
