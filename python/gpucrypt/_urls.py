"""Names that fsspec resolves, such as s3://bucket/key."""

import re
from typing import Any

_URL = re.compile(r"[a-zA-Z][\w+.-]*(://|::.*://)")


def is_url(name: object) -> bool:
    return isinstance(name, str) and _URL.match(name) is not None


def resolve(url: str, options: dict[str, Any]) -> tuple[Any, str]:
    """A file system and a path in it. The file system is None for a local file."""
    try:
        from fsspec.core import url_to_fs
        from fsspec.implementations.local import LocalFileSystem
    except ImportError as error:
        # The rest of a URL may hold a password.
        raise ImportError(f"a {url.split(':')[0]} URL needs fsspec: pip install fsspec") from error
    system, path = url_to_fs(url, **options)
    return (None if isinstance(system, LocalFileSystem) else system), path
