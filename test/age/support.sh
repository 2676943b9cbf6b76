# shellcheck shell=bash
# What the tests of keygen, seal and open share.
# shellcheck source=test/cli/common.sh
. "$GPUCRYPT_SOURCE/test/cli/common.sh"

# check_with_age NAME COMMAND...
check_with_age() {
  if command -v age >/dev/null; then check "$@"; else skip "$1" "age is not installed"; fi
}

for name in alice bob carol; do
  gpucrypt keygen -o "$name.key" 2>/dev/null && gpucrypt keygen -y "$name.key" >"$name.pub" || exit 1
done
