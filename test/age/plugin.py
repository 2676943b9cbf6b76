"""Usage: plugin.py recipient|identity BEHAVIOUR [NAME], or as age-plugin-test

An age plugin that protects nothing. Its keys hold a word that says how it is to behave.
"""

import base64
import os
import signal
import sys
import time
from pathlib import Path

ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
GENERATOR = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)

Stanza = tuple[list[str], bytes]


def to_bech32(prefix: str, word: str) -> str:
    bits = "".join(f"{byte:08b}" for byte in word.encode())
    digits = [int(bits[at : at + 5].ljust(5, "0"), 2) for at in range(0, len(bits), 5)]
    state = 1
    expanded = [ord(c) >> 5 for c in prefix] + [0] + [ord(c) & 31 for c in prefix]
    for digit in expanded + digits + [0] * 6:
        overflow, state = state >> 25, (state & 0x1FFFFFF) << 5 ^ digit
        for bit, term in enumerate(GENERATOR):
            state ^= term * (overflow >> bit & 1)
    digits += [(state ^ 1) >> shift & 31 for shift in range(25, -1, -5)]
    return prefix + "1" + "".join(ALPHABET[digit] for digit in digits)


def word_in(key: str) -> str:
    bits = "".join(f"{ALPHABET.index(c):05b}" for c in key.lower().rpartition("1")[2][:-6])
    return bytes(int(bits[at : at + 8], 2) for at in range(0, len(bits) - 7, 8)).decode()


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode().rstrip("=")


def receive() -> Stanza:
    words = input().split()[1:]
    text = line = input()
    while len(line) == 64:
        line = input()
        text += line
    return words, base64.b64decode(text + "==")


def send(words: str, body: bytes = b"") -> None:
    text = encode(body)
    lines = [text[at : at + 64] for at in range(0, len(text) + 1, 64)]
    print("-> " + words, *lines, sep="\n", flush=True)


def ask(words: str, body: bytes = b"") -> Stanza:
    send(words, body)
    return receive()


def is_allowed() -> bool:
    ask("msg", b"Touch the token\x1b[2J")
    return (
        ask("request-secret", b"PIN") == (["ok"], b"1234")
        and ask("request-public", b"Name") == (["ok"], b"zoe")
        and ask(f"confirm {encode(b'Go on')} {encode(b'Stop')}", b"Sure")[0] == ["ok", "yes"]
    )


def misbehave(behaviour: str) -> None:
    if behaviour == "error":
        ask("error internal", b"no token")
    elif behaviour == "dies":
        sys.exit(1)
    elif behaviour == "babbles":
        print("Usage: age-plugin-test", flush=True)
    elif behaviour == "hangs":
        Path("plugin.pid").write_text(str(os.getpid()))
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)
    while behaviour == "floods":
        ask("unheard-of", bytes(30000))


def serve(state_machine: str) -> None:
    given = list(iter(receive, (["done"], b"")))
    behaviour = next(word_in(words[1]) for words, _ in given if words[0].startswith("add-"))
    misbehave(behaviour)
    assert ask("unheard-of")[0] == ["unsupported"]
    index = 1 if behaviour == "confused" else 0
    for words, body in given:
        if words[0] == "wrap-file-key":
            if behaviour in ("postquantum", "labelled"):
                ask(f"labels {behaviour}")
            ask(f"recipient-stanza {index} test argument", body[::-1] * 4)
        elif words[:3] == ["recipient-stanza", "0", "test"] and state_machine == "identity-v1":
            if behaviour == "asks" and not is_allowed():
                ask("error identity 0", b"not allowed")
            ask(f"file-key {index}", body[:16][::-1])
    send("done")


if __name__ == "__main__":
    if sys.argv[1] == "recipient":
        print(to_bech32("age1" + (sys.argv[3:] or ["test"])[0], sys.argv[2]))
    elif sys.argv[1] == "identity":
        print(to_bech32("age-plugin-test-", sys.argv[2]).upper())
    else:
        serve(sys.argv[1].removeprefix("--age-plugin="))
