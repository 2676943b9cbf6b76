"""gpucrypt.open(), checked against age itself."""

import contextlib
import gc
import io
import json
import os
import pickle
import random
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import CHUNK, CudaArray, age, data, done_on, each_gpu_kind, on_cpu, opened_by_age

import gpucrypt

HEADER = 184
SEALED_CHUNK = CHUNK + 16


def save(path, keys, *pieces):
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
        for piece in pieces:
            file.write(piece)


def reader(path, keys):
    return gpucrypt.open(path, identities=keys.identity)


def assert_untouched(path):
    assert path.read_bytes() == b"before"
    assert os.listdir(path.parent) == [path.name]


@pytest.mark.parametrize("size", [0, 1, CHUNK, CHUNK + 1, 3 * CHUNK, 300_000])
def test_both_ways_with_age(path, keys, route, size):
    with done_on(route, size):
        save(path, keys, data(size))
    assert opened_by_age(path, keys) == data(size)
    path.write_bytes(age("-r", keys.recipient, text=data(size, 1)))
    with done_on(route, size), reader(path, keys) as file:
        assert file.read() == data(size, 1)


def test_a_file_of_keys_in_use_is_not_replaced(path, keys):
    path.write_text(keys.identity)
    with pytest.raises(gpucrypt.InputError, match="also a file of keys"):
        gpucrypt.open(str(path), "wb", identities=iter([path]))
    assert path.read_text() == keys.identity


def test_more_than_one_run(path, keys):
    content = data(600 * CHUNK + 5)
    on_cpu(save, path, keys, content[:3], content[3:])
    with reader(path, keys) as file:
        assert file.read(3) + on_cpu(file.read) == content
    assert opened_by_age(path, keys) == content


@pytest.mark.parametrize("seed", range(4))
def test_any_pieces_from_any_place(path, keys, seed):
    choose = random.Random(seed).choice
    sizes = [0, 1, 1000, CHUNK - 1, CHUNK, CHUNK + 1, 2 * CHUNK]
    pieces = [data(choose(sizes), index) for index in range(10)]
    save(path, keys, *(choose([bytes, bytearray, CudaArray])(each) for each in pieces))
    content = b"".join(pieces)
    assert opened_by_age(path, keys) == content

    model = io.BytesIO(content)
    with reader(path, keys) as file:
        for _ in range(25):
            whence = choose([os.SEEK_SET, os.SEEK_CUR, os.SEEK_END])
            offset = -min(choose(sizes), len(content)) if whence == os.SEEK_END else choose(sizes)
            assert file.seek(offset, whence) == model.seek(offset, whence)
            size = choose(sizes)
            out, expected = choose([bytearray, CudaArray])(b"x" * size), model.read(size)
            assert file.readinto(out) == len(expected)
            assert bytes(out) == expected.ljust(size, b"x")
            assert file.tell() == model.tell()


@each_gpu_kind
def test_gpu_memory_stays_on_the_gpu(path, keys, kind):
    content = data(4 * CHUNK + 9)
    with done_on("gpu", len(content)):
        save(path, keys, kind(content[:5]), kind(content[5:]))
    assert opened_by_age(path, keys) == content
    out = kind(bytes(len(content)))
    with done_on("gpu", len(content)), reader(path, keys) as file:
        file.seek(7)
        assert file.readinto(out) == len(content) - 7
    assert bytes(out)[:-7] == content[7:]


def test_it_serves_pickle_and_text(path, keys):
    value = {"numbers": list(range(50_000))}
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
        pickle.dump(value, file)
    with reader(path, keys) as file:
        assert pickle.load(file) == value
    save(path, keys, "één\n".encode() * 20_000)
    with io.TextIOWrapper(reader(path, keys), encoding="utf-8") as text:
        assert list(text) == ["één\n"] * 20_000
    with reader(path, keys) as file:
        assert file.readline() == "één\n".encode()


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


