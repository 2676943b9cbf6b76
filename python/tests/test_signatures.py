"""SigningKey and sign_batch, beside the openssl command."""

import copy
import hashlib
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import gpucrypt

DIGESTS = [hashlib.sha256(bytes([number])).digest() for number in range(3)]

# An SLH-DSA-SHA2-128f key in PKCS #8, and the SHA-256 of what OpenSSL 3.5 makes with it of
# "a message", deterministically and in the context "context".
SLH_DSA_KEY = (
    bytes.fromhex("3052020100300b06096086480165030403150440")
    + bytes(range(48))
    + bytes.fromhex("3b56e816847f000386aeec2e2bb9e1b5")
)
SLH_DSA_DIGEST = "f37e1b6b91cfefca2a1188d865ba61c5bceef6652353b288350f0aa280f5dee5"


def openssl(*arguments, text=b""):
    command = [os.environ.get("OPENSSL", "openssl"), *arguments]
    return subprocess.run(command, input=text, capture_output=True, check=True).stdout


def signed_by_openssl(path, digest, *options):
    settings = [word for option in ("digest:sha256", *options) for word in ("-pkeyopt", option)]
    return openssl("pkeyutl", "-sign", "-inkey", path, *settings, text=digest)


@contextmanager
def signed_on(route, key, count):
    def counts():
        row = gpucrypt.statistics()["algorithms"].get(key.algorithm, {})
        return {each: row.get(f"{each}_operations", 0) for each in ("cpu", "gpu")}

    expected = counts()
    expected[route] += count
    yield
    assert counts() == expected


@pytest.fixture(autouse=True)
def signatures_on():
    gpucrypt.configure(signatures="all")
    yield
    gpucrypt.configure(signatures=None)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("keys") / "key.pem" for _ in range(2)]
    for path in paths:
        openssl("genpkey", "-algorithm", "RSA", "-pkeyopt", "rsa_keygen_bits:2048", "-out", path)
    return paths


@pytest.fixture
def rsa(files):
    return gpucrypt.SigningKey(files[0])


@pytest.fixture
def slh_dsa():
    try:
        return gpucrypt.SigningKey(SLH_DSA_KEY)
    except gpucrypt.InputError as error:
        if "that this OpenSSL reads" not in str(error):
            raise
        pytest.skip("this OpenSSL has no SLH-DSA")


def test_rsa_gives_openssls_bytes(route, rsa, files):
    assert (rsa.algorithm, rsa.signature_size) == ("rsa-2048", 256)
    with signed_on(route, rsa, 3):
        signatures = gpucrypt.sign_batch(DIGESTS, rsa, digest="sha256")
    assert signatures == [signed_by_openssl(files[0], each) for each in DIGESTS]


def test_pss_verifies_and_takes_a_salt_size(route, rsa, files, tmp_path):
    padding = "rsa_padding_mode:pss"
    with signed_on(route, rsa, 2):
        salted = rsa.sign(DIGESTS[0], digest="sha256", pss=True)
        unsalted = rsa.sign(DIGESTS[0], digest="sha256", pss=True, salt_size=0)
    assert unsalted == signed_by_openssl(files[0], DIGESTS[0], padding, "rsa_pss_saltlen:0")
    (tmp_path / "signature").write_bytes(salted)
    verify = ["pkeyutl", "-verify", "-inkey", files[0], "-sigfile", tmp_path / "signature"]
    for option in ("digest:sha256", padding, "rsa_pss_saltlen:32"):
        verify += ["-pkeyopt", option]
    assert b"Verified Successfully" in openssl(*verify, text=DIGESTS[0])


def test_slh_dsa_gives_openssls_bytes(route, slh_dsa):
    assert (slh_dsa.algorithm, slh_dsa.signature_size) == ("slh-dsa-sha2-128f", 17088)
    with signed_on(route, slh_dsa, 3):
        signature = slh_dsa.sign(b"a message", context=b"context", deterministic=True)
        hedged = gpucrypt.sign_batch([b"a message"] * 2, slh_dsa, context=b"context")
    assert hashlib.sha256(signature).hexdigest() == SLH_DSA_DIGEST
    assert len({signature, *hedged}) == 3
    with pytest.raises(gpucrypt.InputError, match="at most 255 bytes"):
        slh_dsa.sign(b"", context=bytes(256))


