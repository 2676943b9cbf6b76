#!/usr/bin/env bash
# Our digests under stock programs: the openssl command and Python's hashlib.
# shellcheck source=test/support/tap.sh
. "$GPUCRYPT_SOURCE/test/support/tap.sh"

export GPUCRYPT_DEVICE=$GPUCRYPT_TEST_DEVICE
digests=(sha1 sha224 sha256 sha384 sha512 sha512-224 sha512-256 sha3-224 sha3-256 sha3-384 sha3-512
  sm3)

bytes() {
  head -c "$1" /dev/zero | "$OPENSSL" enc -chacha20 -K "$(printf '%064d' 1)" -iv "$(printf '%032d' 0)"
}
bytes 20011 >small
bytes 3000001 >large
: >empty

# Only digests, so that what the device did is theirs.
cat >engine.cnf <<'EOF'
config_diagnostics = 1
openssl_conf = init
[init]
engines = engines
[engines]
gpucrypt = gpucrypt
[gpucrypt]
default_algorithms = DIGESTS
EOF
cat >provider.cnf <<'EOF'
config_diagnostics = 1
openssl_conf = init
[init]
providers = providers
alg_section = algorithms
[providers]
gpucrypt = gpucrypt
default = software
[gpucrypt]
activate = 1
CIPHERS = NONE
[software]
activate = 1
[algorithms]
default_properties = ?provider=gpucrypt
EOF

# Runs a program with the digests of $front end as the default, on $route or else the device.
through() {
  rm -f stats
  OPENSSL_CONF=$scratch/$front_end.cnf GPUCRYPT_ROUTE=${route:-gpu} GPUCRYPT_STATS=stats "$@"
}

# device_did DIGEST BYTES
device_did() {
  (($(stats_field stats algorithms "$1" gpu_bytes) >= $2))
}

# same_output DIGEST ARGUMENT...
same_output() {
  "$OPENSSL" "${@:2}" >expected
  through "$OPENSSL" "${@:2}" >actual
  cmp expected actual
  device_did "$1" 1
}

dgst_matches() {
  for digest in "${digests[@]}"; do
    same_output "$digest" dgst "-$digest" -r empty small
    device_did "$digest" 20011
  done
}

shake_matches() {
  export GPUCRYPT_DIGESTS=shake128,shake256
  same_output shake128 dgst -shake128 -xoflen 500 -r empty small
  same_output shake256 dgst -shake256 -xoflen 7 -r empty small
}

# These hash with SHAKE inside OpenSSL, which reads the output in pieces since 3.5.
shake_serves_signatures() {
  local type
  for type in ED448 ML-DSA-44; do
    "$OPENSSL" genpkey -algorithm "$type" -out key.pem || [[ $type != ED448 ]]
    [[ -s key.pem ]] || continue
    through "$OPENSSL" pkeyutl -sign -rawin -inkey key.pem -in small -out signature
    [[ $front_end == engine ]] || device_did shake256 19000
    "$OPENSSL" pkeyutl -verify -rawin -inkey key.pem -in small -sigfile signature
    rm key.pem
  done
}

serial_stays_on_the_cpu() {
  route=auto through "$OPENSSL" dgst -sha256 -r large >actual
  "$OPENSSL" dgst -sha256 -r large | cmp - actual
  [[ ! -s stats ]] || (($(stats_field stats launches) == 0))
}

only_listed_digests_are_ours() {
  export GPUCRYPT_DIGESTS=SHA2-512
  same_output sha512 dgst -sha512 small
  through "$OPENSSL" dgst -sha256 small
  [[ ! -s stats ]] || (($(stats_field stats gpu_bytes) == 0))
}

blake3_matches() {
  for route in cpu auto gpu; do
    for file in empty small large; do
      through "$OPENSSL" dgst -blake3 -binary "$file" >actual
      b3sum --raw "$file" | cmp - actual
    done
  done
  device_did blake3 3000001
}

blake3_extends() {
  local name=blake3
  [[ $front_end == engine ]] || name=blake3-xof
  through "$OPENSSL" dgst "-$name" -xoflen 1000 -binary large >actual
  b3sum --raw --length 1000 large | cmp - actual
}

# dgst reads 8 KiB at a time, so only gathered input can reach the threshold.
blake3_gathers() {
  GPUCRYPT_THRESHOLD=1M route=auto through "$OPENSSL" dgst -blake3 -binary large >actual
  b3sum --raw large | cmp - actual
  device_did blake3 1048576
  (($(stats_field stats launches) < 20))
}

