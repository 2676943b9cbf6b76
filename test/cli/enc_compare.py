"""Usage: enc_compare.py OPENSSL [LINES [SEED]]

Compares `gpucrypt enc` with `openssl enc` over generated option lines and forms of input. Each tool
must read what the other wrote. A mangled input must give the plaintext, openssl's bytes or an
error.
"""

import os
import random
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

CIPHERS = """aes-128-ctr aes-256-ctr aes-256-cbc aes256 aes128 AES-192-CFB aes-128-ofb aes-192-ecb
    chacha20 des3 des-ede3 des-ede-cbc camellia128 aria-256-ctr sm4 sm4-ctr""".split()
PASSPHRASES = ["pw", "two words", "-in", "--", "=", "a=b", "pâss", " lead", "[a,b]", "x" * 200]
LINE_ENDS = [b"", b"\n", b"\r\n", b"\r\r\n", b" \n", b"\nsecond\n", b"\0more\n", b"y" * 1100]
SIZES = [0, 1, 15, 16, 47, 48, 49, 1000, 4096, 70001]


@dataclass
class Line:
    """Options, and what they read apart from the data."""

    words: list[str] = field(default_factory=list)
    stdin: bytes = b""  # comes before the data, if that is on standard input too
    skipped: int = 0  # bytes of the file on the descriptor that were read before
    base64: bool = False


class Generator:
    def __init__(self, seed: int, has_saltlen: bool, descriptor: int) -> None:
        self.random = random.Random(seed)
        self.has_saltlen = has_saltlen
        self.descriptor = descriptor

    def often(self, share: float) -> bool:
        return self.random.random() < share

    def hex(self) -> str:
        digits = self.random.choice([1, 7, 16, 16, 32, 32, 48, 64, 70])
        return "".join(self.random.choices("0123456789abcdefABCDEF", k=digits))

    def saved_passphrase(self) -> bytes:
        mark = b"\xef\xbb\xbf" if self.often(0.1) else b""
        return mark + self.random.choice(PASSPHRASES).encode() + self.random.choice(LINE_ENDS)

    def passphrase(self, index: int) -> list[str]:
        """One of the ways to give it."""
        path = Path(f"pass{index}")
        path.write_bytes(self.saved_passphrase())
        typed = self.random.choice(PASSPHRASES)
        sources = [f"pass:{typed}", f"file:{path}", "env:PHRASE", f"fd:{self.descriptor}", "stdin"]
        older = [["k", typed], ["kfile", str(path)]]
        return self.random.choice(older if self.often(0.4) else [["pass", s] for s in sources])

    def options(self) -> list[list[str]]:
        pick = self.random.choice
        options = [self.passphrase(i) for i in range(pick([0, 1, 1, 1, 2, 3]))]
        if not options:
            options += [["K", self.hex()], ["iv", self.hex()]]
        for _ in range(self.random.randrange(7)):
            choices = [
                *([name] for name in ("pbkdf2", "salt", "nosalt", "a", "base64", "A", "v")),
                *([name, self.hex()] for name in ("S", "K", "iv")),
                ["iter", pick(["1", "5", "010", "0x10", "+7"])],
                ["md", pick(["md5", "sha1", "SHA2-512", "sha3-256", "blake2b512"])],
                ["bufsize", pick(["1", "100", "8k"])],
                ["provider", "default"],
            ]
            if self.has_saltlen:
                choices += [["saltlen", pick(["1", "8", "012", "16", "17", "64", "99"])]] * 3
            options.append(pick(choices + [["pbkdf2"]] * 3))
        options.append([pick(CIPHERS)])
        self.random.shuffle(options)
        return options

    def line(self) -> Line:
        options = self.options()
        line = Line(base64=any(option[0] in ("a", "base64") for option in options))
        for name, *value in options:
            word = self.random.choice(["-", "-", "--"]) + name
            line.words += [f"{word}={value[0]}"] if value and self.often(0.3) else [word, *value]
        sources = [option[1] for option in options if option[0] == "pass"]
        if sources[-1:] == ["stdin"] and not any(each[0] in ("k", "kfile") for each in options):
            line.stdin = self.random.choice(PASSPHRASES).encode() + b"\n"
        before = self.random.choice([b"", b"first\n"])
        Path("described").write_bytes(before + self.saved_passphrase())
        line.skipped = len(before)
        return line

    def mangled(self, data: bytes, base64: bool) -> bytes:
        at = self.random.randrange(len(data) + 1)
        forms = [data[:at], data + b"\n", b"\n" + data, data + data]
        if base64:
            forms += [
                data.replace(b"\n", b"\r\n"),
                data.replace(b"\n", b""),
                data.replace(b"\n", b" "),
                data.replace(b"=", b""),
                data.rstrip(),
                data[:at] + self.random.choice([b"-", b"=", b"\0", b"\n\n", b"\t"]) + data[at:],
                b"\xef\xbb\xbf" + data,
                b"-----BEGIN DATA-----\n" + data + b"-----END DATA-----\n",
            ]
        return self.random.choice(forms)


