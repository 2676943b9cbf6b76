"""The exceptions, and which of the library's status codes each stands for."""

from collections.abc import Sequence
from typing import Any


class Error(Exception):
    """Any failure that gpucrypt reports."""


class InputError(Error, ValueError):
    """A name, setting, size, buffer or file format that the call does not take."""


class WrongKeyError(InputError):
    """A malformed or unsupported key, or one that does not open the file."""


class AuthenticationError(Error):
    """Data that does not verify: it was cut, altered or extended, or the key is another."""


class BatchAuthenticationError(AuthenticationError):
    """Some messages of a batch do not verify. `results` has None for each, and the others."""

    def __init__(self, results: Sequence[Any]) -> None:
        super().__init__(results)
        self.results = list(results)
        self.failed = [index for index, result in enumerate(results) if result is None]

    def __str__(self) -> str:
        return (
            f"{len(self.failed)} of {len(self.results)} messages do not verify, "
            f"the first at index {self.failed[0]}"
        )

    def __repr__(self) -> str:
        # The default would show the plaintexts.
        return f"{type(self).__name__}({str(self)!r})"


class DeviceError(Error):
    """The call needs a GPU, and there is none or it failed."""


_IO_STATUS = 16
_BY_STATUS: dict[int, type[Exception]] = {
    1: InputError,
    2: InputError,
    3: WrongKeyError,
    4: InputError,
    5: InputError,
    7: AuthenticationError,
    8: InputError,
    9: DeviceError,
    10: DeviceError,
    11: MemoryError,
    13: InputError,
}


def from_status(status: int, cause: bytes, error_number: int) -> Exception:
    """What the extension raises when the library fails."""
    message = cause.decode(errors="replace")
    if status == _IO_STATUS:
        return OSError(error_number, message)
    return _BY_STATUS.get(status, Error)(message)
