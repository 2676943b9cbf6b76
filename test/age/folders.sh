#!/usr/bin/env bash
# --recursive, for seal, open, rekey and sum.
# shellcheck disable=SC2317  # check calls the functions.
# shellcheck source=test/age/support.sh
. "$GPUCRYPT_SOURCE/test/age/support.sh"

mkdir -p tree/{a/b,empty,.hidden,private,many} outside
chmod 700 tree/private
data 3000000 >tree/a/b/large
data 300000 | split -b 1000 - tree/many/
for name in top a/$'new\nline' a/'-a b' .hidden/.x private/key a/inner.age; do echo "$name" >"tree/$name"; done
: >tree/nothing
echo secret >outside/file
seal=(gpucrypt seal --recursive -R alice.pub)
open=(gpucrypt open --recursive -i alice.key)
listing() { (cd "$1" && find . | sort); }
fresh() { rm -rf copy sealed opened && cp -a tree copy; }

round_trip() {
  fresh
  "${seal[@]}" --route gpu --stats stats tree -o sealed
  (($(stats_field stats gpu_bytes) >= 3300000 && $(wc -l <stats) == 1))
  "${open[@]}" sealed/ -o opened
  diff -r tree opened
  [[ $(stat -c %a opened/private) == 700 ]]
  ! command -v age || age -d -i alice.key sealed/a/b/large.age | cmp - tree/a/b/large
}
check "a folder goes there and back" round_trip

beside() {
  fresh
  rm copy/a/inner.age
  listing copy >before
  "${seal[@]}" copy
  "${seal[@]}" copy 2>&1 | grep "passed over 307 of 614 files"
  find copy -type f ! -name '*.age' -delete
  "${open[@]}" copy
  find copy -name '*.age' -delete
  listing copy | cmp - before
  cmp copy/a/b/large tree/a/b/large
}
check "without -o each output is beside its input, and a second run adds nothing" beside

target_inside() {
  fresh
  "${seal[@]}" copy -o copy/out
  "${seal[@]}" copy -o copy/out
  "${open[@]}" copy/out -o opened
  diff -r tree opened
}
check "a target inside the folder is not sealed again" target_inside

links_in_the_folder() {
  fresh
  ln -s ../outside copy/folder-link && ln -s ../outside/file copy/link && mkfifo copy/pipe
  timeout 60 "${seal[@]}" copy -o sealed 2>message
  [[ $(grep -c "passed over: it is" message) == 3 ]]
  "${open[@]}" sealed -o opened
  diff -r tree opened
  gpucrypt sum --recursive copy >list
  fails grep link list
}
check "links and pipes in the folder are passed over, with a warning" links_in_the_folder

links_in_the_target() {
  fresh
  "${seal[@]}" tree -o sealed
  mkdir opened
  ln -s ../outside opened/a && ln -s ../outside/file opened/top
  refuses " failed, among" "${open[@]}" sealed -o opened
  grep "sealed/top.age: top exists, and is not a regular file" message
  grep -F 'sealed/a/new\x0aline.age: ' message
  [[ $(listing outside | xargs) == ". ./file" && $(<outside/file) == secret ]]
  diff -r tree/many opened/many
}
check "nothing is written through a link in the target" links_in_the_target

failures() {
  fresh
  "${seal[@]}" tree -o sealed
  truncate -s -1 sealed/a/b/large.age
  gpucrypt seal -R bob.pub -o sealed/top.age tree/top
  refuses "2 failed, among 308 files" "${open[@]}" sealed -o opened
  grep "sealed/a/b/large.age: the file was cut short" message
  grep "sealed/top.age: no identity matches" message
  rm copy/a/b/large copy/top
  diff -r copy opened
}
check "what fails is listed, and the rest is done" failures

nothing_needed_is_replaced() {
  rm -rf keys && mkdir keys
  cp alice.key keys/key
  gpucrypt seal -R alice.pub -o keys/key.age bob.key
  gpucrypt seal -R alice.pub -o keys/x.age alice.pub
  gpucrypt seal -R alice.pub -o keys/x.age.age bob.pub
  refuses "also a file of keys" gpucrypt open --recursive -i keys/key keys
  grep "x.age.age: its output would replace another input" message
  cmp keys/key alice.key
  cmp keys/x alice.pub
}
check "no output replaces a key or another input" nothing_needed_is_replaced

rekeyed() {
  fresh
  "${seal[@]}" tree -o sealed
  echo notes >sealed/README
  gpucrypt rekey --recursive -i alice.key -R carol.pub sealed
  gpucrypt rekey --recursive --reencrypt -i carol.key -R bob.pub sealed
  refuses "308 failed" gpucrypt rekey --recursive -i alice.key -R carol.pub sealed
  gpucrypt open --recursive -i bob.key sealed -o opened
  diff -r tree opened
}
check "rekey changes the files that end in .age" rekeyed

one_question() {
  fresh
  on_terminal phrase gpucrypt seal --recursive -p tree/a -o sealed
  on_terminal phrase gpucrypt open --recursive sealed -o opened >screen
  [[ $(grep -c Passphrase screen) == 1 ]]
  diff -r tree/a opened
}
check "a passphrase is asked for once" one_question

synced_once() {
  fresh
  strace -f -qq -y -o trace -e trace=fsync "${seal[@]}" tree -o sealed
  [[ $(grep -c 'fsync(.*/sealed/many>' trace) == 1 && $(grep -c 'fsync(.*/sealed/many/' trace) == 300 ]]
  grep 'fsync(.*/scratch>' trace
}
check_if "strace cannot trace here" "strace -o /dev/null true" "each file is synced, and each folder once" synced_once

sums() {
  fresh
  gpucrypt sum -a sha256 --recursive copy alice.pub >copy/SHA256SUMS
  { find copy -type f ! -name SHA256SUMS -print0 | LC_ALL=C sort -z && printf alice.pub; } | xargs -0 sha256sum | cmp - copy/SHA256SUMS
  gpucrypt sum --quiet -c copy/SHA256SUMS
}
check "sum lists a folder in order, without the list itself" sums

misuse() {
  refuses "reads a folder" "${seal[@]}"
  refuses "alice.pub: Not a directory" "${seal[@]}" alice.pub
  refuses "absent: No such file" "${open[@]}" absent -o new
  test ! -e new
  refuses "neither --check" gpucrypt sum --recursive -c tree
}
check "misuse" misuse

finish
