#!/usr/bin/env bash
# Typing and pasting into seal and open, and the same into age.
# shellcheck disable=SC2317  # check calls the functions.
# shellcheck source=test/age/support.sh
. "$GPUCRYPT_SOURCE/test/age/support.sh"

end=$'\4'
type_into() { python3 "$GPUCRYPT_SOURCE/test/age/type_into.py" "$@" | tr -d '\r' >screen; }
armor_on_screen() { sed -n '/-----BEGIN AGE/,/-----END AGE/p' screen | sed '1s/.*-----BEGIN/-----BEGIN/'; }

# Each function takes the command that seals, or that opens.
typed_secret() {
  type_into $'first\nsecond\n' "$end" -- "$@" -a -R alice.pub
  [[ $(armor_on_screen | gpucrypt open -i alice.key) == $'first\nsecond' ]]
}

typed_without_line_end() {
  type_into secret "$end$end" -- "$@" -R alice.pub -o sealed
  gpucrypt open -i alice.key sealed | cmp - <(printf secret)
}

typed_after_passphrase() {
  type_into $'?phrase\n' $'?phrase\n' $'secret\n' "$end" -- "$@" -a -p
  fails grep -x phrase screen
  [[ $(armor_on_screen | PHRASE=phrase gpucrypt open --passphrase-env PHRASE) == secret ]]
}

# Longer than a terminal's buffer. The plaintext comes whole, after the armor.
seq 1500 >long
gpucrypt seal -a -R alice.pub -o long.age long
pasted() {
  type_into "$(<long.age)"$'\n' "$end" -- "$@" -i alice.key
  tail -n 1500 screen | cmp - long
}

for case in typed_secret typed_without_line_end typed_after_passphrase; do
  check "seal: ${case//_/ }" "$case" gpucrypt seal
  check_with_age "age: ${case//_/ }" "$case" age
done
check "open: pasted" pasted gpucrypt open
check_with_age "age: pasted" pasted age -d

# age does the same from version 1.2 on.
ends_with_the_armor() {
  echo secret | gpucrypt seal -a -R alice.pub -o short.age
  type_into $'\n'"$(<short.age)"$'\n' -- gpucrypt open -i alice.key
  [[ $(tail -n 1 screen) == secret ]]
  PHRASE=phrase gpucrypt seal -a --passphrase-env PHRASE -o phrase.age long
  type_into "$(<phrase.age)"$'\n' $'?phrase\n' -- gpucrypt open -o opened
  cmp opened long
}
check "open needs no Ctrl-D after armor, and asks for the passphrase only then" ends_with_the_armor

finish
