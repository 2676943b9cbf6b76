#!/usr/bin/env bash
# gpucrypt enc against openssl enc.
# shellcheck disable=SC2317  # check calls the functions.
# shellcheck source=test/cli/common.sh
. "$GPUCRYPT_SOURCE/test/cli/common.sh"

providers=(-provider default)
! "$OPENSSL" list -providers -provider legacy >/dev/null 2>&1 || providers+=(-provider legacy)
key=000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f
iv=f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff
data 5003 >small

stock() { "$OPENSSL" enc "${providers[@]}" "$@"; }

# same_bytes FILE OPTION...: for options that leave nothing to chance.
same_bytes() {
  local file=$1
  shift
  stock "$@" -in "$file" -out theirs
  gpucrypt enc "$@" -in "$file" -out ours
  cmp ours theirs
  gpucrypt enc -d "$@" -in theirs | cmp - "$file"
}

# exchanges OPTION...: each reads what the other wrote.
exchanges() {
  gpucrypt enc "$@" -in small | stock -d "$@" | cmp - small
  stock "$@" -in small | gpucrypt enc -d "$@" | cmp - small
}

plugin_options() {
  local options=(-aes-128-ctr -pbkdf2 -k secret)
  gpucrypt enc -engine gpucrypt -propquery '?provider=gpucrypt' "${options[@]}" -in small |
    stock -d "${options[@]}" | cmp - small
}
check "ignores the options that load the plugin" plugin_options

every_cipher() {
  local cipher count=0 options=(-pbkdf2 -iter 1 -S 0123456789abcdef -k secret)
  for cipher in $(gpucrypt info --json | jq -r '.algorithms[] | select(.kind == "cipher") | .name'); do
    [[ $cipher != *-xts* ]] || continue
    echo "$cipher"
    if stock "-$cipher" "${options[@]}" -in small -out theirs 2>/dev/null; then
      GPUCRYPT_ROUTE=gpu same_bytes small "-$cipher" "${options[@]}"
      count=$((count + 1))
    else
      gpucrypt enc "-$cipher" "${options[@]}" -in small | gpucrypt enc -d "-$cipher" "${options[@]}" |
        cmp - small
    fi
  done
  ((count >= 15))
}
check "every cipher gives openssl's bytes" every_cipher

block_edges() {
  local size
  for size in 0 1 15 16 17 $((2 ** 20 - 16)) $((2 ** 20)) $((2 ** 20 + 1)) $((3 * 2 ** 20)) 41000003; do
    data "$size" >plain
    GPUCRYPT_ROUTE=cpu same_bytes plain -aes-256-cbc -K "$key" -iv "$iv"
    GPUCRYPT_ROUTE=cpu same_bytes plain -aes-256-ctr -K "$key" -iv "$iv"
  done
}
check "sizes around the edges of cipher and pipeline blocks" block_edges

on_the_device() {
  data 2500000 >plain
  stock -aes-256-cbc -K "$key" -iv "$iv" -in plain -out theirs
  gpucrypt enc -d -aes-256-cbc -K "$key" -iv "$iv" -in theirs --route gpu --stats stats | cmp - plain
  (($(stats_field stats gpu_bytes) >= 2499000))
}
check "--route gpu puts the work on the device" on_the_device

small_input() {
  data $((2 ** 20)) >plain
  gpucrypt enc -aes-256-ctr -K "$key" -iv "$iv" -in plain -out /dev/null --verbose --stats stats-small
  [[ $(stats_field stats-small device) =~ ^(none|0|)$ ]]
}
check "1 MiB starts no device" small_input

check "PBKDF2 with a random salt" exchanges -aes-256-cbc -pbkdf2 -pass pass:secret
check "another digest and count" exchanges -aes-128-ctr -iter 7 -md sha512 -k secret
check "the old derivation" exchanges -aes-256-cbc -k secret
check "the old derivation with MD5" exchanges -aes256 -salt -md md5 -k secret
check "no salt" same_bytes small -aes-192-ofb -nosalt -k secret
check "an empty passphrase" exchanges -aes-256-cbc -pbkdf2 -pass pass:
check "a passphrase that looks like an option" exchanges -aes-256-cbc -pbkdf2 -k -in
check "a passphrase that looks like a list" exchanges -aes-256-cbc -pbkdf2 -k '[a,b]'
check "a passphrase of two dashes" exchanges -aes-256-cbc -pbkdf2 -k --
check "an IV beside a passphrase" exchanges -aes-256-cbc -pbkdf2 -k secret -iv $iv
check "a short key and IV" same_bytes small -aes-256-cbc -K abc -iv 1
check "a long key" same_bytes small -aes-128-ecb -K $key
check "Base64" same_bytes small -aes-256-cbc -a -K $key -iv $iv
check "Base64 on one line" same_bytes small -aes-256-cbc -base64 -A -K $key -iv $iv
check "Base64 with a salt" exchanges -aes-256-cbc -a -pbkdf2 -k secret