def test_passphrase(path):
    with gpucrypt.open(path, "wb", passphrase="pâss") as file:
        file.write(b"text")
    with gpucrypt.open(path, passphrase="pâss".encode()) as file:
        assert file.read() == b"text"


@pytest.mark.parametrize("size", [0, 5, 16, SEALED_CHUNK, SEALED_CHUNK + 16, SEALED_CHUNK + 99])
@pytest.mark.parametrize(
    "use",
    [
        lambda file: file.read(),
        lambda file: file.seek(0, os.SEEK_END),
        lambda file: file.readinto(bytearray(3 * CHUNK)),
        lambda file: (file.seek(3 * CHUNK), file.read(1)),
        lambda file: list(file),
    ],
)
def test_a_cut_file_never_seems_to_end(path, keys, size, use):
    save(path, keys, data(3 * CHUNK))
    os.truncate(path, HEADER + size)
    with reader(path, keys) as file, pytest.raises(gpucrypt.AuthenticationError, match="cut short"):
        use(file)


def test_damage_stops_only_the_reads_that_meet_it(path, keys):
    save(path, keys, data(3 * CHUNK))
    content = bytearray(path.read_bytes() + b"more")
    content[HEADER + 5] ^= 1
    path.write_bytes(content)
    with reader(path, keys) as file:
        for _ in range(2):
            file.seek(CHUNK)
            assert file.read(9) == data(3 * CHUNK)[CHUNK:][:9]
            file.seek(0)
            with pytest.raises(gpucrypt.AuthenticationError, match="altered: chunk 0"):
                file.read(1)
        file.seek(2 * CHUNK)
        with pytest.raises(gpucrypt.AuthenticationError, match="extended"):
            file.read()


def test_other_files_are_named(path, keys):
    path.write_bytes(b"PK\3\4")
    with pytest.raises(gpucrypt.InputError, match="not an age file"):
        reader(path, keys)


def test_an_unfinished_file_replaces_nothing(path, keys):
    path.write_bytes(b"before")
    with pytest.raises(TypeError):
        save(path, keys, data(2 * CHUNK), "text")
    assert_untouched(path)
    with pytest.warns(RuntimeWarning, match="never closed"):
        gpucrypt.open(path, "wb", recipients=keys.recipient).write(b"text")
    assert_untouched(path)
    with pytest.raises(FileExistsError):
        gpucrypt.open(path, "xb", recipients=keys.recipient)
    with pytest.raises(gpucrypt.WrongKeyError, match="needs a recipient"):
        gpucrypt.open(path, "wb")
    with pytest.raises(gpucrypt.InputError, match="mode"):
        gpucrypt.open(path, "ab", recipients=keys.recipient)
    assert_untouched(path)


