"""gpucrypt.safetensors, beside safetensors itself and age."""

import io
import json
import random
from importlib.util import find_spec

import pytest
from models import DEVICE, Work, assert_same, flip_a_bit, needs, on_the_device, open_files
from support import CHUNK, age, data, done_on, needs_gpu, opened_by_age, run_python

import gpucrypt
from gpucrypt.safetensors import iter_tensors, load_file, safe_open, save_file

pytestmark = needs("torch", "safetensors", "numpy")
if find_spec("torch") and find_spec("safetensors"):
    import numpy
    import safetensors.numpy
    import safetensors.torch
    import torch

NUMPY_TYPES = "uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64 complex64"
ML_TYPES = "bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu"


def random_tensor(*shape, dtype="int32", seed=0, device=DEVICE):
    dtype = getattr(torch, dtype)
    content = bytearray(data(torch.Size(shape).numel() * dtype.itemsize, seed))
    return torch.frombuffer(content, dtype=torch.uint8).to(device).view(dtype).view(shape)


def of_every_type(device=DEVICE):
    names = f"{NUMPY_TYPES} {ML_TYPES} float4_e2m1fn_x2".split()
    return {
        **{name: random_tensor(3, 7001, dtype=name, seed=name, device=device) for name in names},
        "bool": random_tensor(5, device=device) > 0,
        "scalar": torch.tensor(2.5, device=device),
        "empty": torch.zeros(0, 3, device=device),
        'é "名"\n': random_tensor(1, device=device),
    }


def seal(path, content, keys):
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
        file.write(content)


@pytest.fixture
def small_blocks(monkeypatch):
    """So that small tensors are copied in several pieces."""
    monkeypatch.setattr("gpucrypt._models.reading.BLOCK_SIZE", 3000)
    monkeypatch.setattr("gpucrypt._models.writing.BLOCK_SIZE", 3000)
    monkeypatch.setattr("gpucrypt._models.writing._MOST_HELD", 6000)


def test_age_gives_the_very_file_that_safetensors_writes(path, keys):
    tensors = of_every_type()
    with on_the_device(sum(each.nbytes for each in tensors.values())):
        save_file(tensors, path, {"note": "é\n"}, recipients=keys.recipient)
    same = opened_by_age(path, keys) == safetensors.torch.save(
        of_every_type("cpu"), {"note": "é\n"}
    )
    assert same


def test_a_file_that_age_sealed_loads(tmp_path, path, keys):
    tensors = of_every_type("cpu")
    safetensors.torch.save_file(tensors, tmp_path / "plain", {"a": "b"})
    age("-r", keys.recipient, "-o", path, tmp_path / "plain")
    with on_the_device(sum(each.nbytes for each in tensors.values())):
        loaded = load_file(path, DEVICE, identities=keys.identity)
    assert_same(loaded, tensors)
    assert {each.device.type for each in loaded.values()} == {DEVICE}

    with (
        safe_open(path, "pt", 0 if DEVICE == "cuda" else "cpu", identities=keys.identity) as ours,
        safetensors.safe_open(tmp_path / "plain", "pt") as theirs,
    ):
        for method in ("keys", "offset_keys", "metadata"):
            assert getattr(ours, method)() == getattr(theirs, method)()
        for name in tensors:
            assert_same(ours.get_tensor(name), theirs.get_tensor(name))
            assert ours.get_slice(name).get_shape() == theirs.get_slice(name).get_shape()
            assert ours.get_slice(name).get_dtype() == theirs.get_slice(name).get_dtype()
        for method in (ours.get_tensor, ours.get_slice):
            with pytest.raises(gpucrypt.InputError, match="does not contain the tensor 'other'"):
                method("other")
        kept = ours.get_slice("int8")
    assert_same(kept[1], tensors["int8"][1])
    with pytest.raises(gpucrypt.InputError, match="closed"):
        ours.keys()


