#!/usr/bin/env bash
# The ciphers that CPUs are slow at, under a stock `openssl enc`.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

sm4=(-sm4-ctr -K "${key:0:32}" -iv "$iv")

# needs_no_legacy_provider NAME KEY-DIGITS IV-DIGITS
needs_no_legacy_provider() {
  local cipher=("-$1" -K "${key:0:$2}" -iv "${iv:0:$3}")
  with_legacy enc "${cipher[@]}" -in plain -out expected
  ours "$OPENSSL" enc "${cipher[@]}" -in plain | cmp - expected
  ours GPUCRYPT_ROUTE=gpu "$OPENSSL" enc -d "${cipher[@]}" -in expected | cmp - plain
  on_gpu "$1"
}

# The example in Lai's description of the cipher.
has_idea() {
  local idea=(-idea-ecb -nopad -K 00010002000300040005000600070008)
  printf '\0\0\0\1\0\2\0\3' >block
  ours GPUCRYPT_ROUTE=gpu "$OPENSSL" enc "${idea[@]}" -in block -out out
  test "$(od -An -tx1 out | tr -d ' ')" = 11fbed2b01986de5
  on_gpu idea-ecb 8
  for mode in cbc cfb ofb; do
    idea=("-idea-$mode" -K "${key:0:32}" -iv "${iv:0:16}")
    ours "$OPENSSL" enc "${idea[@]}" -in plain -out out
    ours GPUCRYPT_ROUTE=gpu "$OPENSSL" enc -d "${idea[@]}" -in out | cmp - plain
    holds "served(\"idea-$mode\") >= size"
  done
}

# encrypts_mebibytes COUNT
encrypts_mebibytes() {
  [[ -e $1.sum ]] || head -c "$1M" /dev/zero | "$OPENSSL" enc "${sm4[@]}" | cksum >"$1.sum"
  head -c "$1M" /dev/zero | ours "$OPENSSL" enc "${sm4[@]}" | cksum | cmp - "$1.sum"
}

short_run_starts_no_device() {
  encrypts_mebibytes 16
  holds 'idle and cpu("sm4-ctr") == 16 * 1048576'
}

# The device starts after 17 MiB, or more on a faster CPU, which goes on working meanwhile.
long_run_moves_to_the_device() {
  for mebibytes in 40 160 640; do
    encrypts_mebibytes "$mebibytes"
    (($(stats_field stats gpu_bytes) == 0)) || break
  done
  holds 'gpu("sm4-ctr") > 0 and cpu("sm4-ctr") > 16 * 1048576'
}

if with_legacy list -providers &>/dev/null; then
  check_both "Blowfish needs no legacy provider" needs_no_legacy_provider bf-cbc 32 16
  check_both "CAST5 needs no legacy provider" needs_no_legacy_provider cast5-cbc 32 16
  check_both "DES needs no legacy provider" needs_no_legacy_provider des-cbc 16 16
  check_both "SEED needs no legacy provider" needs_no_legacy_provider seed-cbc 32 32
else
  skip "old ciphers need no legacy provider" "there is no legacy provider to compare with"
fi
check_both "has IDEA, whether or not OpenSSL does" has_idea
check_both "16 MiB of SM4-CTR starts no device" short_run_starts_no_device
check_both "a longer run moves to the device" long_run_moves_to_the_device
finish
