#!/usr/bin/env bash
# Damaged files, wrong keys and mishaps: each fails, says why, and loses nothing.
# shellcheck source=test/age/support.sh
. "$GPUCRYPT_SOURCE/test/age/support.sh"

chunk=65536
sealed_chunk=65552
header=184 # with one recipient, and the payload's nonce

data $((3 * chunk + 100)) >plain
gpucrypt seal -R alice.pub -o good plain
head -c $((3 * chunk)) plain | gpucrypt seal -R alice.pub -o good.full

# flipped FILE OFFSET: prints the file with one bit changed.
flipped() {
  head -c "$2" "$1"
  printf %b "\\x$(printf %x $(($(od -An -tu1 -j "$2" -N 1 "$1") ^ 1)))"
  tail -c +$(($2 + 2)) "$1"
}

nothing_is_lost() {
  test "$(<out)" = before
  fails compgen -G '.gpucrypt-*'
}

# damage PATTERN GOOD-CHUNKS COMMAND...: the command prints a damaged file. On either route,
# exactly the chunks before the damage reach a pipe, and none reaches a file.
damage() {
  "${@:3}" >bad
  for route in cpu gpu; do
    refuses "$1" gpucrypt open --route "$route" -i alice.key bad >released
    head -c $(($2 * chunk)) plain | cmp - released
  done
  echo before >out
  refuses "$1" gpucrypt open -i alice.key -o out bad
  nothing_is_lost
}
check "empty" damage "cut short" 0 true
check "cut in the header" damage "cut short" 0 head -c 100 good
check "cut in the nonce" damage "cut short" 0 head -c $((header - 1)) good
check "cut after the header" damage "cut short: chunk 0" 0 head -c $header good
check "cut between chunks" damage "cut short: it ends after chunk 1" 2 \
  head -c $((header + 2 * sealed_chunk)) good
check "cut just into a chunk" damage "cut short: chunk 2" 2 \
  head -c $((header + 2 * sealed_chunk + 16)) good
check "cut by a byte" damage "cut short.*last chunk, 3" 3 head -c -1 good
check "extended after a short chunk" damage "extended.*last chunk, 3" 3 cat good alice.pub
check "extended after a full chunk" damage "extended: there is data after chunk 2" 3 \
  cat good.full alice.pub
check "two files joined" damage "extended: there is data after chunk 2" 3 cat good.full good.full
check "altered nonce" damage "altered: chunk 0" 0 flipped good $((header - 1))
check "altered data" damage "altered: chunk 1" 1 flipped good $((header + sealed_chunk + 5))
check "altered tag" damage "altered: chunk 2" 2 flipped good $((header + 3 * sealed_chunk - 1))
without_chunk_1() {
  head -c $((header + sealed_chunk)) good
  tail -c +$((header + 2 * sealed_chunk + 1)) good
}
check "a chunk left out" damage "altered: chunk 1" 1 without_chunk_1
check "a stanza added" damage "header was altered" 0 sed '1a-> added\n' good
check "copied as text" damage "CRLF" 0 sed 's/$/\r/' good
check "a later version" damage 'unsupported age version "v2"' 0 sed 1s/v1/v2/ good
check "another kind of file" damage "not an age file" 0 cat plain

gpucrypt seal -a -R alice.pub -o armored plain
check "armor cut" damage "cut short" 0 head -n 100 armored
check "armor extended" damage "extended" 0 cat armored alice.pub
check "armor altered" damage "bad armor at line 9" 0 sed '9s/./*/' armored
check "armor indented" damage "line 1: .* spaces" 0 sed 's/^/ /' armored
check "armor in UTF-16" damage "UTF-16" 0 iconv -t UTF-16 armored

# The output is a pipe, so sealing cannot get far ahead of its reader.
shrinks() {
  truncate -s 200M shrinking
  fails gpucrypt seal --route cpu -R alice.pub shrinking 2>message |
    { head -c 1 && truncate -s "$1" shrinking && cat; } >/dev/null
  grep "shrinking: the file shrank" message
}
check "an input that shrinks" shrinks 150M
check "an input that is emptied" shrinks 0