def test_tensors_of_the_host_may_be_sealed_and_opened_by_the_device(path, keys, route):
    tensors = {"a": random_tensor(50_001).cpu(), "b": random_tensor(3, dtype="int8").cpu()}
    with done_on(route, 400_000):
        save_file(tensors, path, recipients=keys.recipient)
        assert_same(load_file(path, identities=keys.identity), tensors)


def test_numpy(path, keys):
    arrays = {name: numpy.arange(12).astype(name).reshape(3, 4) for name in NUMPY_TYPES.split()}
    arrays |= {"bool": numpy.eye(3, dtype=bool), "scalar": numpy.array(1.5), "none": numpy.ones(0)}
    odd = {"turned": arrays["int32"].T, "big-endian": numpy.arange(5, dtype=">i4")}
    save_file(arrays | odd, path, recipients=keys.recipient)
    expected = arrays | {name: each.astype("<i4", order="C") for name, each in odd.items()}
    assert opened_by_age(path, keys) == safetensors.numpy.save(expected)
    loaded = load_file(path, framework="numpy", identities=keys.identity)
    for name, array in expected.items():
        numpy.testing.assert_array_equal(loaded[name], array, strict=True)


@needs("ml_dtypes")
def test_numpy_with_the_types_of_ml_dtypes(path, keys):
    tensors = {name: random_tensor(4, 6, dtype=name) for name in ML_TYPES.split()}
    save_file(tensors, path, recipients=keys.recipient)
    arrays = load_file(path, framework="np", identities=keys.identity)
    assert [each.dtype.name for each in arrays.values()] == list(arrays)
    save_file({name: each.T for name, each in arrays.items()}, path, recipients=keys.recipient)
    expected = {name: each.T for name, each in tensors.items()}
    assert_same(load_file(path, identities=keys.identity), expected)


def test_numpy_needs_no_other_package(path):
    script = f"""if True:
        import sys
        sys.modules.update(dict.fromkeys(["torch", "transformers", "safetensors", "fsspec"]))
        import gpucrypt, numpy
        key = gpucrypt.keygen().identity
        gpucrypt.safetensors.save_file(dict(a=numpy.arange(3)), {str(path)!r}, identities=key)
        print(gpucrypt.safetensors.load_file({str(path)!r}, framework="np", identities=key))
    """
    result = run_python("-c", script)
    assert result.stdout == "{'a': array([0, 1, 2])}\n", result.stderr


def test_tensors_are_saved_by_value(path, keys, small_blocks):
    weight = torch.randn(6, 50, 4, 9, device=DEVICE, requires_grad=True)
    pairs = torch.randn(9, dtype=torch.complex64, device=DEVICE)
    tensors = {
        "whole": weight,
        "tied": weight,
        "part": weight[2:4],
        "channels last": weight.contiguous(memory_format=torch.channels_last),
        "every other": weight.bfloat16()[..., ::2],
        "expanded": weight[0, 0, :1].expand(700, 9),
        "conjugate": pairs.conj(),
        "negative": pairs.conj().imag,
        "packed": random_tensor(8, 6, dtype="float4_e2m1fn_x2")[:, 2:],
        "on the host": torch.arange(2000).view(40, 50).T,
    }
    before = weight.detach().clone()
    save_file(tensors, path, recipients=keys.recipient)
    assert_same(load_file(path, DEVICE, identities=keys.identity), tensors)
    assert_same(weight, before)


def freed():
    tensor = torch.ones(9, 9)
    view = tensor.T
    tensor.untyped_storage().resize_(0)
    return view


