"""Times encrypted models and checkpoints beside unencrypted ones, and checks each result.

The model is a Llama of 156 tensors. It needs PyTorch, twice its size in GPU memory, and four times
its size in the folder. A peer that is not installed is skipped. The targets for speed are those of
an 8 GB model, and the target for memory holds at any size.
"""

import argparse
import base64
import gc
import math
import os
import re
import shutil
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

# This folder holds the package's sources, which would hide the built package.
sys.path = [each for each in sys.path if each != os.path.dirname(os.path.realpath(__file__))]

import torch  # noqa: E402

import gpucrypt  # noqa: E402

LAYERS = 17
MIB = 1 << 20
MOST_MEMORY = 512 * MIB
Work = Callable[[], Any]


class Model:
    """Random weights on the device, and their files, which are made when first needed."""

    def __init__(self, gigabytes: float, device: str, folder: Path) -> None:
        self.device, self.folder = device, folder
        self.has_speed_targets = gigabytes == 8
        if device != "cpu":  # weights in a large cached block would keep all of it reserved
            torch.cuda.empty_cache()
        self.keys = {"identities": gpucrypt.keygen().identity}
        width = max(round(64 * math.sqrt(gigabytes / 8)), 1) * 64
        inner, words = width * 7 // 2, width * 125 // 16
        layer = {
            "input_layernorm": (width,),
            "post_attention_layernorm": (width,),
            **{f"self_attn.{each}_proj": (width, width) for each in "qo"},
            **{f"self_attn.{each}_proj": (width // 4, width) for each in "kv"},
            **{f"mlp.{each}_proj": (inner, width) for each in ("gate", "up")},
            "mlp.down_proj": (width, inner),
        }
        shapes = {f"model.layers.{n}.{name}": layer[name] for n in range(LAYERS) for name in layer}
        shapes |= {"model.embed_tokens": (words, width), "lm_head": (words, width)}
        shapes |= {"model.norm": (width,)}
        self.config = {"hidden_size": width, "intermediate_size": inner, "vocab_size": words}
        self.state = {
            f"{name}.weight": torch.randn(shape, dtype=torch.bfloat16, device=device)
            for name, shape in shapes.items()
        }
        self.size = sum(each.nbytes for each in self.state.values())
        self.digests = gpucrypt.digest_tensors(self.state)
        self.sealed, self.plain = folder / "model.safetensors.age", folder / "model.safetensors"
        folder.mkdir()

    def check(self, state: dict[str, Any]) -> None:
        if gpucrypt.digest_tensors(state) != self.digests:
            raise RuntimeError("the tensors are wrong")

    def save(self) -> None:
        gpucrypt.safetensors.save_file(self.state, self.sealed, {"format": "pt"}, **self.keys)

    def load(self) -> dict[str, Any]:
        return gpucrypt.safetensors.load_file(self.sealed, self.device, **self.keys)

    def need_sealed(self) -> None:
        if not self.sealed.exists():
            measure(self, 1, "save_file, to make the file", self.save)

    def need_plain(self) -> None:
        if not self.plain.exists():
            with gpucrypt.open(self.sealed, **self.keys) as source, open(self.plain, "wb") as file:
                buffer = memoryview(bytearray(64 * MIB))
                while size := source.readinto(buffer):
                    file.write(buffer[:size])


def resident(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) << 10 if found else 0


def outside_pytorch() -> int:
    """GPU memory in use that PyTorch's allocator does not hold."""
    free, total = torch.cuda.mem_get_info()
    return int(total - free - torch.cuda.memory_reserved())


class Memory:
    """Peaks beside the model. They include the buffers that gpucrypt keeps between calls."""

    outside_at_start = 0

    def __init__(self, model: Model) -> None:
        self._model, self._on_gpu = model, model.device != "cpu"
        if self._on_gpu:
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
            self._reserved = torch.cuda.memory_reserved()
            self._allocated = torch.cuda.memory_allocated()
            self._outside = outside_pytorch()
        try:
            Path("/proc/self/clear_refs").write_text("5")
            self.sees_the_host = resident("VmHWM") != 0
        except OSError:  # some sandboxes keep no peak
            self.sees_the_host = False
        self._host = resident("VmRSS") - gpucrypt.statistics()["buffer_bytes"]

    def peaks(self, has_new_model: bool) -> tuple[int, int]:
        host, new = resident("VmHWM") - self._host, self._model.size * has_new_model
        if not self._on_gpu:
            return max(host - new, 0), 0
        # What is reserved leaves out tensors that fit in the gaps of earlier blocks, and what is
        # allocated leaves out new gaps.
        in_pytorch = max(
            torch.cuda.max_memory_reserved() - self._reserved,
            torch.cuda.max_memory_allocated() - self._allocated,
        )
        outside = max(self._outside, outside_pytorch()) - self.outside_at_start
        return host, in_pytorch - new + outside


def measure(
    model: Model,
    runs: int,
    label: str,
    work: Work,
    check: Work = int,
    before: Work = int,
    is_ours: bool = True,
) -> float:
    """Prints and gives the median rate in GB/s. Work that loads a model gives its state dict."""
    wait = torch.cuda.synchronize if model.device != "cpu" else int
    seconds, peaks, done = [], [], 0
    for _ in range(runs):
        before()
        gc.collect()
        wait()
        memory, done_before = Memory(model), gpucrypt.statistics()["gpu_bytes"]
        started = time.perf_counter()
        result = work()
        wait()
        seconds.append(time.perf_counter() - started)
        done += gpucrypt.statistics()["gpu_bytes"] - done_before
        peaks.append(memory.peaks(isinstance(result, dict)))
        if isinstance(result, dict):
            model.check(result)
        del result
    check()
    if is_ours and model.device != "cpu" and done < runs * model.size:
        raise RuntimeError("the GPU did not do the work")
    rate = model.size / statistics.median(seconds) / 1e9
    host, gpu = (max(each) for each in zip(*peaks, strict=True))
    line = f"  {label:42}{rate:6.2f} GB/s ({', '.join(f'{each:.2f}' for each in seconds)} s)"
    if is_ours and not memory.sees_the_host:
        line += f"; {gpu // MIB} MiB on the GPU, and the host's peak cannot be read"
    elif is_ours:
        line += f"; {host // MIB} MiB on the host and {gpu // MIB} on the GPU"
        line += f": {verdict(max(host, gpu) <= MOST_MEMORY)}"
    print(line, flush=True)
    return rate


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def compare(
    model: Model, ours: float, peer: str, theirs: Callable[[], float], least: float | None
) -> None:
    try:
        ratio = ours / theirs()
    except ImportError as error:
        print(f"  {peer}: skipped, since {error.name} is not installed", flush=True)
    except Exception as error:
        print(f"  {peer}: skipped, since it failed with {error!r}", flush=True)
    else:
        target = ""
        if least is not None and model.has_speed_targets:
            target = f"; at least {least}: {verdict(ratio >= least)}"
        print(f"    {ratio:.2f} times {peer}{target}", flush=True)


def load(model: Model, runs: int) -> None:
    def usual() -> float:
        from safetensors.torch import load_file

        def work() -> Any:
            return load_file(model.plain, model.device)

        model.need_plain()
        return measure(model, runs, "safetensors", work, is_ours=False)

    def fast() -> float:
        from fastsafetensors import SafeTensorsFileLoader

        opened: list[Any] = []

        def close() -> None:
            while opened:
                opened.pop().close()

        def prepare() -> None:
            close()
            opened.append(SafeTensorsFileLoader(None, model.device, 64 << 10, nogds=True))

        def work() -> Any:
            opened[0].add_filenames({0: [str(model.plain)]})
            # It gives a block to a thread.
            opened.append(opened[0].copy_files_to_device(max_copy_block_size=128 * MIB))
            return {name: opened[1].get_tensor(name) for name in model.state}

        model.need_plain()
        try:
            return measure(model, runs, "fastsafetensors", work, before=prepare, is_ours=False)
        finally:
            close()

    def encrypted() -> float:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
        from cryptotensors import register_direct_key_provider
        from cryptotensors.torch import load_file, save_file

        signer, path = Ed25519PrivateKey.generate(), model.folder / "model.cryptotensors"
        secrets = os.urandom(32), signer.private_bytes_raw(), signer.public_key().public_bytes_raw()
        secret, private, public = (base64.b64encode(each).decode() for each in secrets)
        keys = {
            "enc_key": {"kty": "oct", "alg": "aes256gcm", "kid": "a", "k": secret},
            "sign_key": {"kty": "okp", "alg": "ed25519", "kid": "b", "d": private, "x": public},
        }
        register_direct_key_provider(keys=list(keys.values()))
        save_file(model.state, path, config=keys)
        try:
            return measure(
                model, runs, "CryptoTensors", lambda: load_file(path, model.device), is_ours=False
            )
        finally:
            path.unlink()

    model.need_sealed()
    ours = measure(model, runs, "load_file", model.load)
    if model.has_speed_targets:
        print(f"    at least 20 GB/s: {verdict(ours >= 20)}", flush=True)
    compare(model, ours, "fastsafetensors", fast, 0.9)
    compare(model, ours, "safetensors", usual, None)
    compare(model, ours, "CryptoTensors", encrypted, None)


def save(model: Model, runs: int) -> None:
    def usual() -> float:
        from safetensors.torch import load_file, save_file

        return measure(
            model,
            runs,
            "safetensors",
            lambda: save_file(model.state, model.plain, {"format": "pt"}),
            lambda: model.check(load_file(model.plain, model.device)),
            lambda: model.plain.unlink(missing_ok=True),
            is_ours=False,
        )

    ours = measure(
        model,
        runs,
        "save_file",
        model.save,
        lambda: model.check(model.load()),
        lambda: model.sealed.unlink(missing_ok=True),
    )
    compare(model, ours, "safetensors", usual, 3)


def checkpoint(model: Model, runs: int) -> None:
    import torch.distributed.checkpoint as dcp

    folder = model.folder / "checkpoint"
    target = {name: torch.empty_like(each) for name, each in model.state.items()}

    def both(label: str, writer: Work, reader: Work, is_ours: bool) -> list[float]:
        def remove() -> None:
            shutil.rmtree(folder, ignore_errors=True)

        def write() -> None:
            dcp.save(model.state, storage_writer=writer())

        return [
            measure(model, runs, f"{label}, save", write, before=remove, is_ours=is_ours),
            measure(
                model,
                runs,
                f"{label}, load",
                lambda: dcp.load(target, storage_reader=reader()),
                lambda: (model.check(target), remove()),
                lambda: [each.zero_() for each in target.values()],
                is_ours,
            ),
        ]

    ours = both(
        "gpucrypt.checkpoint",
        lambda: gpucrypt.checkpoint.Writer(folder, **model.keys),
        lambda: gpucrypt.checkpoint.Reader(folder, **model.keys),
        True,
    )
    theirs = both(
        "PyTorch", lambda: dcp.FileSystemWriter(folder), lambda: dcp.FileSystemReader(folder), False
    )
    compare(model, ours[0], "PyTorch's writer", lambda: theirs[0], 1)
    compare(model, ours[1], "PyTorch's reader", lambda: theirs[1], 1)


def pretrained(model: Model, runs: int) -> None:
    import transformers
    from transformers import AutoModelForCausalLM, LlamaConfig

    transformers.logging.disable_progress_bar()
    heads = {"num_attention_heads": 32, "num_key_value_heads": 8}
    config = LlamaConfig(num_hidden_layers=LAYERS, dtype="bfloat16", **heads, **model.config)
    config.save_pretrained(model.folder)
    with torch.device("meta"):  # imports the model's code before either is timed
        AutoModelForCausalLM.from_config(config)
    from_pretrained, place = gpucrypt.transformers.from_pretrained, {"device_map": model.device}

    def ours() -> Any:
        return from_pretrained(
            AutoModelForCausalLM, model.folder, **model.keys, **place
        ).state_dict()

    def theirs() -> Any:
        return AutoModelForCausalLM.from_pretrained(model.folder, **place).state_dict()

    def usual() -> float:
        model.need_plain()
        return measure(model, runs, "transformers", theirs, is_ours=False)

    model.need_sealed()
    compare(model, measure(model, runs, "from_pretrained", ours), "transformers", usual, 1)


ROWS = {each.__name__: each for each in (load, pretrained, save, checkpoint)}


def job(text: str) -> tuple[str, float, int]:
    found = re.fullmatch(rf"({'|'.join(ROWS)})(?::(\d*\.?\d+)(?::([1-9]\d*))?)?", text)
    if not found:
        raise argparse.ArgumentTypeError(f"{text!r} is not ROW[:GB[:RUNS]]")
    return found[1], float(found[2] or 8), int(found[3] or 5)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "jobs",
        nargs="*",
        type=job,
        metavar="ROW[:GB[:RUNS]]",
        help=f"of {', '.join(ROWS)} (default: each at 8 and at 0.8 GB, 5 times)",
    )
    parser.add_argument("--device", default="cuda:0", help="default: cuda:0")
    parser.add_argument("--folder", default="/dev/shm", help="for the files (default: /dev/shm)")
    arguments = parser.parse_args()
    jobs = arguments.jobs or [(row, size, 5) for size in (8, 0.8) for row in ROWS]
    warnings.filterwarnings("ignore", "torch.distributed is")
    if arguments.device != "cpu":
        if not torch.cuda.is_available():
            sys.exit("benchmark_models.py: PyTorch sees no GPU")
        torch.cuda.set_device(arguments.device)
        torch.randn(1, dtype=torch.bfloat16, device=arguments.device)
        print(torch.cuda.get_device_name())
        Memory.outside_at_start = outside_pytorch()
    print(f"Memory is the peak beside the model, and its target is {MOST_MEMORY // MIB} MiB.")

    status, models = 0, {}
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        for row, size, runs in jobs:
            try:
                if size not in models:
                    models[size] = Model(size, arguments.device, Path(folder, str(size)))
                model = models[size]
                print(f"{row}, {model.size / 1e9:.2f} GB in {len(model.state)} tensors", flush=True)
                ROWS[row](model, runs)
            except ImportError as error:
                print(f"  skipped, since {error.name} is not installed", flush=True)
            except (KeyboardInterrupt, SystemExit):
                raise
            except BaseException as error:  # as PyTorch's CheckpointException is
                print(f"  FAILED: {type(error).__name__}: {error}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
