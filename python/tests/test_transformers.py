"""gpucrypt.transformers, beside transformers itself and age."""

import json
import shutil
from importlib.util import find_spec

import pytest
from models import (
    DEVICE,
    Work,
    assert_same,
    decrypted_by_age,
    flip_a_bit,
    needs,
    open_files,
    sealed_by_the_command,
)
from support import needs_gpu

import gpucrypt
from gpucrypt._models.writing import ValueWriter

pytestmark = needs("torch", "transformers", "accelerate")
if find_spec("torch") and find_spec("transformers"):
    import safetensors.torch
    import torch
    import transformers
    from transformers import AutoConfig, AutoModelForCausalLM

    from gpucrypt.transformers import from_pretrained, save_pretrained

SIZES = {"vocab_size": 300, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
MODELS = {
    "gpt2": {"bos_token_id": 1, "eos_token_id": 2, "n_positions": 32},  # with tied weights
    "llama": {"intermediate_size": 96},
    "mixtral": {"intermediate_size": 96, "num_local_experts": 4, "num_key_value_heads": 2},
}


def new_model(kind, dtype="float32", **changes):
    config = AutoConfig.for_model(kind, **SIZES | MODELS[kind] | changes)
    with torch.device(DEVICE):
        return AutoModelForCausalLM.from_config(config, dtype=getattr(torch, dtype)).eval()


def load(folder, keys, kind=None, **options):
    options = {"device_map": DEVICE} | options
    return from_pretrained(
        kind or AutoModelForCausalLM, folder, identities=keys.identity, **options
    )


def logits(model):
    with torch.no_grad():
        return model(torch.arange(10, 26, device=model.device)[None]).logits


def assert_same_model(found, expected):
    assert type(found) is type(expected) and found.device == expected.device
    assert {type(each) for each in found.parameters()} == {torch.nn.Parameter}
    assert_same(found.state_dict(), expected.state_dict())


def stored_tensors(folder):
    files = map(safetensors.torch.load_file, folder.glob("*.safetensors"))
    return {name: tensor for each in files for name, tensor in each.items()}


def size_of(model):
    return sum(each.nbytes for each in model.parameters())


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


@pytest.mark.parametrize(
    ("kind", "dtype", "shard_size"),
    [("gpt2", "float32", "50GB"), ("llama", "bfloat16", "60KB"), ("mixtral", "float32", "200KB")],
)
def test_a_model_is_stored_as_transformers_stores_it(
    tmp_path, folder, keys, kind, dtype, shard_size
):
    model = new_model(kind, dtype)
    model.generation_config.max_new_tokens = 7
    work = Work()
    save_pretrained(model, folder, recipients=keys.recipient, max_shard_size=shard_size)
    loaded, report = load(folder, keys, output_loading_info=True)
    work.require_device(2 * size_of(model))
    assert DEVICE == "cpu" or work.on("cpu") < 30_000  # the index

    assert not any(report.values()) and not loaded.training and not open_files(str(folder))
    assert_same_model(loaded, model)
    # A table that is no weight, such as the rotary one, may have been worked out on another device.
    tolerance = 0.03 if DEVICE == "cuda" else 0
    torch.testing.assert_close(logits(loaded), logits(model), rtol=0, atol=tolerance)
    assert (loaded.lm_head.weight is loaded.get_input_embeddings().weight) == (kind == "gpt2")
    assert (loaded.generation_config.max_new_tokens, loaded.name_or_path) == (7, str(folder))
    readable = {each.name for each in folder.iterdir() if each.suffix != ".age"}
    assert readable == {"config.json", "generation_config.json"}
    assert (len(list(folder.glob("*.safetensors.age"))) > 2) == (kind != "gpt2")

    opened, stock = decrypted_by_age(folder, keys), tmp_path / "stock"
    model.save_pretrained(stock, max_shard_size=shard_size)
    assert_same(stored_tensors(opened), stored_tensors(stock))
    assert (opened / "config.json").read_text() == (stock / "config.json").read_text()
    assert_same_model(AutoModelForCausalLM.from_pretrained(opened, device_map=DEVICE), model)
    pairs = gpucrypt.safetensors.iter_tensors(folder, DEVICE, identities=keys.identity)
    assert_same(dict(pairs), stored_tensors(stock))

    # A model that was loaded remembers its conversions, and is saved by those.
    save_pretrained(loaded, tmp_path / "again", recipients=keys.recipient)
    assert_same(stored_tensors(decrypted_by_age(tmp_path / "again", keys)), stored_tensors(stock))


@pytest.mark.parametrize("original", [True, False])
def test_saving_copies_no_layer_of_experts(folder, keys, original, monkeypatch):
    def watched(writer, tensor):
        written.add(tensor.untyped_storage().data_ptr())
        write_values(writer, tensor)

    model, written, write_values = new_model("mixtral"), set(), ValueWriter.write_values
    monkeypatch.setattr(ValueWriter, "write_values", watched)
    save_pretrained(model, folder, recipients=keys.recipient, save_original_format=original)
    assert written == {each.untyped_storage().data_ptr() for each in model.parameters()}
    assert_same_model(load(folder, keys), model)


def test_a_conversion_that_changes_its_copy_leaves_the_model_alone(folder, keys, monkeypatch):
    def transposed(model, tensors):
        return {name: each.transpose(0, -1).contiguous().add_(1) for name, each in tensors.items()}

    model = new_model("llama")
    before = {name: each.clone() for name, each in model.state_dict().items() if each.ndim == 2}
    monkeypatch.setattr("transformers.core_model_loading.revert_weight_conversion", transposed)
    state = {name: model.state_dict()[name] for name in before}
    save_pretrained(model, folder, recipients=keys.recipient, state_dict=state)
    assert_same(state, before)
    stored = dict(gpucrypt.safetensors.iter_tensors(folder, identities=keys.identity))
    assert_same(stored, {name: each.T + 1 for name, each in before.items()})


def test_distilgpt2(folder, keys):
    try:
        model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2", device_map=DEVICE)
    except OSError:
        pytest.skip("distilbert/distilgpt2 cannot be downloaded from Hugging Face")
    save_pretrained(model, folder, recipients=keys.recipient)
    assert_same(logits(load(folder, keys)), logits(model))
    stock = AutoModelForCausalLM.from_pretrained(decrypted_by_age(folder, keys), device_map=DEVICE)
    assert_same(logits(stock), logits(model))
    shutil.rmtree(folder.parent)


def test_a_folder_that_the_command_sealed(folder, keys):
    model = new_model("mixtral", "bfloat16")
    model.generation_config.max_new_tokens = 7
    model.save_pretrained(folder, max_shard_size="100KB")
    # Older models do not say what their type is.
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"dtype": None}))
    sealed = sealed_by_the_command(folder, keys)
    assert {each.suffix for each in sealed.iterdir()} == {".age"}
    loaded = load(sealed, keys)
    assert_same_model(loaded, model)
    assert loaded.generation_config.max_new_tokens == 7
    with pytest.raises(FileNotFoundError, match="though the unencrypted file is there"):
        load(folder, keys)

    other = new_model("gpt2")
    save_pretrained(other, sealed, recipients=keys.recipient)
    assert_same_model(load(sealed, keys), other)


