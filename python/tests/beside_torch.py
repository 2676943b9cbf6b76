"""A process in which gpucrypt and PyTorch share the GPU. Its argument says which starts first.

When PyTorch does, gpucrypt is loaded and started in the middle of a graph capture.
"""

import ctypes
import io
import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

CONTENT = random.Random(0).randbytes(48 << 20)  # spans several expandable segments
KEY, NONCE = bytes(32), bytes(12)
driver = ctypes.CDLL("libcuda.so.1")


def current_context():
    context = ctypes.c_void_p()
    driver.cuCtxGetCurrent(ctypes.byref(context))
    return context.value


def devices_with_a_context():
    count, device, flags, active = (ctypes.c_int() for _ in range(4))
    assert driver.cuDeviceGetCount(ctypes.byref(count)) == 0
    for index in range(count.value):
        assert driver.cuDeviceGet(ctypes.byref(device), index) == 0
        state = driver.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active))
        assert state == 0
        if active.value:
            yield index


def use_gpucrypt(source):
    """Works on the GPU, checks that against the CPU, and leaves the thread's context alone."""
    context = current_context()
    import gpucrypt

    def work(route, source):
        gpucrypt.configure(route=route)
        return gpucrypt.digest(source), gpucrypt.encrypt(source, KEY, NONCE)

    before = gpucrypt.statistics()["gpu_bytes"]
    assert work("gpu", source) == work("cpu", CONTENT)
    assert gpucrypt.statistics()["gpu_bytes"] - before >= 2 * len(CONTENT)
    assert gpucrypt.statistics()["faults"] == 0
    assert current_context() == context
    gpucrypt.configure(route=None)


def use_more_of_gpucrypt(tensor):
    """The calls that allocate, or that leave work on the GPU for later."""
    import gpucrypt

    digests = gpucrypt.digest_tensors({"all": tensor, "half": tensor[::2]})
    assert digests == {"all": gpucrypt.digest(CONTENT), "half": gpucrypt.digest(CONTENT[::2])}
    assert gpucrypt.digest_batch(iter([tensor[:99]])) == [gpucrypt.digest(CONTENT[:99])]
    with gpucrypt.open(io.BytesIO(), "wb", recipients=gpucrypt.keygen().recipient) as file:
        file.write(tensor[:99_999])
        file.write(b"end")
    sealed, key = io.BytesIO(), gpucrypt.keygen().identity
    gpucrypt.safetensors.save_file({"all": tensor, "half": tensor[::2]}, sealed, identities=key)
    sealed.seek(0)
    loaded = gpucrypt.safetensors.load_file(sealed, tensor.device, identities=key)
    assert gpucrypt.digest_tensors(loaded) == digests


def during_a_capture(torch, work):
    """Runs `work` while another thread captures a graph, which must then replay rightly."""
    value = torch.ones(1000, device="cuda")
    value.mul_(1).add_(0)
    graph = torch.cuda.CUDAGraph()
    begun, worked = threading.Event(), threading.Event()

    def capture():
        try:
            with torch.cuda.graph(graph, capture_error_mode="global"):
                value.mul_(2)
                begun.set()
                worked.wait()
                value.add_(1)
        finally:
            begun.set()

    with ThreadPoolExecutor(1) as pool:
        capturing = pool.submit(capture)
        begun.wait()
        try:
            work()
        finally:
            worked.set()
        capturing.result()
    graph.replay()
    graph.replay()
    assert value.tolist() == [7.0] * 1000


def refuses_a_capturing_stream(torch, tensor):
    import gpucrypt

    value = torch.ones(1, device="cuda")
    graph = torch.cuda.CUDAGraph()
    refusal = ""
    with torch.cuda.graph(graph):
        value.mul_(2)
        try:
            gpucrypt.digest(tensor)
        except gpucrypt.Error as error:
            refusal = str(error)
    graph.replay()
    assert "captur" in refusal, refusal
    assert value.item() == 2


def main():
    if sys.argv[1] == "gpucrypt":
        use_gpucrypt(CONTENT)
        assert "torch" not in sys.modules
    import torch

    tensor = torch.frombuffer(bytearray(CONTENT), dtype=torch.uint8).cuda()
    side = torch.cuda.Stream()
    device = torch.cuda.current_device()
    torch.cuda.synchronize()

    def work():
        use_gpucrypt(CONTENT)
        with torch.cuda.stream(side):
            use_gpucrypt(tensor)
            use_more_of_gpucrypt(tensor)
            assert torch.cuda.current_stream() == side

    during_a_capture(torch, work)
    with ThreadPoolExecutor(1) as pool:  # a thread with no context of its own
        pool.submit(use_gpucrypt, CONTENT).result()
    refuses_a_capturing_stream(torch, tensor)
    use_gpucrypt(tensor)

    assert torch.cuda.current_device() == device
    assert torch.cuda.current_stream() == torch.cuda.default_stream()
    assert list(devices_with_a_context()) == [device]
    assert tensor.cpu().numpy().tobytes() == CONTENT
    print("undisturbed")


if __name__ == "__main__":
    main()
