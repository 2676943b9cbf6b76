"""A model's tensors as they are stored, which for some models is not as they are used."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import torch

from ..safetensors import _header, _saving

# These neither read nor write values, so they do not care whether a tensor is contiguous.
_VIEWS_AND_QUERIES = {
    *("chunk", "narrow", "permute", "split", "squeeze", "transpose", "unbind", "unsqueeze"),
    *("__get__", "__len__", "_set_grad_enabled", "dim", "numel", "size"),
}


class _NeedsCopies(BaseException):
    """Not an Exception, which transformers might take for a fault in the weights."""


class _OnlyViews(torch.overrides.TorchFunctionMode):
    """Skips contiguous(), with which a conversion copies a whole layer. Any strides are saved."""

    _has_skipped = False

    def __torch_function__(
        self, function: Any, types: Any, arguments: Any = (), options: dict[str, Any] | None = None
    ) -> Any:
        if function.__name__ == "contiguous":
            self._has_skipped |= not arguments[0].is_contiguous()
            return arguments[0]
        if self._has_skipped and function.__name__ not in _VIEWS_AND_QUERIES:
            raise _NeedsCopies
        return function(*arguments, **(options or {}))


def _in_original_format(model: Any, tensors: dict[str, Any]) -> dict[str, Any]:
    # model.save_pretrained() takes this step too, but gives its result only to a disk.
    from transformers.core_model_loading import revert_weight_conversion

    try:
        with _OnlyViews():
            return dict(revert_weight_conversion(model, dict(tensors)))
    except _NeedsCopies:
        return dict(revert_weight_conversion(model, dict(tensors)))


class Weights:
    """A conversion that needs copies is done for one layer at a time."""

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
        tensors = self._layers[layer]
        return _in_original_format(self._model, tensors) if self._converts else dict(tensors)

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