def test_options_are_passed_on(folder, keys):
    model = new_model("llama")
    save_pretrained(model, folder / "part", recipients=keys.recipient, variant="v2")
    where = {"subfolder": "part", "variant": "v2"}
    options = {"dtype": torch.bfloat16, "attn_implementation": "eager", "use_cache": False}
    loaded = load(folder, keys, transformers.LlamaForCausalLM, **where, **options)
    assert (loaded.config._attn_implementation, loaded.config.use_cache) == ("eager", False)
    assert_same(loaded.state_dict(), {k: v.bfloat16() for k, v in model.state_dict().items()})

    classifier = transformers.AutoModelForSequenceClassification
    loaded = load(folder, keys, classifier, num_labels=5, device_map=None, **where)
    assert loaded.score.weight.shape == (5, 64) and loaded.device.type == "cpu"
    assert_same(loaded.model.state_dict(), model.model.state_dict())
    assert_same_model(load(folder, keys, config=model.config, device_map="auto", **where), model)


def test_a_model_that_brings_its_own_code(folder, keys, monkeypatch, tmp_path):
    monkeypatch.setattr(
        "transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "code")
    )
    model = new_model("llama")
    save_pretrained(model, folder, recipients=keys.recipient)
    (folder / "own.py").write_text(
        "import transformers\n"
        "class OwnConfig(transformers.LlamaConfig): model_type = 'own'\n"
        "class Own(transformers.LlamaForCausalLM): config_class = OwnConfig\n"
    )
    config = json.loads((folder / "config.json").read_text())
    classes = {"AutoConfig": "own.OwnConfig", "AutoModelForCausalLM": "own.Own"}
    (folder / "config.json").write_text(
        json.dumps(config | {"model_type": "own", "auto_map": classes})
    )
    with pytest.raises(ValueError, match="trust_remote_code"):
        load(folder, keys, trust_remote_code=False)
    loaded = load(folder, keys, trust_remote_code=True)
    save_pretrained(loaded, tmp_path / "again", recipients=keys.recipient)
    again = load(tmp_path / "again", keys, trust_remote_code=True)
    assert type(again).__name__ == "Own"
    assert_same(again.state_dict(), model.state_dict())


