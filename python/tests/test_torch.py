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
