"""Jobs of several processes over gloo. run() starts them, and each runs this file."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from importlib.util import find_spec

from models import DEVICE, Work
from support import child_environment

if find_spec("torch"):
    import torch
    import torch.distributed.checkpoint as dcp
    from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
    from torch.distributed.checkpoint.state_dict_saver import AsyncCheckpointerType
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard
    from torch.distributed.tensor import DTensor, Replicate, Shard, distribute_tensor

    from gpucrypt.checkpoint import Reader, Writer


def run(count, keys, *steps):
    """Each step names a method of Job, and has its arguments. Gives the statuses and the output."""
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w+") as log:
        environment = child_environment(
            GLOO_SOCKET_IFNAME="lo", MASTER_ADDR="127.0.0.1", OMP_NUM_THREADS="1"
        )
        job = [count, f"file://{folder}/store", keys.identity, steps]
        processes = [
            subprocess.Popen(
                [sys.executable, __file__, json.dumps([rank, *job], default=str)],
                env=environment,
                stdout=log,
                stderr=log,
            )
            for rank in range(count)
        ]
        try:
            statuses = [each.wait(600) for each in processes]
        finally:
            for each in processes:
                each.kill()
        log.seek(0)
        return statuses, log.read()


def like(reference, whole):
    """`whole`, sharded as the reference is."""
    if not isinstance(reference, DTensor):
        return whole
    return distribute_tensor(whole, reference.device_mesh, reference.placements, src_data_rank=None)


class Training:
    """The same values for one seed, whatever the mesh, and with no traffic between GPUs."""

    def __init__(self, seed, mesh=None, placement=None):
        torch.manual_seed(seed)
        layers = torch.nn.Linear(201, 301), torch.nn.ReLU(), torch.nn.Linear(301, 1)
        self.model = torch.nn.Sequential(*layers).to(DEVICE)
        self.table, self.step = torch.randn(50, 70, 11).to(DEVICE), seed
        self.replicated = torch.randn(30_000).to(DEVICE)
        if mesh is not None:
            fully_shard(self.model, mesh=mesh)
            self.table = distribute_tensor(self.table, mesh, [placement], src_data_rank=None)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), lr=seed / 100)
        for each in self.model.parameters():
            each.grad = like(each, torch.randn(each.shape).to(DEVICE))
        self.optimizer.step()

    def state_dict(self):
        model, optimizer = get_state_dict(self.model, self.optimizer)
        others = {name: getattr(self, name) for name in ("table", "replicated", "step")}
        return {"model": model, "optimizer": optimizer, **others}

    def load_state_dict(self, state):
        states = {"model_state_dict": state["model"], "optim_state_dict": state["optimizer"]}
        set_state_dict(self.model, self.optimizer, **states)
        self.step = state["step"]

    def assert_is_that_of(self, seed):
        _assert_close(self.state_dict(), Training(seed).state_dict())


def _assert_close(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for name in expected:
            _assert_close(found[name], expected[name])
    elif isinstance(found, DTensor):
        torch.testing.assert_close(found.to_local(), like(found, expected).to_local())
    elif isinstance(found, torch.Tensor):
        torch.testing.assert_close(found, expected)
    else:
        assert found == expected


class Job:
    def __init__(self, rank, count, identity):
        self.rank, self.keys = rank, {"identities": identity}
        if DEVICE == "cuda":
            torch.cuda.set_device(0)
            torch.cuda.init()
        self.mesh = init_device_mesh(DEVICE, (count,))

    def save(self, folder, seed, how="save", options=None):
        state = {"training": Training(seed, self.mesh, Shard(1))}
        writer, work = Writer(folder, storage_options=options, **self.keys), Work()
        if how == "save":
            dcp.save(state, storage_writer=writer)
        else:
            kind = AsyncCheckpointerType(how)
            saving = dcp.async_save(state, storage_writer=writer, async_checkpointer_type=kind)
            state["training"].table.zero_()
            saving.result()
        work.require_device(300_000)

    def load(self, folder, seed, axis, options=None):
        training = Training(99, self.mesh, Replicate() if axis is None else Shard(axis))
        reader, work = Reader(folder, storage_options=options, **self.keys), Work()
        dcp.load({"training": training}, storage_reader=reader)
        work.require_device(200_000)
        training.assert_is_that_of(seed)
        if DEVICE == "cpu":  # NCCL takes only one rank on a GPU
            inputs = torch.ones(2, 201)
            torch.testing.assert_close(training.model(inputs), Training(seed).model(inputs))

    def fail_to_load(self, folder, message):
        training = Training(99, self.mesh, Shard(1))
        try:
            dcp.load({"training": training}, storage_reader=Reader(folder, **self.keys))
        except dcp.CheckpointException as error:
            assert message in str(error), error
        else:
            raise AssertionError("it loaded")
        training.assert_is_that_of(99)

    def die_while_saving(self, folder, seed):
        """Rank 1 is killed in the middle of its shard, once rank 0 has finished its own."""
        rank, before = self.rank, set(os.listdir(folder))
        torch.distributed.all_reduce(torch.ones(1))

        class Dying(dcp.DefaultSavePlanner):
            def resolve_data(self, item):
                if rank == 1 and item.index.fqn == "training.model.0.weight":
                    while not any(each[:4] == "__0_" for each in set(os.listdir(folder)) - before):
                        time.sleep(0.05)
                    os.kill(os.getpid(), signal.SIGKILL)
                return super().resolve_data(item)

        state = {"training": Training(seed, self.mesh, Shard(1))}
        dcp.save(state, storage_writer=Writer(folder, **self.keys), planner=Dying())


def main():
    rank, count, store, identity, steps = json.loads(sys.argv[1])
    torch.distributed.init_process_group("gloo", store, timedelta(seconds=400), count, rank)
    job = Job(rank, count, identity)
    for name, *arguments in steps:
        getattr(job, name)(*arguments)
        print(f"rank {rank} did {name}", flush=True)
    torch.distributed.all_reduce(torch.ones(1))
    torch.distributed.destroy_process_group()
    # A thread of gloo's that frees its last tensor while Python shuts down would abort the process.
    time.sleep(1)


if __name__ == "__main__":
    main()
