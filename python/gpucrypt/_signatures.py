"""Signatures with RSA and SLH-DSA."""

import os
from collections.abc import Iterable
from typing import NoReturn

from ._arrays import Data
from ._errors import InputError
from ._library import native
from ._snapshots import Snapshots

_MAX_FILE_SIZE = 1 << 20


def _read_key(source: Data | str | os.PathLike[str], passphrase: bytes | None) -> native.SigningKey:
    if isinstance(source, os.PathLike):
        with open(source, "rb") as file:
            contents = file.read(_MAX_FILE_SIZE + 1)
        try:
            return native.SigningKey(contents, passphrase)
        except InputError as error:
            raise type(error)(f"{os.fspath(source)}: {error}") from None
    if not isinstance(source, str):
        return native.SigningKey(source, passphrase)
    if "-----BEGIN " not in source:
        raise InputError("a string is the key itself, in PEM: name a file with a Path")
    return native.SigningKey(source.encode(), passphrase)


class SigningKey:
    """A private key for RSA or SLH-DSA. Any number of threads may use it at once.

    `source` is the key in PEM or DER, or the Path of a file that holds it.
    """

    __slots__ = ("__weakref__", "_key")

    def __init__(
        self, source: Data | str | os.PathLike[str], passphrase: str | bytes | None = None
    ) -> None:
        if isinstance(passphrase, str):
            passphrase = passphrase.encode()
        if not isinstance(passphrase, bytes | None):
            raise TypeError("the passphrase must be a string or bytes")
        if passphrase is not None and 0 in passphrase:
            raise InputError("the passphrase has a zero character")
        self._key = _read_key(source, passphrase)

    @property
    def algorithm(self) -> str:
        """The key's name in the statistics, such as "rsa-2048" or "slh-dsa-sha2-128s"."""
        return self._key.algorithm()

    @property
    def signature_size(self) -> int:
        return self._key.signature_size()

    def sign(
        self,
        message: Data,
        *,
        digest: str | None = None,
        pss: bool = False,
        salt_size: int | None = None,
        context: Data = b"",
        deterministic: bool = False,
    ) -> bytes:
        """One signature, with the options of `sign_batch`."""
        return native.sign_batch(
            (message,), (self._key,), digest, bool(pss), salt_size, context, bool(deterministic)
        )[0]

    def __repr__(self) -> str:
        return f"<gpucrypt.SigningKey for {self.algorithm}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a gpucrypt.SigningKey cannot be pickled or copied: read its file again")


def sign_batch(
    messages: Iterable[Data],
    key: SigningKey | Iterable[SigningKey],
    *,
    digest: str | None = None,
    pss: bool = False,
    salt_size: int | None = None,
    context: Data = b"",
    deterministic: bool = False,
) -> list[bytes]:
    """The signature of each message, under one key or under a key for each.

    With `digest`, such as "sha256", each message is already a digest of that hash. RSA needs that,
    and pads by PKCS #1 v1.5 unless `pss` is set. `context` and `deterministic` are SLH-DSA's.
    """
    keys = list(key) if isinstance(key, Iterable) else [key]
    if not all(isinstance(each, SigningKey) for each in keys):
        raise TypeError("the key must be a gpucrypt.SigningKey, or one for each message")
    with Snapshots() as snapshots:
        settled = snapshots.of_all(messages, "message")
        if not isinstance(key, SigningKey) and len(keys) != len(settled):
            raise InputError(f"there are {len(settled)} messages, but {len(keys)} keys")
        handles = [each._key for each in keys]
        return native.sign_batch(
            settled, handles, digest, bool(pss), salt_size, context, bool(deterministic)
        )
