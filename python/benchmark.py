"""Times BLAKE3 of a GPU tensor from Python, beside the usual way. Needs PyTorch and a GPU."""

import argparse
import hashlib
import shutil
import statistics
import subprocess
import sys
import time

import torch

import gpucrypt


def measure(label, runs, size, work):
    """Prints the median time after one run to warm up. Returns the last result."""
    seconds = []
    for _ in range(runs + 1):
        torch.cuda.synchronize()
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    median = statistics.median(seconds[1:])
    print(f"{label:36}{median * 1e3:10.2f} ms{size / median / 1e9:10.1f} GB/s  ({runs} runs)")
    return result


def blake3_on_the_cpu(content):
    if shutil.which("b3sum"):
        return subprocess.run(["b3sum", "--raw"], input=content, capture_output=True).stdout
    gpucrypt.configure(route="cpu")
    return gpucrypt.digest(content)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mib", type=int, default=1024, help="the tensor's size (default: 1024)")
    size = parser.parse_args().mib << 20
    if not torch.cuda.is_available():
        sys.exit("PyTorch sees no GPU")
    tensor = torch.randint(256, (size,), dtype=torch.uint8, device="cuda")
    print(f"{size >> 20} MiB on {torch.cuda.get_device_name()}")

    digest = measure('gpucrypt.digest(tensor, "blake3")', 21, size, lambda: gpucrypt.digest(tensor))
    if gpucrypt.statistics()["gpu_bytes"] < 22 * size:
        sys.exit("the GPU did not do the work")
    copy = measure("tensor.cpu()", 3, size, lambda: tensor.cpu().numpy())
    measure("hashlib.sha256 of that copy", 3, size, lambda: hashlib.sha256(copy).digest())
    if digest != blake3_on_the_cpu(memoryview(copy)):
        sys.exit("the digest is wrong")
    print("The digest matches the CPU's.")


if __name__ == "__main__":
    main()
