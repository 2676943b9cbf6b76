# shellcheck shell=bash
# What the tests of the command share.
# shellcheck source=test/support/tap.sh
. "$GPUCRYPT_SOURCE/test/support/tap.sh"

PATH=$GPUCRYPT_BUILD:$PATH
export GPUCRYPT_DEVICE=$GPUCRYPT_TEST_DEVICE

# data SIZE: prints that many bytes, the same on every run, and others for another size.
data() {
  head -c "$1" /dev/zero | "$OPENSSL" enc -aes-128-ctr -pbkdf2 -iter 1 -nosalt -k "$1"
}

# refuses PATTERN COMMAND...: the command fails, and its message, which is left in the file
# `message`, matches the pattern.
refuses() {
  fails "${@:2}" 2>message
  cat message >&2
  grep -qE -- "$1" message
}

# on_terminal ANSWERS COMMAND...: prints what the command shows on a terminal. At each prompt it
# types the next line of ANSWERS, or the last one again.
on_terminal() {
  python3 - "$@" <<'END'
import os, pty, sys, time
answers = os.fsencode(sys.argv[1]).split(b"\n")
child, terminal = pty.fork()
if child == 0:
    os.execvp(sys.argv[2], sys.argv[2:])
try:
    while shown := os.read(terminal, 4096):
        os.write(1, shown)
        if shown.endswith(b": "):
            time.sleep(0.2)  # a program may drop what is typed before it turns the echo off
            os.write(terminal, answers[0] + b"\n")
            answers = answers[1:] or answers
except OSError:
    pass
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
END
}

# wait_for COMMAND...: until it succeeds, for half a minute at most.
wait_for() {
  local tries=0
  until "$@"; do
    ((++tries < 600))
    sleep 0.05
  done
}

# has_written PROCESS BYTES: whether it has a file of that size open. That may have no name yet.
has_written() {
  [[ -n $(find -L "/proc/$1/fd" -maxdepth 1 -type f -size "+$2c" 2>/dev/null) ]]
}