def test_a_later_save_replaces_an_earlier_one(folder, keys):
    for shard_size in ("50GB", "100KB", "200KB", "50GB"):
        model = new_model("llama")
        save_pretrained(model, folder, recipients=keys.recipient, max_shard_size=shard_size)
        assert_same_model(load(folder, keys), model)
    assert [each.name for each in folder.glob("*.age")] == ["model.safetensors.age"]


def test_a_wrong_shard_is_an_error(tmp_path, folder, keys):
    for each in (folder, tmp_path / "other"):
        save_pretrained(new_model("llama"), each, recipients=keys.recipient, max_shard_size="200KB")
    shard = min(folder.glob("*.safetensors.age"))
    flip_a_bit(shard, 70_000)
    with pytest.raises(gpucrypt.AuthenticationError, match="altered"):
        load(folder, keys)
    shutil.copy(tmp_path / "other" / shard.name, shard)
    with pytest.raises(gpucrypt.AuthenticationError, match="another save"):
        load(folder, keys)
    shard.unlink()
    with pytest.raises(FileNotFoundError, match=shard.name):
        load(folder, keys)


def test_damage_in_a_weight_that_is_converted_is_an_error(folder, keys):
    save_pretrained(new_model("mixtral"), folder, recipients=keys.recipient)
    with gpucrypt.open(folder / "model.safetensors.age", identities=keys.identity) as file:
        size = int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(size))
    start, _ = header["model.layers.0.block_sparse_moe.experts.3.w1.weight"]["data_offsets"]
    flip_a_bit(folder / "model.safetensors.age", size + start + 1000)
    with pytest.raises(gpucrypt.AuthenticationError, match="altered"):
        load(folder, keys)


def test_what_is_refused(folder, keys):
    with pytest.raises(TypeError, match="PreTrainedModel"):
        save_pretrained(torch.nn.Linear(1, 1), folder, recipients=keys.recipient)
    with pytest.raises(gpucrypt.InputError, match="meta"):
        save_pretrained(new_model("llama").to("meta"), folder, recipients=keys.recipient)
    assert not folder.exists()
    with pytest.raises(TypeError, match="must be a class"):
        from_pretrained(str(folder), folder)
    for options in ({"offload_folder": folder}, {"device_map": {"": "disk"}}):
        with pytest.raises(gpucrypt.InputError, match="unencrypted"):
            load(folder, keys, **options)


def test_a_stored_tensor_has_its_values_whatever_is_done_with_it(path, keys):
    from gpucrypt._models.regions import Region
    from gpucrypt._models.stored import StoredTensor

    tensor = torch.randn(6, 8, device=DEVICE)
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
        file.write(tensor)
    with gpucrypt.open(path, identities=keys.identity) as file:
        stored = StoredTensor.of(file, Region.whole(0, (6, 8), torch.float32), tensor.device)
        work = Work()
        assert (stored[1:, ::2].shape, stored.nbytes, stored.device) == ((5, 4), 192, tensor.device)
        assert work.on("cpu", "gpu") == 0
        for operation in (
            lambda each: each[1:][:, ::3].to("cpu", torch.float16),
            lambda each: each.to(DEVICE, non_blocking=True),
            lambda each: torch.cat([each[:1], each[4:]]),
            lambda each: each[[0, 2]],
            lambda each: each.T.contiguous(),
            lambda each: 2 * each,
        ):
            assert type(operation(stored)) is torch.Tensor
            assert_same(operation(stored), operation(tensor))


@needs_gpu
def test_loading_holds_one_copy_on_the_gpu(folder, keys):
    model = new_model("llama", hidden_size=1024, intermediate_size=4096, num_hidden_layers=4)
    save_pretrained(model, folder, recipients=keys.recipient)
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    before, work = torch.cuda.memory_allocated(), Work()
    loaded = load(folder, keys)
    assert torch.cuda.max_memory_allocated() - before < 1.2 * size_of(model)
    assert work.on("gpu") >= size_of(model) and work.on("cpu") == 0
    assert gpucrypt.digest_tensors(loaded.state_dict()) == gpucrypt.digest_tensors(
        model.state_dict()
    )
