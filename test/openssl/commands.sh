#!/usr/bin/env bash
# With gpucrypt as the default, the other openssl commands work and agree with OpenSSL alone.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

make_certificate
secret=(-secretkey "$key" -secretkeyid 01 -binary)

cms_round_trips() {
  local cipher=$1 expected=$2
  ours "$OPENSSL" cms -encrypt "-$cipher" "${secret[@]}" -in plain -out message
  "$OPENSSL" cms -decrypt "${secret[@]}" -in message | cmp - plain
  "$OPENSSL" cms -encrypt "-$cipher" -binary -in plain -out message cert.pem
  ours "$OPENSSL" cms -decrypt -binary -inkey key.pem -recip cert.pem -in message | cmp - plain
  holds "$expected"
}

cms_signs() {
  ours "$OPENSSL" cms -sign -binary -nodetach -signer cert.pem -inkey key.pem -in plain -out signed
  "$OPENSSL" cms -verify -binary -CAfile cert.pem -in signed | cmp - plain
  ours "$OPENSSL" cms -verify -binary -CAfile cert.pem -in signed | cmp - plain
  holds 'served("sha256") >= size'
}

pkcs12_round_trips() {
  local export=(pkcs12 -export -iter 9 -in cert.pem -inkey key.pem -passout pass:secret -out p12)
  local import=(pkcs12 -in p12 -passin pass:secret -nodes -nocerts)
  ours "$OPENSSL" "${export[@]}"
  "$OPENSSL" "${import[@]}" | sed -n '/BEGIN/,$p' | cmp - key.pem
  "$OPENSSL" "${export[@]}"
  ours "$OPENSSL" "${import[@]}" | sed -n '/BEGIN/,$p' | cmp - key.pem
  on_gpu aes-256-cbc 128
}

# mac_agrees ALGORITHM OPTION...: ALGORITHM, unless empty, is what we must have served.
mac_agrees() {
  local mac=("$OPENSSL" mac -macopt "hexkey:$key" -in plain "${@:2}")
  "${mac[@]}" >expected
  ours "${mac[@]}" | cmp - expected
  [[ -z $1 ]] || holds "served(\"$1\") >= size"
}

rand_is_random() {
  ours "$OPENSSL" rand -hex 16 >first
  ours "$OPENSSL" rand -hex 16 >second
  fails cmp first second
  ours "$OPENSSL" rand 65536 >noise
  test "$(od -An -v -tx1 -w16 noise | sort -u | wc -l)" = 4096
  [[ $front_end != engine ]] || holds 'served("aes-256-ctr") >= 65536'
  [[ $GPUCRYPT_ROUTE == gpu ]] || holds idle
}

genpkey_makes_new_keys() {
  for name in first second; do
    ours "$OPENSSL" genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out "$name"
    "$OPENSSL" pkey -check -noout -in "$name"
  done
  fails cmp first second
  [[ $GPUCRYPT_ROUTE == gpu ]] || holds idle
}

genpkey_encrypts_its_key() {
  ours "$OPENSSL" genpkey -algorithm ED25519 -aes-256-cbc -pass pass:secret -out locked
  holds 'idle and served("aes-256-cbc") > 0'
  "$OPENSSL" pkey -noout -in locked -passin pass:secret
}

# The configuration is read, and its section run, twice.
req_reads_the_configuration_again() {
  configure 'THREADS = 2'
  printf '%s\n' '[req]' 'distinguished_name = name' '[name]' >>ours.cnf
  ours "$OPENSSL" req -config ours.cnf -new -key key.pem -subj /CN=test -out request 2>said
  is_silent
  holds 'length == 1'
  "$OPENSSL" req -config ours.cnf -verify -noout -in request &>said
  says 'verify OK'
}

# The threshold keeps the parent's random generator off the device.
speed_forks() {
  ours GPUCRYPT_THRESHOLD=32K "$OPENSSL" speed -multi 2 -elapsed -seconds 1 -bytes 65536 \
    -evp aes-256-ctr >said 2>&1
  says '^(evp|AES-256-CTR) +[0-9.]+k$'
  fails grep :error: said
  holds 'map(select(.algorithms["aes-256-ctr"].gpu_bytes >= 65536)) | length == 2'
}

speed_tells_who_worked() {
  ours GPUCRYPT_VERBOSE=1 "$OPENSSL" speed -elapsed -seconds 1 -bytes 16 -evp aes-256-ctr 2>said
  says 'aes-256-ctr: 0 bytes on the GPU, [0-9]+ on the CPU \(small\)$'
  says 'no device was used'
  holds 'idle and cpu("aes-256-ctr"; "small") > size'
}

small_work_starts_nothing() {
  printf abc >abc
  for command in 'dgst -sha256' 'enc -sm4-ctr -pbkdf2 -pass pass:secret -in'; do
    # shellcheck disable=SC2086
    ours GPUCRYPT_DEVICE=auto strace -f -o calls -e trace=%file,%process "$OPENSSL" $command abc
    grep gpucrypt.so calls
    fails grep -E 'libcuda|/dev/nvidia|(clone3?|fork)\(' calls
    holds idle
  done
}

export GPUCRYPT_ROUTE=gpu
check_both "cms with CBC" cms_round_trips aes-256-cbc 'gpu("aes-256-cbc") >= size'
check_engine "cms with GCM, which is left to OpenSSL" cms_round_trips aes-128-gcm \
  'served("aes-128-gcm") == 0'
check_provider "cms with GCM" cms_round_trips aes-128-gcm 'gpu("aes-128-gcm") >= size'
check_both "cms signs and verifies" cms_signs
check_both "pkcs12" pkcs12_round_trips
check_both "mac HMAC" mac_agrees sha256 -digest SHA256 HMAC
check_both "mac CMAC" mac_agrees aes-256-cbc -cipher AES-256-CBC CMAC
check_both "mac GMAC" mac_agrees '' -cipher AES-256-GCM -macopt "hexiv:${iv:0:24}" GMAC
for GPUCRYPT_ROUTE in gpu auto; do
  check_both "rand on ROUTE=$GPUCRYPT_ROUTE" rand_is_random
  check_both "genpkey on ROUTE=$GPUCRYPT_ROUTE" genpkey_makes_new_keys
  check_both "req on ROUTE=$GPUCRYPT_ROUTE" req_reads_the_configuration_again
done
check_both "genpkey with a password" genpkey_encrypts_its_key
check_both "each child of speed -multi uses the device" speed_forks
check_provider "speed on small blocks stays on the CPU, and says why" speed_tells_who_worked
if strace -o /dev/null true 2>/dev/null; then
  check_both "small work opens no driver and starts no thread" small_work_starts_nothing
else
  skip "small work opens no driver and starts no thread" "strace is missing, or may not trace"
fi
finish
