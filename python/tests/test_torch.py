"""PyTorch's tensors, streams and checkpoints."""

import hashlib
import io
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import KEY, NONCE, data, done_on, needs_gpu, on_cpu, opened_by_age, run_python

import gpucrypt

if find_spec("torch"):
    import torch
else:
    pytestmark = pytest.mark.skip(reason="PyTorch is not installed")

each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])


def tensor_of(content, device):
    return torch.frombuffer(bytearray(content), dtype=torch.uint8).to(device)


def bytes_of(tensor):
    return tensor.detach().cpu().reshape(-1).view(torch.uint8).numpy().tobytes()


def where_it_is(device, size):
    return done_on("gpu", size) if device == "cuda" else nullcontext()


@each_device
@pytest.mark.parametrize(
    "dtype", ["uint8", "int64", "float16", "bfloat16", "float8_e4m3fn", "float32", "complex64"]
)
def test_a_tensor_is_its_bytes(device, dtype):
    content = data(1 << 20)
    tensor = tensor_of(content, device).view(getattr(torch, dtype)).reshape(16, -1)
    expected = on_cpu(gpucrypt.digest, content[1 << 16 :])
    with where_it_is(device, 15 << 16):
        assert gpucrypt.digest(tensor[1:]) == expected


@each_device
def test_odd_tensors(device):
    weight = torch.nn.Parameter(torch.randn(33, 7, device=device).bfloat16())
    tensors = [weight, weight * 2, weight[1:], weight[0, 0], weight > 0]
    expected = [hashlib.sha256(bytes_of(each)).digest() for each in tensors]
    assert gpucrypt.digest_batch(tensors, "sha256") == expected
    assert gpucrypt.digest(torch.empty(0, 3, device=device)) == gpucrypt.digest(b"")
    for message, tensor in [
        ("not contiguous", weight.T),
        ("not contiguous", weight[:1].expand(5, 7)),
        ("not contiguous", torch.eye(3).to_sparse()),
        ("lazy view", torch.ones(3, dtype=torch.complex64, device=device).conj()),
        ("meta", torch.empty(3, device="meta")),
    ]:
        with pytest.raises(gpucrypt.InputError, match=message):
            gpucrypt.digest(tensor)


@each_device
@pytest.mark.parametrize("aead", ["aes-256-gcm", "chacha20-poly1305"])
def test_aead_between_tensors(device, aead):
    contents = [data(size) for size in (4, 100_004, 3_000_000)]
    nonces = [data(12, seed) for seed in range(3)]
    expected = on_cpu(gpucrypt.encrypt_batch, contents, KEY, nonces, aead)
    plain = [tensor_of(each, device).view(torch.float32) for each in contents]
    sealed = [torch.empty(len(each), dtype=torch.uint8, device=device) for each in expected]
    opened = [torch.empty_like(each) for each in plain]
    with where_it_is(device, 6_000_000):
        gpucrypt.encrypt_batch(plain, KEY, nonces, aead, out=sealed)
        gpucrypt.decrypt_batch(sealed, KEY, nonces, aead, out=opened)
    assert list(map(bytes_of, sealed)) == expected
    assert list(map(bytes_of, opened)) == contents


@each_device
def test_tensors_go_straight_to_a_file_and_back(device, path, keys):
    large = 40_000_002 if device == "cuda" else 400_002
    contents = [data(size) for size in (10, large, 65536, 2)]
    tensors = [tensor_of(each, device).view(torch.bfloat16).requires_grad_() for each in contents]
    loaded = [torch.zeros_like(each) for each in tensors]
    with where_it_is(device, 2 * large):
        with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
            assert [file.write(each) for each in tensors] == list(map(len, contents))
        with gpucrypt.open(path, identities=keys.identity) as file:
            assert [file.readinto(each) for each in loaded] == list(map(len, contents))
    assert list(map(bytes_of, loaded)) == contents
    assert opened_by_age(path, keys) == b"".join(contents)


def new_model(device):
    if device == "cuda":
        models = pytest.importorskip("torchvision.models", reason="torchvision is not installed")
        return models.resnet50(weights=None).to(device)
    layers = torch.nn.Conv2d(3, 64, 9), torch.nn.BatchNorm2d(64), torch.nn.Conv2d(64, 64, 5)
    return torch.nn.Sequential(*layers)


