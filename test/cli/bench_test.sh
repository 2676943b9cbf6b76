#!/usr/bin/env bash
# gpucrypt info, bench and soak, and the plots. Nothing here depends on a speed.
# shellcheck disable=SC2317  # check calls the functions.
# shellcheck source=test/cli/common.sh
. "$GPUCRYPT_SOURCE/test/cli/common.sh"

bench() { gpucrypt bench --seconds 0.001 "$@"; }

info() {
  gpucrypt info >text
  grep -E '^Device 0: ' text
  grep -E '^aes-256-ctr +cipher' text
  gpucrypt info --device none | grep "No device.*DEVICE is none"
  GPUCRYPT_ROUTE=cpu gpucrypt --route gpu info --json | jq -e '.settings.ROUTE.value == "gpu"'
}
check "info shows devices, settings and algorithms" info

every_setting() {
  local name
  gpucrypt --help >usage
  for name in $(gpucrypt info --json | jq -r '.settings | keys[] | ascii_downcase'); do
    grep -e "--${name//_/-}\b" usage
  done
  refuses ROUTE gpucrypt info --route sideways
  refuses "not expected" gpucrypt frobnicate
  fails gpucrypt
}
check "every setting is a flag" every_setting

# Prints the long options that a command's help lists.
options_of() { gpucrypt "$@" --help | grep -oE '^  (-[a-zA-Z],)*--[a-z0-9-]+' | sed 's/.*--//'; }
documented() {
  local command option
  sed 's/\\-/-/g' "$GPUCRYPT_SOURCE/docs/gpucrypt.1" >manual
  for command in $(gpucrypt --help | sed -n '/^Subcommands/,$s/^  \([a-z]*\) .*/\1/p'); do
    for option in $(options_of && options_of "$command"); do
      grep -qe "-$option\b" manual || { echo "$command --$option" && false; }
    done
  done
}
check "the man page has every option" documented

places() {
  bench --json -a aes-256-ctr -s 4K,300K --routes gpu \
    -p ordinary,pinned,gpu,gpu-to-pinned,pinned-to-gpu >rows
  jq -e '.rows | length == 10 and all(.gpu_share == 1 and .checked_bytes == .size
    and .checked_against == "openssl" and .gb_per_s > 0 and .limit_gb_per_s > 0
    and .openssl_one_core_gb_per_s > 0 and .openssl_all_cores_gb_per_s > 0)' rows
}
check "bench measures every place, with its peers" places

shapes() {
  local front_ends=api,provider
  ! has_engine || front_ends+=,engine
  bench --json --no-peers -a 'aes-128-*,chacha20*,sha256,blake3' --directions encrypt,decrypt \
    --shapes call,stream,run,batch,rows,one-key,pages,indexed -s 5000 --item-sizes 1K --doors "$front_ends" --routes gpu >rows
  jq -e '.rows | all(.checked_bytes > 0) and (map(.shape) | unique | length == 8)' rows
}
check "bench checks every shape through every front_end" shapes

# OpenSSL may lack SM4-XTS, and its length for SHAKE is not ours.
unlike_openssl() {
  local front_ends=api,provider rows=8
  ! has_engine || front_ends+=,engine rows=12
  bench --json --no-peers -a 'sm4-xts*,shake*' -s 8K -p ordinary --doors "$front_ends" \
    --routes gpu >rows
  jq -e ".rows | length == $rows and all(.checked_bytes == .size and .gpu_share == 1)" rows
}
check "bench checks SM4-XTS and SHAKE" unlike_openssl

who_worked() {
  bench --json -a aes-256-ctr -s 64K -p ordinary --routes gpu,cpu --callers 1,3 --data fixed >rows
  jq -e '.rows | map(.gpu_share) == [1, 1, 0, 0]' rows
}
check "bench says who did the work" who_worked

misaligned() {
  bench --json -a aes-128-ctr,aes-128-gcm,blake3 -s 5000 -p ordinary,gpu --routes gpu --offsets 0,9 \
    --calls blocking,async >rows
  jq -e '.rows | length == 18 and all(.checked_bytes == .size and .gpu_share == 1)' rows
  jq -e '.rows | map(select(.offset == 9 and .call == "async").place) == ["gpu", "gpu", "gpu"]' rows
  refuses "an offset is from 0 to 255" bench --offsets 256
}
check "bench takes misaligned buffers and asynchronous calls" misaligned

fresh_pages() {
  bench -a aes-128-gcm,sha256 -s 5000 -p ordinary,gpu --routes cpu,gpu --fresh-calls 3 --save rows |
    grep -E 'after 3 into fresh pages, [0-9.]+ of the best route'
  jq -e '.rows | map(.gpu_share) == [0, 1]
    and all(.fresh_calls == 3 and .checked_bytes == .size and .limit_gb_per_s > 0)' rows
  refuses "out of range" bench --fresh-calls 0
}
check "bench times the calls after fresh pages, beside the best route" fresh_pages

