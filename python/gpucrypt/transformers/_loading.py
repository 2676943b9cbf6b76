"""Loading a model."""

import copy
import errno
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from transformers import AutoConfig, GenerationConfig, PreTrainedConfig, PreTrainedModel

from .. import _tensors
from .._errors import InputError
from .._keys import Keys, Prompt, key_set
from .._library import native
from .._models.folders import SUFFIX, Folder, Location
from .._models.stored import StoredTensor
from ..safetensors._frameworks import PyTorch
from ..safetensors._shards import open_shards

_CONFIG, _GENERATION_CONFIG = "config.json", "generation_config.json"
# A config has fields of these names too, but as options they are the model's.
_MODEL_OPTIONS = ("dtype", "torch_dtype", "quantization_config")


@contextmanager
def _as_file(content: bytes) -> Iterator[str]:
    """A path for transformers to read, though the content is on no disk."""
    with open(native.memory_file(), "wb") as file:
        file.write(content)
        file.flush()
        yield f"/proc/self/fd/{file.fileno()}"


def _first_device(options: dict[str, Any]) -> Any:
    """A GPU that the model goes to, or else the CPU. Each tensor is told its own device later."""
    places = options.get("device_map")
    is_parallel = any(options.get(each) for each in ("distributed_config", "tp_plan"))
    if places is None and not is_parallel:
        places = torch.get_default_device()
    for place in places.values() if isinstance(places, dict) else [places]:
        if place in (None, "cuda", "auto", "balanced", "balanced_low_0", "sequential"):
            if count := torch.cuda.device_count():
                return int(os.environ.get("LOCAL_RANK", 0)) % count
        elif isinstance(place, int) or str(place).startswith("cuda"):
            return place
    return "cpu"


def _refuse_offloading(options: dict[str, Any]) -> None:
    places = options.get("device_map")
    if options.get("offload_folder") or (isinstance(places, dict) and "disk" in places.values()):
        raise InputError("offloading to a disk would write the weights there unencrypted")


def _load_config(
    model_class: Any, folder: Folder, content: bytes | None, options: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """The config with the options that are its fields, and the other options."""
    source = options.pop("config", None)
    if isinstance(source, PreTrainedConfig):
        return copy.deepcopy(source), options
    kept = {name: options.pop(name) for name in _MODEL_OPTIONS if name in options}
    if "trust_remote_code" in options:
        kept["trust_remote_code"] = options["trust_remote_code"]
    with ExitStack() as resources:
        if source is None:
            if content is None:
                raise FileNotFoundError(errno.ENOENT, f"the folder has no {_CONFIG}")
            # A model's own code is found beside the real file.
            is_plain = not folder.is_url and not folder.has(_CONFIG + SUFFIX)
            source = folder.location if is_plain else resources.enter_context(_as_file(content))
        reader = getattr(model_class, "config_class", None) or AutoConfig
        config, unused = reader.from_pretrained(source, return_unused_kwargs=True, **options)
    unused.pop("name_or_path", None)
    return config, unused | kept


def _concrete(model_class: Any, config: Any, options: dict[str, Any]) -> tuple[Any, Any]:
    """The class that an Auto class stands for, and its part of the config."""
    if issubclass(model_class, PreTrainedModel):
        return model_class, config
    trust = options.get("trust_remote_code")
    with torch.device("meta"):
        model = model_class.from_config(copy.deepcopy(config), trust_remote_code=trust)
    if type(model.config) is not type(config):  # the text model of one that also takes images
        whole, config = config, config.get_text_config()
        if getattr(whole, "quantization_config", None) is not None:
            config.quantization_config = whole.quantization_config
    return type(model), config


def _generation_config(own: bytes | None, config: bytes | None) -> Any:
    if own is not None:
        with _as_file(own) as path:
            return GenerationConfig.from_pretrained(*os.path.split(path))
    return None if config is None else GenerationConfig.from_model_config(json.loads(config))


@_tensors.beside_captures()
def from_pretrained(
    model_class: Any,
    folder: Location,
    *model_arguments: Any,
    recipients: Keys = (),
    identities: Keys = (),
    passphrase: str | bytes | None = None,
    prompt: Prompt | None = None,
    storage_options: dict[str, Any] | None = None,
    subfolder: str = "",
    variant: str | None = None,
    **options: Any,
) -> Any:
    """As model_class.from_pretrained(folder, **options), for an Auto class or a model's own.

    Each tensor is decrypted on the device that `device_map` gives it, when transformers asks for
    it. The folder's other files may be encrypted or not.
    """
    if not (isinstance(model_class, type) and hasattr(model_class, "from_pretrained")):
        raise TypeError("the first argument must be a class, such as AutoModelForCausalLM")
    _refuse_offloading(options)
    place = Folder(folder, storage_options)
    if subfolder:
        place = Folder(place.path_of(subfolder), storage_options)
    framework = PyTorch(_first_device(options))
    with ExitStack() as resources:
        with key_set((), identities, passphrase, prompt) as keys:
            files = open_shards(place, keys, framework, resources, variant)
            texts = {name: place.read(name, keys) for name in (_CONFIG, _GENERATION_CONFIG)}
        config, options = _load_config(model_class, place, texts[_CONFIG], options)
        model_class, config = _concrete(model_class, config, options)
        if model_class.can_generate() and options.get("generation_config") is None:
            generation = _generation_config(texts[_GENERATION_CONFIG], texts[_CONFIG])
        else:
            generation = None
        state = {
            name: StoredTensor.of(file.reader, file.region(name), framework.device)
            for name, file in files.items()
        }
        result = model_class.from_pretrained(
            None, *model_arguments, config=config, state_dict=state, **options
        )
    model = result[0] if isinstance(result, tuple) else result
    model.name_or_path = model.config.name_or_path = os.fsdecode(folder)
    if generation is not None:
        model.generation_config = generation
    return result
