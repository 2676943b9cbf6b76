"""Starts the gpucrypt command that a wheel holds."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "gpucrypt"), ["gpucrypt", *sys.argv[1:]])
