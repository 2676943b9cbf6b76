"""What the extension needs to know about PyTorch, which is never imported here."""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ._errors import InputError
from ._library import native

_RELAXED_CAPTURE = 2


class _Streams(dict[tuple[int, int], Any]):
    """PyTorch's object for a device's current stream, which takes microseconds to make."""

    def __missing__(self, key: tuple[int, int]) -> Any:
        self[key] = sys.modules["torch"].cuda.current_stream(key[0])
        return self[key]


def _storage_method() -> str:
    """PyTorch 1.13 has only the second."""
    return (
        "untyped_storage" if hasattr(sys.modules["torch"].Tensor, "untyped_storage") else "storage"
    )


def _storage_of(tensor: Any) -> Any:
    return getattr(sys.modules["torch"].Tensor, _storage_method())(tensor)


def _item_size(torch: Any, dtype: Any) -> int:
    """A type knows its size from PyTorch 2.1 on."""
    return int(getattr(dtype, "itemsize", 0) or torch._utils._element_size(dtype))


@functools.cache
def _introduce(torch: Any) -> None:
    signed = (torch.int8, torch.int16, torch.int32, torch.int64)
    # These have fewer bytes than their items claim.
    packed = (torch.quint4x2, torch.quint2x4)
    types = {
        each: (_item_size(torch, each), each.is_complex, each in signed)
        for each in vars(torch).values()
        if type(each) is torch.dtype and each not in packed
    }
    current_stream = getattr(
        torch._C,
        "_cuda_getCurrentRawStream",
        lambda device: torch.cuda.current_stream(device).cuda_stream,
    )
    native.use_torch(
        torch.Tensor, torch.nn.Parameter, types, current_stream, _Streams(), _storage_method()
    )


def plain(tensor: Any, what: str) -> Any:
    """The same memory as a Tensor or a Parameter."""
    torch = sys.modules["torch"]
    _introduce(torch)
    kind = type(tensor)
    if kind in (torch.Tensor, torch.nn.Parameter):
        return tensor
    if hasattr(tensor, "to_local"):
        raise InputError(f"{what} is a {kind.__name__}: pass its .to_local() or .full_tensor()")
    if torch.nn.parameter.is_lazy(tensor):
        raise InputError(f"{what} is not initialized yet: run its module once first")
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        if kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ and _is_hollow(tensor):
            raise InputError(
                f"{what} is a {kind.__name__}, which wraps its data: pass the plain tensors "
                "inside it"
            )
        if tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized:
            raise InputError(f"{what} {fault_of(tensor)}")
        return torch.Tensor.as_subclass(torch.Tensor.detach(tensor), torch.Tensor)


def _is_hollow(tensor: Any) -> bool:
    """Whether a subclass that has operations of its own has no memory of its own."""
    try:
        storage = _storage_of(tensor)
        return bool(storage.device.type == "meta" or storage.data_ptr() == 0)
    except RuntimeError:
        return True


def fault_of(tensor: Any) -> str:
    """Why a tensor cannot be read where it is."""
    if tensor.device.type not in ("cpu", "cuda"):
        return f"is on the device '{tensor.device}', not in host or CUDA memory"
    if tensor.is_nested:
        return "is not contiguous, since it is nested: pass the tensors of its .unbind()"
    if tensor.layout != sys.modules["torch"].strided:
        return f"is not contiguous, since its layout is {tensor.layout}: pass its .to_dense()"
    if tensor.is_quantized or str(tensor.dtype).startswith("torch.q"):
        return "is quantized: pass its .int_repr() and its scale, or its .dequantize()"
    if tensor.is_conj() or tensor.is_neg():
        return "is a lazy view: call .resolve_conj() or .resolve_neg() first"
    return (
        "has no storage that holds it: pass it before that is freed or shrunk, as FSDP does when "
        "it reshards, and outside of transforms such as torch.vmap"
    )


def local(tensor: Any, what: str) -> Any:
    """As plain(), but a DTensor gives this rank's shard."""
    if hasattr(tensor, "to_local"):
        tensor = tensor.to_local()
    if type(tensor).__name__ == "AsyncCollectiveTensor":
        tensor = tensor.wait()
    tensor = plain(tensor, what)
    if tensor.is_quantized:  # its bytes leave out its scale
        raise InputError(f"{what} {fault_of(tensor)}")
    return tensor


def is_in_order(tensor: Any) -> bool:
    """Whether a copy would not help: its bytes are its values in C order, or it has none."""
    if tensor.layout != sys.modules["torch"].strided or tensor.is_nested or tensor.is_quantized:
        return True
    return bool(tensor.is_contiguous()) and not (tensor.is_conj() or tensor.is_neg())


@contextmanager
def beside_captures() -> Iterator[None]:
    """Lets PyTorch allocate and wait without ending another thread's graph capture.

    It also serves as a decorator.
    """
    mode = native.exchange_capture_mode(_RELAXED_CAPTURE)
    try:
        yield
    finally:
        native.exchange_capture_mode(mode)


def new_tensor(shape: tuple[int, ...], dtype: Any, device: Any) -> Any:
    with beside_captures():
        return sys.modules["torch"].empty(shape, dtype=dtype, device=device)


def require_storage(tensor: Any, what: str) -> None:
    """PyTorch itself would read past a storage that has been freed."""
    if tensor.numel():
        last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
        end = (tensor.storage_offset() + last + 1) * tensor.element_size()
        if tensor.is_meta or end > _storage_of(tensor).nbytes():
            raise InputError(f"{what} {fault_of(tensor)}")


def copy_in_order(tensor: Any, what: str) -> Any:
    """A copy of the values in C order, made on the current stream."""
    torch = sys.modules["torch"]
    require_storage(tensor, what)
    with beside_captures():
        copy = torch.empty(tensor.shape, dtype=tensor.dtype, device=tensor.device)
        if tensor.element_size() == 1 and not tensor.is_neg():
            # Packed types have no copy of their own.
            copy.view(torch.uint8).copy_(tensor.detach().view(torch.uint8))
        else:
            copy.copy_(tensor.detach())
    return copy


def wipe(copy: Any) -> None:
    with beside_captures():
        copy.reshape(-1).view(sys.modules["torch"].uint8).zero_()
