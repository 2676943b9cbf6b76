"""Saving a model."""

import copy
import json
import re
import secrets
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import split_state_dict_into_shards_factory
from transformers import PreTrainedModel
from transformers.core_model_loading import revert_weight_conversion
from transformers.dynamic_module_utils import custom_object_save

from .._errors import InputError
from .._keys import Keys, Prompt, key_set
from .._models.folders import SUFFIX, Folder, Location
from ..safetensors import _header, _saving
from ..safetensors._shards import SAVE_ID, file_names


class _Weights:
    """The tensors as they are stored, which for some models is not as they are used.

    Converting may copy them, so it is done for one layer at a time.
    """

    def __init__(self, model: Any, state: dict[str, Any], converts: bool) -> None:
        self._model, self._converts = model, converts
        self._layers: dict[str, dict[str, Any]] = defaultdict(dict)
        for name, tensor in state.items():
            layer = re.match(r"(.*?\.)??\d+\.", name)
            self._layers[layer[0] if layer else ""][name] = tensor
        if not self._describe():
            self._layers = {"": state}
            self._describe()

    def values(self, names: list[str]) -> Iterator[Any]:
        converted: dict[str, Any] = {}
        for name in names:
            if name not in converted:
                converted.clear()
                converted = self._converted(self._layer_of[name])
            yield converted.pop(name)

    def _converted(self, layer: str) -> dict[str, Any]:
        tensors = dict(self._layers[layer])
        return dict(revert_weight_conversion(self._model, tensors)) if self._converts else tensors

    def _describe(self) -> bool:
        """False if a stored tensor is made from those of several layers."""
        self.described: dict[str, _header.Description] = {}
        self._layer_of: dict[str, str] = {}
        for layer in self._layers:
            found = [_saving.describe(*each) for each in self._converted(layer).items()]
            for each in found:
                if self._layer_of.setdefault(each.name, layer) != layer:
                    return False
                self.described[each.name] = each
        return True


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
    weights = _Weights(model, state, save_original_format)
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
