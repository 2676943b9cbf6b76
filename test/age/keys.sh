#!/usr/bin/env bash
# keygen, and files of keys as people save them.
# shellcheck source=test/age/support.sh
. "$GPUCRYPT_SOURCE/test/age/support.sh"

new_key() {
  gpucrypt keygen -o new.key 2>message
  test "$(stat -c %a new.key)" = 600
  test "$(<message)" = "Public key: $(gpucrypt keygen -y new.key)"
  grep -x "# public key: $(gpucrypt keygen -y <new.key)" new.key
  grep -xE 'AGE-SECRET-KEY-1[0-9A-Z]{58}' new.key
  fails cmp alice.pub bob.pub
  cp new.key before
  refuses "exists" gpucrypt keygen -o new.key
  cmp new.key before
}
check "a new key is private, and replaces nothing" new_key

# The specification's example: 32 bytes of 0x42.
identity=AGE-SECRET-KEY-1GFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPQ4EGAEX
recipient=age1zvkyg2lqzraa2lnjvqej32nkuu0ues2s82hzrye869xeexvn73equnujwj
check "a known identity has its known recipient" \
  test "$(gpucrypt keygen -y <<<$identity)" = $recipient

# saved_with FILTER...
saved_with() {
  cat alice.key bob.key | "$@" >saved.key
  gpucrypt keygen -y saved.key | cmp - <(cat alice.pub bob.pub)
  cat alice.pub bob.pub | "$@" >saved.pub
  echo text | gpucrypt seal -R saved.pub >sealed
  test "$(gpucrypt open -i alice.key sealed) $(gpucrypt open -i bob.key sealed)" = "text text"
}
marked() { printf '\xef\xbb\xbf' && cat; }
in_utf16() { marked | iconv -f UTF-8 -t "UTF-16$1"; }
check "CRLF" saved_with sed 's/$/\r/'
check "CR" saved_with tr '\n' '\r'
check "no final newline" saved_with head -c -1
check "blank lines and spaces" saved_with sed 's/.*/\n \t& \n/'
check "comments" saved_with sed 's/.*/# Zoë\n& # at home/'
check "lower case" saved_with tr '[:upper:]' '[:lower:]'
check "upper case" saved_with tr '[:lower:]' '[:upper:]'
check "a byte order mark" saved_with marked
check "UTF-16LE" saved_with in_utf16 LE
check "UTF-16BE" saved_with in_utf16 BE

bad_recipients() {
  refuses "mistyped" gpucrypt seal -r "${recipient/z/q}"
  refuses "mistyped" gpucrypt seal -r "${recipient/z/Z}"
  refuses "mistyped" gpucrypt seal -r "${recipient%?}"
  refuses "stray character at position 63" gpucrypt seal -r "$recipient"$'\xc2\xa0'
  refuses "stray character at position 1," gpucrypt seal -r $'\xe2\x80\x8b'"$recipient"
  refuses "number 2: found no key" gpucrypt seal -r "$recipient" -r alice.pub
  printf '# list\r\n%s\r\n\r\nnonsense\r\n' "$recipient" >list
  refuses "list: line 4: " gpucrypt seal -R list
  refuses "no key found" gpucrypt seal -R /dev/null
  refuses "low order" gpucrypt seal -r age1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqq5cu47z
}
check "a bad recipient is refused, with its line" bad_recipients

wide_passphrase() {
  printf '\xff\xfep\0\xe2\0\r\0\n\0' >wide
  gpucrypt seal --passphrase-file wide -o sealed alice.pub
  PHRASE=pâ gpucrypt open --passphrase-env PHRASE sealed | cmp - alice.pub
}
check "a passphrase file in UTF-16 gives the passphrase as typed" wide_passphrase

blank_after_passphrase() {
  echo 'secret ' >phrase
  gpucrypt seal --passphrase-file phrase -o sealed alice.pub 2>&1 | grep "space or tab, which counts"
  PHRASE='secret ' gpucrypt open --passphrase-env PHRASE sealed | cmp - alice.pub
}
check "a blank after a passphrase counts, with a warning" blank_after_passphrase

more_after_passphrase() {
  printf 'A\n\x9c\x01\xe7' >phrase
  gpucrypt seal --passphrase-file phrase -o sealed alice.pub 2>&1 | grep "only the first line"
  printf 'A\r\n\r\n' >phrase
  [[ -z $(gpucrypt open --passphrase-file phrase -o opened sealed 2>&1) ]]
  cmp opened alice.pub
}
check "bytes after a passphrase's line give a warning" more_after_passphrase

shared_stream() {
  refuses "not both" gpucrypt seal -R - <alice.pub
  refuses "not both" gpucrypt seal -R /dev/stdin < <(cat alice.pub)
  refuses "not both" gpucrypt seal --passphrase-file /dev/stdin < <(echo secret)
  gpucrypt seal -R /dev/stdin -o sealed bob.pub < <(cat alice.pub)
}
check "reading a key takes nothing from the data" shared_stream

# keeps_secret PATTERN COMMAND...
keeps_secret() {
  refuses "$@"
  fails grep -i GFPYY message
}
no_secret_is_quoted() {
  keeps_secret "found a secret key" gpucrypt seal -r "$identity"
  keeps_secret "mistyped" gpucrypt keygen -y <<<"${identity/Q4/14}"
  keeps_secret "found no key" gpucrypt keygen -y <<<"key=$identity"
  keeps_secret "not the key" gpucrypt open -i "$identity"
  keeps_secret "not the key" gpucrypt open -i "${identity,,}"
  keeps_secret "not the key" gpucrypt open -i $'# created: today\n'"$identity"
  refuses "found a public key" gpucrypt keygen -y alice.pub
}
check "no message quotes a secret key" no_secret_is_quoted

finish