@each_device
@pytest.mark.parametrize("as_zip", [True, False])
def test_a_checkpoint(device, path, keys, as_zip):
    model, restored = new_model(device), new_model(device)
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
        torch.save(model.state_dict(), file, _use_new_zipfile_serialization=as_zip)
    with gpucrypt.open(path, identities=keys.identity) as file:
        restored.load_state_dict(torch.load(file))
    by_age = torch.load(io.BytesIO(opened_by_age(path, keys)))
    for state in (restored.state_dict(), by_age):
        torch.testing.assert_close(dict(state), dict(model.state_dict()), rtol=0, atol=0)


def test_a_damaged_checkpoint_does_not_load(path, keys):
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
        torch.save(torch.ones(200_000), file)
    content = bytearray(path.read_bytes())
    content[400_000] ^= 1
    path.write_bytes(content)
    with gpucrypt.open(path, identities=keys.identity) as file:
        with pytest.raises(gpucrypt.AuthenticationError, match="altered"):
            torch.load(file)


@needs_gpu
@pytest.mark.parametrize("on_side_stream", [False, True])
@pytest.mark.parametrize("call", ["digest", "encrypt", "write", "readinto"])
def test_calls_wait_for_the_current_stream(path, keys, on_side_stream, call):
    content = data(1_000_000)
    ready = tensor_of(content, "cuda")
    tensor = torch.zeros_like(ready)
    stream = torch.cuda.Stream() if on_side_stream else torch.cuda.default_stream()

    def write(source):
        with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
            file.write(source)
        with gpucrypt.open(path, identities=keys.identity) as file:
            return file.read()

    def readinto(target):
        with gpucrypt.open(path, identities=keys.identity) as file:
            file.readinto(target)
        return bytes_of(target)

    function = {
        "digest": gpucrypt.digest,
        "encrypt": lambda source: gpucrypt.encrypt(source, KEY, NONCE),
        "write": write,
        "readinto": readinto,
    }[call]
    write(content[::-1])
    with torch.cuda.stream(stream):
        # A first launch or allocation may wait for the whole GPU, which would hide a missing order.
        torch.cuda.synchronize()
        expected = function(ready.clone())
        torch.cuda._sleep(400_000_000)
        tensor.copy_(ready)
        assert not stream.query()
        assert function(tensor) == expected
        assert torch.cuda.current_stream() == stream


@needs_gpu
def test_pinned_tensors():
    tensor = tensor_of(data(1 << 22), "cpu").pin_memory()
    assert gpucrypt.digest(tensor) == on_cpu(gpucrypt.digest, data(1 << 22))


@needs_gpu
@pytest.mark.parametrize(
    ("first", "expandable"), [("gpucrypt", False), ("torch", False), ("torch", True)]
)
def test_beside_pytorch(first, expandable):
    script = Path(__file__).with_name("beside_torch.py")
    result = run_python(script, first, PYTORCH_CUDA_ALLOC_CONF=f"expandable_segments:{expandable}")
    assert (result.returncode, result.stdout) == (0, "undisturbed\n"), result.stderr
    assert "gpucrypt:" not in result.stderr


def freed(size, axes=(0, 1)):
    tensor = torch.ones(1000)
    view = tensor[10:].view(33, 30).permute(axes)
    tensor.untyped_storage().resize_(size)
    return view


def wrapper():
    from torch.testing._internal.two_tensor import TwoTensor

    return TwoTensor(torch.ones(9), torch.ones(9))


def fake():
    with torch._subclasses.FakeTensorMode():
        return torch.ones(9)


def quantized(dtype):
    return torch.quantize_per_tensor(torch.ones(1000), 0.1, 0, getattr(torch, dtype))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("message", "make"),
    [
        ("no storage", lambda: freed(0)),
        ("no storage", lambda: freed(3996)),
        ("no storage", lambda: freed(3996, (1, 0))),
        ("no storage|meta", lambda: torch._efficientzerotensor(1000)),
        ("plain tensors inside", wrapper),
        ("plain tensors inside", fake),
        ("plain tensors inside", lambda: torch.nested.nested_tensor([[1.0]], layout=torch.jagged)),
        ("unbind", lambda: torch.nested.nested_tensor([[1.0], [2.0, 3.0]])),
        ("to_dense", lambda: torch.eye(3).to_sparse_csr()),
        ("int_repr", lambda: quantized("quint4x2")),
        ("not initialized", lambda: torch.nn.LazyLinear(3).weight),
    ],
)
def test_a_tensor_without_its_bytes_says_what_to_pass(message, make):
    tensor = make()
    for call in (
        gpucrypt.digest,
        gpucrypt.digest_pages,
        lambda each: gpucrypt.digest_batch(iter([each])),
        lambda each: gpucrypt.encrypt(b"", KEY, NONCE, out=each),
    ):
        with pytest.raises(gpucrypt.InputError, match=message):
            call(tensor)
    with pytest.raises(gpucrypt.InputError, match=f"'bad' .*({message})"):
        gpucrypt.digest_tensors({"good": torch.ones(2), "bad": tensor})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["qint8", "quint8", "qint32"])
