#!/usr/bin/env bash
# STATS_INTERVAL in a program that goes on running.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

need_programs "Python's hashlib" "$(python3 -Sc 'import _hashlib, sys
print(getattr(_hashlib, "__file__", sys.executable))')"

export GPUCRYPT_DIGESTS=ALL

cat >host.py <<'END'
import hashlib, json, os, time

def work():
    hashlib.sha256(b"12345").digest()

def threads():
    return len(os.listdir("/proc/self/task"))

def await_lines(count, path=os.environ["GPUCRYPT_STATS"]):
    """This process's lines that have its work in them, once there are so many."""
    for _ in range(6000):
        whole_lines = open(path).read().split("\n")[:-1] if os.path.exists(path) else []
        lines = map(json.loads, whole_lines)
        lines = [line for line in lines if line["pid"] == os.getpid() and line["cpu_bytes"]]
        if len(lines) >= count:
            return lines
        time.sleep(0.01)
    raise TimeoutError
END

# host [NAME=VALUE...]: runs the program on standard input.
host() {
  { cat host.py - && echo; } >program.py
  ours "$@" python3 -S program.py 2>said || { cat said && false; }
}

reports_while_it_runs() {
  configure 'STATS_INTERVAL = 0.02'
  host <<'END'
work()
lines = await_lines(3)
assert lines[0]["time"] < lines[1]["time"] < lines[2]["time"] <= time.time()
assert lines[2]["algorithms"]["sha256"]["cpu_bytes"] == 5
os.rename("stats", "rotated")
await_lines(1)
work()
END
  is_silent
  holds 'last.algorithms.sha256.cpu_bytes == 10'
}

goes_on_in_a_daemon() {
  # The pipe stays open until the daemon has ended.
  host GPUCRYPT_STATS_INTERVAL=0.02 <<'END' | grep -x reported
work()
for _ in range(2):
    if os.fork() != 0:
        os._exit(0)
os.closerange(3, 100)
os.chdir("/")
assert threads() == 1
work()
assert await_lines(2)[-1]["cpu_bytes"] == 5
print("reported")
END
}

has_no_thread() {
  host "$@" <<<'work(); assert threads() == 1'
}

does_not_hold_up_exit() {
  host GPUCRYPT_STATS_INTERVAL=86400 <<<'work(); assert threads() == 2'
  holds 'length == 1'
}

warns_once() {
  host GPUCRYPT_STATS_INTERVAL=0.01 GPUCRYPT_STATS=no/such/folder <<<'time.sleep(0.1)'
  says 'STATS file "no/such/folder"'
  test "$(wc -l <said)" = 1
}

refuses_bad_values() {
  for value in -1 0.001 86401 soon on nan 5s; do
    refuses 'STATS_INTERVAL: it accepts off, or seconds' \
      ours GPUCRYPT_STATS_INTERVAL="$value" "$OPENSSL" enc "${ctr[@]}" -in plain
  done
}

check_both "lines come while it runs, and the file may be rotated" reports_while_it_runs
check_provider "a daemon reports from its first operation" goes_on_in_a_daemon
check_provider "no thread unless it is set" has_no_thread
check_provider "no thread when it is 0" has_no_thread GPUCRYPT_STATS_INTERVAL=0
check_provider "no thread without STATS" has_no_thread GPUCRYPT_STATS_INTERVAL=1 GPUCRYPT_STATS=
check_provider "a long interval does not hold up exit" does_not_hold_up_exit
check_provider "warns once of a file that it cannot write" warns_once
check_provider "refuses bad values" refuses_bad_values
finish
