#!/usr/bin/env bash
# Files go between gpucrypt and age itself, both ways.
# shellcheck source=test/age/support.sh
. "$GPUCRYPT_SOURCE/test/age/support.sh"

# both_ways SIZE ROUTE [FLAG]
both_ways() {
  data "$1" >plain
  rm -f stats
  gpucrypt seal --route "$2" --stats stats "${@:3}" -R alice.pub -o ours plain
  age -d -i alice.key ours | cmp - plain
  age "${@:3}" -R alice.pub -o theirs plain
  gpucrypt open --route "$2" --stats stats -i alice.key -o opened theirs
  cmp opened plain
  test "$(wc -c <ours)" = "$(wc -c <theirs)"
  test "$(stats_field stats algorithms chacha20-poly1305 "$2_bytes")" = $((2 * $1))
}
for route in gpu cpu; do
  for size in 0 1 65535 65536 65537 131072 1048576 1048577 5000000; do
    check_with_age "$size bytes on the $route" both_ways "$size" "$route"
  done
done
# With 40 bytes, the armor's last line is full.
for size in 0 39 40 41 65536 2500000; do
  check_with_age "$size bytes, armored" both_ways "$size" cpu --armor
done

large_through_pipes() {
  local size=150000000
  [[ $GPUCRYPT_DEVICE != emulated* ]] || export GPUCRYPT_ROUTE=cpu
  data "$size" | cksum >expected
  data "$size" | gpucrypt seal -R alice.pub | age -d -i alice.key | cksum | cmp - expected
  data "$size" | age -R alice.pub | gpucrypt open -i alice.key | cksum | cmp - expected
}
check_with_age "a large file, through pipes" large_through_pipes

several_recipients() {
  data 70000 >plain
  gpucrypt seal -r "$(<alice.pub)" -R bob.pub -i carol.key plain >ours
  age -r "$(<alice.pub)" -R bob.pub -R carol.pub plain >theirs
  for name in alice bob carol; do
    age -d -i "$name".key ours | cmp - plain
    gpucrypt open -i "$name".key theirs | cmp - plain
  done
}
check_with_age "several recipients" several_recipients

beside_an_ssh_recipient() {
  local ssh
  ssh="ssh-ed25519 $({ printf '\0\0\0\13ssh-ed25519\0\0\0\40X' && printf 'f%.0s' {1..31}; } | base64 -w 0)"
  echo text | age -r "$ssh" -R alice.pub >mixed
  test "$(gpucrypt open -i alice.key mixed)" = text
  refuses "recipients of the kind .ssh-ed25519" gpucrypt open -i bob.key mixed
}
check_with_age "an SSH recipient is passed over, or named" beside_an_ssh_recipient

keys_both_ways() {
  age-keygen -y alice.key | cmp - alice.pub
  age-keygen -o theirs.key
  gpucrypt keygen -y theirs.key | cmp - <(age-keygen -y theirs.key)
}
if command -v age-keygen >/dev/null; then
  check "keys" keys_both_ways
else
  skip "keys" "age-keygen is not installed"
fi

passphrases() {
  export PHRASE='pâss # phrase'
  data 70000 >plain
  on_terminal "$PHRASE" gpucrypt seal -p -o ours plain
  on_terminal "$PHRASE" age -d -o opened ours
  cmp opened plain
  on_terminal "$PHRASE" age -p -o theirs plain
  printf '%s\r\n' "$PHRASE" >phrase
  gpucrypt open --passphrase-file phrase theirs | cmp - plain
  gpucrypt seal --passphrase-env PHRASE -o ours plain
  on_terminal "$PHRASE" gpucrypt open -o opened ours
  cmp opened plain
  PHRASE=other refuses "wrong passphrase" gpucrypt open --passphrase-env PHRASE ours
  refuses "needs a passphrase" gpucrypt open -i alice.key ours
}
check_with_age "passphrases from the terminal, a file and the environment" passphrases

binary_on_a_terminal() {
  fails on_terminal "" gpucrypt seal -R alice.pub alice.pub >shown
  grep "use -a or -o" shown
  on_terminal "" gpucrypt seal -a -R alice.pub alice.pub | gpucrypt open -i alice.key | cmp - alice.pub
}
check "a terminal gets only armor" binary_on_a_terminal

small_files_start_nothing() {
  data 1048576 >plain
  rm -f stats
  gpucrypt seal --stats stats -R alice.pub -o sealed plain
  gpucrypt open --stats stats -i alice.key -o opened sealed
  test "$(jq -r .device stats | uniq)" = none
  test "$(stats_field stats cpu_bytes)" = 2097152
}
check "1 MiB starts no device" small_files_start_nothing

no_input_is_taken_for_the_output() {
  data 100 | tee plain >copy
  gpucrypt seal -R alice.pub -ao -- plain </dev/null
  gpucrypt open -i alice.key ./-- | cmp - copy
  fails gpucrypt seal -R alice.pub --output= plain </dev/null
  cmp plain copy
}
check 'an output named "--", or left empty, spares the input' no_input_is_taken_for_the_output

device_failure() {
  data 3000000 >plain
  rm -f stats
  local flags=(--device emulated --threshold 0 --fault launch:8 --stats stats)
  gpucrypt seal "${flags[@]}" -R alice.pub -o sealed plain
  age -d -i alice.key sealed | cmp - plain
  gpucrypt open "${flags[@]}" -i alice.key sealed | cmp - plain
  test "$(stats_field stats faults)" -ge 2
}
check_with_age "the CPU finishes when the device fails" device_failure

finish
