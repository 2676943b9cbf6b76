#!/usr/bin/env bash
# gpucrypt sum against b3sum and coreutils.
# shellcheck disable=SC2317  # check calls the functions.
# shellcheck source=test/cli/common.sh
. "$GPUCRYPT_SOURCE/test/cli/common.sh"

mkdir odd sized many
for name in 'two  spaces ' ' lead' '*star' $'new\nline' 'back\slash' $'tab\there' 'a) = b' \
  'héllo 世界' '[a,b]' '{}' '%%' '++' -c info '#hash' $'\\n\n\\'; do
  echo "$name" >"odd/$name"
done
for size in 0 1 63 64 1024 1025 65536 $((2 ** 20)) $((2 ** 23 + 1)); do
  data "$size" >"sized/$size"
done
data 600000 >whole
split -b 2000 whole many/
echo one >one
echo two >two

escapes_verdicts() {
  [[ $(sha256sum 'odd/back\slash' | sha256sum -c) == \\* ]]
}

# agree PEER HASH ARGUMENT...: the same output and status.
agree() {
  local peer=$1 hash=$2 ours=0 theirs=0
  shift 2
  "$peer" "$@" >theirs || theirs=$?
  gpucrypt sum -a "$hash" "$@" >ours || ours=$?
  # Later coreutils escape more names in their verdicts than 9.1, which we follow.
  if [[ $peer != b3sum && $1 =~ ^(-c|--check)$ ]] && escapes_verdicts; then
    sed -i '/[\\\r]/d' ours theirs
  fi
  diff -a ours theirs
  ((ours == theirs))
}