def test_each_message_may_have_its_own_key(route, files):
    keys = [gpucrypt.SigningKey(path) for path in files]
    with signed_on(route, keys[0], 2):
        signatures = gpucrypt.sign_batch(DIGESTS[:2], iter(keys), digest="sha256")
    assert signatures == [signed_by_openssl(files[i], DIGESTS[i]) for i in range(2)]


def test_a_generator_may_refill_one_buffer(rsa):
    def refilled():
        buffer = bytearray(32)
        for digest in DIGESTS:
            buffer[:] = digest
            yield buffer

    expected = gpucrypt.sign_batch(DIGESTS, rsa, digest="sha256")
    assert gpucrypt.sign_batch(refilled(), rsa, digest="sha256") == expected
    assert gpucrypt.sign_batch([], rsa, digest="sha256") == []


def test_threads_share_a_key(rsa):
    with ThreadPoolExecutor(3) as pool:
        signatures = list(pool.map(lambda digest: rsa.sign(digest, digest="sha256"), DIGESTS))
    assert signatures == gpucrypt.sign_batch(DIGESTS, rsa, digest="sha256")


def test_a_key_is_read_in_every_form(files):
    pem = files[0].read_bytes()
    der = openssl("pkey", "-outform", "DER", text=pem)
    locked = openssl("pkey", "-aes256", "-passout", "pass:sésame", text=pem)
    keys = [
        gpucrypt.SigningKey(pem),
        gpucrypt.SigningKey(pem.decode().replace("\n", "\r\n")),
        gpucrypt.SigningKey(bytearray(der)),
        gpucrypt.SigningKey(locked, "sésame"),
        gpucrypt.SigningKey(locked, passphrase="sésame".encode()),
    ]
    signatures = gpucrypt.sign_batch([DIGESTS[0]] * len(keys), keys, digest="sha256")
    assert set(signatures) == {signed_by_openssl(files[0], DIGESTS[0])}
    with pytest.raises(gpucrypt.WrongKeyError, match="needs its passphrase"):
        gpucrypt.SigningKey(locked)
    with pytest.raises(gpucrypt.WrongKeyError, match="passphrase is wrong"):
        gpucrypt.SigningKey(locked, "other")
    with pytest.raises(gpucrypt.InputError, match="zero character"):
        gpucrypt.SigningKey(locked, "sésame\0more")


def test_what_is_no_private_key_is_refused(files, tmp_path):
    public = tmp_path / "public.pem"
    openssl("pkey", "-in", files[0], "-pubout", "-out", public)
    with pytest.raises(gpucrypt.InputError, match=r"public\.pem: .*no private key"):
        gpucrypt.SigningKey(public)
    with pytest.raises(gpucrypt.InputError, match="name a file with a Path"):
        gpucrypt.SigningKey(str(files[0]))
    with pytest.raises(gpucrypt.InputError, match="not RSA or SLH-DSA"):
        gpucrypt.SigningKey(openssl("genpkey", "-algorithm", "ED25519"))
    with pytest.raises(FileNotFoundError):
        gpucrypt.SigningKey(tmp_path / "absent.pem")
    with pytest.raises(TypeError):
        gpucrypt.SigningKey(None)


def test_bad_arguments_are_named(rsa):
    with pytest.raises(gpucrypt.InputError, match="digest"):
        rsa.sign(DIGESTS[0])
    with pytest.raises(gpucrypt.InputError, match="item 1"):
        gpucrypt.sign_batch([DIGESTS[0], b"short"], rsa, digest="sha256")
    with pytest.raises(gpucrypt.InputError, match="3 messages, but 1 keys"):
        gpucrypt.sign_batch(DIGESTS, [rsa], digest="sha256")
    with pytest.raises(gpucrypt.InputError, match="a salt cannot have -1 bytes"):
        rsa.sign(DIGESTS[0], digest="sha256", pss=True, salt_size=-1)
    with pytest.raises(TypeError, match=r"gpucrypt\.SigningKey"):
        gpucrypt.sign_batch(DIGESTS, b"a key", digest="sha256")
    with pytest.raises(TypeError, match="message 0"):
        rsa.sign("text", digest="sha256")


def test_a_key_does_not_show_or_copy_itself(rsa):
    assert repr(rsa) == "<gpucrypt.SigningKey for rsa-2048>"
    with pytest.raises(TypeError, match="cannot be pickled or copied"):
        copy.copy(rsa)
