"""gpucrypt.open() on descriptors, pipes, file objects and URLs."""

import gzip
import io
import os
import signal
import threading
from contextlib import contextmanager

import pytest
from support import CHUNK, CudaArray, age, data, done_on, in_child, opened_by_age, run_python

import gpucrypt

CONTENT = data(5 * CHUNK + 7)


@pytest.fixture(scope="module")
def sealed(keys):
    return age("-r", keys.recipient, text=CONTENT)


@pytest.fixture
def fsspec():
    return pytest.importorskip("fsspec", reason="fsspec is not installed")


@contextmanager
def pipe_of(content):
    def feed():
        with open(inlet, "wb") as file:
            file.write(content)

    outlet, inlet = os.pipe()
    feeder = threading.Thread(target=feed)
    feeder.start()
    with open(outlet, "rb") as file:
        try:
            yield file
        finally:
            file.read()
    feeder.join()


class Trickle:
    """The least that is a file: it takes and gives only a few bytes at a time."""

    def __init__(self, content=b""):
        self.content = io.BytesIO(content)

    def read(self, size):
        return self.content.read(min(size, 1000))

    def write(self, piece):
        return self.content.write(piece[:1000])


@pytest.mark.parametrize("kind", ["BytesIO", "file", "descriptor", "gzip"])
def test_a_seekable_source_is_read_from_its_position(path, keys, sealed, kind):
    path.write_bytes(gzip.compress(b"skip" + sealed, 1) if kind == "gzip" else b"skip" + sealed)
    source = {
        "BytesIO": lambda: io.BytesIO(path.read_bytes()),
        "file": lambda: open(path, "rb"),
        "descriptor": lambda: open(path, "rb", buffering=0),
        "gzip": lambda: gzip.open(path),
    }[kind]()
    with source:
        source.read(4)
        given = source.fileno() if kind == "descriptor" else source
        out = CudaArray(bytes(3 * CHUNK))
        with gpucrypt.open(given, identities=keys.identity) as file:
            assert file.seek(-9, os.SEEK_END) == len(CONTENT) - 9
            assert file.read() == CONTENT[-9:]
            file.seek(5)
            with done_on("gpu", 3 * CHUNK):
                file.readinto(out)
        assert bytes(out) == CONTENT[5:][: 3 * CHUNK]
        assert source.seek(0) == 0


@pytest.mark.parametrize("kind", ["object", "descriptor", "path", "trickle"])
def test_a_pipe(keys, sealed, kind):
    with pipe_of(sealed) as pipe:
        source = {
            "object": pipe,
            "descriptor": pipe.fileno(),
            "path": f"/dev/fd/{pipe.fileno()}",
            "trickle": Trickle(sealed),
        }[kind]
        out = CudaArray(bytes(2 * CHUNK))
        with gpucrypt.open(source, identities=keys.identity) as file:
            start = file.readline() + file.read(3)
            assert file.readinto(out) == 2 * CHUNK
            assert start + bytes(out) + file.read() == CONTENT
            assert (file.seekable(), file.tell()) == (False, len(CONTENT))
            with pytest.raises(io.UnsupportedOperation):
                file.seek(0)


@pytest.mark.parametrize("use", [list, lambda file: file.read()])
@pytest.mark.parametrize("cut", [3, 7 + 16])
def test_a_cut_stream_never_seems_to_end(keys, sealed, cut, use):
    with gpucrypt.open(Trickle(sealed[:-cut]), identities=keys.identity) as file:
        with pytest.raises(gpucrypt.AuthenticationError):
            use(file)
        with pytest.raises(gpucrypt.Error):
            use(file)


def test_a_signal_ends_the_wait_for_a_pipe(keys):
    def interrupt(_, frame):
        if frame.f_code.co_name == "_read_pipe":  # on a slow machine, the first may come earlier
            raise TimeoutError

    outlet, inlet = os.pipe()
    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
        with pytest.raises(TimeoutError):
            gpucrypt.open(outlet, identities=keys.identity)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
        os.close(outlet)
        os.close(inlet)


@pytest.mark.parametrize("kind", ["file", "descriptor", "trickle"])
def test_a_sink_stays_open(path, keys, kind):
    trickle = Trickle()
    with open(path, "wb") as real:
        sink = {"file": real, "descriptor": real.fileno(), "trickle": trickle}[kind]
        with gpucrypt.open(sink, "wb", recipients=keys.recipient) as file:
            file.write(CudaArray(CONTENT))
        real.write(trickle.content.getvalue())
    assert opened_by_age(path, keys) == CONTENT