@pytest.mark.parametrize(
    ("message", "make", "metadata"),
    [
        ("mapping", lambda: [torch.ones(1)], None),
        ("'a' must be a PyTorch tensor", lambda: {"a": [1.0]}, None),
        ("'a' has the type complex128", lambda: {"a": torch.ones(1, dtype=torch.cdouble)}, None),
        ("'a' has the type object", lambda: {"a": numpy.array([None])}, None),
        ("'a' .*to_dense", lambda: {"a": torch.eye(2).to_sparse()}, None),
        ("'a' .*meta", lambda: {"a": torch.ones(1, device="meta")}, None),
        ("'a' has no storage", lambda: {"a": freed()}, None),
        ("named 1", lambda: {1: torch.ones(1), "a": torch.ones(1)}, None),
        ("named '__metadata__'", lambda: {"__metadata__": torch.ones(1)}, None),
        ("Unicode", lambda: {"\udc80": torch.ones(1)}, None),
        ("strings to strings", dict, {"step": 7}),
    ],
)
def test_what_cannot_be_saved_leaves_the_old_file(path, keys, message, make, metadata):
    save_file({}, path, recipients=keys.recipient)
    with pytest.raises(gpucrypt.InputError, match=message):
        save_file(make(), path, metadata, recipients=keys.recipient)
    assert load_file(path, DEVICE, identities=keys.identity) == {}


def random_index(shape, rng):
    def bound(length):
        return rng.choice([None, rng.randint(-length - 1, length + 1)])

    parts = [
        rng.choice([rng.randrange(-n, n), slice(bound(n), bound(n), rng.choice([None, 1, 2, 5]))])
        for n in shape
    ]
    start = rng.randint(0, len(parts))
    parts[start : rng.randint(start, len(parts))] = [...]
    if rng.random() < 0.2:
        parts.insert(rng.randint(0, len(parts)), None)
    return tuple(parts)


@pytest.mark.parametrize("framework", ["pt", "np"])
def test_slices(path, keys, small_blocks, framework):
    tensor, rng = random_tensor(7, 30, 101), random.Random(1)
    save_file(
        {"first": random_tensor(3, dtype="int64"), "x": tensor}, path, identities=keys.identity
    )
    indexes = [2, (1, 2, 3), (), ..., slice(5, 2), [0, 3], (0, [1, 1]), numpy.int64(3), True]
    indexes += [random_index(tensor.shape, rng) for _ in range(150)]
    device = DEVICE if framework == "pt" else "cpu"
    with safe_open(path, framework, device, identities=keys.identity) as file:
        sliced = file.get_slice("x")
        for index in indexes:
            assert_same(torch.as_tensor(sliced[index]), tensor[index])
        for index in (7, -8, (0, 0, 0, 0), (..., ...)):
            with pytest.raises(IndexError):
                sliced[index]
        with pytest.raises(gpucrypt.InputError, match="step"):
            sliced[::-1]


def test_a_slice_of_4_bit_values_counts_values(path, keys):
    tensor = random_tensor(4, 6, dtype="float4_e2m1fn_x2")
    save_file({"x": tensor}, path, recipients=keys.recipient)
    with safe_open(path, "pt", DEVICE, identities=keys.identity) as file:
        assert_same(file.get_slice("x")[1:, 2:8], tensor[1:, 1:4])
        with pytest.raises(gpucrypt.InputError, match="whole, adjacent bytes"):
            file.get_slice("x")[:, 1:]


@pytest.mark.parametrize(
    ("index", "chunks"),
    [(1, 5), ((slice(None), slice(10)), 8), ((slice(None, None, 4), slice(0, None, 999)), 10)],
)
def test_a_slice_opens_only_its_chunks(path, keys, index, chunks):
    tensor = random_tensor(8, CHUNK)
    save_file({"x": tensor}, path, recipients=keys.recipient)
    with safe_open(path, "pt", DEVICE, identities=keys.identity) as file:
        work = Work()
        with on_the_device(CHUNK):
            found = file.get_slice("x")[index]
        assert 0 < work.on("cpu", "gpu") <= chunks * CHUNK
    assert_same(found, tensor[index])