armor_as_saved() {
  { printf '\xef\xbb\xbf\n\n' && cat armored && echo; } | sed 's/$/\r/' >saved
  gpucrypt open -i alice.key saved | cmp - plain
  head -c -1 armored | gpucrypt open -i alice.key | cmp - plain
}
check "armor with CRLF, blank lines around it, or no final newline" armor_as_saved

damage_in_a_later_block() {
  data 6000000 >long
  gpucrypt seal -R alice.pub -o sealed long
  flipped sealed $((header + 40 * sealed_chunk)) >bad
  refuses "altered: chunk 40 " gpucrypt open -i alice.key bad >released
  head -c $((40 * chunk)) long | cmp - released
}
check "nothing after the damage is released" damage_in_a_later_block

limits() {
  local field
  field=$(printf 'A%.0s' {1..43})
  printf 'age-encryption.org/v1\n-> scrypt %s 23\n%s\n--- %s\n' "${field:0:22}" "$field" "$field" >bad
  refuses "work factor 23 is over the limit of 22" gpucrypt open -i alice.key bad
  refuses "more than 1024 stanzas" gpucrypt open -i alice.key <(head -n 1 good && yes -- $'-> a\n')
  refuses "over the limit of 1048576 bytes" gpucrypt open -i alice.key <(head -n 1 good && cat /dev/zero)
  refuses "not an age file" gpucrypt open -i alice.key /dev/zero
  refuses "larger than 1 MiB" gpucrypt open -i /dev/zero good
  for _ in {1..1023}; do echo "$(<bob.pub)"; done >many.pub
  gpucrypt seal -R many.pub -R alice.pub plain | gpucrypt open -i alice.key | cmp - plain
  refuses "more than 1024 keys" gpucrypt seal -R many.pub -R alice.pub -R carol.pub plain
}
check "the limits hold, even for endless input" limits

wrong_key() {
  echo before >out
  refuses "no identity matches" gpucrypt open -i bob.key -i carol.key -o out good
  refuses "needs an identity" gpucrypt open -o out good
  nothing_is_lost
}
check "a wrong key, or none" wrong_key

full_disk() {
  echo before >out
  refuses "No space left" gpucrypt seal -R alice.pub -o /dev/full plain
  refuses "No space left" gpucrypt open -i alice.key good >/dev/full
  ulimit -f 64
  refuses "File too large" gpucrypt seal -R alice.pub -o out plain
  refuses "File too large" gpucrypt open -i alice.key -o out good
  nothing_is_lost
}
check "a full disk" full_disk

# interrupted FILE ARGUMENT...: gpucrypt gets Ctrl-C while it waits for more than the file holds.
interrupted() {
  echo before >out
  rm -f pipe && mkfifo pipe
  set -m # or a background job would ignore the signal
  gpucrypt "${@:2}" -o out pipe &
  exec 3>pipe
  cat "$1" >&3
  wait_for has_written $! 65536
  kill -INT $!
  local status=0
  trap : INT
  wait $! || status=$?
  test "$status" = 130
  nothing_is_lost
}
check "Ctrl-C while sealing" interrupted plain seal -R alice.pub
check "Ctrl-C while opening" interrupted good open -i alice.key

output_is_needed() {
  cp good same && ln -f same link && cp alice.key copy.key
  refuses "also the input" gpucrypt seal -R alice.pub -o same same
  refuses "also the input" gpucrypt open -i alice.key -o link same
  refuses "also a file of keys" gpucrypt open -i copy.key -o ./copy.key good
  cmp same good
  cmp copy.key alice.key
}
check "the output may be neither the input nor a key" output_is_needed

misuse() {
  refuses "name the recipients" gpucrypt seal plain
  refuses "cannot be combined" gpucrypt seal -p -R alice.pub plain
  refuses "not both" gpucrypt seal -R - <alice.pub
  refuses "missing: No such file" gpucrypt open -i alice.key missing
  refuses "UNSET is not set" gpucrypt seal --passphrase-env UNSET plain
  EMPTY='' refuses "passphrase is empty" gpucrypt seal --passphrase-env EMPTY plain
  refuses "device|GPU" gpucrypt seal --device none --route gpu -R alice.pub -o new plain
  test ! -e new
}
check "misuse" misuse

finish
