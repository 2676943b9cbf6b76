#!/usr/bin/env bash
# What the plugin prints, and what it does without a GPU or when one fails.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

export GPUCRYPT_ROUTE=gpu
no_gpu=(GPUCRYPT_DEVICE=auto CUDA_VISIBLE_DEVICES=)
faulty=(GPUCRYPT_DEVICE=emulated GPUCRYPT_ROUTE=auto GPUCRYPT_THRESHOLD=1K)

reports_on() {
  local method=$1 options=(-engine gpucrypt)
  local password=(-aes-256-ctr -pbkdf2 -iter 9 -pass pass:secret)
  local time='[0-9]+\.[0-9]{3} ms'
  [[ $front_end == engine ]] || options=("${provider_options[@]}")
  GPUCRYPT_VERBOSE=1 GPUCRYPT_TRANSFER=$method \
    "$OPENSSL" enc "${options[@]}" "${password[@]}" -in plain -out out >printed 2>said
  "$OPENSSL" enc -d "${password[@]}" -in out | cmp - plain
  test ! -s printed
  [[ $method != auto ]] || method=$(stats_field stats transfer)
  grep -F "$(stats_field stats device), compute capability" said
  says 'device [0-9]+: .*, [0-9]+ SMs, integrated: (yes|no), can map host memory: (yes|no)$'
  says "transfer method: $method, buffer size: 1 MiB$"
  says 'aes-256-ctr: [0-9]{6} bytes on the GPU$'
  says "[1-9][0-9]* launches: upload $time, kernel $time, download $time$"
  says "^Total time: $time$"
  on_gpu aes-256-ctr
  holds ".[0] | .transfer == \"$method\" and .kernel_ms > 0 and .faults == 0 and
    (.upload_ms > 0 and .download_ms > 0) == (.transfer != \"zero-copy\")"
}

is_silent_with() {
  encrypts "$@"
  is_silent
  holds 'served("aes-256-ctr") == size'
}

traces_to_standard_error() {
  encrypts GPUCRYPT_TRACE=1
  says launch
}

traces_to_a_file() {
  is_silent_with GPUCRYPT_TRACE='my trace.log' GPUCRYPT_TRANSFER=pinned
  mv 'my trace.log' said
  says launch
  says copy
}

traces_a_timeline() {
  is_silent_with GPUCRYPT_TRACE=timeline.json GPUCRYPT_TRANSFER=pinned
  jq --exit-status 'all(.ph == "X" and .ts >= 0 and .dur > 0) and
    (map(.name) | index("upload") and index("download") and any(test("aes")))' timeline.json
}

names_a_file_that_it_cannot_write() {
  encrypts "GPUCRYPT_$1=no/such/folder"
  says "$1 file \"no/such/folder\": No such file"
  test "$(wc -l <said)" = 1
}

warns_once() {
  encrypts "${faulty[@]}" GPUCRYPT_FAULT="$1"
  says 'warning: device 0 .* failed: '
  test "$(wc -l <said)" = 1
  holds 'total(.faults) == 1 and cpu("aes-256-ctr"; "fault") > 0 and
    served("aes-256-ctr") == size'
}

uses_the_cpu_without_a_gpu() {
  is_silent_with "${no_gpu[@]}" GPUCRYPT_ROUTE=auto GPUCRYPT_THRESHOLD=1
  holds 'idle and cpu("aes-256-ctr") == size and cpu("aes-256-ctr"; "no_device") > 0'
}

# fails_with PATTERN NAME=VALUE...
fails_with() {
  refuses "$1" ours "${@:2}" "$OPENSSL" enc "${ctr[@]}" -in plain -out out
  cmp -n "$(wc -c <out)" out plain.ctr
}

# The random generator, which makes the salt, is then the first to fail.
fails_with_a_password() {
  refuses 'no usable GPU' ours "${no_gpu[@]}" \
    "$OPENSSL" enc -aes-256-ctr -pbkdf2 -pass pass:secret -in plain
}

refuses_damaged_input() {
  local cbc=(-aes-256-cbc -K "$key" -iv "$iv")
  head -c 8192 /dev/zero | "$OPENSSL" enc "${cbc[@]}" -nopad -out unpadded
  refuses ':bad decrypt:' ours "$OPENSSL" enc -d "${cbc[@]}" -in unpadded
  on_gpu aes-256-cbc 8192
  refuses ':wrong final block length:' ours "$OPENSSL" enc -d "${cbc[@]}" -in plain
  refuses 'wrong final block length|not multiple of block length' \
    ours "$OPENSSL" enc "${cbc[@]}" -nopad -in plain
}

for method in auto pinned zero-copy pageable; do
  check_engine "encrypts a file and reports on TRANSFER=$method" reports_on $method
done
check_provider "encrypts a file and reports" reports_on auto
check_both "is silent by default" is_silent_with
check_provider "QUIET beats VERBOSE and TRACE" is_silent_with GPUCRYPT_{QUIET,VERBOSE,TRACE}=1
check_provider "TRACE goes to standard error" traces_to_standard_error
check_provider "TRACE goes to a file" traces_to_a_file
check_provider "TRACE makes a timeline" traces_a_timeline
check_provider "names a TRACE file that it cannot write" names_a_file_that_it_cannot_write TRACE
check_provider "names a STATS file that it cannot write" names_a_file_that_it_cannot_write STATS
check_both "warns once of a failed launch, and goes on" warns_once launch:9
check_both "warns once of a failed wait, and goes on" warns_once wait:9
check_provider "QUIET drops that warning" is_silent_with "${faulty[@]}" \
  GPUCRYPT_FAULT=launch:9 GPUCRYPT_QUIET=1
check_both "a failed device is an error on ROUTE=gpu" fails_with ':error:.*gpucrypt' \
  GPUCRYPT_DEVICE=emulated GPUCRYPT_FAULT=launch:9
check_both "uses the CPU where there is no GPU" uses_the_cpu_without_a_gpu
check_both "no GPU is an error on ROUTE=gpu" fails_with 'no usable GPU.*(CUDA|driver)' \
  "${no_gpu[@]}"
check_both "no GPU is an error on ROUTE=gpu, with a password" fails_with_a_password
check_both "bad padding and a partial block get OpenSSL's errors" refuses_damaged_input
finish
