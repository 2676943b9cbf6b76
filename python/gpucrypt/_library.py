"""Finds the C library, and gives the extension that calls it."""

import os

try:
    import gpucrypt._native as native
except ModuleNotFoundError as error:
    raise ImportError(
        f"{os.path.dirname(__file__)} has no extension for this Python. If these are gpucrypt's "
        "sources, install them with pip, and import the package from another folder."
    ) from error

__all__ = ["native", "path"]

# A wheel's copy has a name of its own, so the loader never takes it for the system's.
_BUNDLED = os.path.join(os.path.dirname(os.path.abspath(__file__)), "libgpucrypt-bundled.so")

path = os.environ.get("GPUCRYPT_LIBRARY") or (
    _BUNDLED if os.path.exists(_BUNDLED) else "libgpucrypt.so.1"
)

try:
    native.load(os.fsencode(path))
except OSError as error:
    raise ImportError(
        f"gpucrypt cannot load its library ({error}). Install a wheel, which holds it; or install "
        "the library with `make install` and `ldconfig`; or set GPUCRYPT_LIBRARY to the path of "
        "libgpucrypt.so.1. It must be no older than this package."
    ) from error
