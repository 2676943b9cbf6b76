"""A file that is written appears whole, or not at all."""

import contextlib
import gc
import io
import json
import os
import resource

import pytest
from support import (
    CHUNK,
    data,
    opened_by_age,
    reader,
    save,
)

import gpucrypt


def assert_untouched(path):
    assert path.read_bytes() == b"before"
    assert os.listdir(path.parent) == [path.name]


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
