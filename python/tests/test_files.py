"""Reading and writing through gpucrypt.open(), checked against age itself."""

import gc
import io
import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import (
    CHUNK,
    CudaArray,
    age,
    data,
    done_on,
    each_gpu_kind,
    on_cpu,
    opened_by_age,
    reader,
    save,
)

import gpucrypt

HEADER = 184
SEALED_CHUNK = CHUNK + 16


@pytest.mark.parametrize("size", [0, 1, CHUNK, CHUNK + 1, 3 * CHUNK, 300_000])
def test_both_ways_with_age(path, keys, route, size):
    with done_on(route, size):
        save(path, keys, data(size))
    assert opened_by_age(path, keys) == data(size)
    path.write_bytes(age("-r", keys.recipient, text=data(size, 1)))
    with done_on(route, size), reader(path, keys) as file:
        assert file.read() == data(size, 1)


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
