#!/usr/bin/env bash
# SSH keys, encrypted key files, post-quantum keys and plugins, each exchanged with age.
# shellcheck disable=SC2317  # check calls the functions.
# shellcheck source=test/age/support.sh
. "$GPUCRYPT_SOURCE/test/age/support.sh"

data 70000 >plain
export PHRASE='pâss phrase'

# both_ways PUBLIC SECRET
both_ways() {
  gpucrypt seal -R "$1" plain | age -d -i "$2" | cmp - plain
  gpucrypt seal -i "$2" plain | age -d -i "$2" | cmp - plain
  age -R "$1" plain | gpucrypt open -i bob.key -i "$2" | cmp - plain
  refuses "no identity matches" gpucrypt open -i bob.key < <(gpucrypt seal -R "$1" plain)
}

new_ssh_key() { rm -f id id.pub && ssh-keygen -q -f id -C "zoe #1" "$@"; }
ssh_key() {
  new_ssh_key -N '' "$@"
  both_ways id.pub id
  [[ "$(gpucrypt keygen -y id) " == "$(cut -d ' ' -f 1,2 id.pub) " ]]
  { printf '\xef\xbb\xbf\n' && cat id; } | sed 's/$/\r/' >saved
  gpucrypt seal -r "$(<id.pub)" plain | gpucrypt open -i saved | cmp - plain
  head -n 4 id >short
  refuses "cut short or damaged|is damaged" gpucrypt keygen -y short
}

locked_ssh_key() {
  new_ssh_key -N "$PHRASE" -a 3 "$@"
  age -R id.pub -o theirs plain
  on_terminal "$PHRASE" gpucrypt open -i id -o opened theirs | grep "Passphrase for id"
  cmp opened plain
  gpucrypt open -i id --key-passphrase-env PHRASE theirs | cmp - plain
  PHRASE=other refuses "wrong passphrase for id" gpucrypt open -i id --key-passphrase-env PHRASE theirs
  refuses "id is an encrypted key file" setsid -w gpucrypt open -i id theirs
  # Nobody is asked about a key that is not needed.
  refuses "no identity matches" setsid -w gpucrypt open -i id < <(gpucrypt seal -R bob.pub plain)
}

other_ssh_types() {
  new_ssh_key -N '' -t rsa -b 1024
  refuses "1024 bits is too weak" gpucrypt seal -R id.pub plain
  new_ssh_key -N '' -t ecdsa
  refuses "ecdsa-sha2-nistp256.* not supported" gpucrypt seal -R id.pub plain
  refuses "ecdsa-sha2-nistp256.* not supported" gpucrypt keygen -y id
  cat id.pub alice.pub >list
  gpucrypt seal -R list plain 2>message | gpucrypt open -i alice.key | cmp - plain
  grep "list: line 1: .*ecdsa.*passing over it" message
  refuses "found a secret key" gpucrypt seal -R id plain
  refuses "found a public key" gpucrypt open -i id.pub plain
  refuses "not the key" gpucrypt open -i "$(<id)" plain
  refuses "SSH key is mistyped" gpucrypt seal -r ssh-ed25519 plain
  # No point of the curve has y = 2.
  refuses "not a usable point" gpucrypt seal plain \
    -r "ssh-ed25519 $({ printf '\0\0\0\13ssh-ed25519\0\0\0\40\2' && head -c 31 /dev/zero; } | base64 -w 0)"
}

with_ssh=("needs ssh-keygen and age" "command -v ssh-keygen && command -v age")
check_if "${with_ssh[@]}" "an Ed25519 SSH key" ssh_key -t ed25519
for format in RFC4716 PEM PKCS8; do
  check_if "${with_ssh[@]}" "an RSA key from ssh-keygen -m $format" ssh_key -t rsa -b 2048 -m $format
  check_if "${with_ssh[@]}" "the same with a passphrase" locked_ssh_key -t rsa -b 2048 -m $format