def run(
    generator: Generator, tool: str, line: Line, flag: str, data: bytes
) -> subprocess.CompletedProcess[bytes]:
    command = [tool, "enc", flag, *line.words]
    if tool != "gpucrypt":
        # OpenSSL 4.0 writes the report of -v to standard output, in among the data.
        command = [word for word in command if word not in ("-v", "--v")]
    if generator.often(0.5):
        Path("input").write_bytes(data)
        command, data = [*command, "-in", "input"], b""
    os.lseek(generator.descriptor, line.skipped, os.SEEK_SET)
    return subprocess.run(
        command,
        input=line.stdin + data,
        capture_output=True,
        pass_fds=[generator.descriptor],
        env={**os.environ, "PHRASE": "from the environment"},
        check=False,
    )


def compare(generator: Generator, openssl: str, line: Line) -> str | None:
    """Returns what differs, an empty text if nothing does, or None if openssl refuses the line."""
    plain = generator.random.randbytes(generator.random.choice(SIZES))
    theirs = run(generator, openssl, line, "-e", plain)
    if theirs.returncode != 0:
        return None
    opened = run(generator, "gpucrypt", line, "-d", theirs.stdout)
    if opened.returncode != 0 or opened.stdout != plain:
        return f"gpucrypt misreads what openssl wrote: {opened.stderr!r}"
    ours = run(generator, "gpucrypt", line, "-e", plain)
    if ours.returncode != 0 or len(ours.stdout) != len(theirs.stdout):
        return f"gpucrypt writes another length: {ours.stderr!r}"

    def by_openssl(data: bytes) -> bytes:
        return run(generator, openssl, line, "-d", data).stdout

    # Under some options OpenSSL cannot read what it wrote itself.
    misread = ours.stdout != theirs.stdout and by_openssl(ours.stdout) != plain
    if misread and by_openssl(theirs.stdout) == plain:
        return "openssl misreads what gpucrypt wrote"

    mangled = generator.mangled(theirs.stdout, line.base64)
    opened = run(generator, "gpucrypt", line, "-d", mangled)
    if opened.returncode not in (0, 1):
        return f"status {opened.returncode} for {mangled[:80]!r}"
    is_plaintext = plain.startswith(opened.stdout)
    if opened.returncode == 0 and not is_plaintext and opened.stdout != by_openssl(mangled):
        return f"other bytes than openssl's for {mangled[:80]!r}"
    return ""


def main(openssl: str, lines: str = "100", seed: str = "1") -> int:
    usage = subprocess.run([openssl, "enc", "-help"], capture_output=True, text=True, check=False)
    descriptor = os.open("described", os.O_RDONLY | os.O_CREAT, 0o600)
    generator = Generator(int(seed), "-saltlen" in usage.stdout + usage.stderr, descriptor)
    results = []
    for _ in range(int(lines)):
        line = generator.line()
        results.append(compare(generator, openssl, line))
        if results[-1]:
            print(line.words, results[-1], sep="\n  ")
    print(f"{results.count('')} lines agree, and openssl refuses {results.count(None)}")
    return 1 if any(results) or results.count("") < 0.8 * len(results) else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
