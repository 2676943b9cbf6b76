#!/usr/bin/env bash
# TLS on loopback between s_server and s_client, of which one uses gpucrypt.
# shellcheck source=test/openssl/tls_suites.sh
. "$GPUCRYPT_SOURCE/test/openssl/tls_suites.sh"

file=plain

# transfer send|receive SUITE [OPTION...]: the end that does this with "$file" is ours.
transfer() {
  local sender=/dev/null receiver=/dev/null options=(-tls1_2 -cipher "${@:2}")
  [[ $2 != TLS_* ]] || options=(-tls1_3 -ciphersuites "${@:2}")
  if [[ $1 == send ]]; then sender=ours.cnf; else receiver=ours.cnf; fi
  rm -f stats
  start_server OPENSSL_CONF="$sender" "$OPENSSL" s_server -naccept 1 "${options[@]}"
  OPENSSL_CONF=$receiver "$OPENSSL" s_client -connect "127.0.0.1:$port" -quiet -CAfile cert.pem \
    -verify_return_error "${options[@]}" <<<"GET /$file HTTP/1.0"$'\r\n\r' |
    tail -n +4 | cmp - "$file"
  wait "$server"
}

works_both_ways() {
  export GPUCRYPT_ROUTE=gpu
  for way in send receive; do
    transfer "$way" "$@"
    holds "$(expectation "$1" "$way")"
  done
}

starts_no_device() {
  local cipher=${cipher_of[$1]} size=$((4 << 20)) file=large
  [[ -e large ]] || bytes "$size" >large
  export GPUCRYPT_CIPHERS=$with_gcm
  for way in send receive; do
    transfer "$way" "$1"
    holds "idle and cpu(\"$cipher\") >= size"
  done
}

for suite in "${!cipher_of[@]}"; do
  check_front_ends "$suite" works_both_ways "$suite"
  check_both "$suite starts no device on ROUTE=auto" starts_no_device "$suite"
done
check_front_ends "CBC without encrypt-then-MAC" works_both_ways ECDHE-ECDSA-AES256-SHA384 -no_etm
finish
