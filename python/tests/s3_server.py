"""SeaweedFS, as an S3 server on the loopback interface."""

import contextlib
import json
import random
import shutil
import socket
import subprocess
import time

import pytest


def free_ports(count):
    """Below those that Linux hands out, so no connection takes one before its server does."""
    ports = set()
    while len(ports) < count:
        port = random.SystemRandom().randrange(20_000, 32_768)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            ports.add(port)
    return list(ports)


@contextlib.contextmanager
def running(folder):
    s3fs = pytest.importorskip("s3fs", reason="s3fs is not installed")
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS, the S3 server, is not installed")
    user = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "secret"}]}
    user["actions"] = ["Admin", "Read", "Write", "List"]
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    parts = ("master", "volume", "filer", "s3")
    names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = ["weed", "server", "-s3", "-dir=.", "-s3.config=users.json"]
    command += ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1"]
    command += ["-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0"]
    command += ["-master.telemetry=false", "-master.electionTimeout=1s"]
    command += ["-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    options = {
        "key": "test",
        "secret": "secret",
        "endpoint_url": f"http://127.0.0.1:{ports['s3.port']}",
        "client_kwargs": {"region_name": "us-east-1"},
    }
    with (
        open(folder / "log", "w") as log,
        pytest.MonkeyPatch.context() as patch,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
    ):
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        try:
            deadline, system = time.monotonic() + 400, s3fs.S3FileSystem(**options)
            # It listens some seconds before it can store anything.
            while not (_listens(ports["s3.port"]) and _stores(system)):
                is_starting = server.poll() is None and time.monotonic() < deadline
                assert is_starting, (folder / "log").read_text()
                time.sleep(0.3)
            yield options
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _stores(system):
    try:
        with contextlib.suppress(FileExistsError):
            system.mkdir("models")
        system.pipe_file("models/ready", b"yes")
    except OSError:
        return False
    return True
