#!/usr/bin/env bash
# The age project's own test vectors (https://age-encryption.org/testkit), through `gpucrypt open`.
# shellcheck source=test/age/support.sh
. "$GPUCRYPT_SOURCE/test/age/support.sh"

kit=${GPUCRYPT_TEST_VECTORS-}/age
if [[ -z ${GPUCRYPT_TEST_VECTORS-} || ! -d $kit ]]; then
  skip "the test kit" "GPUCRYPT_TEST_VECTORS names no folder with age/ in it"
  finish
fi

# A vector is "name: value" lines, an empty line, and a file.
field() { sed -n "/^$/q; s/^$1: //p" "$vector"; }

declare -A message_for=(
  ["no match"]="no identity matches|wrong passphrase|needs an identity|needs a passphrase"
  ["HMAC failure"]="header was altered"
  ["header failure"]="malformed|not an age file|unsupported age version|over the limit|in its header"
  ["payload failure"]="chunk"
  ["armor failure"]="bad armor|not an age file|is armored|line is longer"
)

behaves() {
  sed '1,/^$/d' "$vector" >file
  if [[ $(field compressed) == zlib ]]; then
    python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(open("file", "rb").read()))' >large
    mv large file
  fi
  local keys=()
  field identity | sed /-PQ-/d >key
  field passphrase >phrase
  [[ ! -s key ]] || keys+=(-i key)
  [[ ! -s phrase ]] || keys+=(--passphrase-file phrase)
  if [[ $(field expect) == success ]]; then
    gpucrypt open "${keys[@]}" file >released
  else
    refuses "${message_for[$(field expect)]}" gpucrypt open "${keys[@]}" file >released
  fi
  case $(field expect) in
    success | payload*) test "$(sha256sum <released)" = "$(field payload)  -" ;;
    *) test ! -s released ;;
  esac
}

for vector in "$kit"/*; do
  # Post-quantum identities are not supported.
  [[ $(field identity) == *-PQ-* ]] || check "${vector##*/}" behaves
done

finish
