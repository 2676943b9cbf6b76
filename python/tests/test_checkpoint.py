"""gpucrypt.checkpoint in one process, beside PyTorch's own storage and age."""

import gc
import io
import os
import pickle
import shutil
import threading
from importlib.util import find_spec
from pathlib import Path

import pytest
from models import (
    DEVICE,
    Work,
    assert_same,
    content_of,
    decrypted_by_age,
    flip_a_bit,
    needs,
    open_files,
    sealed_by_the_command,
)
from support import CHUNK, needs_gpu

import gpucrypt

pytestmark = [needs("torch"), pytest.mark.filterwarnings("ignore:torch.distributed is")]
if find_spec("torch"):
    import torch
    import torch.distributed.checkpoint as dcp

    from gpucrypt.checkpoint import Reader, Writer


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "checkpoint"


@pytest.fixture(params=["save", "async_save"])
def save(request, folder, keys):
    def run(state, **options):
        writer = Writer(folder, recipients=keys.recipient)
        result = getattr(dcp, request.param)(state, storage_writer=writer, **options)
        return result.result() if request.param == "async_save" else result

    return run


def plain_save(state, folder, keys):
    dcp.save(state, storage_writer=Writer(folder, recipients=keys.recipient))


def load(state, folder, keys, planner=None, **options):
    reader = Reader(folder, identities=keys.identity, **options)
    dcp.load(state, storage_reader=reader, planner=planner)
    return state


def fails_with(message):
    return pytest.raises(dcp.CheckpointException, match=message)


def tensors(seed):
    generator = torch.Generator().manual_seed(seed)
    weight = torch.randn(6, 50, 8, 90, generator=generator).to(DEVICE)
    return {
        "weight": weight,
        "tied": weight,
        "channels last": (weight + 1).contiguous(memory_format=torch.channels_last),
        "every other": weight.bfloat16()[..., ::2],
        "eight bits": weight[0].to(torch.float8_e4m3fn),
        "mask": weight[0, 0] > 0,
        "complex": torch.complex(weight[1, 1], weight[2, 2]),
        "on the host": torch.tensor(float(seed)),
        "empty": weight[:0],
    }


def objects(seed):
    return {"step": seed, "name": f"run {seed}", "betas": (0.9, seed), "raw": bytes([seed, 200])}


def new_state(seed):
    return {"tensors": tensors(seed), "objects": objects(seed), "list": [torch.full((2,), seed)]}


def assert_state(found, seed):
    assert_same(found["tensors"], tensors(seed))
    assert (found["objects"], found["list"][0].tolist()) == (objects(seed), [seed] * 2)


def shard_of(folder):
    (shard,) = folder.glob("*.distcp.age")
    return shard


def test_a_checkpoint_loads_here_and_in_pytorch(save, folder, keys):
    state, work = new_state(1), Work()
    save(state)
    assert_state(load(new_state(2), folder, keys), 1)
    work.require_device(6 * state["tensors"]["weight"].nbytes)
    assert {each.suffix for each in folder.iterdir()} == {".age"}

    stock = new_state(3)
    dcp.load(stock, checkpoint_id=decrypted_by_age(folder, keys))
    assert_state(stock, 1)


