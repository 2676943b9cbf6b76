"""Points the tests at a build and a device, before anything imports the package.

GPUCRYPT_TEST_DEVICE=auto runs them on a GPU. The package and the library are those in the folder
GPUCRYPT_BUILD. Without that, or with GPUCRYPT_TEST_INSTALLED=1, they are the installed ones.
"""

import os
import sys
from pathlib import Path

import pytest

os.environ["GPUCRYPT_DEVICE"] = os.environ.get("GPUCRYPT_TEST_DEVICE", "emulated")
if (build := os.environ.get("GPUCRYPT_BUILD")) and "GPUCRYPT_TEST_INSTALLED" not in os.environ:
    os.environ.setdefault("GPUCRYPT_LIBRARY", str(Path(build, "libgpucrypt.so.1").resolve()))
    sys.path.insert(0, str(Path(build, "python/package").resolve()))
pytest.register_assert_rewrite("models", "ranks", "support")


@pytest.fixture(params=["cpu", "gpu"])
def route(request):
    import gpucrypt

    gpucrypt.configure(route=request.param)
    yield request.param
    gpucrypt.configure(route=None)


@pytest.fixture(scope="session")
def keys():
    import gpucrypt

    return gpucrypt.keygen()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file.age"


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """fsspec's options for a real S3 server, which has the bucket `models`."""
    import s3_server

    with s3_server.running(tmp_path_factory.mktemp("s3")) as options:
        yield options