generated_lines() { python3 "$GPUCRYPT_SOURCE/test/cli/enc_compare.py" "$1"; }
check "generated option lines and forms of input" generated_lines "$OPENSSL"
later_openssl=$GPUCRYPT_SOURCE/build/tools/openssl-3.5/bin/openssl
if [[ $("$OPENSSL" enc -help 2>&1) != *-saltlen* ]]; then
  if [[ -x $later_openssl ]]; then
    check "generated lines with -saltlen" generated_lines "$later_openssl"
  else
    skip "generated lines with -saltlen" "needs OpenSSL 3.2 or later"
  fi
fi

every_name() {
  local name count=0 options=(-pbkdf2 -iter 1 -S 01 -k secret -in small)
  for name in $("$OPENSSL" enc -list | grep -oE ' -\S+|^-\S+'); do
    gpucrypt enc "$name" "${options[@]}" -out ours 2>/dev/null || continue
    stock "$name" "${options[@]}" -out theirs 2>/dev/null || continue
    cmp ours theirs
    count=$((count + 1))
  done
  ((count >= 40))
}
check "each of openssl's names is the same cipher, or refused" every_name

long_salt() {
  local options=(-aes-256-ctr -pbkdf2 -k secret -saltlen 32)
  gpucrypt enc "${options[@]}" -in small -out salted 2>&1 | grep -- "counts as 16.*-long-salt"
  (($(wc -c <salted) == 5003 + 8 + 16))
  # Release 1.0.0 wrote this.
  [[ $(gpucrypt enc -d -a -A "${options[@]}" -long-salt <<<"U2FsdGVkX18Cey6KOFwc1JBX61k4g7HgWOcFirnP0fhkZMnMiHOEZugqYho4G6o=") == stored ]]
}
check "a salt is cut as openssl cuts it, and a longer one still opens" long_salt

unread_header() {
  local options=(-aes-256-ctr -pbkdf2 -k secret)
  stock "${options[@]}" -in small -out salted
  gpucrypt enc -d "${options[@]}" -S 01 -in salted 2>&1 >/dev/null | grep "Salted__.*without -S"
  gpucrypt enc -d "${options[@]}" -nosalt -in salted 2>&1 >/dev/null | grep Salted__
  base64 salted | gpucrypt enc -d -a -aes-256-ctr -K "$key" -iv "$iv" 2>&1 >/dev/null | grep Salted__
  base64 salted | gpucrypt enc -d -aes-256-ctr -K "$key" -iv "$iv" 2>&1 >/dev/null | grep "need -a"
  [[ -z $(gpucrypt enc -d "${options[@]}" -in salted 2>&1 >/dev/null) ]]
}
check "a header that is taken for data gives a warning" unread_header

long_base64() {
  local options=(-aes-256-ctr -a -K "$key" -iv "$iv")
  data 1300001 >plain
  same_bytes plain "${options[@]}"
  sed 's/$/\r/' theirs | gpucrypt enc -d "${options[@]}" | cmp - plain
  tr -d '\n' <theirs | gpucrypt enc -d "${options[@]}" | cmp - plain
  refuses "not Base64" gpucrypt enc -d "${options[@]}" -in small
  refuses "not Base64" gpucrypt enc -d "${options[@]}" <<<"QUJD-QUJD"
  refuses "not Base64" gpucrypt enc -d "${options[@]}" <<<"QUJDQ"
}
check "long Base64, with CRLF, unwrapped and broken" long_base64

no_padding() {
  data 4096 >plain
  same_bytes plain -aes-256-cbc -nopad -K "$key" -iv "$iv"
  fails gpucrypt enc -aes-256-cbc -nopad -K "$key" -iv "$iv" -in small -out none
  [[ ! -e none ]]
}
check "-nopad takes whole blocks only" no_padding

passphrase_sources() {
  local text options=(-aes-256-cbc -pbkdf2 -iter 1 -S 01)
  for text in 'secret' 'secret\n' 'secret\r\n' ' two words \nsecond line\n' "$(printf '%01500d' 7)"; do
    printf '%b' "$text" >pass
    same_bytes small "${options[@]}" -pass file:pass
    same_bytes small "${options[@]}" -kfile pass
  done
  stock "${options[@]}" -k secret -in small -out theirs
  WORD=secret gpucrypt enc "${options[@]}" -pass env:WORD -in small | cmp - theirs
  gpucrypt enc "${options[@]}" -pass fd:3 -in small 3<<<secret | cmp - theirs
  gpucrypt enc "${options[@]}" -pass stdin -in small <<<secret | cmp - theirs
  { echo secret && cat small; } | gpucrypt enc "${options[@]}" -pass stdin | cmp - theirs
}
check "passphrases from files, the environment and descriptors" passphrase_sources