@needs_gpu
def test_the_host_opens_no_chunk_of_a_gpu_tensor(save, folder, keys):
    state = {"step": 1, "weight": torch.randn(60_000_000, device="cuda")}
    work = Work()
    save(state)
    found = load({"step": 0, "weight": torch.zeros_like(state["weight"])}, folder, keys)
    assert work.on("gpu") >= 480_000_000 and work.on("cpu") < 2 * CHUNK
    assert found["step"] == 1 and torch.equal(found["weight"], state["weight"])
    with gpucrypt.open(shard_of(folder), identities=keys.identity) as file:
        assert file.read(CHUNK).endswith(bytes(CHUNK // 2))


def test_a_model_and_its_optimizer(save, folder, keys):
    def trained(steps):
        layers = torch.nn.Linear(9, 40), torch.nn.LayerNorm(40)
        model = torch.nn.Sequential(*layers).to(DEVICE)
        optimizer = torch.optim.AdamW(model.parameters(), lr=steps / 100)
        for _ in range(steps):
            for each in model.parameters():
                each.grad = torch.randn_like(each)
            optimizer.step()
        return {"model": model, "optimizer": optimizer.state_dict()}

    saved = trained(3)
    save(saved)
    loaded = load(trained(1), folder, keys)
    assert_same(loaded["model"].state_dict(), saved["model"].state_dict())
    assert_same(loaded["optimizer"]["state"], saved["optimizer"]["state"])
    assert loaded["optimizer"]["param_groups"] == saved["optimizer"]["param_groups"]


def test_loading_converts_to_the_type_and_device_that_it_is_given(folder, keys):
    weight = torch.randn(30, 40, device=DEVICE)
    plain_save({"a": weight, "b": weight.cpu()}, folder, keys)
    state = {"a": torch.zeros(40, 30).half().T, "b": torch.zeros(30, 40, device=DEVICE).double()}
    assert_same(load(state, folder, keys), {"a": weight.half(), "b": weight.double()})


def test_a_planner_may_transform_tensors(save, folder, keys):
    class Halving(dcp.DefaultSavePlanner):
        def transform_object(self, item, value):
            return (value / 2).double()

    class Doubling(dcp.DefaultLoadPlanner):
        def resolve_tensor(self, item):
            return torch.empty_like(super().resolve_tensor(item))

        def commit_tensor(self, item, tensor):
            super().resolve_tensor(item).copy_(tensor * 2)

    state = {name: torch.randn(99, device=DEVICE) for name in "ab"}
    save(state, planner=Halving())
    empty = {name: torch.zeros(99, device=DEVICE) for name in "ab"}
    assert_same(load(empty, folder, keys, Doubling()), state)


def test_a_subclass_that_wraps_tensors(save, folder, keys):
    from torch.testing._internal.two_tensor import TwoTensor

    def pair(value):
        return TwoTensor(*(torch.full((9,), value + each, device=DEVICE) for each in (0, 1)))

    save({"pair": pair(1.0), "plain": torch.full((9,), 7.0, device=DEVICE)})
    with torch.serialization.safe_globals([TwoTensor]):
        found = load({"pair": pair(5.0), "plain": pair(5.0)}, folder, keys)
    assert [each.b[0].item() for each in found.values()] == [2, 7]


def test_a_checkpoint_of_pytorch_that_the_command_sealed(folder, keys):
    dcp.save(new_state(1), checkpoint_id=folder)
    assert_state(load(new_state(2), sealed_by_the_command(folder, keys), keys), 1)


def test_async_save_stages_only_ciphertext(folder, keys, monkeypatch):
    monkeypatch.setattr("gpucrypt.checkpoint._staging.BLOCK_SIZE", 100_000)
    monkeypatch.setattr("gpucrypt._models.writing.BLOCK_SIZE", 100_000)
    may_write = threading.Event()
    gc.collect()  # frees what other tests have staged

    class Waiting(Writer):
        def write_data(self, plan, planner):
            assert may_write.wait(600)
            return super().write_data(plan, planner)

    state, work = new_state(1), Work()
    saving = dcp.async_save(state, storage_writer=Waiting(folder, recipients=keys.recipient))
    try:
        work.require_device(2 * state["tensors"]["weight"].nbytes)
        paths = (f"/proc/self/fd/{each}" for each in os.listdir("/proc/self/fd"))
        files = [each for each in paths if os.path.realpath(each).startswith("/memfd:gpucrypt")]
        staged = [Path(each).read_bytes() for each in files]
        assert len(staged) > 1 and all(each.startswith(b"age-encryption.org") for each in staged)
        assert sum(map(len, staged)) > 2 * state["tensors"]["weight"].nbytes
        assert not any(content_of(state["tensors"]["weight"])[:32] in each for each in staged)
        state["tensors"]["weight"].zero_()
        state["list"][0].zero_()
        state["objects"]["step"] = 9
    finally:
        may_write.set()
    saving.result()
    assert not open_files("/memfd:gpucrypt")
    assert_state(load(new_state(2), folder, keys), 1)


@needs_gpu
def test_a_save_follows_the_current_stream(save, folder, keys):
    tensor, side = torch.zeros(1 << 20, device="cuda"), torch.cuda.Stream()
    save({"a": tensor.add_(1)})  # a first launch may wait for the whole GPU
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(400_000_000)
        save({"a": tensor.add_(1)})
    assert load({"a": torch.zeros(1 << 20)}, folder, keys)["a"].unique().tolist() == [2]


def test_no_step_can_end_another_threads_graph_capture(save, folder, keys, monkeypatch):
    thread, modes = threading.local(), []

    def exchange(mode):
        before, thread.mode = getattr(thread, "mode", 0), mode
        return before

    class Saving(dcp.DefaultSavePlanner):
        def resolve_data(self, item):
            modes.append(thread.mode)
            return super().resolve_data(item)

    class Loading(dcp.DefaultLoadPlanner):
        def commit_tensor(self, item, tensor):
            modes.append(thread.mode)

    monkeypatch.setattr(gpucrypt._library.native, "exchange_capture_mode", exchange)
    save({"a": torch.ones(9, device=DEVICE)}, planner=Saving())
    load({"a": torch.zeros(9, device=DEVICE)}, folder, keys, Loading())
    assert (modes, thread.mode) == ([2, 2], 0)  # CU_STREAM_CAPTURE_MODE_RELAXED, then as it was


def test_a_failed_save_leaves_the_previous_checkpoint(save, folder, keys):
    class Failing(dcp.DefaultSavePlanner):
        def resolve_data(self, item):
            if item.index.fqn == "tensors.weight":
                raise OSError("the disk is full")
            return super().resolve_data(item)

    save(new_state(1))
    (folder / "notes.txt").touch()
    with pytest.raises(BaseException, match="the disk is full"):
        save(new_state(2), planner=Failing())
    assert_state(load(new_state(0), folder, keys), 1)
    save(new_state(3))
    assert_state(load(new_state(0), folder, keys), 3)
    assert len(list(folder.iterdir())) == 3 and shard_of(folder)


def test_a_save_that_a_later_one_overtakes_does_not_replace_it(folder, keys):
    class Overtaken(Writer):
        def finish(self, metadata, results):
            plain_save({"step": 2}, folder, keys)
            super().finish(metadata, results)

    with fails_with("one checkpoint at a time"):
        dcp.save({"step": 1}, storage_writer=Overtaken(folder, recipients=keys.recipient))
    assert load({"step": 0}, folder, keys) == {"step": 2}


def test_one_writer_and_a_cached_plan_serve_many_checkpoints(tmp_path, keys):
    class Caching(dcp.DefaultSavePlanner):
        pass

    writer, planner = Writer(tmp_path, identities=keys.identity), Caching(enable_plan_caching=True)
    for seed, name in enumerate("aab"):
        where = tmp_path / name
        dcp.save(new_state(seed), checkpoint_id=where, storage_writer=writer, planner=planner)
    reader = Reader(tmp_path, identities=keys.identity)
    for seed, name in enumerate("ab", 1):
        dcp.load(state := new_state(9), checkpoint_id=tmp_path / name, storage_reader=reader)
        assert_state(state, seed)


def test_a_wrong_shard_is_an_error(tmp_path, folder, keys):
    plain_save(new_state(1), folder, keys)
    plain_save(new_state(1), tmp_path / "other", keys)
    shard, state = shard_of(folder), new_state(2)
    whole = shard.read_bytes()

    flip_a_bit(shard, len(whole) // 2)
    with fails_with("AuthenticationError.*altered"):
        load(new_state(2), folder, keys)
    shard.write_bytes(whole[:-1])
    with fails_with("AuthenticationError"):
        load(state, folder, keys)
    shutil.copy(shard_of(tmp_path / "other"), shard)
    with fails_with("AuthenticationError.*another checkpoint's"):
        load(state, folder, keys)
    shard.unlink()
    with fails_with(f"{shard.name} is missing"):
        load(state, folder, keys)
    assert_state(state, 2)


def test_other_failures_name_their_cause(folder, keys):
    with fails_with("holds no checkpoint"):
        load({"step": 0}, folder, keys)
    plain_save({"step": 1}, folder, keys)
    with fails_with("WrongKeyError"):
        load({"step": 0}, folder, gpucrypt.keygen())
    with pytest.raises(gpucrypt.WrongKeyError):
        Writer(folder, recipients="age1")
    with pytest.raises(gpucrypt.WrongKeyError, match="needs recipients"):
        Writer(folder)
    with fails_with("'a' .*meta"):
        plain_save({"a": torch.ones(1, device="meta")}, folder, keys)
    writer = Writer(folder, recipients=keys.recipient)
    with pytest.raises(gpucrypt.InputError, match="use_collectives"):
        dcp.save({}, storage_writer=writer, use_collectives=False)
    nested, planner = {"a": {"b": torch.ones(1)}}, dcp.DefaultSavePlanner(False, False)
    with fails_with("flattens"):
        dcp.save(writer.stage(nested), storage_writer=writer, planner=planner)
    assert load({"step": 0}, folder, keys) == {"step": 1}


class MakesAFolder:
    """Unpickling it calls a function."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


class Settings:
    rate = 0


def rewrite_metadata(folder, keys, change):
    metadata = Reader(folder, identities=keys.identity).read_metadata()
    change(metadata)
    with gpucrypt.open(folder / ".metadata.age", "wb", recipients=keys.recipient) as file:
        pickle.dump(metadata, file)


@pytest.mark.parametrize("place", ["metadata", "object", "tensor"])
def test_a_checkpoint_runs_code_only_if_the_caller_opts_in(tmp_path, folder, keys, place):
    mark = tmp_path / "mark"

    class Forging(dcp.DefaultSavePlanner):
        def transform_object(self, item, value):
            if item.index.fqn != place:
                return super().transform_object(item, value)
            content = io.BytesIO()
            forged = torch.ones(1)
            forged.note = MakesAFolder(mark)
            torch.save(forged, content)
            return content

    state = {"object": 1, "tensor": torch.ones(1)}
    dcp.save(state, storage_writer=Writer(folder, recipients=keys.recipient), planner=Forging())
    if place == "metadata":
        rewrite_metadata(folder, keys, lambda each: each.planner_data.update(a=MakesAFolder(mark)))
    with fails_with("mkdir.*weights_only=False"):
        load(state, folder, keys)
    assert not mark.exists()
    load(state, folder, keys, weights_only=False)
    assert mark.exists()


def test_the_caller_may_allow_a_type(folder, keys):
    settings = Settings()
    settings.rate = 3
    plain_save({"settings": settings}, folder, keys)
    with fails_with("item 'settings' .*Settings"):
        load({"settings": None}, folder, keys)
    rewrite_metadata(folder, keys, lambda each: each.planner_data.update(other=settings))
    with fails_with("metadata would call .*Settings"):
        load({"settings": None}, folder, keys)
    with torch.serialization.safe_globals([Settings]):
        assert load({"settings": None}, folder, keys)["settings"].rate == 3


def test_the_metadata_cannot_change_a_class(folder, keys):
    folder.mkdir()
    with gpucrypt.open(folder / ".metadata.age", "wb", recipients=keys.recipient) as file:
        file.write(b"ctorch.distributed.checkpoint.metadata\nMetadata\n(N}Vversion\nVodd\nstb.")
    with pytest.raises(gpucrypt.InputError, match="malformed"):
        Reader(folder, identities=keys.identity).read_metadata()
    assert dcp.Metadata.version is None


@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ("not a file in its folder", {"relative_path": "../other"}),
        ("past the end", {"length": 1 << 50}),
        ("misplaces", {"values": (0, (9,), "float32")}),
        ("misplaces", {"length": 9}),
        ("compressed", {"transform_descriptors": ["stream.zstd/1"]}),
    ],
)
def test_malformed_metadata_is_named(folder, keys, message, changes):
    def change(metadata):
        for record in metadata.storage_data.values():
            vars(record).update(changes)

    plain_save({"a": torch.ones(9)}, folder, keys)
    rewrite_metadata(folder, keys, change)
    with fails_with(f"InputError.*{message}"):
        load({"a": torch.ones(9)}, folder, keys)
