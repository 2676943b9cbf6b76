"""Authenticated encryption. A sealed message is its ciphertext, then a 16-byte tag."""

from collections.abc import Iterable
from typing import Any, TypeVar, overload

from . import _library
from ._errors import AuthenticationError, BatchAuthenticationError, InputError
from ._memory import Borrowed, Data, Memory, new_bytes

TAG_SIZE = 16
_DEFAULT = "aes-256-gcm"

Out = TypeVar("Out")


def _item(
    call: Borrowed, sealing: bool, data: Data, key: Memory, nonce: Data, aad: Data, out: Data | None
) -> tuple[_library.AeadItem, Any]:
    """One message for the library, and what the caller gets for it."""
    source = call.input(data)
    size = source.size if sealing else source.size - TAG_SIZE
    if size < 0:
        raise InputError(f"a sealed message has at least {TAG_SIZE} bytes, not {source.size}")
    target, result = call.result(out, size + TAG_SIZE if sealing else size)
    item = _library.AeadItem(
        key=key.address,
        key_size=key.size,
        input=source.address,
        output=target.address,
        size=size,
        tag=(target if sealing else source).address + size,
        tag_size=TAG_SIZE,
    )
    nonce, aad = call.input(nonce, "the nonce"), call.input(aad, "aad")
    item.nonce, item.nonce_size = nonce.address, nonce.size
    item.aad, item.aad_size = aad.address, aad.size
    return item, result


def _batch(
    call: Borrowed,
    sealing: bool,
    messages: Iterable[Data],
    key: Data,
    nonces: Iterable[Data],
    aad: Data,
    out: Iterable[Data] | None,
) -> tuple[Any, list[Any]]:
    messages = list(messages)

    def column(values: Iterable[Data], what: str) -> list[Data]:
        values = list(values)
        if len(values) != len(messages):
            raise InputError(f"there are {len(messages)} messages but {len(values)} {what}")
        return values

    if isinstance(key, list | tuple):
        keys = [call.input(each, "a key") for each in column(key, "keys")]
    else:
        keys = [call.input(key, "the key")] * len(messages)
    rows = zip(
        messages,
        keys,
        column(nonces, "nonces"),
        column(aad, "values of aad") if isinstance(aad, list | tuple) else [aad] * len(messages),
        [None] * len(messages) if out is None else column(out, "outputs"),
        strict=True,
    )
    pairs = [_item(call, sealing, *row) for row in rows]
    items = (_library.AeadItem * len(pairs))(*(item for item, _ in pairs))
    return items, [result for _, result in pairs]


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
    with Borrowed() as call:
        item, result = _item(call, True, data, call.input(key, "the key"), nonce, aad, out)
        _library.seal(_library.c_text(algorithm), item, call.order())
    return result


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
    with Borrowed() as call:
        item, result = _item(call, False, data, call.input(key, "the key"), nonce, aad, out)
        _library.open_one(_library.c_text(algorithm), item, None, call.order())
    return result


def encrypt_batch(
    messages: Iterable[Data],
    key: Data,
    nonces: Iterable[Data],
    algorithm: str = _DEFAULT,
    *,
    aad: Data = b"",
    out: Iterable[Data] | None = None,
) -> list[Any]:
    """encrypt() for many messages, side by side. `key` and `aad` are one for all, or a list."""
    with Borrowed() as call:
        items, results = _batch(call, True, messages, key, nonces, aad, out)
        _library.seal_batch(_library.c_text(algorithm), items, len(items), call.order())
    return results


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
    with Borrowed() as call:
        items, results = _batch(call, False, messages, key, nonces, aad, out)
        verdicts = new_bytes(len(items))
        try:
            _library.open_batch(
                _library.c_text(algorithm), items, len(items), verdicts.address, call.order()
            )
        except AuthenticationError:
            pairs = zip(results, verdicts.owner, strict=True)
            raise BatchAuthenticationError([each if ok else None for each, ok in pairs]) from None
    return results
