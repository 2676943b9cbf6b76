"""Hashes, authenticated encryption and age files for data in host or GPU memory.

Wherever a call takes data, it takes bytes-like objects, NumPy arrays, PyTorch and CuPy tensors, and
anything else with DLPack or the CUDA array interface. Data is used where it is, as its raw bytes,
after the work already on the caller's current stream. Calls release the GIL. All but those on pages
block.

gpucrypt.safetensors, gpucrypt.transformers and gpucrypt.checkpoint save and load models.
"""

import importlib
from types import ModuleType

from ._aead import TAG_SIZE, decrypt, decrypt_batch, encrypt, encrypt_batch
from ._errors import (
    AuthenticationError,
    BatchAuthenticationError,
    DeviceError,
    Error,
    InputError,
    WrongKeyError,
)
from ._files import open
from ._hashes import Hash, digest, digest_batch, file_digest, new
from ._keys import KeyPair, keygen
from ._pages import Key, digest_pages, synchronize
from ._reader import AgeReader
from ._settings import configure, describe, start, statistics, version
from ._signatures import SigningKey, sign_batch
from ._state_dicts import digest_tensors
from ._writer import AgeWriter

__version__ = version()

__all__ = [
    "TAG_SIZE",
    "AgeReader",
    "AgeWriter",
    "AuthenticationError",
    "BatchAuthenticationError",
    "DeviceError",
    "Error",
    "Hash",
    "InputError",
    "Key",
    "KeyPair",
    "SigningKey",
    "WrongKeyError",
    "configure",
    "decrypt",
    "decrypt_batch",
    "describe",
    "digest",
    "digest_batch",
    "digest_pages",
    "digest_tensors",
    "encrypt",
    "encrypt_batch",
    "file_digest",
    "keygen",
    "new",
    "open",
    "sign_batch",
    "start",
    "statistics",
    "synchronize",
]


def __getattr__(name: str) -> ModuleType:
    """The modules for models are imported when first used, since two of them need PyTorch."""
    if name in ("checkpoint", "safetensors", "transformers"):
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
