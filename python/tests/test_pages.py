"""Key objects and pages, checked against one message at a time on the CPU."""

import ctypes
import hashlib
import pickle
import weakref

import numpy
import pytest
from support import (
    KEY,
    CudaArray,
    DlpackArray,
    GpuMemory,
    data,
    done_on,
    on_cpu,
    on_gpu,
    run_python,
)

import gpucrypt

each_place = pytest.mark.parametrize("place", [numpy.copy, on_gpu], ids=["host", "gpu"])


def rows(count, size, seed=0):
    return numpy.frombuffer(data(count * size, seed), "u1").reshape(count, size).copy()


def zeros(*shape):
    return numpy.zeros(shape, "u1")


def one_by_one(pages, nonces, aead="aes-256-gcm", aad=b""):
    sealed = on_cpu(gpucrypt.encrypt_batch, pages, KEY, nonces, aead, aad=aad)
    both = numpy.frombuffer(b"".join(sealed), "u1").reshape(len(sealed), -1)
    return both[:, :-16].copy(), both[:, -16:].copy()


@each_place
@pytest.mark.parametrize("aead", ["aes-256-gcm", "chacha20-poly1305"])
@pytest.mark.parametrize("index_type", ["int32", "int64"])
def test_gather_and_scatter(place, aead, index_type):
    key = gpucrypt.Key(place(numpy.frombuffer(KEY, "u1")), aead)
    cache, nonces, aad = rows(9, 1000), rows(3, 12, 1), rows(3, 5, 2)
    index = numpy.array([7, 0, 4], index_type)
    expected = one_by_one(cache[index], nonces, aead, list(aad))
    sealed, tags, out, verdicts = map(
        place, (zeros(3, 1000), zeros(3, 16), zeros(9, 1000), zeros(3))
    )
    options = {"aad": place(aad), "index": place(index)}
    pages = place(cache.view("float16").reshape(9, 5, 100))
    with done_on("gpu" if place is on_gpu else "cpu", 6000):
        assert key.seal_pages(pages, place(nonces), out=sealed, tags=tags, **options) is sealed
        key.open_pages(sealed, nonces, tags, out=out, verdicts=verdicts, **options)
        gpucrypt.synchronize(out)
    assert (bytes(sealed), bytes(tags)) == tuple(map(bytes, expected))
    cache[[1, 2, 3, 5, 6, 8]] = 0
    assert (bytes(out), bytes(verdicts)) == (bytes(cache), b"\1\1\1")


def test_records_hold_a_nonce_a_page_and_a_tag(route):
    records = rows(4, 12 + 100 + 16)
    nonces, pages, tags = records[:, :12], records[:, 12:-16], records[:, -16:]
    expected = one_by_one(pages, nonces)
    gpucrypt.Key(KEY).seal_pages(pages, nonces, out=pages, tags=tags)
    assert (bytes(pages), bytes(tags)) == tuple(map(bytes, expected))


@each_place
def test_a_wrong_tag(place):
    pages, nonces = rows(3, 64), data(36)
    sealed, tags = one_by_one(pages, rows(3, 12))
    tags[1, 0] ^= 1
    pages[1] = 0
    key, out, verdicts = gpucrypt.Key(KEY), place(rows(3, 64, 1)), place(zeros(3).view(bool))
    key.open_pages(place(sealed), nonces, place(tags), out=out, verdicts=verdicts)
    assert (bytes(verdicts), bytes(out)) == (b"\1\0\1", bytes(pages))
    with pytest.raises(gpucrypt.AuthenticationError, match="1 of 3"):
        key.open_pages(place(sealed), nonces, place(tags), out=out)


@each_place
def test_digest_pages(place):
    pages, index = rows(5, 3000), numpy.array([4, 4, 1])
    expected = [hashlib.sha256(each).digest() for each in pages]
    assert gpucrypt.digest_pages(place(pages), "sha256") == expected
    out = gpucrypt.digest_pages(place(pages), out=place(zeros(3, 32)), index=place(index))
    assert bytes(out) == b"".join(map(gpucrypt.digest, pages[index]))
    assert gpucrypt.digest_pages(place(zeros(0, 8))) == []


@each_place
def test_an_index_out_of_range(place):
    out = place(rows(2, 32))
    with pytest.raises(gpucrypt.InputError, match="index"):
        gpucrypt.digest_pages(place(rows(3, 8)), out=out, index=place(numpy.array([0, 3])))
        gpucrypt.synchronize(out)
    assert bytes(out) == gpucrypt.digest(rows(3, 8)[0]) + bytes(32)