def test_a_damaged_file_gives_no_unverified_tensor(path, keys):
    tensors = {name: random_tensor(CHUNK, seed=name) for name in "abc"}
    save_file(tensors, path, recipients=keys.recipient)
    whole = path.read_bytes()
    flip_a_bit(path, 6 * CHUNK)
    with pytest.raises(gpucrypt.AuthenticationError, match="altered"):
        load_file(path, DEVICE, identities=keys.identity)
    with safe_open(path, "pt", DEVICE, identities=keys.identity) as file:
        with pytest.raises(gpucrypt.AuthenticationError):
            file.get_tensor("b")
        assert_same(file.get_tensor("c"), tensors["c"])

    last = len(safetensors.torch.save(tensors)) % CHUNK + 16
    for content in (whole[:-1], whole[:-last], whole[: len(whole) // 2], whole + b"0"):
        with pytest.raises(gpucrypt.AuthenticationError):
            safe_open(io.BytesIO(content), "pt", DEVICE, identities=keys.identity)
    with pytest.raises(gpucrypt.WrongKeyError):
        load_file(path, identities=gpucrypt.keygen().identity)


def with_header(header, size=0):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + bytes(size)


def entry(dtype="U8", shape=(4,), offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


MALFORMED = [
    ("too short", b"1234"),
    ("too large", (100_000_001).to_bytes(8, "little") + b"{}"),
    ("too large", b"\xff" * 16),
    ("passes its end", with_header(b"{}")[:-1]),
    ("not JSON", with_header(b"")),
    ("not JSON", with_header(b'{"\xff": 1}')),
    ("not JSON", with_header(b"[" * 100_000)),
    ("not a JSON object", with_header([])),
    ("name twice", with_header(b'{"a": {}, "a": {}}')),
    ("metadata", with_header({"__metadata__": {"a": 1}})),
    ("not described", with_header({"a": 4}, 4)),
    ("unknown type", with_header({"a": entry("U7")}, 4)),
    ("no shape", with_header({"a": entry(shape=[-2, -2])}, 4)),
    ("no shape", with_header({"a": entry(shape=[4, True])}, 4)),
    ("no shape", with_header({"a": entry(shape=[4] + [1] * 64)}, 4)),
    ("impossible", with_header({"a": entry(shape=[0, 1 << 62, 4], offsets=[0, 0])})),
    ("offsets", with_header({"a": entry(offsets=[0])}, 4)),
    ("do not fit", with_header({"a": entry("F16")}, 4)),
    ("do not fit", with_header({"a": entry(offsets=[4, 0])}, 4)),
    ("do not fit", with_header({"a": entry("F4", [3], [0, 2])}, 2)),
    ("overlaps", with_header({"a": entry(), "b": entry(offsets=[2, 6])}, 6)),
    ("gap", with_header({"a": entry(offsets=[1, 5])}, 5)),
    ("need 4 bytes, but it has 5", with_header({"a": entry()}, 5)),
    ("but it has 4", with_header({"a": entry(shape=[1 << 50], offsets=[0, 1 << 50])}, 4)),
]


@pytest.mark.parametrize(("message", "content"), MALFORMED, ids=[each[0] for each in MALFORMED])
def test_a_malformed_header_is_named(path, keys, message, content):
    seal(path, content, keys)
    with pytest.raises(gpucrypt.InputError, match=f"file.age does not hold .*{message}"):
        load_file(path, DEVICE, identities=keys.identity)


def test_unaligned_tensors_load_beside_one_of_a_type_that_pytorch_lacks(path, keys):
    header = {"b": entry("I32", [2], [3, 11]), "a": entry("F6_E2M3", [4], [0, 3])}
    seal(path, with_header(header, 3) + bytes([1, 0, 0, 0, 2, 0, 0, 0]), keys)
    with safe_open(path, "pt", DEVICE, identities=keys.identity) as file:
        assert (file.offset_keys(), file.metadata()) == (["a", "b"], None)
        assert file.get_tensor("b").tolist() == [1, 2]
        with pytest.raises(gpucrypt.InputError, match="F6_E2M3, which PyTorch lacks"):
            file.get_tensor("a")


@pytest.mark.parametrize(
    ("error", "framework", "device"),
    [
        (gpucrypt.InputError, "tf", "cpu"),
        (gpucrypt.InputError, "np", "cuda"),
        (gpucrypt.InputError, "pt", "gpu"),
        (gpucrypt.InputError, "pt", "meta"),
        (gpucrypt.DeviceError, "pt", 99),
    ],
)
def test_a_wrong_framework_or_device(path, keys, error, framework, device):
    with pytest.raises(error, match=f"{framework}|{device}"):
        safe_open(path, framework, device, identities=keys.identity)


@pytest.fixture
def shards(tmp_path, keys):
    tensors = {name: random_tensor(20_000, seed=name) for name in "abcde"}
    for number, names in enumerate(["abc", "de"], 1):
        path = tmp_path / f"part-{number:05}-of-00002.safetensors.age"
        save_file({name: tensors[name] for name in names}, path, recipients=keys.recipient)
    return tensors


def test_iterating_over_a_folder(tmp_path, keys, shards, monkeypatch):
    monkeypatch.setattr("gpucrypt.safetensors._loading._READ_AHEAD", 170_000)
    with on_the_device(400_000):
        found = list(iter_tensors(tmp_path, DEVICE, identities=keys.identity))
    assert [name for name, _ in found] == list("abcde")
    assert_same(dict(found), shards)

    pairs = iter_tensors(tmp_path, DEVICE, identities=keys.identity)
    next(pairs)
    work = Work()
    assert (next(pairs)[0], work.on("cpu", "gpu")) == ("b", 0)
    assert next(pairs)[0] == "c" and work.on("cpu", "gpu") >= 80_000
    assert open_files(str(tmp_path)) == 2
    pairs.close()
    assert open_files(str(tmp_path)) == 0


def test_an_index_chooses_the_files(tmp_path, keys, shards):
    def with_index(**weight_map):
        (tmp_path / "model.safetensors.index.json").write_text(
            json.dumps({"weight_map": weight_map})
        )
        return dict(iter_tensors(tmp_path, identities=keys.identity))

    second = "part-00002-of-00002.safetensors"
    assert_same(with_index(d=second, e=second), {name: shards[name] for name in "de"})
    with pytest.raises(gpucrypt.InputError, match="lacks the tensor 'a'"):
        with_index(a=second)
    with pytest.raises(gpucrypt.InputError, match="not a file in its folder"):
        with_index(d=f"../{tmp_path.name}/{second}")
    with pytest.raises(FileNotFoundError, match="no other.safetensors.age"):
        with_index(d=second, f="other.safetensors")


def test_an_incomplete_or_ambiguous_folder_gives_nothing(tmp_path, keys, shards):
    save_file({"a": shards["a"]}, tmp_path / "extra.safetensors.age", recipients=keys.recipient)
    with pytest.raises(gpucrypt.InputError, match="'a' is in both"):
        next(iter_tensors(tmp_path, identities=keys.identity))
    (tmp_path / "part-00002-of-00002.safetensors.age").unlink()
    with pytest.raises(FileNotFoundError, match="no part-00002"):
        next(iter_tensors(tmp_path, identities=keys.identity))
    with pytest.raises(FileNotFoundError, match="no model.safetensors.age"):
        next(iter_tensors(tmp_path / "nowhere", identities=keys.identity))


@needs_gpu
def test_large_tensors_on_a_side_stream(path, keys):
    ready = torch.randint(1 << 30, (9000, 9001), dtype=torch.int32, device="cuda")
    tensor, side = torch.zeros_like(ready), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side), done_on("gpu", 4 * ready.nbytes):
        torch.cuda._sleep(200_000_000)
        tensor.copy_(ready)
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        save_file({"a": tensor, "b": tensor.T}, path, recipients=keys.recipient)
        assert torch.cuda.max_memory_allocated() - before <= 200 << 20
        loaded = load_file(path, "cuda", identities=keys.identity)
        assert torch.equal(loaded["a"], ready) and torch.equal(loaded["b"], ready.T)
        with safe_open(path, "pt", "cuda", identities=keys.identity) as file:
            assert torch.equal(file.get_slice("a")[:, 4000:], ready[:, 4000:])