done
check_if "${with_ssh[@]}" "an Ed25519 key with a passphrase" locked_ssh_key -t ed25519
check_if "${with_ssh[@]}" "the same under AES-CBC" locked_ssh_key -t ed25519 -Z aes128-cbc
check_if "${with_ssh[@]}" "other SSH keys are named, and passed over in a list" other_ssh_types

endless_pem_key() {
  openssl genpkey -algorithm ed25519 |
    openssl pkcs8 -topk8 -iter 65537 -passout env:PHRASE -outform DER | base64 -w 0 >quick
  {
    echo "-----BEGIN ENCRYPTED PRIVATE KEY-----"
    base64 -d quick | LC_ALL=C sed 's/\x02\x03\x01\x00\x01/\x02\x03\x7f\xff\xff/' | base64 -w 64
    echo "-----END ENCRYPTED PRIVATE KEY-----"
  } >endless
  refuses "at most 5000000 iterations" gpucrypt seal -i endless --key-passphrase-env PHRASE plain
}
check "a PEM key that would take too long to unlock is refused" endless_pem_key

encrypted_key_file() {
  on_terminal "$PHRASE" age -p -a -o theirs.age alice.key
  gpucrypt seal --passphrase-env PHRASE -o ours.age alice.key
  gpucrypt seal -i theirs.age --key-passphrase-env PHRASE -o sealed plain
  on_terminal "$PHRASE" age -d -i ours.age -o opened sealed
  cmp opened plain
  on_terminal "$PHRASE" gpucrypt open -i ours.age -o again sealed | grep "Passphrase for ours.age"
  cmp again plain
  PHRASE=other refuses "wrong passphrase for ours.age" gpucrypt keygen -y ours.age --key-passphrase-env PHRASE
  setsid -w gpucrypt open -i ours.age -i alice.key sealed | cmp - plain
  refuses "needs another key" gpucrypt keygen -y < <(gpucrypt seal -a -R bob.pub alice.key)
}
check_with_age "a key file with a passphrase" encrypted_key_file

post_quantum() {
  gpucrypt keygen --pq -o ours.key
  age-keygen -pq -o theirs.key
  for name in ours theirs; do
    gpucrypt keygen -y "$name".key | tee "$name".pub | cmp - <(age-keygen -y "$name".key)
    both_ways "$name".pub "$name".key
  done
  gpucrypt seal -R ours.pub -R theirs.pub plain | age -d -i theirs.key | cmp - plain
  refuses "post-quantum and classical" gpucrypt seal -R ours.pub -R alice.pub -o mixed plain
  test ! -e mixed
  refuses "mistyped" gpucrypt seal -r "$(head -c 100 ours.pub)" plain
  for _ in {1..530}; do cat ours.pub; done >many.pub
  head -n 250 many.pub >some.pub
  refuses "header is over the limit" gpucrypt seal -R many.pub -R some.pub plain
}

moving_to_post_quantum() {
  gpucrypt keygen --pq -o first.key
  gpucrypt keygen --pq -o second.key
  gpucrypt seal -R alice.pub -o sealed plain
  refuses "--reencrypt" gpucrypt rekey -i alice.key -r "$(gpucrypt keygen -y first.key)" sealed
  gpucrypt rekey --reencrypt -i alice.key -r "$(gpucrypt keygen -y first.key)" sealed
  gpucrypt rekey -i first.key -r "$(gpucrypt keygen -y second.key)" sealed
  gpucrypt open -i second.key sealed | cmp - plain
}

without_ml_kem() {
  refuses "OpenSSL 3.5 or later, and this is OpenSSL 3" gpucrypt keygen --pq -o new.key
  test ! -e new.key
  age-keygen -pq -o theirs.key
  age -e -i theirs.key -o sealed plain
  refuses "OpenSSL 3.5 or later" gpucrypt open -i theirs.key sealed
  refuses "OpenSSL 3.5 or later" gpucrypt seal -r "$(age-keygen -y theirs.key)" plain
}