def test_a_full_disk_spoils_the_file_for_good(path, keys):
    path.write_bytes(b"before")
    file = gpucrypt.open(path, "wb", recipients=keys.recipient)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (CHUNK, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            file.write(data(3 * CHUNK))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with pytest.raises(OSError, match="earlier write failed"):
        file.close()
    assert_untouched(path)


@pytest.mark.filterwarnings("error")
def test_no_room_even_for_the_header(keys):
    with pytest.raises(OSError, match="No space"):
        gpucrypt.open("/dev/full", "wb", recipients=keys.recipient)


def test_a_replaced_file_keeps_its_link_and_permissions(path, keys, tmp_path):
    path.touch(0o600)
    link = tmp_path / "latest"
    link.symlink_to(path)
    save(link, keys, b"text")
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o600
    with reader(path, keys) as file:
        assert file.read() == b"text"
    with pytest.raises(ValueError, match="closed"):
        file.read()


@pytest.mark.parametrize("name", ["", "absent/"])
def test_a_path_without_a_name_is_refused_at_once(keys, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError, match="not the name of a file"):
        gpucrypt.open(name, "wb", recipients=keys.recipient)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_leaves_the_file_to_its_parent(path, keys):
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
        file.write(b"one")
        if (child := os.fork()) == 0:
            try:
                file.close()
            except io.UnsupportedOperation:
                os._exit(0)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        file.write(b"two")
    assert opened_by_age(path, keys) == b"onetwo"


def test_a_replaced_file_keeps_its_group(path, keys):
    groups = set(os.getgroups() if os.getuid() else [4242]) - {os.getgid()}
    if not groups:
        pytest.skip("the user is in only one group")
    path.touch()
    os.chown(path, -1, min(groups))
    path.chmod(0o660)
    save(path, keys, b"text")
    assert (path.stat().st_gid, path.stat().st_mode & 0o777) == (min(groups), 0o660)


def test_an_exclusive_file_replaces_none_that_appears_meanwhile(path, keys, tmp_path):
    file = gpucrypt.open(path, "xb", recipients=keys.recipient)
    path.write_bytes(b"before")
    with pytest.raises(FileExistsError):
        file.close()
    assert_untouched(path)
    with gpucrypt.open(tmp_path / "new", "xb", recipients=keys.recipient) as file:
        file.write(b"text")
    assert opened_by_age(tmp_path / "new", keys) == b"text"
    assert (tmp_path / "new").stat().st_mode == path.stat().st_mode


def test_armor_both_ways(path, keys):
    content = data(2 * CHUNK + 5)
    age("-a", "-r", keys.recipient, "-o", path, text=content)
    with reader(path, keys) as file:
        file.seek(CHUNK + 1)
        assert file.read() == content[CHUNK + 1 :]
    with gpucrypt.open(path, "wb", recipients=keys.recipient, armor=True) as file:
        file.write(content)
    assert path.read_text().startswith("-----BEGIN AGE") and opened_by_age(path, keys) == content


@pytest.mark.parametrize("seed", range(3))
def test_small_reads_and_writes_are_like_a_plain_files(path, keys, seed):
    source = random.Random(seed)
    lines = [b"x" * source.choice([0, 5, 80, 9000, 70_000]) + b"\n" for _ in range(150)] + [b"end"]
    save(path, keys, *lines)
    model = io.BytesIO(b"".join(lines))
    with reader(path, keys) as file:
        assert list(file) == lines
        file.seek(0)
        for _ in range(400):
            size = source.choice([-1, 0, 1, 100, 20_000, CHUNK + 1])
            call = source.choice(["read", "readline", "readline", "seek"])
            if call == "seek":
                size = max(model.tell() + source.randrange(-2_000_000, 500_000), 0)
            assert getattr(file, call)(size) == getattr(model, call)(size)
            assert model.getvalue().startswith(file.peek(), min(file.tell(), len(model.getvalue())))
            assert file.tell() == model.tell()


def test_an_iterator_keeps_its_file_open_but_not_past_close(path, keys):
    save(path, keys, b"a\nb\n")
    lines = iter(reader(path, keys))
    gc.collect()
    assert list(lines) == [b"a\n", b"b\n"]
    with reader(path, keys) as file:
        lines = iter(file)
        assert next(lines) == b"a\n"
    with pytest.raises(ValueError, match="closed"):
        next(lines)


def test_lines_before_damage_are_given(path, keys):
    save(path, keys, b"1234567\n" * (CHUNK * 2))
    content = bytearray(path.read_bytes())
    content[HEADER + 9 * SEALED_CHUNK] ^= 1
    path.write_bytes(content)
    seen = []
    with reader(path, keys) as file, pytest.raises(gpucrypt.AuthenticationError, match="chunk 9"):
        seen.extend(file)
    assert len(seen) == 9 * CHUNK // 8


def test_threads_share_a_file(path, keys):
    lines = [b"%d\n" % number for number in range(100_000)]
    with ThreadPoolExecutor(4) as pool:
        with gpucrypt.open(path, "wb", recipients=keys.recipient) as file:
            list(pool.map(lambda part: file.writelines(iter(lines[part::4])), range(4)))
        with reader(path, keys) as file:
            parts = list(pool.map(list, [file] * 4))
    assert sorted(line for part in parts for line in part) == sorted(lines)


def test_pieces_and_ranges(path, keys):
    content = data(3 * CHUNK)
    with gpucrypt.open(path, "wb", recipients=keys.recipient) as written:
        written.write(content[:9])
        written.writelines([CudaArray(content[9:CHUNK]), content[CHUNK:-1]])
        written.write(content[-1:])
        assert written.tell() == len(content)
    first, second = CudaArray(bytes(CHUNK)), bytearray(5)
    with reader(path, keys) as file:
        file.read_ranges([(CHUNK + 3, first), (2, second)])
        assert (bytes(first), second) == (content[CHUNK + 3 :][:CHUNK], content[2:7])
        assert (file.tell(), file.nonce) == (0, written.nonce)
        with pytest.raises(gpucrypt.InputError, match="end of the file"):
            file.read_ranges([(len(content) - 4, second)])


def test_text_modes(path, keys):
    with gpucrypt.open(path, "wt", recipients=keys.recipient) as file:
        print("één", file=file)
    assert opened_by_age(path, keys) == "één\n".encode()
    with gpucrypt.open(
        path, "wt", identities=keys.identity, encoding="utf-16", newline="\r\n"
    ) as f:
        f.writelines(["één\n"] * 20_000)
    with gpucrypt.open(path, "rt", identities=keys.identity, encoding="utf-16") as file:
        assert list(file) == ["één\n"] * 20_000
    with pytest.raises(gpucrypt.InputError, match="encoding"):
        gpucrypt.open(path, "rb", identities=keys.identity, encoding="ascii")


def fails_halfway():
    yield "x" * 100_000
    raise KeyError


def text_block(new):
    with new("wt") as text:
        text.writelines(fails_halfway())


def text_closed_in_finally(new):
    with pytest.warns(RuntimeWarning, match="exception"), contextlib.closing(new("wt")) as text:
        text.writelines(fails_halfway())


def text_never_closed(new):
    new("wt").writelines(fails_halfway())


def enclosed_wrapper(new):
    with new("wb") as file, io.TextIOWrapper(file) as text:
        text.writelines(fails_halfway())


def enclosed_wrappers(new):
    with new("wb") as file, io.TextIOWrapper(io.BufferedWriter(file)) as text:
        text.writelines(fails_halfway())


def enclosed_wrapper_that_is_freed(new):
    with new("wb") as file:
        io.TextIOWrapper(file).writelines(fails_halfway())


@pytest.mark.filterwarnings("ignore:.*never closed")
@pytest.mark.parametrize("in_handler", [False, True])
@pytest.mark.parametrize(
    "use",
    [
        text_block,
        text_closed_in_finally,
        text_never_closed,
        enclosed_wrapper,
        enclosed_wrappers,
        enclosed_wrapper_that_is_freed,
    ],
)
def test_an_exception_publishes_nothing(path, keys, use, in_handler):
    def attempt():
        with pytest.raises(KeyError):
            use(lambda mode: gpucrypt.open(path, mode, recipients=keys.recipient))

    path.write_bytes(b"before")
    if in_handler:
        try:
            raise OSError
        except OSError:
            attempt()
    else:
        attempt()
    gc.collect()
    assert_untouched(path)


def test_a_handler_can_still_save(path, keys):
    def new(mode):
        return gpucrypt.open(path, mode, recipients=keys.recipient)

    try:
        raise KeyError
    except KeyError:
        with new("wb") as file, io.TextIOWrapper(file) as text:
            json.dump(1, text)
        assert opened_by_age(path, keys) == b"1"
        text = new("wt")
        text.write("2")
        text.close()
        assert opened_by_age(path, keys) == b"2"
    with new("wb") as file:
        try:
            raise KeyError
        except KeyError:
            file.write(b"3")
            file.close()
    assert opened_by_age(path, keys) == b"3"
    with new("wb") as file:
        file.write(b"4")
        file.close()
        assert opened_by_age(path, keys) == b"4"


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
