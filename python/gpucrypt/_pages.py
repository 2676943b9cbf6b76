"""Many messages of one size, each a row of an array."""

from typing import NoReturn, TypeVar, overload

from ._arrays import Data
from ._library import native

Out = TypeVar("Out")


class Key:
    """A key for an AEAD. It is expanded once, and any number of threads and streams may use it.

    With arrays in GPU memory, a call is put on their current stream and returns at once. It waits
    if they are not all known to use that one stream.
    """

    __slots__ = ("__weakref__", "_key", "algorithm")

    def __init__(self, secret: Data, algorithm: str = "aes-256-gcm") -> None:
        self._key = native.Key(secret, algorithm)
        self.algorithm = algorithm

    def seal_pages(
        self,
        pages: Data,
        nonces: Data,
        *,
        out: Out,
        tags: Data,
        aad: Data | None = None,
        index: Data | None = None,
    ) -> Out:
        """Encrypts each row of `pages`, or the rows that `index` picks, and returns `out`.

        For n pages, `nonces` is (n, 12) bytes, `tags` (n, 16) and `aad` (n, any). Never use one
        nonce twice with a key: each replay of a CUDA graph needs fresh ones too.
        """
        self._key.seal(pages, nonces, out, tags, aad, index)
        return out

    def open_pages(
        self,
        sealed: Data,
        nonces: Data,
        tags: Data,
        *,
        out: Out,
        verdicts: Data | None = None,
        aad: Data | None = None,
        index: Data | None = None,
    ) -> Out:
        """Decrypts each row of `sealed` into `out`, or into the rows that `index` picks.

        A page that does not verify comes out as zeros. `verdicts` gets 0 for it and 1 for any
        other, and must be checked. Without `verdicts` the call waits, and raises
        AuthenticationError.
        """
        self._key.open(sealed, nonces, tags, out, verdicts, aad, index)
        return out

    def __repr__(self) -> str:
        return f"<gpucrypt.Key for {self.algorithm}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a gpucrypt.Key cannot be pickled or copied: make another from its secret")


@overload
def digest_pages(
    pages: Data, algorithm: str = ..., *, out: None = ..., index: Data | None = ...
) -> list[bytes]: ...
@overload
def digest_pages(
    pages: Data, algorithm: str = ..., *, out: Out, index: Data | None = ...
) -> Out: ...
def digest_pages(
    pages: Data, algorithm: str = "blake3", *, out: Data | None = None, index: Data | None = None
) -> Data:
    """Writes the digest of each row of `pages`, or of the rows that `index` picks, to `out`.

    It is ordered as Key.seal_pages() is. Without `out` it waits, and gives a list.
    """
    name, size, _, _ = native.hash_named(algorithm)
    digests = native.digest_pages(pages, name, size, out, index)
    if out is not None:
        return out
    return [digests[at : at + size] for at in range(0, len(digests), size)]


def synchronize(array: Data) -> None:
    """Waits for the stream that a call on this array would use now.

    An array in pinned memory has no stream, and is refused.

    Raises InputError if a call on pages has met an index out of range there since the last wait.
    """
    native.synchronize(array)