def test_a_quantized_tensor_is_its_integers(dtype):
    tensor = quantized(dtype)
    expected = gpucrypt.digest(tensor.int_repr().numpy())
    assert gpucrypt.digest(tensor) == expected
    assert gpucrypt.digest_batch(iter([tensor])) == [expected]
    # There the digest stands for the values, which also depend on the scale.
    with pytest.raises(gpucrypt.InputError, match="'bad' .*int_repr"):
        gpucrypt.digest_tensors({"bad": tensor})


def test_a_subclass_with_memory_of_its_own_is_its_bytes():
    class Watched(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, *_):
            raise AssertionError

    tensor = torch.arange(9.0)
    assert gpucrypt.digest(torch.Tensor._make_subclass(Watched, tensor)) == gpucrypt.digest(tensor)


def test_tensors_inside_transforms_are_refused():
    for transform in (torch.vmap, torch.func.functionalize, torch.func.grad):
        with pytest.raises(gpucrypt.InputError, match="no storage"):
            transform(gpucrypt.digest)(torch.ones(3, 1000))


def test_a_subclass_cannot_misstate_its_memory():
    class Boastful(torch.Tensor):
        shape = (1 << 30,)

        def data_ptr(self):
            return 8

    tensor = torch.arange(9)
    assert gpucrypt.digest(tensor.as_subclass(Boastful)) == gpucrypt.digest(tensor.numpy())


@each_device
@pytest.mark.parametrize("algorithm", ["blake3", "sha256"])
def test_digest_tensors_whatever_their_strides(device, algorithm):
    weight = torch.randn(6, 50, 4, 90, device=device, requires_grad=True)
    complex_values = torch.randn(9, dtype=torch.complex64, device=device)
    state = {
        "plain": weight,
        "channels last": weight.contiguous(memory_format=torch.channels_last),
        "on the host": torch.arange(5),
        "every other": weight.bfloat16()[..., ::2],
        "scalar": weight[1, 1, 1, 1],
        "empty": weight[:0],
        "expanded": weight[0, 0, :1].expand(7, 90),
        "conjugate": complex_values.conj(),
        "negative": complex_values.conj().imag,
        "mask": (weight > 0)[0, 0].T,
        "last": weight[2:],
    }
    expected = {
        name: gpucrypt.digest(torch.tensor(each.tolist(), dtype=each.dtype), algorithm)
        for name, each in state.items()
    }
    found = gpucrypt.digest_tensors(state, algorithm)
    assert list(found.items()) == list(expected.items())


@each_device
def test_digest_tensors_on_a_stream_keeps_their_order(device, monkeypatch):
    """The route of CUDA tensors, which also runs on the host's."""
    monkeypatch.setattr("gpucrypt._state_dicts._LARGE", 4000)
    monkeypatch.setattr("gpucrypt._state_dicts._FIRST_BATCH", 9000)
    weight = torch.randn(40, 30, device=device)
    tensors = [weight[2], weight.T, weight, weight[:0], weight[1:], weight[:, ::2], weight[3]]
    tensors += [weight[2:], weight[3:], weight[4:], weight[:, 1:], weight[5:]]
    group = gpucrypt._state_dicts._Enqueued("blake3", 32, 14, weight.device)
    for name, each in enumerate(tensors):
        group.add(name, each, "")
    expected = [gpucrypt.digest(each.cpu().numpy().tobytes()) for each in tensors]
    assert group.digests() == dict(enumerate(expected))


def test_a_dtensor_gives_its_local_shard(path, keys):
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard
    from torch.testing._internal.distributed.fake_pg import FakeStore

    torch.distributed.init_process_group("fake", store=FakeStore(), rank=1, world_size=2)
    try:
        model = torch.nn.Linear(8, 6)
        expected = {name: gpucrypt.digest(each[3:]) for name, each in model.state_dict().items()}
        fully_shard(model, mesh=init_device_mesh("cpu", (2,)))
        assert gpucrypt.digest_tensors(model.state_dict()) == expected
        with pytest.raises(gpucrypt.InputError, match="to_local"):
            with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
                file.write(model.weight)
    finally:
        torch.distributed.destroy_process_group()


