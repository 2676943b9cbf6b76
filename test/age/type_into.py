"""Usage: type_into.py STEP... -- COMMAND...

Runs a command on a pseudo-terminal, prints the screen, and exits as the command does. Each step is
a text to type or paste. "?TEXT" is typed once a prompt shows.
"""

import contextlib
import os
import pty
import select
import sys
import time

DEADLINE = 60  # seconds, which only a command that hangs takes
# A command that would print too early gets the time to. Waiting less can only hide that fault.
PAUSE = 0.3


def show(terminal: int, seconds: float) -> bytes:
    """Copies the screen's next output, if any comes in time. Raises OSError at its end."""
    if not select.select([terminal], [], [], seconds)[0]:
        return b""
    shown = os.read(terminal, 65536)
    if not shown:
        raise OSError("the terminal was closed")
    os.write(1, shown)
    return shown


def await_output(terminal: int) -> bytes:
    return show(terminal, DEADLINE) or sys.exit("the command still waits for input")


def type_text(terminal: int, text: bytes) -> None:
    # The echo has to be read for more to fit. That of the last line may come with a prompt.
    for line in text.splitlines(keepends=True):
        show(terminal, 0)
        os.write(terminal, line)


def main() -> int:
    split = sys.argv.index("--")
    child, terminal = pty.fork()
    if child == 0:
        os.execvp(sys.argv[split + 1], sys.argv[split + 1 :])
    with contextlib.suppress(OSError):
        for step in map(os.fsencode, sys.argv[1:split]):
            while step.startswith(b"?") and not await_output(terminal).endswith(b": "):
                pass
            time.sleep(PAUSE)
            type_text(terminal, step.removeprefix(b"?"))
        while True:
            await_output(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


if __name__ == "__main__":
    sys.exit(main())
