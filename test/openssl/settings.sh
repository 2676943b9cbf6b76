#!/usr/bin/env bash
# Settings from the environment, control commands and openssl.cnf: good, bad and oddly typed.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

enc=("$OPENSSL" enc "${ctr[@]}" -in plain)
bad_settings=(ROUTE=fast TRANSFER=dma BUFFER_SIZE=8X BUFFER_SIZE=0 THREADS=-1 DEVICE=gpu0
  MEMORY_LIMIT=99999999999999999999G THRESHOLD=rot13:4K CIPHERS=sha256 GPU_POINTERS=maybe)

complaint() {
  echo "bad value \"${1#*=}\" for ${1%%=*}: .*it accepts ."
}

refuses_in_the_environment() {
  for setting in "${bad_settings[@]}"; do
    refuses "$(complaint "$setting").*from the environment" ours "GPUCRYPT_$setting" "${enc[@]}"
  done
}

refuses_in_a_configuration() {
  unset GPUCRYPT_DEVICE
  for setting in "${bad_settings[@]}"; do
    configure "$setting"
    refuses "$(complaint "$setting")" ours "${enc[@]}"
  done
}

# Without config_diagnostics OpenSSL says nothing of a section that fails, and goes on alone.
refuses_without_diagnostics() {
  configuration ROUTE=fast | grep -v config_diagnostics >ours.cnf
  refuses "$(complaint ROUTE=fast)" ours "${enc[@]}"
}

refuses_as_a_command() {
  "$OPENSSL" engine -pre ROUTE:fast -pre ROUTE -pre SPEED:11 -pre ROUTE:cpu gpucrypt >said 2>&1
  says "$(complaint ROUTE=fast)"
  diff <(grep -E '^\[(Success|Failure)' said) - <<'END'
[Failure]: ROUTE:fast
[Failure]: ROUTE
[Failure]: SPEED:11
[Success]: ROUTE:cpu
END
}

environment_beats_configuration() {
  configure 'ROUTE = gpu' 'TRANSFER = pageable'
  encrypts
  holds '.[0].transfer == "pageable" and gpu("aes-256-ctr") == size'
  encrypts GPUCRYPT_TRANSFER=pinned
  holds '.[0].transfer == "pinned" and gpu("aes-256-ctr") == size'
  encrypts GPUCRYPT_ROUTE=cpu
  holds 'idle and cpu("aes-256-ctr"; "disabled") == size'
  encrypts GPUCRYPT_ROUTE=
  on_gpu aes-256-ctr
}

environment_beats_commands() {
  GPUCRYPT_CIPHERS=sm4-ctr "$OPENSSL" engine -c -pre CIPHERS:ALL -pre DIGESTS:NONE gpucrypt >said
  says '^ \[SM4-CTR\]$'
}

the_last_command_wins() {
  "$OPENSSL" engine -c -pre CIPHERS:ALL -pre CIPHERS:sm4-ctr -pre DIGESTS:NONE gpucrypt >said
  says '^ \[SM4-CTR\]$'
}

takes_sizes() {
  for typed in 8M 8m 8MiB '8 MB' 8192 8192k 8388608B; do
    encrypts GPUCRYPT_ROUTE=gpu GPUCRYPT_VERBOSE=1 GPUCRYPT_BUFFER_SIZE="$typed"
    says 'buffer size: 8 MiB$'
  done
}

takes_words() {
  for typed in zerocopy Zero_Copy $' ZERO-COPY\r'; do
    encrypts GPUCRYPT_ROUTE=GPU GPUCRYPT_VERBOSE=Yes GPUCRYPT_TRANSFER="$typed"
    says 'transfer method: zero-copy'
  done
}

takes_a_file_from_windows() {
  configuration '' 'ROUTE=GPU  ' $'\tTRANSFER = "Pinned"  # copy engines' 'BUFFER_SIZE = 2 MiB' \
    'VERBOSE = EMPTY' | sed 's/$/\r/' >ours.cnf
  encrypts
  says 'transfer method: pinned, buffer size: 2 MiB$'
  on_gpu aes-256-ctr
}

takes_names_in_any_case() {
  configure 'Route = gpu' 'buffer_size = 2M' 'verbose = EMPTY'
  encrypts
  says 'buffer size: 2 MiB$'
  on_gpu aes-256-ctr
}

obeys_thresholds() {
  configure 'THRESHOLD = 1G, AES-256-CTR:1K'
  encrypts
  on_gpu aes-256-ctr
  encrypts GPUCRYPT_THRESHOLD=sm4-ctr:1K,1M
  holds 'idle and cpu("aes-256-ctr"; "small") == size'
}

check_both "names a bad value in the environment" refuses_in_the_environment
check_both "names a bad value in openssl.cnf" refuses_in_a_configuration
check_provider "does so without config_diagnostics" refuses_without_diagnostics
check_engine "refuses a bad control command" refuses_as_a_command
check_both "the environment beats openssl.cnf, unless empty" environment_beats_configuration
check_engine "the environment beats control commands" environment_beats_commands
check_engine "the last control command wins" the_last_command_wins
check_provider "takes sizes as people type them" takes_sizes
check_provider "takes words as people type them" takes_words
check_both "takes an openssl.cnf with CRLF, quotes and comments" takes_a_file_from_windows
check_both "takes names in any letter case" takes_names_in_any_case
check_both "THRESHOLD overrides the router" obeys_thresholds
finish
