#!/usr/bin/env bash
# Stock programs with SIGNATURES=slh-dsa, beside OpenSSL alone.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

quickest=slh-dsa-sha2-128f
if ! key_type=$quickest make_certificate; then
  skip SLH-DSA "SLH-DSA needs OpenSSL 3.5"
  finish
fi

export GPUCRYPT_ROUTE=gpu GPUCRYPT_SIGNATURES=slh-dsa GPUCRYPT_CIPHERS=NONE GPUCRYPT_DIGESTS=NONE
sign_plain=(pkeyutl -sign -rawin -in plain -pkeyopt deterministic:1)

# signs_with SET SEED-SIZE
signs_with() {
  local seed
  seed=$(bytes "$2" | od -An -v -tx1 | tr -d ' \n')
  matches genpkey -algorithm "$1" -pkeyopt "hexseed:$seed"
  signed 1 "$1"
  mv expected seeded.pem
  matches "${sign_plain[@]}" -inkey seeded.pem -pkeyopt context-string:purpose
  signed 1 "$1"
}

signs_requests_certificates_and_messages() {
  matches req -new -key key.pem -subj /CN=request -sigopt deterministic:1
  signed 1 "$quickest"
  mv expected request.pem
  ours "$OPENSSL" x509 -req -in request.pem -key key.pem -extfile /dev/null -out issued.pem
  signed 1 "$quickest"
  "$OPENSSL" verify -check_ss_sig -CAfile issued.pem issued.pem
  ours "$OPENSSL" cms -sign -binary -nodetach -md sha512 -in plain -signer cert.pem -inkey key.pem \
    -out signed.cms
  signed 1 "$quickest"
  "$OPENSSL" cms -verify -binary -in signed.cms -CAfile cert.pem | cmp - plain
  ours "$OPENSSL" cms -verify -binary -in signed.cms -CAfile cert.pem | cmp - plain
  holds idle
}

makes_a_key_and_its_certificate() {
  ours "$OPENSSL" req -x509 -newkey "$quickest" -nodes -keyout new.pem -subj /CN=new -out new.crt
  signed 2 "$quickest"
  "$OPENSSL" verify -check_ss_sig -CAfile new.crt new.crt
  matches pkey -in new.pem -check -text
}

signs_once_without_a_device() {
  GPUCRYPT_ROUTE=auto matches "${sign_plain[@]}" -inkey key.pem
  holds "idle and cpu_signatures(\"$quickest\") == 1"
}

leaves_tls_its_algorithms() {
  "$OPENSSL" list -tls-signature-algorithms | tr : '\n' | sort >expected
  ours "$OPENSSL" list -tls-signature-algorithms | tr : '\n' | sort | diff - expected
}

runs_speed() {
  ours GPUCRYPT_SIGNATURES=ALL "$OPENSSL" speed -testmode -elapsed SLH-DSA-SHA2-128f >said 2>&1
  holds "gpu_signatures(\"$quickest\") >= 2"
}

for hash in sha2 shake; do
  for bits in 128 192 256; do
    for kind in f s; do
      set=slh-dsa-$hash-$bits$kind
      if [[ $GPUCRYPT_DEVICE == emulated && $kind == s && $set != slh-dsa-sha2-128s ]]; then
        skip "provider: $set" "it takes the emulated device too long"
      else
        check_provider "$set" signs_with "$set" $((3 * bits / 8))
      fi
    done
  done
done
check_provider "req, x509 and cms" signs_requests_certificates_and_messages
check_provider "req -newkey" makes_a_key_and_its_certificate
check_provider "one signature starts no device on ROUTE=auto" signs_once_without_a_device
check_provider "TLS has the same signature algorithms" leaves_tls_its_algorithms
check_provider speed runs_speed
finish
