"""What the tests of models and checkpoints share. On a real GPU, their tensors are there."""

import os
import shutil
import subprocess
from contextlib import nullcontext
from importlib.util import find_spec

import pytest
from support import done_on, opened_by_age

import gpucrypt

if find_spec("torch"):
    import torch

DEVICE = "cpu" if os.environ["GPUCRYPT_DEVICE"].startswith("emulated") else "cuda"


def needs(*packages):
    missing = ", ".join(each for each in packages if not find_spec(each))
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {missing}")


def on_the_device(size):
    """On a GPU, it does this much of the block's work, and the CPU does none."""
    return done_on("gpu", size) if DEVICE == "cuda" else nullcontext()


class Work:
    """The bytes that each route has taken since this was made."""

    def __init__(self):
        self._before = gpucrypt.statistics()

    def on(self, *routes):
        now = gpucrypt.statistics()
        return sum(now[f"{each}_bytes"] - self._before[f"{each}_bytes"] for each in routes)

    def require_device(self, size):
        """As on_the_device(), for work in which the CPU opens a little, such as an index."""
        assert (self.on("gpu") if DEVICE == "cuda" else self.on("cpu", "gpu")) >= size


def content_of(tensor):
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.element_size() == 1:
        tensor = tensor.view(torch.uint8)
    copy = torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor)
    return copy.reshape(-1).view(torch.uint8).numpy().tobytes() if copy.numel() else b""


def assert_same(found, expected):
    """Tensors, or dicts of them, have the same types, shapes and bytes."""
    if isinstance(expected, dict):
        assert sorted(found) == sorted(expected)
        for name in expected:
            assert_same(found[name], expected[name])
    else:
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        same = content_of(found) == content_of(expected)
        assert same


def open_files(start):
    """How many files whose paths start so this process has open."""
    paths = (os.path.realpath(f"/proc/self/fd/{each}") for each in os.listdir("/proc/self/fd"))
    return sum(each.startswith(start) for each in paths)


def flip_a_bit(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


def decrypted_by_age(folder, keys):
    """A copy of the folder, after `age -d` of each of its age files."""
    result = folder.with_name(f"{folder.name}-opened")
    result.mkdir()
    for each in folder.iterdir():
        content = opened_by_age(each, keys) if each.suffix == ".age" else each.read_bytes()
        (result / each.name.removesuffix(".age")).write_bytes(content)
    return result


def command_folder():
    """Where the gpucrypt command is."""
    path = os.pathsep.join([os.environ["PATH"], os.environ.get("GPUCRYPT_BUILD", "")])
    if not (command := shutil.which("gpucrypt", path=path)):
        pytest.skip("the gpucrypt command is not installed")
    return os.path.dirname(os.path.abspath(command))


def sealed_by_the_command(folder, keys):
    result = folder.with_name(f"{folder.name}-sealed")
    command = [f"{command_folder()}/gpucrypt", "seal", "--recursive", "-r", keys.recipient]
    subprocess.run([*command, "-o", result, folder], check=True)
    return result
