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
  field identity >key
  field passphrase >phrase
  [[ ! -s key ]] || keys+=(-i key)
  [[ ! -s phrase ]] || keys+=(--passphrase-file phrase)
  local source
  # A file is read at any offset, and a pipe in order.
  for source in file pipe; do
    if [[ $source == file ]]; then exec <file; else exec < <(cat file); fi
    if [[ $(field expect) == success ]]; then
      gpucrypt open "${keys[@]}" >released
    else
      refuses "${message_for[$(field expect)]}" gpucrypt open "${keys[@]}" >released
    fi
    case $(field expect) in
      success | payload*) test "$(sha256sum <released)" = "$(field payload)  -" ;;
      *) test ! -s released ;;
    esac
  done
}

for vector in "$kit"/*; do
  if [[ $(field identity) == *-PQ-* ]] && ! has_ml_kem; then
    skip "${vector##*/}" "post-quantum keys need OpenSSL 3.5"
  else
    check "${vector##*/}" behaves
  fi
done

finish
