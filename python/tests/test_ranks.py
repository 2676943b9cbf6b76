"""gpucrypt.checkpoint with FSDP2 and DTensors, in real processes."""

import shutil
import signal
from importlib.util import find_spec

import pytest
import ranks
from models import decrypted_by_age, needs

pytestmark = [needs("torch"), pytest.mark.filterwarnings("ignore:torch.distributed is")]
if find_spec("torch"):
    import torch.distributed.checkpoint as dcp

    from gpucrypt.checkpoint import Reader, Writer


@pytest.fixture(scope="module")
def saved(tmp_path_factory, keys):
    """Two ranks save three checkpoints, and one of them is killed as they replace the last."""
    folder = tmp_path_factory.mktemp("saved")
    statuses, output = ranks.run(
        2,
        keys,
        ["save", folder / "sync", 1],
        ["save", folder / "async", 2, "thread"],
        ["load", folder / "async", 2, 1],
        ["save", folder / "killed", 3],
        ["die_while_saving", folder / "killed", 4],
    )
    assert statuses[0] and statuses[1] == -signal.SIGKILL and output.count("did save") == 6, output
    return folder


def load_alone(seed, **where):
    training = ranks.Training(99)
    dcp.load({"training": training}, **where)
    training.assert_is_that_of(seed)


@pytest.mark.parametrize(("name", "seed"), [("sync", 1), ("async", 2)])
def test_one_process_loads_what_two_saved(saved, keys, name, seed):
    assert sorted(each.name[:4] for each in (saved / name).iterdir()) == [".met", "__0_", "__1_"]
    load_alone(seed, storage_reader=Reader(saved / name, identities=keys.identity))
    load_alone(seed, checkpoint_id=decrypted_by_age(saved / name, keys))


def test_async_save_writes_a_replicated_tensor_once(saved):
    sync, staged = (
        sum(each.stat().st_size for each in (saved / name).iterdir()) for name in ("sync", "async")
    )
    assert abs(staged - sync) < 10_000


def test_a_killed_rank_leaves_the_previous_checkpoint(saved, keys):
    folder = saved / "killed"
    assert len(list(folder.glob("__0_*"))) == 2 and len(list(folder.glob("__1_*"))) == 1
    load_alone(3, storage_reader=Reader(folder, identities=keys.identity))
    dcp.save({"step": 5}, storage_writer=Writer(folder, recipients=keys.recipient))
    assert len(list(folder.glob("__*"))) == 1


def test_three_ranks_reshard_and_all_refuse_swapped_shards(saved, tmp_path, keys):
    swapped = shutil.copytree(saved / "sync", tmp_path / "swapped")
    first, second = sorted(swapped.glob("__*"))
    contents = first.read_bytes(), second.read_bytes()
    first.write_bytes(contents[1])
    second.write_bytes(contents[0])
    statuses, output = ranks.run(
        3,
        keys,
        ["load", saved / "sync", 1, 2],
        ["load", saved / "async", 2, 0],
        ["load", saved / "sync", 1, None],
        ["fail_to_load", swapped, "another rank's"],
    )
    assert statuses == [0] * 3, output


def test_async_save_in_a_process_of_its_own(tmp_path, keys):
    statuses, output = ranks.run(1, keys, ["save", tmp_path, 1, "process"])
    assert statuses == [0], output
    load_alone(1, storage_reader=Reader(tmp_path, identities=keys.identity))
