"""Saving a model."""

import copy
import json
import re
import secrets
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import split_state_dict_into_shards_factory
from transformers import PreTrainedModel
from transformers.dynamic_module_utils import custom_object_save

from .. import _tensors
from .._errors import InputError
from .._keys import Keys, Prompt, key_set
from .._models.folders import SUFFIX, Folder, Location
from ..safetensors import _header, _saving
from ..safetensors._shards import SAVE_ID, file_names
from ._conversions import Weights


def _is_same(first: Any, second: Any) -> bool:
    views = [(each.device, each.data_ptr(), each.shape, each.stride()) for each in (first, second)]
    return views[0] == views[1]


def _state_of(model: Any, given: Mapping[str, Any] | None) -> tuple[dict[str, Any], dict[str, str]]:
    """The tensors, without the second name of tied ones, and the files' metadata."""
    metadata = {}
    if (quantizer := getattr(model, "hf_quantizer", None)) is not None:
        if not quantizer.is_serializable():
            raise InputError("transformers cannot save a model that is quantized in this way")
        quantized, metadata = quantizer.get_state_dict_and_metadata(model)
        given = given if quantized is None else quantized
    state = dict(model.state_dict() if given is None else given)
    for name, tensor in state.items():
        _saving.describe(name, tensor)
    for target, source in model.get_expanded_tied_weights_keys(all_submodels=True).items():
        if target != source and target in state and source in state:
            if _is_same(state[target], state[source]):
                del state[target]
    return state, {**metadata, "format": "pt"}


def _configuration_files(model: Any) -> dict[str, bytes]:
    config = copy.deepcopy(model.config)
    config.dtype = str(model.dtype).removeprefix("torch.")
    config.architectures = [type(model).__name__.removeprefix("FSDP")]
    with tempfile.TemporaryDirectory() as folder:
        if model.is_remote_code():
            custom_object_save(model, folder, config=config)
        config.save_pretrained(folder)
        if model.can_generate():
            model.generation_config.save_pretrained(folder)
        return {each.name: each.read_bytes() for each in Path(folder).iterdir() if each.is_file()}


@_tensors.beside_captures()
def save_pretrained(
    model: Any,
    folder: Location,
    *,
    recipients: Keys = (),
    identities: Keys = (),
    passphrase: str | bytes | None = None,
    prompt: Prompt | None = None,
    storage_options: dict[str, Any] | None = None,
    state_dict: Mapping[str, Any] | None = None,
    max_shard_size: int | str = "50GB",
    variant: str | None = None,
    save_original_format: bool = True,
) -> None:
    """As model.save_pretrained(). The weights and their index are encrypted, the config is not."""
    if not isinstance(model, PreTrainedModel):
        raise TypeError(f"the model must be a PreTrainedModel, not {type(model).__name__}")
    if getattr(model, "peft_config", None):
        raise InputError(
            "the model has adapters: merge them, or pass its .get_adapter_state_dict() to "
            "gpucrypt.safetensors.save_file()"
        )
    place, (single, index_name) = Folder(folder, storage_options), file_names(variant)
    stem = single.removesuffix(".safetensors")
    configuration = _configuration_files(model)
    state, metadata = _state_of(model, state_dict)
    weights = Weights(model, state, save_original_format)
    split = split_state_dict_into_shards_factory(
        weights.described,
        get_storage_size=lambda each: each.size,
        filename_pattern=stem + "{suffix}.safetensors",
        max_shard_size=max_shard_size,
    )
    written = list(split.filename_to_tensors)
    if split.is_sharded:
        # A save that is cut short would otherwise leave a mixture of two models that loads.
        metadata[SAVE_ID] = secrets.token_hex(16)

    with key_set(recipients, identities, passphrase, prompt) as keys:
        place.create()
        for name, tensors in split.filename_to_tensors.items():
            described = _saving.by_type(weights.described[each] for each in tensors)
            header = _header.encode(described, metadata)
            with place.writer(name, keys) as file:
                _saving.write(file, header, weights.values([each.name for each in described]))
        if split.is_sharded:
            totals = {"total_parameters": model.num_parameters(), SAVE_ID: metadata[SAVE_ID]}
            index = {"metadata": totals | split.metadata, "weight_map": split.tensor_to_filename}
            with place.writer(index_name, keys) as file:
                file.write(json.dumps(index, indent=2, sort_keys=True).encode() + b"\n")
            written.append(index_name)
    for name, content in configuration.items():
        place.write_unencrypted(name, content)

    # What is left of an earlier save would be loaded in place of this one.
    shard = re.compile(rf"{re.escape(stem)}(-\d{{5}}-of-\d{{5}})?\.safetensors")
    for stored in place.names():
        name = stored.removesuffix(SUFFIX)
        if name != stored and name not in written:
            if name == index_name or name in configuration or shard.fullmatch(name):
                place.remove(stored)
