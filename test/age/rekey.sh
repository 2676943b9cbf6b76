#!/usr/bin/env bash
# gpucrypt rekey.
# shellcheck disable=SC2317  # check calls the functions.
# shellcheck source=test/age/support.sh
. "$GPUCRYPT_SOURCE/test/age/support.sh"

data 2500000 >plain
to_bob=(gpucrypt rekey -i alice.key -R bob.pub)
payload() { tail -c 2500000 "$1" | cksum; }

only_for_bob() {
  refuses "no identity matches" gpucrypt open -i alice.key "$1"
  gpucrypt open -i bob.key "$1" | cmp - plain
  ! command -v age || age -d -i bob.key "$1" | cmp - plain
}

header_only() {
  gpucrypt seal -R alice.pub -o file plain
  chmod 640 file
  cp file old
  "${to_bob[@]}" -R carol.pub file
  only_for_bob file
  [[ $(payload file) == "$(payload old)" && $(stat -c %a file) == 640 ]]
}
check "by default only the header changes" header_only

reencrypted() {
  gpucrypt seal -R alice.pub -o file plain
  cp file old
  "${to_bob[@]}" --reencrypt --route gpu --stats stats file
  only_for_bob file
  [[ $(payload file) != "$(payload old)" ]]
  (($(stats_field stats gpu_bytes) == 5000000))
}
check "--reencrypt takes a new file key" reencrypted

# Each takes rekey's flags.
twice() {
  gpucrypt seal -a -R alice.pub -o file plain
  "${to_bob[@]}" "$@" file
  cp file first
  refuses "file: left as it is: no identity matches" "${to_bob[@]}" "$@" file
  cmp file first
  "${to_bob[@]}" "$@" -i bob.key file
  only_for_bob file
  head -n 1 file | grep BEGIN
}

failures() {
  rm -rf some && mkdir some
  gpucrypt seal -R alice.pub -o some/good plain
  head -c -1 some/good | tee short >some/short
  cp plain some/plain
  refuses "some/short: left as it is: .*cut short" "${to_bob[@]}" "$@" some/short some/absent some/plain some/good
  grep "some/absent: No such file" message
  grep "some/plain: left as it is: not an age file" message
  cmp some/short short
  cmp some/plain plain
  only_for_bob some/good
  cp some/good before
  (ulimit -f 100 && refuses "File too large" gpucrypt rekey "$@" -i bob.key -R carol.pub some/good)
  cmp some/good before
  [[ $(ls -A some) == $'good\nplain\nshort' ]]
}
for flag in --no-sync --reencrypt; do
  check "a second run loses nothing, and armor stays ($flag)" twice $flag
  check "a file that fails is left, and the others change ($flag)" failures $flag
done

passphrases() {
  export OLD=old NEW=new
  gpucrypt seal --passphrase-env OLD -o file plain
  on_terminal $'old\nnew' gpucrypt rekey -p file
  gpucrypt rekey --passphrase-env NEW -R bob.pub file
  only_for_bob file
  gpucrypt rekey -i bob.key --new-passphrase-env NEW file
  gpucrypt open --passphrase-env NEW file | cmp - plain
}
check "from and to passphrases" passphrases

links() {
  gpucrypt seal -R alice.pub -o linked plain
  ln linked hard && ln -s linked soft
  "${to_bob[@]}" soft 2>&1 | grep "other hard links still open with the old keys"
  test -L soft
  only_for_bob linked
}
check "a symbolic link is followed, and a hard link is warned of" links

misuse() {
  refuses "name the new recipients" gpucrypt rekey -i alice.key plain
  refuses "cannot be combined" "${to_bob[@]}" -p plain
  refuses "name the files" "${to_bob[@]}"
  refuses "no standard input" "${to_bob[@]}" -
  refuses "not a regular file" "${to_bob[@]}" .
  mkfifo pipe
  refuses "not a regular file" timeout 60 "${to_bob[@]}" pipe
  refuses "also a file of keys" "${to_bob[@]}" alice.key
}
check "misuse" misuse

finish
