"""An installed wheel stands alone, and keeps apart from the system's libraries."""

import os
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from support import run_python

import gpucrypt

pytestmark = pytest.mark.skipif(
    not gpucrypt._library.path.endswith("bundled.so"), reason="this is not an installed wheel"
)
COMMAND = Path(sys.executable).with_name("gpucrypt")
PRINT_MAPS = "; print(open('/proc/self/maps').read())"


@pytest.fixture
def private_openssl():
    if "manylinux" not in metadata.distribution("gpucrypt").read_text("WHEEL"):
        pytest.skip("only a manylinux wheel has its own OpenSSL")


def test_it_loads_no_other_gpucrypt():
    maps = run_python("-c", "import gpucrypt; gpucrypt.describe()" + PRINT_MAPS).stdout
    assert "libgpucrypt-bundled.so" in maps and "libgpucrypt.so" not in maps


def test_it_has_stubs_and_licences():
    names = {file.name for file in metadata.files("gpucrypt")}
    assert names >= {"py.typed", "_native.pyi", "LICENSE", "openssl.txt", "nanobind.txt"}
    assert metadata.version("gpucrypt") == gpucrypt.__version__


def test_the_command(path, keys):
    subprocess.run([COMMAND, "seal", "-r", keys.recipient, "-o", path], input=b"text", check=True)
    with gpucrypt.open(path, identities=keys.identity) as file:
        assert file.read() == b"text"
    listing = subprocess.check_output([COMMAND, "sum", path], text=True)
    assert listing.startswith(gpucrypt.file_digest(path).hexdigest())


def test_the_command_ends_quietly_at_a_closed_pipe(keys):
    command = [COMMAND, "seal", "-r", keys.recipient, "/dev/zero"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert process.wait(60) == -signal.SIGPIPE


def test_its_openssl_reads_no_configuration(private_openssl, tmp_path):
    config = tmp_path / "openssl.cnf"
    config.write_text("openssl_conf=a\n[a]\nalg_section=b\n[b]\ndefault_properties=fips=yes\n")
    script = "import gpucrypt; gpucrypt.describe(); print(gpucrypt.keygen(post_quantum=True))"
    result = run_python("-c", script, OPENSSL_CONF=str(config))
    assert "age1pq1" in result.stdout, result.stderr
    environment = {**os.environ, "OPENSSL_CONF": str(config)}
    assert b"AGE-SECRET-KEY" in subprocess.check_output([COMMAND, "keygen"], env=environment)


@pytest.mark.parametrize("ours_first", [False, True])
def test_beside_a_system_wide_provider(private_openssl, ours_first):
    if "GPUCRYPT_BUILD" not in os.environ:
        pytest.skip("GPUCRYPT_BUILD names no build with a provider")
    script = f"""if True:
        import ctypes, os
        if {ours_first}:
            import gpucrypt
        provider = os.environ["GPUCRYPT_BUILD"] + "/libgpucrypt.so.1"
        system = ctypes.CDLL(provider, ctypes.RTLD_GLOBAL)
        system.OSSL_PROVIDER_load.restype = ctypes.c_void_p
        assert system.OSSL_PROVIDER_load(None, provider.encode())
        # This would break any user of the system's default context.
        assert system.EVP_set_default_properties(None, b"provider=gpucrypt")
        import gpucrypt
        gpucrypt.keygen(post_quantum=True)
        gpucrypt.configure(route="gpu")
        digest, size = ctypes.create_string_buffer(32), ctypes.c_size_t(3)
        assert system.EVP_Q_digest(None, b"BLAKE3", None, b"abc", size, digest, None)
        assert "blake3" not in str(gpucrypt.statistics())
        print(digest.raw == gpucrypt.digest(b"abc"))
    """
    result = run_python("-c", script)
    assert (result.returncode, result.stdout) == (0, "True\n"), result.stderr
