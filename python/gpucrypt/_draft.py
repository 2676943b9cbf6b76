"""Output that appears only on success."""

import contextlib
import os
import secrets
import stat


def _take_over_rights(file: int, replaced: os.stat_result) -> None:
    """Gives a file the owner, group and permissions of another, as far as the system allows."""
    for owner in (replaced.st_uid, -1):
        with contextlib.suppress(OSError):
            os.fchown(file, owner, replaced.st_gid)
            break
    with contextlib.suppress(OSError):
        # The old group's rights are not for another group.
        same_group = os.fstat(file).st_gid == replaced.st_gid
        os.fchmod(file, replaced.st_mode & (0o777 if same_group else 0o707))


class Draft:
    """A file that takes its name only once it is complete. A pipe or device is just written."""

    def __init__(self, path: str, exclusive: bool) -> None:
        self._exclusive = exclusive
        self._temporary: str | None = None
        try:
            there = os.stat(path)
        except FileNotFoundError:
            there = None
        if there is None and not os.path.basename(path):
            raise FileNotFoundError(f"{path!r} is not the name of a file")
        if there is not None and exclusive:
            raise FileExistsError(f"{path} already exists")
        if there is not None and not stat.S_ISREG(there.st_mode):
            self._file = open(path, "wb")
            return
        if there is not None and not os.access(path, os.W_OK):
            raise PermissionError(f"{path} is read-only")
        self._path = os.path.realpath(path)
        name = f".gpucrypt-{secrets.token_hex(8)}"
        self._temporary = os.path.join(os.path.dirname(self._path), name)
        try:
            self._file = open(self._temporary, "xb")
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from None
        if there is not None:
            _take_over_rights(self._file.fileno(), there)

    def write(self, data: bytes | memoryview) -> None:
        self._file.write(data)
        self._file.flush()  # so that a forked child inherits nothing to write again

    def publish(self) -> None:
        self._file.close()
        if not self._temporary:
            return
        if self._exclusive:
            # Unlike replace(), link() fails if a file has appeared. Some file systems lack it.
            try:
                os.link(self._temporary, self._path)
                return
            except OSError:
                if os.path.lexists(self._path):
                    raise
        os.replace(self._temporary, self._path)

    def clean_up(self) -> None:
        with contextlib.suppress(OSError):
            self._file.close()
        if self._temporary:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self._temporary)