suites() {
  bench --no-peers --suite all -s 8K --save rows >table
  jq -e '.rows | all(.error == null) and (map(.suite) | unique | length >= 8)' rows
  (($(grep -c ' 8 KiB ' table) >= $(jq '.rows | length' rows)))
}
check "every suite runs" suites

emulated() {
  bench --device emulated -a aes-128-ecb -s 4K -p gpu | grep "not speeds"
  bench --device emulated -a aes-128-ecb -s 4K -p gpu --json | jq -e .machine.emulated
}
check "emulated figures are labelled" emulated

kernel_time() {
  bench --device emulated --stats off --no-peers -a aes-128-ecb -s 4K -p gpu --json |
    jq -e '.rows[0].kernel_seconds > 0'
}
check "kernels are timed even with STATS off" kernel_time

failed_case() {
  fails bench --device none -a aes-256-ctr -s 4K --routes gpu,cpu --json >rows
  jq -e '.rows | .[0].error != null and .[1].error == null' rows
}
check "a failed case does not end the run" failed_case

# The fault spoils one launch. As the timed launches vary in number, this allows only two: the
# warm-up and one sample.
wrong_output() {
  local launch
  for launch in 2 3 4 5 6; do
    gpucrypt bench --device emulated --fault corrupt:"$launch" --seconds 1e-9 --no-peers \
      -a aes-256-ctr -s 4K -p pinned --routes gpu >>spoiled || true
  done
  grep "WRONG RESULT" spoiled
}
check "bench notices a wrong result" wrong_output

bad_input() {
  refuses "unknown algorithm 'rot13'" bench -a rot13
  refuses "not a size" bench -s 4X
  refuses "out of range" bench -s 0
  refuses "choose among ordinary" bench -p attic
  refuses "not a suite" bench --suite everything
  refuses TRANSFER bench --transfers pigeon
  refuses "no case fits" bench -a aes-256-ctr --shapes rows
  refuses "1 of 1 cases failed" bench -a aes-256-ctr -s 1T -p ordinary
  refuses "--seconds" gpucrypt bench --seconds -1
  refuses "--callers" gpucrypt soak --callers 0
}
check "bad input is named" bad_input

soak() {
  gpucrypt soak --seconds 2 --size 64K --callers 3 --route gpu --stats stats | grep "were right"
  (($(stats_field stats gpu_bytes) > 0))
  gpucrypt soak --seconds 0.3 --size 4K --device none | grep "were right"
}
check "soak runs with a device and without" soak

soak_failure() {
  refuses "jobs failed" gpucrypt soak --device emulated --route gpu --fault launch:1 --seconds 1 --size 4K
}
check "soak reports a failure" soak_failure

plots() {
  bench --device emulated --save rows -a aes-256-ctr,sha256 -s 1K,4K,16K -p ordinary,gpu --routes gpu
  python3 "$GPUCRYPT_SOURCE/scripts/plot" rows -o plots
  grep -q "OpenSSL, one core" plots/size-aes-256-ctr-encrypt.svg
  grep -q "not speeds" plots/algorithms.svg
  grep -q sha256 plots/algorithms.svg
  head -n 3 rows >cut-short
  refuses "not the whole output" python3 "$GPUCRYPT_SOURCE/scripts/plot" cut-short
}
if python3 -c 'import matplotlib' 2>/dev/null; then
  check "the results become plots" plots
else
  skip "the results become plots" "python3 has no matplotlib"
fi

files_suite() {
  gpucrypt bench --suite files -s 300K --ram-folder . --disk-folder . --small-files 3 --save files.json >table
  grep -E '^file to gpu, 160 ranges .* 100% +limit: pread and copy' table
  jq -e '.rows | length == 10 and all(.error == null and .seconds > 0)' files.json
  jq -e '[.rows[] | select(.work | test("gpu"))] | length == 4 and all(.gpu_share == 1 and .limit_seconds > 0)' files.json
  fails compgen -G 'gpucrypt-bench-*'
}
check "the files suite checks each row, and leaves nothing behind" files_suite

signatures_suite() {
  bench --suite signatures -a RSA-2048 --counts 2 --save rows.json >table
  grep -E '^rsa-2048 +2 .* 100% +exponents of ones' table
  jq -e '.rows | length == 3 and all(.error == null and .gpu_share == 1 and .kernel_seconds > 0)' rows.json
  jq -e '.rows[0].openssl_all_cores_per_second > 0' rows.json
  refuses "no signature algorithm 'rsa-512'" bench --suite signatures -a rsa-512
}
check "the signatures suite times each kind of key on the device" signatures_suite

finish