def test_an_interrupted_stream_does_not_open(keys):
    sink = io.BytesIO()
    with pytest.raises(KeyError), gpucrypt.open(sink, "wb", recipients=keys.recipient) as file:
        file.write(CONTENT)
        raise KeyError
    sink.seek(0)
    with pytest.raises(gpucrypt.AuthenticationError, match="cut short"):
        gpucrypt.open(sink, identities=keys.identity).read()


def test_a_file_objects_own_exception_comes_through(keys, sealed):
    class Failing(io.BytesIO):
        def read(self, size):
            if self.tell() > CHUNK:
                raise ConnectionResetError
            return super().read(size)

        def write(self, piece):
            if self.tell():
                raise ConnectionResetError
            return super().write(piece)

    with gpucrypt.open(Failing(sealed), identities=keys.identity) as file:
        with pytest.raises(ConnectionResetError):
            file.read()
        assert file.read(5) == CONTENT[:5]
    with pytest.raises(ConnectionResetError):
        with gpucrypt.open(Failing(), "wb", recipients=keys.recipient) as file:
            file.write(CONTENT)


@pytest.mark.parametrize("mode", ["rb", "wb"])
@pytest.mark.parametrize("wrong", [io.StringIO(), None, 1.5])
def test_what_is_not_a_binary_file(keys, mode, wrong):
    with pytest.raises(TypeError, match="the file must be"):
        gpucrypt.open(wrong, mode, identities=keys.identity)


def test_dev_stdout_is_written_through(path, keys):
    path.write_bytes(b"log\n")
    script = f"""if True:
        import gpucrypt, os
        os.dup2(os.open({str(path)!r}, os.O_WRONLY | os.O_APPEND), 1)
        gpucrypt.open("/dev/stdout", "wb", recipients={keys.recipient!r}).close()
    """
    assert run_python("-c", script).returncode == 0
    assert path.read_bytes().startswith(b"log\nage-encryption.org")


@pytest.mark.parametrize("kind", ["path", "file", "BytesIO"])
def test_a_reader_survives_a_fork(path, keys, sealed, kind):
    path.write_bytes(sealed)
    with open(path, "rb") as real:
        source = {"path": path, "file": real, "BytesIO": io.BytesIO(sealed)}[kind]
        with gpucrypt.open(source, identities=keys.identity) as file:
            file.readinto(CudaArray(bytes(CHUNK)))
            file.read(5)
            for _ in range(2):
                assert in_child(lambda: (file.read(), file.close())[0] == CONTENT[CHUNK + 5 :])
            assert file.read() == CONTENT[CHUNK + 5 :]


@pytest.fixture
def store(fsspec):
    """A file system that, like an object store, shows an upload only once it is committed."""
    objects = {}

    class Upload(fsspec.spec.AbstractBufferedFile):
        def _initiate_upload(self):
            self.parts = []

        def _upload_chunk(self, final=False):
            self.parts.append(self.buffer.getvalue())
            if final and self.autocommit:
                self.commit()

        def commit(self):
            objects[self.path] = b"".join(self.parts)

        def _fetch_range(self, start, end):
            assert self.process == os.getpid()
            return objects[self.path][start:end]

    class Store(fsspec.AbstractFileSystem):
        protocol, async_impl, cachable = "store", True, False

        def info(self, path):
            if path not in objects:
                raise FileNotFoundError(path)
            return {"name": path, "size": len(objects[path]), "type": "file"}

        def _open(self, path, mode, autocommit=True, **_):
            file = Upload(self, path, mode, block_size=CHUNK, autocommit=autocommit)
            file.process = os.getpid()
            return file

    fsspec.register_implementation("store", Store, clobber=True)


@pytest.mark.parametrize("prefix", ["file://", "memory://", "store://"])
def test_a_url_appears_whole_or_not_at_all(store, tmp_path, keys, prefix):
    url = f"{prefix}{tmp_path}/model[1].age"
    with gpucrypt.open(url, "xb", recipients=keys.recipient) as file:
        file.write(CONTENT)
    with pytest.raises(KeyError), gpucrypt.open(url, "wb", recipients=keys.recipient) as file:
        file.write(bytes(3 * CHUNK))
        raise KeyError
    del file
    with pytest.raises(FileExistsError):
        gpucrypt.open(url, "xb", recipients=keys.recipient)
    with gpucrypt.open(url, identities=keys.identity) as file:
        file.seek(CHUNK)
        assert in_child(lambda: file.read() == CONTENT[CHUNK:])
        assert file.read() == CONTENT[CHUNK:]
    with pytest.raises(FileNotFoundError):
        gpucrypt.open(url + "2", identities=keys.identity)


def test_a_chained_url(fsspec, tmp_path, keys, sealed):
    import zipfile

    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("one.age", sealed)
    with gpucrypt.open(f"zip://one.age::{tmp_path}/all.zip", identities=keys.identity) as file:
        assert file.read() == CONTENT
