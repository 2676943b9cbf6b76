"""Times the package beside its peers, and checks each result.

The host's rows need NumPy and `cryptography`. The GPU's rows need PyTorch and 10 GB of GPU memory.
"""

import argparse
import ctypes
import hashlib
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

# This folder holds the package's sources, which would hide the built package.
sys.path = [each for each in sys.path if each != os.path.dirname(os.path.realpath(__file__))]

import gpucrypt  # noqa: E402

KEY, NONCE = os.urandom(32), os.urandom(12)
PAGE = 65536
Work = Callable[[], Any]


def require(condition: object, fault: str) -> None:
    if not condition:
        raise RuntimeError(fault)


def medians(*works: Work, calls: int = 1, runs: int = 9, before: Work = int) -> list[float]:
    """Seconds for one call of each. They take turns, after one run to warm up."""
    seconds: list[list[float]] = [[] for _ in works]
    for _ in range(runs + 1):
        for work, times in zip(works, seconds, strict=True):
            before()
            started = time.perf_counter()
            for _ in range(calls):
                work()
            times.append((time.perf_counter() - started) / calls)
    return [statistics.median(times[1:]) for times in seconds]


def report(label: str, ours: str, beside: str, target: str = "", met: bool = True) -> None:
    verdict = f"{target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"{label:44}{ours:>12}  {beside:44}{verdict}", flush=True)


def compare(label: str, ours: Work, peer: str, theirs: Work, most: float, **options: int) -> None:
    """`items` is how many things one call does."""
    require(ours() == theirs(), f"{label}: the results differ")
    items = options.pop("items", 1)
    mine, other = (each * 1e6 / items for each in medians(ours, theirs, **options))
    beside = f"{mine / other:.2f} x {peer} ({other:.3f} us)"
    report(label, f"{mine:.3f} us", beside, f"at most {most} x", mine <= most * other)


def small_messages() -> None:
    count = 10_000
    messages, nonces = ([os.urandom(size) for _ in range(count)] for size in (64, 12))
    compare(
        "digest_batch, SHA-256, each 64 bytes",
        lambda: gpucrypt.digest_batch(messages, "sha256"),
        "hashlib",
        lambda: [hashlib.sha256(each).digest() for each in messages],
        1,
        items=count,
    )
    if not find_spec("cryptography"):
        return print("The rows for encrypt need the package cryptography.")
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    peer, message = AESGCM(KEY), messages[0]
    for name, theirs in [
        ("cryptography", lambda: AESGCM(KEY).encrypt(NONCE, message, None)),
        ("with its key kept", lambda: peer.encrypt(NONCE, message, None)),
    ]:
        label = "encrypt, 64 bytes"
        compare(label, lambda: gpucrypt.encrypt(message, KEY, NONCE), name, theirs, 2, calls=count)
    compare(
        "encrypt_batch, each 64 bytes",
        lambda: gpucrypt.encrypt_batch(messages, KEY, nonces),
        "cryptography",
        lambda: [peer.encrypt(n, each, None) for n, each in zip(nonces, messages, strict=True)],
        1,
        items=count,
    )


def lines() -> None:
    count, keys = 1_000_000, gpucrypt.keygen()
    content = b"".join(
        os.urandom(random.randrange(20, 60)).hex().encode() + b"\n" for _ in range(count)
    )

    def total(file: Any) -> int:
        size = 0
        with file:
            for line in file:
                size += len(line)
        return size

    with tempfile.NamedTemporaryFile() as plain, tempfile.NamedTemporaryFile() as sealed:
        plain.write(content)
        plain.flush()
        with gpucrypt.open(sealed, "wb", recipients=keys.recipient) as file:
            file.write(content)
        for mode in ("rb", "rt"):
            compare(
                f"Lines of 80 bytes, mode {mode}, each",
                lambda mode=mode: total(gpucrypt.open(sealed.name, mode, identities=keys.identity)),
                "a plain file",
                lambda mode=mode: total(open(plain.name, mode)),
                2,
                items=count,
            )


def seal_in_c(pages: Any, nonces: Any, out: Any, tags: Any) -> Work:
    """The same call with its structures already filled, on the default stream."""
    library, key = ctypes.CDLL(gpucrypt._library.path), ctypes.c_void_p()
    status = library.gpucrypt_key_new(
        ctypes.byref(key), b"aes-256-gcm", KEY, ctypes.c_size_t(32), None
    )
    require(status == 0, "gpucrypt_key_new failed")
    arrays = [field for each in (pages, out, nonces, tags) for field in (each.data_ptr(), 0)]
    described, order = (ctypes.c_uint64 * 17)(*pages.shape, *arrays), (ctypes.c_uint64 * 2)(0, 1)
    return lambda: require(library.gpucrypt_seal_pages(key, described, order) == 0, "C failed")


