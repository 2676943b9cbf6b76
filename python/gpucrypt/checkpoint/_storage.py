"""What a Writer and a Reader share."""

import os
from contextlib import AbstractContextManager
from typing import Any

from torch.futures import Future

from .._errors import WrongKeyError
from .._keys import Keys, Prompt, key_set, listed
from .._library import native
from .._models.folders import Folder, Location


def finished(result: Any) -> Any:
    future = Future()
    future.set_result(result)
    return future


class Storage:
    def __init__(
        self,
        folder: Location,
        *,
        recipients: Keys = (),
        identities: Keys = (),
        passphrase: str | bytes | None = None,
        prompt: Prompt | None = None,
        storage_options: dict[str, Any] | None = None,
    ) -> None:
        self._folder = Folder(folder, storage_options)
        self._key_sources = listed(recipients), listed(identities), passphrase, prompt
        # A missing or malformed key shows now, and not hours later at the first save.
        if not any(self._key_sources[:3]):
            raise WrongKeyError("a checkpoint needs recipients, identities or a passphrase")
        with self._keys():
            pass

    @property
    def checkpoint_id(self) -> str:
        return self._folder.location

    @classmethod
    def validate_checkpoint_id(cls, checkpoint_id: Location) -> bool:
        return isinstance(checkpoint_id, str | os.PathLike)

    def reset(self, checkpoint_id: Location | None = None) -> None:
        """PyTorch calls this with the `checkpoint_id` of a save or a load."""
        if checkpoint_id:
            self._folder = Folder(checkpoint_id, self._folder.options)

    def _keys(self) -> AbstractContextManager[native.Keys]:
        return key_set(*self._key_sources)
