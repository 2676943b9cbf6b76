#!/usr/bin/env bash
# Every way to load the engine from the openssl command.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

export GPUCRYPT_ROUTE=gpu

loads_from_a_configuration() {
  configure "$@"
  encrypts
  on_gpu aes-256-ctr
}

loads_twice() {
  OPENSSL_CONF=ours.cnf loads_as gpucrypt
  holds 'length == 1'
}

describes_itself() {
  "$OPENSSL" engine -t -c -vvvv gpucrypt >said
  says '^\(gpucrypt\) gpucrypt: '
  says '\[ available \]'
  says 'AES-256-CTR, AES-256-XTS.*SM4-CTR.*ChaCha20'
  says 'TRANSFER: .*auto, pinned, zero-copy or pageable'
  for name in SO_PATH VERBOSE QUIET BUFFER_SIZE DEVICE ROUTE THRESHOLD CIPHERS DUMP_INFO; do
    grep -A 1 "^ *$name: ." said | grep -E 'input flags.: (STRING|NO_INPUT)'
  done
  holds idle
}

lists() {
  "$OPENSSL" engine -c -pre "CIPHERS:$1" -pre DIGESTS:NONE gpucrypt >said
}

lists_what_it_is_told_to() {
  lists DEFAULT
  fails says -GCM
  lists ALL
  fails says -GCM
  fails says 'SM4-XTS[],]'
  says SM4-XTS-IEEE
  lists sm4-xts
  says '^ \[SM4-XTS\]$'
  lists 'DEFAULT, aes-256-gcm'
  says 'AES-256-CTR.*id-aes256-GCM'
  lists SYSTEM
  says 'AES-256-ECB.*ChaCha20, ChaCha20-Poly1305'
  fails says '-(CBC|CFB|OFB|CTR|XTS|GCM)'
  lists ALL,NONE 2>errors || true
  grep 'it accepts DEFAULT, SYSTEM' said errors
  lists sm4-ctr,AES256
  says '^ \[AES-256-CBC, SM4-CTR\]$'
  lists NONE
  fails says CTR
}

dumps_its_statistics() {
  "$OPENSSL" engine -t -post DUMP_INFO gpucrypt 2>said
  grep -o '{.*' said >stats
  holds idle
}

check_engine "loads by its id" loads_as gpucrypt
check_engine "loads by its path" loads_as gpucrypt "$OPENSSL_ENGINES/gpucrypt.so"
check_engine "loads from openssl.cnf" loads_from_a_configuration
check_engine "loads from a dynamic_path" loads_from_a_configuration \
  "dynamic_path = $OPENSSL_ENGINES/gpucrypt.so"
check_engine "takes settings after init" loads_from_a_configuration 'init = 1' 'THREADS = 2'
check_engine "loads from openssl.cnf and -engine at once" loads_twice
check_engine "describes itself, and starts no device for that" describes_itself
check_engine "lists the ciphers that CIPHERS names" lists_what_it_is_told_to
check_engine "leaves a cipher that it lacks to OpenSSL" leaves_to_openssl -engine gpucrypt
check_engine "DUMP_INFO prints the statistics" dumps_its_statistics
finish