def pages(torch: Any, size: int) -> None:
    print(torch.cuda.get_device_name())
    count, key = size // PAGE, gpucrypt.Key(KEY)
    plain, nonces, out, tags = arrays = [
        torch.randint(256, (count, width), dtype=torch.uint8, device="cuda")
        for width in (PAGE, 12, PAGE, 16)
    ]
    few = [each[:4] for each in arrays]
    mine, in_c = medians(
        lambda: key.seal_pages(few[0], few[1], out=few[2], tags=few[3]),
        seal_in_c(*few),
        calls=20,
        runs=101,
        before=torch.cuda.synchronize,
    )
    beside = f"C, through ctypes: {in_c * 1e6:.1f} us"
    report("seal_pages returns", f"{mine * 1e6:.1f} us", beside, "at most 15 us", mine <= 15e-6)

    def waited(work: Work) -> Work:
        return lambda: (work(), torch.cuda.synchronize())

    def ours() -> None:
        key.seal_pages(plain, nonces, out=out, tags=tags)

    mine, in_c = medians(waited(ours), waited(seal_in_c(*arrays)), runs=21)
    out.zero_()
    ours()
    last, nonce, sealed, tag = (each[-1].cpu().numpy().tobytes() for each in arrays)
    require(sealed + tag == gpucrypt.encrypt(last, KEY, nonce), "the last page is wrong")
    label, beside = f"seal_pages, {size >> 20} MiB", f"{in_c / mine:.3f} of C's rate"
    report(label, f"{size / mine / 1e9:.0f} GB/s", beside, "at least 0.95", in_c >= 0.95 * mine)


def one_tensor(torch: Any, size: int) -> None:
    tensor = torch.randint(256, (size,), dtype=torch.uint8, device="cuda")
    (mine,) = medians(lambda: gpucrypt.digest(tensor), runs=21)
    (usual,) = medians(lambda: hashlib.sha256(tensor.cpu().numpy()).digest(), runs=1)
    require(gpucrypt.digest(tensor) == on_cpu(tensor), "the digest is wrong")
    beside = f".cpu() and hashlib.sha256: {usual * 1e3:.0f} ms"
    report(f"digest, {size >> 20} MiB", f"{mine * 1e3:.2f} ms", beside)


def model(torch: Any) -> None:
    """32 layers, each of two norms and three matrices."""
    shapes = [(4096,), (4096,), (4096, 4096), (13824, 4096), (4096, 12288)] * 32
    state = {
        str(number): torch.randn(shape, dtype=torch.bfloat16, device="cuda")
        for number, shape in enumerate(shapes)
    }
    size = sum(each.nbytes for each in state.values())
    mine, singly = medians(
        lambda: gpucrypt.digest_tensors(state),
        lambda: [gpucrypt.digest(each) for each in state.values()],
        before=torch.cuda.synchronize,
    )
    digests = gpucrypt.digest_tensors(state)
    require(all(digests[name] == on_cpu(state[name]) for name in ("0", "159")), "a digest is wrong")
    require(digests == {name: gpucrypt.digest(state[name]) for name in state}, "the digests differ")
    label, rate = f"digest_tensors, {size / 1e9:.1f} GB in {len(state)}", size / mine / 1e9
    beside = f"one at a time: {size / singly / 1e9:.0f} GB/s"
    report(label, f"{rate:.0f} GB/s", beside, "at least 1200 GB/s", rate >= 1200)


def on_cpu(tensor: Any) -> bytes:
    gpucrypt.configure(route="cpu")
    try:
        return gpucrypt.digest(tensor.cpu())
    finally:
        gpucrypt.configure(route=None)


def on_gpu(row: Callable[..., None], *arguments: Any) -> None:
    require(find_spec("torch"), "this row needs PyTorch")
    import torch

    require(torch.cuda.is_available(), "PyTorch sees no GPU")
    before = gpucrypt.statistics()
    row(torch, *arguments)
    after = gpucrypt.statistics()
    gpu, cpu = (after[each] - before[each] for each in ("gpu_bytes", "cpu_bytes"))
    # The CPU only checks the results.
    require(gpu > 10 * cpu and not after["faults"], "the GPU did not do the work")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=1024, help="a tensor's size (default: 1024)")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--host", action="store_true", help="leave out the GPU's rows")
    only.add_argument("--gpu", action="store_true", help="leave out the host's rows")
    arguments = parser.parse_args()
    size = arguments.mib << 20
    rows: list[Work] = [] if arguments.gpu else [small_messages, lines]
    if not arguments.host:
        rows += [
            lambda: on_gpu(pages, size),
            lambda: on_gpu(model),
            lambda: on_gpu(one_tensor, size),
        ]
    status = 0
    for row in rows:
        try:
            row()
        except Exception as error:  # the other rows are still worth having
            print(f"FAILED: {type(error).__name__}: {error}", flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