with_new_age=("needs age 1.3" "age-keygen -pq")
if has_ml_kem; then
  check_if "${with_new_age[@]}" "post-quantum keys" post_quantum
  check "moving to post-quantum keys takes a new file key" moving_to_post_quantum
else
  check_if "${with_new_age[@]}" "an OpenSSL without ML-KEM is named as the cause" without_ml_kem
  skip "post-quantum keys" "they need OpenSSL 3.5"
fi

mkdir plugins
printf '#!/bin/sh\nexec python3 %q "$@"\n' "$GPUCRYPT_SOURCE/test/age/plugin.py" >plugins/age-plugin-test
chmod +x plugins/age-plugin-test
path_without_plugins=$PATH
PATH=$scratch/plugins:$PATH
# The key tells the plugin how to behave.
recipient() { age-plugin-test recipient "$1"; }
identity() { age-plugin-test identity "$1"; }

plugin_both_ways() {
  recipient plain >test.pub
  identity plain >test.key
  both_ways test.pub test.key
  gpucrypt seal -R test.pub -R alice.pub plain | age -d -i alice.key | cmp - plain
  refuses "no identity matches" gpucrypt open -i test.key < <(gpucrypt seal -R bob.pub plain)
  refuses "only age-plugin-test itself" gpucrypt keygen -y test.key
}
check_with_age "a plugin's keys" plugin_both_ways

plugin_asks() {
  gpucrypt seal -r "$(recipient asks)" -o sealed plain
  identity asks >test.key
  on_terminal $'1234\nzoe\ny' gpucrypt open -i test.key -o opened sealed >screen
  cmp opened plain
  grep -F "age-plugin-test: Touch the token?[2J" screen
  grep -F "[y: Go on] [n: Stop]" screen
  grep zoe screen
  fails grep 1234 screen
  fails on_terminal $'1234\nzoe\nn' gpucrypt open -i test.key sealed >screen
  grep "age-plugin-test: not allowed" screen
  refuses "age-plugin-test: not allowed" setsid -w gpucrypt open -i test.key sealed
}
check "a plugin's questions reach the terminal" plugin_asks

labels() {
  gpucrypt seal -r "$(recipient postquantum)" -r "$(recipient postquantum)" -o sealed plain
  refuses "post-quantum and classical" gpucrypt seal -r "$(recipient postquantum)" -R alice.pub plain
  refuses "different labels" gpucrypt seal -r "$(recipient labelled)" -r "$(recipient plain)" plain
}
check "recipients with other labels are not mixed" labels

# misbehaves HOW PATTERN
misbehaves() {
  gpucrypt seal -r "$(recipient plain)" -o sealed plain
  refuses "$2" gpucrypt seal --plugin-timeout "${3:-60}" -r "$(recipient "$1")" -o new plain
  refuses "$2" gpucrypt open --plugin-timeout "${3:-60}" -i <(identity "$1") -o new sealed
  test ! -e new
  [[ ! -e plugin.pid ]] || fails kill -0 "$(<plugin.pid)"
}
check "a plugin that reports an error" misbehaves error "age-plugin-test: no token"
check "a plugin that dies" misbehaves dies "ended before it had answered"
check "a plugin that prints something else" misbehaves babbles "other than a stanza"
check "a plugin that never stops" misbehaves floods "more than the limit"
check "a plugin that answers for another file" misbehaves confused "for another file"
check "a plugin that hangs is killed" misbehaves hangs "did not answer within the time limit of 1 s" 1

only_on_path() {
  local key slash
  key=$(recipient plain)
  slash=$(age-plugin-test recipient plain ../test)
  refuses "a plugin's name is" gpucrypt seal -r "$slash" plain
  cd plugins
  PATH=.::$path_without_plugins refuses "age-plugin-test, which is not on PATH" gpucrypt seal -r "$key" ../plain
}
check "a plugin is found only in PATH's absolute folders" only_on_path

finish
