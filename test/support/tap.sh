# shellcheck shell=bash
# Sourced by every test script:
#
#   . "$GPUCRYPT_SOURCE/test/support/tap.sh"
#   check "what must hold" some_command its arguments
#   finish
#
# test/run sets GPUCRYPT_SOURCE, GPUCRYPT_BUILD, GPUCRYPT_TEST_DEVICE, OPENSSL, OPENSSL_ENGINES,
# OPENSSL_MODULES and, where there are outside test sets, GPUCRYPT_TEST_VECTORS.
# The script starts in $scratch, an empty folder that is removed at its end.

set -u -o pipefail

tap_count=0
tap_failures=0
tap_folder=$(mktemp -d)
scratch=$tap_folder/scratch
mkdir "$scratch" && cd "$scratch" || exit 1

tap_clean_up() {
  jobs -p | xargs -r kill 2>/dev/null
  rm -rf "$tap_folder"
}
trap tap_clean_up EXIT

# check NAME COMMAND...: passes if the command succeeds. It runs in a subshell under `set -e`, so
# every line of a function counts; use `fails` there, since `set -e` ignores `! command`. Its
# output is shown only on failure.
check() {
  local name=$1 status
  shift
  tap_count=$((tap_count + 1))
  (
    set -eE
    trap 'echo "failed: $BASH_COMMAND" >&2' ERR
    trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT
    "$@"
  ) >"$tap_folder/output" 2>&1 </dev/null
  status=$?
  if ((status == 0)); then
    echo "ok $tap_count - $name"
  else
    tap_failures=$((tap_failures + 1))
    echo "not ok $tap_count - $name"
    tail -n 40 "$tap_folder/output" | awk '{ print "# " $0 }'
  fi
}

# skip NAME WHY
skip() {
  tap_count=$((tap_count + 1))
  echo "ok $tap_count - $1 # SKIP $2"
}

# fails COMMAND...: succeeds if the command runs and reports an error. A crash is not that.
fails() {
  local status=0
  "$@" || status=$?
  ((status > 0 && status < 126))
}

# has_engine: whether this build has the ENGINE, which OpenSSL 4 does not.
has_engine() {
  grep -q '^#define HAVE_ENGINE' "$GPUCRYPT_BUILD/config.h"
}

# stats_field FILE KEY...: prints a field of a GPUCRYPT_STATS file, as in
# `stats_field stats algorithms aes-256-ctr gpu_bytes`. Numbers are summed over the file's
# processes, and a missing one is 0; for text, the last process counts.
stats_field() {
  jq --slurp --raw-output \
    'map(getpath($ARGS.positional) | values)
     | if all(type == "number") then add // 0 else last end' --args "${@:2}" <"$1"
}

# finish: prints the plan and ends the script. A script that never gets here has failed.
finish() {
  echo "1..$tap_count"
  exit $((tap_failures > 0))
}