prints() {
  agree "$@" sized/* many/* one one /proc/version
  agree "$@" one absent odd two
  cmp <(gpucrypt sum -a "$2" <whole) <("$1" <whole)
  cmp <(gpucrypt sum -a "$2" one - two < <(cat whole)) <("$1" one - two <whole)
  cd odd
  cmp <(gpucrypt sum -a "$2" info '[a,b]' -- *) <("$1" info '[a,b]' -- *)
}

checks() {
  "$1" odd/* sized/* >list
  agree "$@" --check list
  agree "$@" --check --quiet list
  cp one changed && cp one gone
  "$1" one changed gone two >list
  echo more >>changed && rm gone
  agree "$@" --check list
  agree "$@" -c --quiet list absent
  { "$1" one && echo nonsense; } >list
  agree "$@" -c list
}

for hash in sha256 sha1 sha512; do check "prints as ${hash}sum does" prints ${hash}sum $hash; done
check "checks as sha256sum does" checks sha256sum sha256

coreutils_options() {
  local option
  echo text >$'carriage\rreturn' && echo text >$'latin\xe9'
  for option in --tag --binary --zero --text; do
    agree sha256sum sha256 "$option" odd/* carriage* latin*
  done
  sha256sum --tag odd/* carriage* latin* >tagged
  sha256sum --binary one >>tagged
  agree sha256sum sha256 -c tagged
  cp one gone && sha256sum one gone >list && rm gone && echo nonsense >>list
  for option in --status --strict --ignore-missing --warn; do agree sha256sum sha256 -c "$option" list; done
  agree sha256sum sha256 -c --strict --ignore-missing list
}
check "takes the options of sha256sum" coreutils_options

b3sum_options() {
  echo text >$'latin\xe9\xff and \xf0\x9f\x98'
  agree b3sum blake3 latin*
  agree b3sum blake3 --no-names one two
  agree b3sum blake3 --length 100 one whole
  gpucrypt sum -c --length 100 ours
  cmp <(gpucrypt sum one) <(b3sum one)
  agree b3sum blake3 --no-mmap --num-threads 1 sized/*
  agree b3sum blake3 --num-threads 0 --length 0 one
  agree b3sum blake3 --raw --length 100000 whole
  cmp <(gpucrypt sum --raw --seek 1000 -l 77 one) <(b3sum --raw -l 1077 one | tail -c 77)
  fails gpucrypt sum --raw one two
}

# keyed_modes ROUTE
keyed_modes() {
  local files=(sized/* whole) ours=(gpucrypt sum --route "$1" --stats "keyed-$1")
  data 32 >key
  cmp <("${ours[@]}" --keyed "${files[@]}" <key) <(b3sum --keyed "${files[@]}" <key)
  cmp <("${ours[@]}" --derive-key 'a context' -l 99 "${files[@]}") \
    <(b3sum --derive-key 'a context' -l 99 "${files[@]}")
  (($(stats_field "keyed-$1" "$1_bytes") >= 2 * $(cat "${files[@]}" | wc -c)))
  cmp <(gpucrypt sum --derive-key '' < <(cat whole)) <(b3sum --derive-key '' <whole)
  b3sum --keyed one two <key >list
  gpucrypt sum --keyed -c list <key
  fails gpucrypt sum -c list
  sha256sum --tag one >list
  fails gpucrypt sum --keyed -c list <key
}
if command -v b3sum >/dev/null; then
  check "prints as b3sum does" prints b3sum blake3
  check "checks as b3sum does" checks b3sum blake3
  check "takes the options of b3sum" b3sum_options
  for route in cpu gpu; do check "keyed hashing and key derivation on the $route" keyed_modes $route; done
else
  skip "agrees with b3sum" "b3sum is not installed"
fi

saved_lists() {
  local first second expected=$'one: OK\ntwo: OK'
  first=$(gpucrypt sum --no-names one) && second=$(gpucrypt sum --no-names two)
  printf '\xef\xbb\xbf# A comment\r\n\r\n%s  one\r\n \r\n  %s *two' "${first^^}" "$second" >list
  [[ $(gpucrypt sum -c list) == "$expected" ]]
  printf '%s\tone\n%s two  \r\n' "$first" "$second" >list
  [[ $(gpucrypt sum -c <list) == "$expected" ]]
  printf '# A comment\r%s  one\r\r%s  two\r' "$first" "$second" >list
  [[ $(gpucrypt sum -c list) == "$expected" ]]
  echo text >'世界 😀'
  gpucrypt sum one '世界 😀' | iconv -f UTF-8 -t UTF-16 >list
  [[ $(gpucrypt sum -c list) == $'one: OK\n世界 😀: OK' ]]
  "$OPENSSL" dgst -sha3-256 one two | sed 's/$/\r/' >list
  [[ $(gpucrypt sum -c list) == "$expected" ]]
  echo text >$'return\r'
  gpucrypt sum return* | gpucrypt sum -c
}
check "reads lists as people save them" saved_lists

like_dgst() {
  local files=(one two sized/$((2 ** 23 + 1)))
  cmp <(gpucrypt sum -b -a "$1" "${@:3}" "${files[@]}") \
    <("$OPENSSL" dgst -r "-$1" ${2:+-xoflen "$2"} "${files[@]}")
  gpucrypt sum --tag -a "$1" "${@:3}" --route gpu --stats "$1.json" one two >list
  gpucrypt sum -c -a "$1" "${@:3}" list
}

other_hashes() {
  local hash
  for hash in sha512-224 sha512-256 sha3-224; do like_dgst "$hash"; done
  like_dgst shake128 32
  like_dgst shake256 64
  for hash in sha512-224 sha512-256 sha3-224 shake128 shake256; do
    (($(stats_field "$hash.json" algorithms "$hash" gpu_bytes) > 0))
  done
  like_dgst shake128 16 -l 16
  like_dgst shake256 1000 -l 1000
}
check "agrees with openssl dgst on hashes that coreutils lacks" other_hashes

mixed_list() {
  local hash hashes=(sha256 md5 sha512 blake2b sha1 sm3 sha224 sha384)
  for hash in "${hashes[@]}"; do
    cp one "of-$hash"
    cksum -a "$hash" "of-$hash" two
    cmp <(gpucrypt sum -a "$hash" --tag one whole) <(cksum -a "$hash" one whole) >&2
  done >SUMS
  diff <(gpucrypt sum -c SUMS) <(cksum -c SUMS)
  for hash in "${hashes[@]}"; do
    cp two "of-$hash"
    fails gpucrypt sum -c --quiet SUMS >verdicts
    [[ $(<verdicts) == "of-$hash: FAILED" ]]
    fails gpucrypt sum -a sha256 -c SUMS
    cp one "of-$hash"
  done
  { sha256sum one && sha512sum two && md5sum one; } >SHA256SUMS
  [[ $(gpucrypt sum -c SHA256SUMS) == $'one: OK\ntwo: OK\none: OK' ]]
  { sha256sum --tag one && sha256sum --tag two | sed s/SHA256/MD6/; } >list
  refuses 'list: 2: .* has the hash "MD6"' gpucrypt sum -c list
}
if cksum -a sm3 one >/dev/null 2>&1; then
  check "each line of a list has its own hash" mixed_list
else
  skip "each line of a list has its own hash" "needs coreutils 9"
fi

list_names() {
  local pair
  mkdir -p lists.md5
  for pair in sha256:{SHA256SUMS,sha256sum.txt,a.iso.sha256,SHASUMS256.txt,tool_1.0_SHA256SUMS} \
    sha256:{SHA256,CHECKSUM.SHA256,sha256-checksums.txt} sha3-256:SHA3-256SUMS sm3:SM3SUMS \
    md5:MD5SUMS sha512:a.sha512sum blake2b:B2SUMS blake3:{B3SUMS,a.sha256.b3,sha256-test,sums}; do
    gpucrypt sum -a "${pair%:*}" one >"lists.md5/${pair#*:}"
    gpucrypt sum -c "lists.md5/${pair#*:}"
  done
  cp one copy
  gpucrypt sum one copy >SHA256SUMS
  gpucrypt sum -a blake3 -c SHA256SUMS
  [[ $(gpucrypt sum -c SHA256SUMS 2>said) == $'one: OK\ncopy: OK' ]]
  grep -c "its digests are BLAKE3's" said | grep -x 1
  fails gpucrypt sum -a sha256 -c SHA256SUMS
  echo >>copy
  fails gpucrypt sum -c SHA256SUMS
}
check "a list's name gives its hash" list_names

other_forms() {
  local digest
  digest=$("$OPENSSL" dgst -sha256 -binary one | base64)
  printf 'SHA256 (one) = %s\n%s  one\n' "$digest" "$digest" >list
  [[ $(gpucrypt sum -c --strict list) == $'one: OK\none: OK' ]]
  (cd odd && sha256sum -- info ' lead' '*star' | sed 's/  / /' >../list && sha256sum -c ../list >../theirs)
  (cd odd && gpucrypt sum -a sha256 -c ../list) | cmp - theirs
  gpucrypt sum --tag -l 64 one | gpucrypt sum -c
  gpucrypt sum --tag -l 1 one | fails gpucrypt sum -c
}
check "digests in Base64, names after one blank, and lengths of a line's own" other_forms

short_blake2b() {
  b2sum --tag -l 256 one >list
  b2sum -l 128 two >B2SUMS
  if [[ $("$OPENSSL" version) != "OpenSSL 3."[01].* ]]; then
    [[ $(gpucrypt sum -c list B2SUMS) == $'one: OK\ntwo: OK' ]]
  else
    refuses 'has the hash "BLAKE2b-256"' gpucrypt sum -c list
  fi
}
check "a short BLAKE2b is checked or, before OpenSSL 3.2, named" short_blake2b

every_hash() {
  local hash
  for hash in $(gpucrypt info --json | jq -r '.algorithms[] | select(.kind == "hash") | .name'); do
    gpucrypt sum -a "$hash" --tag one whole | gpucrypt sum -c
    "$OPENSSL" dgst "-$hash" one >list 2>/dev/null || continue
    gpucrypt sum -c list
  done
}
check "every hash of the library's table" every_hash

many_groups() {
  local i
  mkdir large
  for i in {1..20}; do truncate -s $((7000000 + i)) "large/$i"; done
  agree sha1sum sha1 large/* sized/* large/1
}
check "more files than one batch holds" many_groups

batched() {
  gpucrypt sum -a sha256 --route gpu --stats stats many/* | sha256sum -c --quiet
  (($(stats_field stats algorithms sha256 gpu_bytes) == 600000))
  (($(stats_field stats launches) < 30))
}
check "many files reach the device as batches" batched

large_file() {
  local file=sized/$((2 ** 23 + 1))
  cmp <(gpucrypt sum --route gpu --stats large.json "$file") <(b3sum "$file")
  (($(stats_field large.json gpu_bytes) == 2 ** 23 + 1))
  data $((2 ** 23 + 70000)) >long
  cmp <({ head -c 777 >/dev/null && gpucrypt sum; } <long) <(tail -c +778 long | b3sum)
}
check "a large file reaches the device, and is read from where its reader stands" large_file

bad_input() {
  sha256sum one >list
  refuses "-a sha256" gpucrypt sum -c list
  refuses "no properly formatted" gpucrypt sum -c whole
  refuses "no properly formatted" gpucrypt sum -c /dev/null
  refuses "longer than" gpucrypt sum -c /dev/zero
  refuses "unknown algorithm 'md6'" gpucrypt sum -a md6 one
  refuses "not a hash" gpucrypt sum -a aes-256-ctr one
  refuses "only BLAKE3" gpucrypt sum -a sha256 -l 8 one
  refuses "--length is from" gpucrypt sum -l 1G one
  refuses "exactly 32 raw bytes .* not 4" gpucrypt sum --keyed one <two
  refuses "not both" gpucrypt sum --keyed <two
  refuses "are for BLAKE3" gpucrypt sum -a sha256 --derive-key context one
  refuses "exclude each other" gpucrypt sum --keyed --derive-key context one
  fails gpucrypt sum one >/dev/full
}
check "bad input is named" bad_input

finish
