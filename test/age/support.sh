# shellcheck shell=bash
# What the tests of keygen, seal and open share.
# shellcheck source=test/support/tap.sh
. "$GPUCRYPT_SOURCE/test/support/tap.sh"

PATH=$GPUCRYPT_BUILD:$PATH
export GPUCRYPT_DEVICE=$GPUCRYPT_TEST_DEVICE

# data SIZE: prints that many bytes, the same each time.
data() {
  head -c "$1" /dev/zero | "$OPENSSL" enc -aes-128-ctr -K "$(printf %032d 1)" -iv "$(printf %032d 2)"
}

# refuses PATTERN ARGUMENT...: gpucrypt fails, and its message matches the pattern.
refuses() {
  fails gpucrypt "${@:2}" 2>message
  cat message >&2
  grep -qE -- "$1" message
}

# check_with_age NAME COMMAND...
check_with_age() {
  if command -v age >/dev/null; then check "$@"; else skip "$1" "age is not installed"; fi
}

for name in alice bob carol; do
  gpucrypt keygen -o "$name.key" 2>/dev/null && gpucrypt keygen -y "$name.key" >"$name.pub" || exit 1
done
