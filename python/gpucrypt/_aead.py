"""Authenticated encryption. A sealed message is its ciphertext, then a 16-byte tag."""

from collections.abc import Iterable
from typing import Any, TypeVar, overload

from ._arrays import Data
from ._library import native
from ._snapshots import Snapshots

TAG_SIZE = 16
_DEFAULT = "aes-256-gcm"

Out = TypeVar("Out")


def _batch(
    sealing: bool,
    messages: Iterable[Data],
    key: Data,
    nonces: Iterable[Data],
    algorithm: str,
    aad: Data,
    out: Iterable[Data] | None,
) -> list[Any]:
    with Snapshots() as snapshots:
        messages, nonces = snapshots.of_all(messages, "message"), snapshots.of_all(nonces, "nonce")
        return native.crypt_batch(sealing, messages, key, nonces, algorithm, aad, out)


@overload
def encrypt(
    data: Data, key: Data, nonce: Data, algorithm: str = ..., *, aad: Data = ..., out: None = ...
) -> bytes: ...
@overload
def encrypt(
    data: Data, key: Data, nonce: Data, algorithm: str = ..., *, aad: Data = ..., out: Out
) -> Out: ...
def encrypt(
    data: Data,
    key: Data,
    nonce: Data,
    algorithm: str = _DEFAULT,
    *,
    aad: Data = b"",
    out: Data | None = None,
) -> Data:
    """Seals a message into new bytes, or into `out`, which is 16 bytes longer than `data`.

    Never use one key and nonce for two messages.
    """
    return native.crypt(True, data, key, nonce, algorithm, aad, out)


@overload
def decrypt(
    data: Data, key: Data, nonce: Data, algorithm: str = ..., *, aad: Data = ..., out: None = ...
) -> bytes: ...
@overload
def decrypt(
    data: Data, key: Data, nonce: Data, algorithm: str = ..., *, aad: Data = ..., out: Out
) -> Out: ...
def decrypt(
    data: Data,
    key: Data,
    nonce: Data,
    algorithm: str = _DEFAULT,
    *,
    aad: Data = b"",
    out: Data | None = None,
) -> Data:
    """Opens a message into new bytes, or into `out`, which is 16 bytes shorter than `data`.

    If it does not verify, `out` is left as zeros and AuthenticationError is raised.
    """
    return native.crypt(False, data, key, nonce, algorithm, aad, out)


def encrypt_batch(
    messages: Iterable[Data],
    key: Data,
    nonces: Iterable[Data],
    algorithm: str = _DEFAULT,
    *,
    aad: Data = b"",
    out: Iterable[Data] | None = None,
) -> list[Any]:
    """encrypt() for many messages, side by side. `key` and `aad` are one for all, or a list.

    Two messages with the same key and nonce are refused.
    """
    return _batch(True, messages, key, nonces, algorithm, aad, out)


def decrypt_batch(
    messages: Iterable[Data],
    key: Data,
    nonces: Iterable[Data],
    algorithm: str = _DEFAULT,
    *,
    aad: Data = b"",
    out: Iterable[Data] | None = None,
) -> list[Any]:
    """decrypt() for many messages, side by side. `key` and `aad` are one for all, or a list.

    If some do not verify, BatchAuthenticationError says which, and holds the others' results.
    """
    return _batch(False, messages, key, nonces, algorithm, aad, out)