# warns PATTERN TEXT: a passphrase file with this text gives a warning, unless --quiet.
warns() {
  local command=(gpucrypt enc -aes-256-cbc -pbkdf2 -iter 1 -pass file:pass -P)
  printf %b "$2" >pass
  "${command[@]}" 2>&1 | grep "$1"
  [[ -z $("${command[@]}" --quiet 2>&1 >/dev/null) ]]
}
passphrase_quirks() {
  warns "carriage return" 'secret\r\n'
  warns "space or tab" 'secret \n'
  warns "only the first line" 'A\n\x9c\x01'
  warns "byte order mark" '\xef\xbb\xbfsecret\n'
  warns "cut after 3 bytes, at a zero" '\xff\xfep\0w\0\r\0\n\0'
  warns "cut after 1023 bytes" "$(printf %01024d 7)"
  [[ -z $(gpucrypt enc -aes-256-cbc -pbkdf2 -kfile <(printf 'secret\r\n') -P 2>&1 >/dev/null) ]]
}
check "what a passphrase file hides gives a warning" passphrase_quirks

key_sources() {
  stock -aes-256-ecb -K "$key" -in small -out theirs
  printf '\xef\xbb\xbf%s\r\n' "${key^^}" >key
  gpucrypt enc -aes-256-ecb -K file:key -in small | cmp - theirs
  printf '# the archive\r\n\r\n%s\r\n%s' "${key:0:60}" "${key:60}" >key
  gpucrypt enc -aes-256-ecb -K file:key -in small | cmp - theirs
  tr -d '\n' <key >old-style
  gpucrypt enc -aes-256-ecb -K file:old-style -in small | cmp - theirs
  iconv -f UTF-8 -t UTF-16 key >wide
  gpucrypt enc -aes-256-ecb -K file:wide -in small | cmp - theirs
  KEY=$key gpucrypt enc --cipher AES-256-ECB -K env:KEY --in small | cmp - theirs
}
check "a raw key from a file or the environment" key_sources

typed_passphrase() {
  local command=(gpucrypt enc -aes-256-cbc -pbkdf2 -in small -out typed)
  fails on_terminal $'secret\nother' "${command[@]}"
  [[ ! -e typed ]]
  on_terminal secret "${command[@]}" >screen
  fails grep secret screen
  stock -d -aes-256-cbc -pbkdf2 -k secret -in typed | cmp - small
  refuses "no terminal" setsid --wait gpucrypt enc -aes-256-cbc -in small
}
check "a passphrase typed twice, unseen" typed_passphrase

prints_key() {
  local options=(-aes-256-cbc -pbkdf2 -S 0123456789abcdef -k secret -P)
  diff <(gpucrypt enc "${options[@]}") <(stock "${options[@]}")
  diff <(gpucrypt enc "${options[@]}" -iter 010) <(stock "${options[@]}" -iter 010)
  diff <(gpucrypt enc "${options[@]}" -iter 0x10) <(stock "${options[@]}" -iter 0x10)
}
check "-P prints what openssl does" prints_key

shared_stream() {
  local options=(-aes-256-ecb -pbkdf2)
  refuses "not both" gpucrypt enc "${options[@]}" -K stdin <small
  refuses "not both" gpucrypt enc "${options[@]}" -kfile - <small
  gpucrypt enc -aes-256-cbc -pbkdf2 -k one -kfile <(echo two) -P 2>&1 | grep -e '-k is ignored'
  refuses "not both" gpucrypt enc "${options[@]}" -K fd:0 < <(echo "$key")
  refuses "not both" gpucrypt enc "${options[@]}" -pass fd:0 < <(echo secret)
  refuses "not both" gpucrypt enc "${options[@]}" -pass stdin -in /dev/stdin < <(echo secret)
  refuses "not both" gpucrypt enc "${options[@]}" -pass fd:3 <small 3<&0
  refuses "longer than 1022" gpucrypt enc "${options[@]}" -pass stdin < <(printf '%01500d\ndata' 7)
  gpucrypt enc "${options[@]}" -pass fd:0 -P < <(echo secret)
}
check "reading a key takes nothing from the data" shared_stream

bad_input() {
  refuses "name a cipher" gpucrypt enc -k secret
  refuses "unknown cipher or option 'aes-512-cbc'" gpucrypt enc -aes-512-cbc -k secret
  refuses "unknown cipher or option 'pbkfd2'" gpucrypt enc -aes-256-cbc -pbkfd2 -k secret
  refuses "only one cipher" gpucrypt enc -aes-256-cbc -aes-128-cbc -k secret
  refuses "no format for aes-256-xts" gpucrypt enc -aes-256-xts -k secret
  refuses "needs -iv" gpucrypt enc -aes-256-cbc -K "$key"
  refuses "key is not in hex" gpucrypt enc -aes-256-ecb -K 0xfe
  refuses "key is empty" gpucrypt enc -aes-256-ecb -K ""
  refuses "unknown digest" gpucrypt enc -aes-256-cbc -k secret -md sha0
  refuses "-iter is from" gpucrypt enc -aes-256-cbc -k secret -iter 0
  refuses "-pass takes" gpucrypt enc -aes-256-cbc -pass secret
  refuses "UNSET is not set" gpucrypt enc -aes-256-cbc -pass env:UNSET
  refuses "Salted__" gpucrypt enc -d -aes-256-cbc -k secret -in small
  echo secret >pass
  refuses "file of keys" gpucrypt enc -aes-256-cbc -pass file:pass -in small -out ./pass
  refuses "one of -e and -d" gpucrypt enc -e -d -aes-256-cbc -k secret
}
check "bad input is named" bad_input

finish
