"""Models and checkpoints on a real S3 server, and the walk-through of docs/models.md."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import ranks
from models import DEVICE, assert_same, command_folder, needs
from s3_server import free_ports
from support import child_environment

import gpucrypt
from gpucrypt._remote import BLOCK_SIZE

pytestmark = [needs("torch", "s3fs"), pytest.mark.filterwarnings("ignore:torch.distributed is")]
if find_spec("torch") and find_spec("s3fs"):
    import s3fs
    import torch
    import torch.distributed.checkpoint as dcp

    from gpucrypt.checkpoint import Reader


def test_a_file_is_fetched_once_in_large_ranges(s3, keys, monkeypatch):
    # Over the 50 MB at which s3fs uploads in parts.
    tensors = {"large": torch.randn(15_000_000, device=DEVICE), "small": torch.arange(9)}
    url, access = "s3://models/one.age", {"identities": keys.identity, "storage_options": s3}
    gpucrypt.safetensors.save_file(tensors, url, **access)
    system, sizes = s3fs.S3FileSystem(**s3), []
    fetch = system.cat_file

    def counted(path, start, end):
        sizes.append(end - start)
        return fetch(path, start=start, end=end)

    monkeypatch.setattr(system, "cat_file", counted)
    assert_same(gpucrypt.safetensors.load_file(url, DEVICE, **access), tensors)
    assert sum(sizes) == system.size(url) and len(sizes) == 15
    sizes.clear()
    with gpucrypt.safetensors.safe_open(url, **access) as file:
        assert_same(file.get_tensor("small"), tensors["small"])
    assert len(sizes) == 2 and sum(sizes) <= 2 * BLOCK_SIZE


def test_ranks_replace_a_checkpoint(s3, keys):
    url, system = "s3://models/run/latest", s3fs.S3FileSystem(**s3)

    def load():
        training = ranks.Training(99)
        reader = Reader(url, identities=keys.identity, storage_options=s3)
        dcp.load({"training": training}, storage_reader=reader)
        return training

    with pytest.raises(dcp.CheckpointException, match="holds no checkpoint"):
        load()
    statuses, output = ranks.run(
        2,
        keys,
        ["save", url, 1, "save", s3],
        ["load", url, 1, 0, s3],
        ["save", url, 2, "thread", s3],
        ["load", url, 2, 2, s3],
    )
    assert statuses == [0, 0], output
    load().assert_is_that_of(2)
    _, first, second = sorted(system.ls(url, refresh=True))
    system.cp_file(first, second)
    with pytest.raises(dcp.CheckpointException, match="another rank's"):
        load()
    system.rm_file(second)
    with pytest.raises(dcp.CheckpointException, match="is missing"):
        load()


@needs("transformers")
def test_a_sharded_model(s3, keys):
    from transformers import AutoConfig, AutoModel

    sizes = {"vocab_size": 300, "hidden_size": 64, "intermediate_size": 64}
    model = AutoModel.from_config(AutoConfig.for_model("llama", num_hidden_layers=1, **sizes))
    url, access = "s3://models/llama/", {"identities": keys.identity, "storage_options": s3}
    gpucrypt.transformers.save_pretrained(model, url, max_shard_size="100KB", **access)
    loaded = gpucrypt.transformers.from_pretrained(AutoModel, url, **access)
    assert_same(loaded.state_dict(), model.state_dict())
    assert_same(dict(gpucrypt.safetensors.iter_tensors(url, **access)), model.state_dict())


def walk_through():
    """The page's blocks as one program. One that starts with a file's name goes into that file."""
    page = (Path(__file__).parents[2] / "docs/models.md").read_text()
    for language, text in re.findall(r"^```(sh|python)\n(.*?)^```$", page, re.M | re.S):
        if language == "sh":
            yield f"__import__('subprocess').run(['sh', '-ec', {text!r}], check=True)"
        elif name := re.match(r"# (\S+\.py)\n", text):
            yield f"__import__('pathlib').Path({name[1]!r}).write_text({text!r})"
        else:
            yield text


@needs("transformers", "accelerate")
def test_the_walk_through_runs_as_written(s3, tmp_path):
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download("distilbert/distilgpt2", "model.safetensors")
    except OSError:
        pytest.skip("distilbert/distilgpt2 cannot be downloaded from Hugging Face")
    # An installed torchrun may belong to the Python that this environment was made from.
    programs, folder = tmp_path / "programs", tmp_path / "empty"
    programs.mkdir()
    folder.mkdir()
    launcher = f'#!/bin/sh\nexec "{sys.executable}" -m torch.distributed.run "$@"\n'
    (programs / "torchrun").write_text(launcher)
    (programs / "torchrun").chmod(0o755)
    environment = child_environment(
        PATH=os.pathsep.join([str(programs), command_folder(), os.environ["PATH"]]),
        FSSPEC_S3=json.dumps(s3),
        GLOO_SOCKET_IFNAME="lo",
        PET_MASTER_ADDR="127.0.0.1",
        PET_MASTER_PORT=str(*free_ports(1)),
    )
    command = [sys.executable, "-c", "\n".join(walk_through())]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert len(s3fs.S3FileSystem(**s3).ls("models/run-1", refresh=True)) == 2
    shutil.rmtree(folder)
