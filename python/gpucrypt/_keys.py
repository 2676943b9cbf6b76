"""age keys. Their formats are the library's."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from ._errors import WrongKeyError
from ._library import native

_MAX_TEXT_SIZE = 1 << 20
_RECIPIENTS, _IDENTITIES, _PASSPHRASE = 1, 2, 3

# Text that holds keys, one a line, or the path of a file that does.
KeySource = str | bytes | os.PathLike[str]
Keys = KeySource | Iterable[KeySource] | None

PromptKind = Literal["notice", "passphrase", "secret", "text", "confirm"]
Prompt = Callable[[PromptKind, str], str | bytes | None]
_PROMPT_KINDS: tuple[PromptKind, ...] = ("notice", "passphrase", "secret", "text", "confirm")


@dataclass(frozen=True)
class KeyPair:
    """`identity` is the secret key, and `recipient` the public one."""

    identity: str = field(repr=False)
    recipient: str


def listed(keys: Keys) -> list[KeySource]:
    if keys is None:
        return []
    if hasattr(keys, "read"):  # its lines are not keys one by one
        return [keys.read()]
    is_one = isinstance(keys, str | bytes | bytearray) or not isinstance(keys, Iterable)
    sources: list[Any] = [keys] if is_one else list(keys)  # type: ignore[arg-type]
    if any(isinstance(each, KeyPair) for each in sources):
        raise TypeError("a KeyPair has two keys: pass its .recipient or its .identity")
    return sources


def _encoded(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def _add_source(keys: native.Keys, kind: int, source: KeySource) -> None:
    try:
        if isinstance(source, os.PathLike):
            with open(source, "rb") as file:
                keys.add(kind, file.read(_MAX_TEXT_SIZE + 1), os.fsencode(source))
        else:
            keys.add(kind, _encoded(source), b"the key")
    except WrongKeyError as error:
        if isinstance(source, os.PathLike):
            raise WrongKeyError(f"{os.fspath(source)}: {error}") from None
        # No key of one word has a dot or a slash.
        if os.path.isfile(source) or re.fullmatch(rb"\S*[./]\S*", _encoded(source)):
            raise WrongKeyError("a string is the key itself: name a file with a Path") from None
        raise


def _for_the_library(prompt: Prompt) -> Callable[[int, bytes], bytes | None]:
    def ask(kind: int, message: bytes) -> bytes | None:
        answer = prompt(_PROMPT_KINDS[kind - 1], message.decode(errors="replace"))
        return None if answer is None else _encoded(answer)

    return ask


@contextmanager
def key_set(
    recipients: Keys = (),
    identities: Keys = (),
    passphrase: str | bytes | None = None,
    prompt: Prompt | None = None,
) -> Iterator[native.Keys]:
    keys = native.new_keys(None if prompt is None else _for_the_library(prompt))
    try:
        for kind, sources in ((_RECIPIENTS, recipients), (_IDENTITIES, identities)):
            for source in listed(sources):
                _add_source(keys, kind, source)
        if passphrase is not None:
            keys.add(_PASSPHRASE, _encoded(passphrase), b"the passphrase")
        yield keys
    finally:
        keys.close()


def keygen(*, post_quantum: bool = False) -> KeyPair:
    """A new age key pair."""
    identity = native.keygen(post_quantum)
    with key_set(identities=identity) as keys:
        return KeyPair(identity, keys.recipients().strip())
