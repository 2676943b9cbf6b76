"""The kinds of key that gpucrypt.open() takes."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import reader, save

import gpucrypt


def test_a_file_of_keys_in_use_is_not_replaced(path, keys):
    path.write_text(keys.identity)
    with pytest.raises(gpucrypt.InputError, match="also a file of keys"):
        gpucrypt.open(str(path), "wb", identities=iter([path]))
    assert path.read_text() == keys.identity


def test_keys_from_files_and_lists(path, keys, tmp_path):
    other = gpucrypt.keygen()
    key_file = tmp_path / "key.txt"
    key_file.write_bytes(f"# mine\r\n\r\n{other.identity}".encode())
    with gpucrypt.open(path, "wb", recipients=[keys.recipient], identities=key_file) as file:
        file.write(b"text")
    for identities in (key_file, [gpucrypt.keygen().identity, keys.identity]):
        with gpucrypt.open(path, identities=identities) as file:
            assert file.read() == b"text"
    with pytest.raises(gpucrypt.WrongKeyError, match="with a Path"):
        gpucrypt.open(path, identities=str(key_file))
    with pytest.raises(gpucrypt.WrongKeyError, match=r"key\.txt: line 3: found a secret key"):
        gpucrypt.open(path, "wb", recipients=key_file)
    with pytest.raises(gpucrypt.WrongKeyError, match="no identity matches"):
        reader(path, gpucrypt.keygen())
    assert other.identity not in repr(other)


def test_other_ways_to_give_a_key(path, keys):
    with gpucrypt.open(path, "wb", recipients=keys.recipient, identities=None) as file:
        file.write(b"text")
    for identities in (bytearray(keys.identity.encode()), io.StringIO(f"# a\n{keys.identity}")):
        with gpucrypt.open(path, recipients=None, identities=identities) as file:
            assert file.read() == b"text"
    for name in ("absent.txt", "~/keys/mine"):
        with pytest.raises(gpucrypt.WrongKeyError, match="with a Path"):
            gpucrypt.open(path, identities=name)
    for identities in (keys, [keys]):
        with pytest.raises(TypeError, match=r"\.identity"):
            gpucrypt.open(path, identities=identities)
    with pytest.raises(TypeError, match="a key must be"):
        gpucrypt.open(path, identities=5)


def test_passphrase(path):
    with gpucrypt.open(path, "wb", passphrase="pâss") as file:
        file.write(b"text")
    with gpucrypt.open(path, passphrase="pâss".encode()) as file:
        assert file.read() == b"text"


def test_an_encrypted_ssh_key(path, tmp_path):
    if not shutil.which("ssh-keygen"):
        pytest.skip("ssh-keygen is not installed")
    key = tmp_path / "id"
    subprocess.run(
        ["ssh-keygen", "-qt", "ed25519", "-a", "1", "-N", "secret", "-f", key], check=True
    )
    with gpucrypt.open(path, "wb", recipients=key.with_suffix(".pub")) as file:
        file.write(b"text")
    asked = []

    def prompt(kind, message):
        asked.append((kind, str(key) in message))
        return "secret"

    for options in ({"passphrase": "secret"}, {"prompt": prompt}):
        with gpucrypt.open(path, identities=key, **options) as file:
            assert file.read() == b"text"
    assert asked == [("passphrase", True)]
    with pytest.raises(ZeroDivisionError):
        gpucrypt.open(path, identities=key, prompt=lambda *_: 1 / 0)


def test_a_plugins_key(path, tmp_path, monkeypatch):
    plugin = tmp_path / "age-plugin-test"
    source = Path(__file__).resolve().parents[2] / "test/age/plugin.py"
    plugin.write_text(f"#!{sys.executable}\n{source.read_text()}")
    plugin.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    recipient, identity = (
        subprocess.check_output([plugin, kind, "asks"]) for kind in ("recipient", "identity")
    )
    answers = {"secret": "1234", "text": "zoe", "confirm": "yes"}
    with gpucrypt.open(path, "wb", recipients=recipient) as file:
        file.write(b"text")
    with gpucrypt.open(path, identities=identity, prompt=lambda kind, _: answers.get(kind)) as file:
        assert file.read() == b"text"


def test_a_post_quantum_key(path):
    try:
        keys = gpucrypt.keygen(post_quantum=True)
    except gpucrypt.Error as error:
        assert "3.5" in str(error)
        pytest.skip("post-quantum keys need OpenSSL 3.5")
    save(path, keys, b"text")
    with reader(path, keys) as file:
        assert keys.recipient.startswith("age1pq1") and file.read() == b"text"