@each_device
def test_a_batch_takes_tensors_as_they_were_yielded(device):
    tensor = torch.zeros(99, dtype=torch.uint8, device=device)
    found = gpucrypt.digest_batch(tensor.fill_(value) for value in range(3))
    assert found == [gpucrypt.digest(bytes([value]) * 99) for value in range(3)]


@needs_gpu
def test_a_batch_follows_the_stream_on_which_an_item_was_yielded():
    tensor, side = torch.zeros(99, dtype=torch.uint8, device="cuda"), torch.cuda.Stream()

    def late(value):
        with torch.cuda.stream(side):
            torch.cuda._sleep(200_000_000)
            yield tensor.fill_(value)

    torch.cuda.synchronize()
    for value in (1, 2):  # a first launch may wait for the whole GPU
        assert gpucrypt.digest_batch(late(value)) == [gpucrypt.digest(bytes([value]) * 99)]


def test_workers_read_a_file_that_their_parent_opened(path, keys):
    content = data(300_000)
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
        file.write(content)

    class Records:
        def __len__(self):
            return 30

        def __getitem__(self, index):
            file.seek(index * 10_000)
            return file.read(10_000)

    with gpucrypt.open(path, identities=keys.identity) as file:
        file.read(1)
        loader = torch.utils.data.DataLoader(
            Records(), batch_size=None, num_workers=2, multiprocessing_context="fork"
        )
        assert b"".join(loader) == content


class Pages:
    def __init__(self, device, count=8, size=4096):
        self.key = gpucrypt.Key(KEY)
        self.plain = tensor_of(data(count * size), device).view(count, size).view(torch.bfloat16)
        self.nonces = tensor_of(data(count * 12, 1), device).view(count, 12)
        self.sealed, self.opened = torch.zeros_like(self.plain), torch.zeros_like(self.plain)
        self.tags = torch.zeros(count, 16, dtype=torch.uint8, device=device)
        self.verdicts = torch.zeros(count, dtype=torch.bool, device=device)
        self.index = torch.arange(count, device=device).flip(0)

    def there_and_back(self):
        key, index = self.key, self.index
        key.seal_pages(self.plain, self.nonces, out=self.sealed, tags=self.tags, index=index)
        key.open_pages(
            self.sealed,
            self.nonces,
            self.tags,
            out=self.opened,
            verdicts=self.verdicts,
            index=index,
        )

    def check(self):
        expected = gpucrypt.encrypt(bytes_of(self.plain[-1]), KEY, bytes_of(self.nonces[0]))
        assert bytes_of(self.sealed[0]) + bytes_of(self.tags[0]) == expected
        assert self.verdicts.all() and bytes_of(self.opened) == bytes_of(self.plain)


@each_device
def test_pages(device):
    pages = Pages(device)
    with where_it_is(device, 2 * pages.plain.nbytes):
        pages.there_and_back()
    pages.check()


@needs_gpu
def test_pages_in_a_graph():
    pages = Pages("cuda")
    pages.there_and_back()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        pages.nonces.add_(1)
        pages.there_and_back()
    for value in range(2):
        pages.plain.fill_(value)
        graph.replay()
        pages.check()


@needs_gpu
@pytest.mark.parametrize("pinned", [False, True])
def test_pages_return_at_once_and_their_memory_is_not_reused(pinned):
    def new(value):
        tensor = torch.full(
            (4, 1 << 20), value, dtype=torch.uint8, device="cpu" if pinned else "cuda"
        )
        return tensor.pin_memory() if pinned else tensor

    side, out = torch.cuda.Stream(), torch.zeros(4, 32, dtype=torch.uint8, device="cuda")
    spare = [new(0), new(0)]
    gpucrypt.digest_pages(spare[0], out=out)
    gpucrypt.synchronize(out)
    del spare
    pages = new(1)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(1_000_000_000)
        gpucrypt.digest_pages(pages, out=out)
    assert not side.query()
    address = pages.data_ptr()
    del pages
    assert new(2).data_ptr() != address
    side.synchronize()
    assert bytes_of(out) == gpucrypt.digest(bytes([1]) * (1 << 20)) * 4
