#!/usr/bin/env bash
# Stock programs with SIGNATURES=rsa, beside OpenSSL alone.
key_type=rsa:2048
# shellcheck source=test/openssl/tls_suites.sh
. "$GPUCRYPT_SOURCE/test/openssl/tls_suites.sh"

export GPUCRYPT_ROUTE=gpu GPUCRYPT_SIGNATURES=rsa GPUCRYPT_CIPHERS=NONE GPUCRYPT_DIGESTS=NONE
"$OPENSSL" pkey -in key.pem -pubout -out public.pem
"$OPENSSL" req -new -key key.pem -subj /CN=request -out request.pem
bytes 32 >digest

signs_the_same_bytes() {
  matches dgst -sha256 -sign key.pem plain
  signed 1
  matches pkeyutl -sign -inkey key.pem -in digest -pkeyopt digest:sha256
  signed 1
  matches pkeyutl -sign -inkey key.pem -rawin -in plain -digest sha512 \
    -pkeyopt rsa_padding_mode:pss -pkeyopt rsa_pss_saltlen:0
  signed 1
  matches req -new -key key.pem -subj /CN=request
  signed 1
  matches x509 -x509toreq -in cert.pem -key key.pem
  signed 1
  matches cms -sign -noattr -binary -in plain -signer cert.pem -inkey key.pem -outform DER
  signed 1
}

signs_with_pss() {
  ours "$OPENSSL" x509 -req -in request.pem -key key.pem -extfile /dev/null \
    -sigopt rsa_padding_mode:pss -out issued.pem
  signed 1
  "$OPENSSL" verify -check_ss_sig -CAfile issued.pem issued.pem
  ours "$OPENSSL" cms -sign -binary -nodetach -in plain -signer cert.pem -inkey key.pem \
    -keyopt rsa_padding_mode:pss -out signed.cms
  signed 1
  ours "$OPENSSL" cms -verify -binary -in signed.cms -CAfile cert.pem | cmp - plain
}

signs_with_a_legacy_digest() {
  local signing=(dgst -provider-path "$("$OPENSSL" info -modulesdir)" -provider legacy
    -provider default -md4 -sign key.pem plain)
  matches "${signing[@]}"
  signed 1
}

makes_keys() {
  ours "$OPENSSL" req -x509 -newkey rsa:3072 -nodes -keyout new.pem -subj /CN=new -out new.crt
  signed 1 rsa-3072
  "$OPENSSL" verify -check_ss_sig -CAfile new.crt new.crt
  ours "$OPENSSL" genpkey -algorithm RSA-PSS -pkeyopt rsa_pss_keygen_md:sha256 -out new.pem
  matches pkey -in new.pem -check -text
  ours "$OPENSSL" genrsa -traditional -out new.pem 1024
  matches rsa -in new.pem -check -text
  matches pkcs8 -topk8 -nocrypt -in new.pem
}

leaves_decryption_to_openssl() {
  for padding in pkcs1 oaep; do
    "$OPENSSL" pkeyutl -encrypt -pubin -inkey public.pem -pkeyopt "rsa_padding_mode:$padding" \
      -in digest -out sealed
    ours "$OPENSSL" pkeyutl -decrypt -inkey key.pem -pkeyopt "rsa_padding_mode:$padding" \
      -in sealed | cmp - digest
    holds idle
  done
}

is_off_unless_asked_for() {
  unset GPUCRYPT_SIGNATURES
  matches dgst -sha256 -sign key.pem plain
  holds 'idle and .[0].algorithms == {}'
  configure 'SIGNATURES = RSA'
  matches dgst -sha256 -sign key.pem plain
  signed 1
}

signs_once_on_the_cpu() {
  GPUCRYPT_ROUTE=auto matches dgst -sha256 -sign key.pem plain
  holds 'idle and cpu_signatures("rsa-2048") == 1'
}

signs_once_with_both_loaded() {
  sed 's/^#engines/engines/' "$GPUCRYPT_SOURCE/examples/openssl.cnf" >ours.cnf
  matches dgst -sha256 -sign key.pem plain
  signed 1
  GPUCRYPT_ROUTE=cpu matches dgst -sha256 -sign key.pem plain
  holds 'cpu_signatures("rsa-2048") == 1'
}

needs_a_gpu_if_told_to() {
  refuses 'gpucrypt: .*DEVICE is none' \
    ours GPUCRYPT_DEVICE=none "$OPENSSL" dgst -sha256 -sign key.pem plain
}

# shakes_hands SIGNATURES CLIENT-OPTION...
shakes_hands() {
  rm -f stats
  start_server OPENSSL_CONF=ours.cnf "$OPENSSL" s_server -naccept 1 -async
  "$OPENSSL" s_client -connect "127.0.0.1:$port" -quiet -CAfile cert.pem -verify_return_error \
    "${@:2}" <<<$'GET /digest HTTP/1.0\r\n\r' | tail -n +4 | cmp - digest
  wait "$server"
  signed "$1"
}

serves_tls() {
  shakes_hands 1 -tls1_3
  shakes_hands 1 -tls1_2 -sigalgs RSA+SHA256
  shakes_hands 0 -tls1_2 -cipher AES128-GCM-SHA256
}

serves_python() {
  ours python3 -S - <<'END'
import socket, ssl, threading

def context_for(protocol):
    context = ssl.SSLContext(protocol)
    context.load_cert_chain("cert.pem", "key.pem")
    context.load_verify_locations("cert.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    return context

def serve(end):
    with context_for(ssl.PROTOCOL_TLS_SERVER).wrap_socket(end, server_side=True) as connection:
        connection.sendall(b"hello")

near, far = socket.socketpair()
threading.Thread(target=serve, args=[far]).start()
with context_for(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(near, server_hostname="127.0.0.1") as peer:
    assert peer.recv(5) == b"hello"
END
  signed 2
}

# It verifies each job's last signature before it goes on to time verification.
runs_speed_with_jobs() {
  ours "$OPENSSL" speed -elapsed -seconds 1 -async_jobs 4 -mr rsa2048 >said 2>&1
  says '^\+F2:[0-9]+:2048:[0.]*[1-9]'
  fails grep -i -E 'fail|error' said
  holds 'gpu_signatures("rsa-2048") >= 5 and .[0].algorithms."rsa-2048".queue.operations >= 1'
}

check_both "dgst, pkeyutl, req, x509 and cms give OpenSSL's bytes" signs_the_same_bytes
check_provider "x509 and cms sign with PSS" signs_with_pss
check_provider "a digest may be the legacy provider's" signs_with_a_legacy_digest
check_both "makes, checks and converts keys" makes_keys
check_both "leaves decryption to OpenSSL" leaves_decryption_to_openssl
check_both "is off unless asked for" is_off_unless_asked_for
check_both "one signature starts no device on ROUTE=auto" signs_once_on_the_cpu
check_engine "with the provider too, a signature counts once" signs_once_with_both_loaded
check_both "no GPU is an error on ROUTE=gpu" needs_a_gpu_if_told_to
check_both "s_server -async" serves_tls
check_provider "speed -async_jobs" runs_speed_with_jobs
need_programs "Python's ssl" "$(python3 -Sc 'import _ssl, sys
print(getattr(_ssl, "__file__", sys.executable))')"
check_provider "Python's ssl" serves_python
finish