macs_and_derivations_match() {
  same_output sha256 dgst -sha256 -hmac key -r small
  same_output sha3-384 mac -digest sha3-384 -macopt "key:$(printf '%0200d' 7)" -in small HMAC
  same_output sha512 kdf -keylen 100 -kdfopt digest:sha512 -kdfopt pass:secret \
    -kdfopt salt:saltsaltsaltsalt -kdfopt iter:2000 PBKDF2
  same_output sha256 kdf -keylen 100 -kdfopt digest:sha256 -kdfopt key:secret -kdfopt info:x HKDF
}

signatures_verify() {
  same_output sha256 dgst -sha256 -sign rsa.pem small
  through "$OPENSSL" dgst -sha256 -prverify rsa.pem -signature expected small
  fails through "$OPENSSL" dgst -sha256 -prverify rsa.pem -signature expected empty
  through "$OPENSSL" dgst -sha384 -sign rsa.pem -sigopt rsa_padding_mode:pss -out signature small
  device_did sha384 20011
  "$OPENSSL" dgst -sha384 -prverify rsa.pem -sigopt rsa_padding_mode:pss -signature signature small
  through "$OPENSSL" verify -check_ss_sig -CAfile certificate.pem certificate.pem
}

# tls_works DIGEST CLIENT_OPTION...: against a plain server of our own, on loopback.
tls_works() {
  : >server.log # or the last server's address might be read
  "$OPENSSL" s_server -accept 127.0.0.1:0 -naccept 1 -WWW -cert certificate.pem -key rsa.pem \
    >server.log &
  local address=
  for _ in {1..200}; do
    address=$(awk '/^ACCEPT/ { print $2 }' server.log)
    [[ -z $address ]] || break
    sleep 0.05
  done
  [[ $address == 127.0.0.1:* ]]
  printf 'GET /small HTTP/1.0\r\n\r\n' |
    through "$OPENSSL" s_client -connect "$address" -quiet -verify_return_error \
      -CAfile certificate.pem "${@:2}" >reply
  tail -c 20011 reply | cmp - small
  device_did "$1" 1
}

hashlib_matches() {
  front_end=provider through python3 - >actual <<'EOF'
import hashlib
data = open("large", "rb").read()
print(hashlib.new("blake3", data).hexdigest())
pieces = hashlib.new("blake3")
for at in range(0, len(data), 70001):
    pieces.update(data[at : at + 70001])
print(pieces.copy().hexdigest())
EOF
  b3sum --no-names large large | cmp - actual
  device_did blake3 6000002
}

python_loads_this_openssl() {
  [[ $(python3 -c 'import ssl; print(ssl.OPENSSL_VERSION_INFO[0])' 2>/dev/null) == \
    "$("$OPENSSL" version | awk -F '[ .]' '{ print $2 }')" ]] &&
    ! ldd "$GPUCRYPT_BUILD/libgpucrypt.so.1" | grep -q 'lib[at]san'
}

with_b3sum() {
  if command -v b3sum >/dev/null; then check "$@"; else skip "$1" "b3sum is not installed"; fi
}

"$OPENSSL" req -x509 -newkey rsa:2048 -nodes -keyout rsa.pem -subj /CN=localhost \
  -out certificate.pem 2>/dev/null

for front_end in engine provider; do
  if [[ $front_end == engine ]] && ! has_engine; then
    skip "the engine's digests" "this OpenSSL has no ENGINE"
    continue
  fi
  check "$front_end: dgst gives OpenSSL's digests from the device" dgst_matches
  check "$front_end: dgst gives SHAKE of any length" shake_matches
  check "$front_end: signatures that use SHAKE verify" shake_serves_signatures
  check "$front_end: a serial hash launches nothing on auto" serial_stays_on_the_cpu
  check "$front_end: DIGESTS chooses what is offered" only_listed_digests_are_ours
  with_b3sum "$front_end: BLAKE3 equals b3sum on every route" blake3_matches
  with_b3sum "$front_end: BLAKE3 gives 1000 bytes" blake3_extends
  with_b3sum "$front_end: BLAKE3 gathers small updates" blake3_gathers
  check "$front_end: HMAC, PBKDF2 and HKDF" macs_and_derivations_match
  check "$front_end: signatures" signatures_verify
  check "$front_end: TLS 1.3" tls_works sha384 -tls1_3
  check "$front_end: TLS 1.2 with GCM" tls_works sha256 -tls1_2 -cipher ECDHE-RSA-AES128-GCM-SHA256
  check "$front_end: TLS 1.2 with CBC" tls_works sha384 -tls1_2 -cipher ECDHE-RSA-AES256-SHA384
  check "$front_end: TLS 1.2 with MAC then encrypt" \
    tls_works sha384 -tls1_2 -cipher ECDHE-RSA-AES256-SHA384 -no_etm
done

if python_loads_this_openssl; then
  with_b3sum "hashlib's BLAKE3 equals b3sum" hashlib_matches
else
  skip "hashlib's BLAKE3 equals b3sum" "python3 is missing, or cannot load this build"
fi

finish
