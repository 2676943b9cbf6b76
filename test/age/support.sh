# shellcheck shell=bash
# What the tests of keygen, seal and open share.
# shellcheck source=test/cli/common.sh
. "$GPUCRYPT_SOURCE/test/cli/common.sh"

# check_with_age NAME COMMAND...
check_with_age() {
  if command -v age >/dev/null; then check "$@"; else skip "$1" "age is not installed"; fi
}

# check_if WHY-NOT CONDITION NAME COMMAND...: skips unless the condition, a line of shell, holds.
check_if() {
  if eval "$2" >/dev/null 2>&1; then check "${@:3}"; else skip "$3" "$1"; fi
}

has_ml_kem() { [[ $("$OPENSSL" list -kem-algorithms) == *ML-KEM-768* ]]; }

for name in alice bob carol; do
  gpucrypt keygen -o "$name.key" 2>/dev/null && gpucrypt keygen -y "$name.key" >"$name.pub" || exit 1
done
