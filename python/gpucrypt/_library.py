"""The C API of libgpucrypt. ctypes releases the GIL for each call."""

import ctypes
import os
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

from . import _errors

KIND_HASH = 3
PLACE_ORDINARY = 0
PLACE_GPU = 2


class Algorithm(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("kind", c_int),
        ("mode", c_char_p),
        ("key_size", c_size_t),
        ("iv_size", c_size_t),
        ("block_size", c_size_t),
        ("digest_size", c_size_t),
        ("flags", c_uint),
    ]


class Order(ctypes.Structure):
    _fields_ = [("stream", c_void_p), ("flags", c_uint)]


class Message(ctypes.Structure):
    _fields_ = [("input", c_void_p), ("size", c_size_t)]


class AeadItem(ctypes.Structure):
    _fields_ = [
        ("key", c_void_p),
        ("key_size", c_size_t),
        ("nonce", c_void_p),
        ("nonce_size", c_size_t),
        ("aad", c_void_p),
        ("aad_size", c_size_t),
        ("input", c_void_p),
        ("output", c_void_p),
        ("size", c_size_t),
        ("tag", c_void_p),
        ("tag_size", c_size_t),
    ]


def _load() -> ctypes.CDLL:
    path = os.environ.get("GPUCRYPT_LIBRARY") or "libgpucrypt.so.1"
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        raise ImportError(
            f"gpucrypt cannot load its library ({error}). Install it with `make install` and "
            "`ldconfig`, or set GPUCRYPT_LIBRARY to the path of libgpucrypt.so.1."
        ) from error


_library = _load()


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    try:
        function = _library[f"gpucrypt_{name}"]
    except AttributeError as error:
        raise ImportError(f"gpucrypt loaded a library that is not its own ({error})") from error
    function.restype = result
    function.argtypes = arguments
    return function


_last_error = _declare("last_error", c_char_p)


def _checked(name: str, *arguments: Any) -> Callable[..., None]:
    """Declares a function that returns a status, and raises that status instead."""
    function = _declare(name, c_int, *arguments)

    def call(*values: Any) -> None:
        if status := function(*values):
            raise _errors.BY_STATUS.get(status, _errors.Error)(
                _last_error().decode(errors="replace")
            )

    return call


def c_text(text: str) -> bytes:
    """A name or value for C, which would stop reading at a zero."""
    if "\0" in text:
        raise _errors.InputError(f"{text!r} has a zero character")
    return os.fsencode(text)


def returned_text(function: Callable[..., None], *arguments: Any) -> str:
    """Calls a function whose last argument receives a text that the caller frees."""
    text = c_void_p()
    function(*arguments, ctypes.byref(text))
    try:
        return ctypes.string_at(text).decode()
    finally:
        _free_text(text)


_ORDER = POINTER(Order)
_HANDLE = POINTER(c_void_p)
_SIZE = POINTER(c_size_t)
_ITEMS = POINTER(AeadItem)
_RUN = (c_void_p, c_uint64, c_int, c_void_p, c_void_p, c_size_t)

_free_text = _declare("free_text", None, c_void_p)
version = _declare("version", c_char_p)
set_setting = _checked("set", c_char_p, c_char_p)
start = _checked("start")
describe = _checked("describe", _HANDLE)
statistics = _checked("statistics", _HANDLE)
algorithm_named = _declare("algorithm_named", POINTER(Algorithm), c_char_p)

synchronize = _checked("synchronize", c_void_p)
alloc = _checked("alloc", _HANDLE, c_size_t, c_int)
free = _checked("free", c_void_p)
locate = _checked("locate", c_void_p, c_size_t, POINTER(c_int))
copy = _checked("copy", c_void_p, c_void_p, c_size_t, _ORDER)

seal = _checked("seal", c_char_p, _ITEMS, _ORDER)
open_one = _checked("open", c_char_p, _ITEMS, c_void_p, _ORDER)
seal_batch = _checked("seal_batch", c_char_p, _ITEMS, c_size_t, _ORDER)
open_batch = _checked("open_batch", c_char_p, _ITEMS, c_size_t, c_void_p, _ORDER)

digest = _checked("digest", c_char_p, c_void_p, c_size_t, c_void_p, c_size_t, _ORDER)
digest_batch = _checked("digest_batch", c_char_p, POINTER(Message), c_size_t, c_void_p, _ORDER)

age_keygen = _checked("age_keygen", c_char_p)
age_keys_new = _checked("age_keys_new", _HANDLE)
age_keys_add = _checked("age_keys_add", c_void_p, c_int, c_char_p, c_size_t)
age_keys_recipients = _checked("age_keys_recipients", c_void_p, _HANDLE)
age_keys_free = _declare("age_keys_free", None, c_void_p)
age_create = _checked("age_create", _HANDLE, c_void_p, _HANDLE, _SIZE)
age_inspect = _checked("age_inspect", c_char_p, c_size_t, _SIZE, POINTER(c_int))
age_unlock = _checked("age_unlock", _HANDLE, c_void_p, c_char_p, c_size_t)
age_free = _declare("age_free", None, c_void_p)
age_seal = _checked("age_seal", *_RUN, _ORDER)
age_open = _checked("age_open", *_RUN, _SIZE, _ORDER)
