"""Settings, devices and statistics, all of them the whole process's."""

import json
from typing import Any

from ._library import native


def version() -> str:
    return native.version()


def configure(**settings: str | int | bool | None) -> None:
    """Changes settings, as in `configure(route="gpu", memory_limit="64M")`.

    They beat the environment and openssl.cnf. None withdraws what an earlier call set.
    """
    for name, value in settings.items():
        text = str(int(value) if isinstance(value, bool) else value)
        native.set(name.upper(), None if value is None else text)


def start() -> None:
    """Starts the devices now, not when that first pays. Raises DeviceError if none is usable."""
    native.start()


def describe() -> dict[str, Any]:
    """The devices or why there is none, the settings and the algorithms. Starts the devices."""
    return dict(json.loads(native.describe()))


def statistics() -> dict[str, Any]:
    """What this process has done, and where. Starts nothing."""
    return dict(json.loads(native.statistics()))