@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ("row for each page", {"pages": bytes(128)}),
        ("pages has rows that are not contiguous", {"pages": zeros(32, 4).T}),
        ("run backwards", {"pages": zeros(4, 32)[::-1]}),
        ("nonces has rows .* overlap", {"nonces": numpy.broadcast_to(zeros(12), (4, 12))}),
        ("nonces must have 4 rows of 12 bytes, not 3 rows", {"nonces": zeros(3, 12)}),
        ("tags must have 4 rows of 16", {"tags": zeros(16, 4)}),
        ("tags is read-only", {"tags": bytes(64)}),
        ("out is read-only", {"out": bytes(128)}),
        ("out must have 4 rows of 32", {"out": zeros(127)}),
        ("aad has 3 rows", {"aad": zeros(3, 2)}),
        ("int32 or int64", {"index": numpy.zeros(4, "float32")}),
        ("int32 or int64", {"index": numpy.zeros(4, ">i4")}),
        ("int32 or int64", {"index": numpy.zeros(8, "i4")[::2]}),
        ("out must have 5 rows", {"index": numpy.zeros(5, "i4")}),
    ],
)
def test_a_wrong_array_is_named(message, changes):
    arrays = dict(pages=zeros(4, 32), nonces=rows(4, 12), out=zeros(4, 32), tags=zeros(4, 16))
    with pytest.raises(gpucrypt.InputError, match=message):
        gpucrypt.Key(KEY).seal_pages(**{**arrays, **changes})


def test_a_key_keeps_its_secret():
    assert repr(gpucrypt.Key(KEY)) == "<gpucrypt.Key for aes-256-gcm>"
    with pytest.raises(TypeError, match="pickled"):
        pickle.dumps(gpucrypt.Key(KEY))
    with pytest.raises(gpucrypt.WrongKeyError):
        gpucrypt.Key(b"short")


class Pinned(GpuMemory):
    PLACE = 1

    def view(self):
        return numpy.ctypeslib.as_array(
            (ctypes.c_uint8 * self.size).from_address(self.address.value)
        )


def test_arrays_are_kept_until_the_stream_is_done():
    pinned = Pinned(bytes(64))
    pages, out = CudaArray(data(200), shape=(2, 100)), pinned.view()
    gpucrypt.digest_pages(pages, out=out)
    references = [weakref.ref(pages), weakref.ref(out)]
    del pages, out
    assert all(each() is not None for each in references)
    gpucrypt.synchronize(CudaArray(b"x"))
    assert [each() for each in references] == [None, None]
    assert bytes(pinned) == b"".join(map(gpucrypt.digest, rows(2, 100)))


def test_an_array_in_pinned_memory_cannot_be_waited_for():
    pinned = Pinned(bytes(64))
    with pytest.raises(gpucrypt.InputError, match="names no stream"):
        gpucrypt.synchronize(pinned.view())
    gpucrypt.synchronize(zeros(64))


def print_which_calls_waited():
    """The emulated device that this runs on does no work until something waits for it.

    The first two calls warm up.
    """
    pinned, pages, index = Pinned(bytes(64)), rows(2, 100), numpy.array([1, 0], "int32")
    out = pinned.view()
    for name, its_index in [
        ("first", DlpackArray(index.tobytes(), flags=1, bits=32, items=2)),
        ("second", None),
        ("same", on_gpu(index)),
        ("other", CudaArray(index.tobytes(), shape=(2,), typestr="<i4", stream=2)),
        ("unknown", DlpackArray(index.tobytes(), bits=32, items=2)),
        ("immutable", DlpackArray(index.tobytes(), flags=1, bits=32, items=2)),
    ]:
        its_pages, out[:] = on_gpu(pages), 0
        gpucrypt.digest_pages(its_pages, out=out, index=its_index)
        print(name, out.any())
        gpucrypt.synchronize(its_pages)
        assert gpucrypt.digest(pages[0]) in bytes(out)


def test_a_call_returns_before_its_work_is_done_if_its_arrays_share_a_stream():
    script = f"""if True:
        import sys
        sys.path.insert(0, {__file__.rpartition("/")[0]!r})
        import test_pages
        test_pages.print_which_calls_waited()
    """
    result = run_python("-c", script, GPUCRYPT_DEVICE="emulated", GPUCRYPT_EMULATION="reorder:1")
    expected = ["same False", "other True", "unknown True", "immutable False"]
    assert (result.returncode, result.stdout.splitlines()[2:]) == (0, expected), result.stderr
