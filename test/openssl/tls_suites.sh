# shellcheck shell=bash disable=SC2034  # The scripts that source this use its variables.
# What the tests of TLS share.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

make_certificate

# The engine lists GCM only by name.
with_gcm=ALL,aes-128-gcm,aes-256-gcm

# Each suite and its cipher. For CBC with SHA-1 or SHA-256, libssl has fused ciphers of its own.
declare -A cipher_of=(
  [ECDHE-ECDSA-AES256-SHA384]=aes-256-cbc
  [ECDHE-ECDSA-AES128-GCM-SHA256]=aes-128-gcm
  [ECDHE-ECDSA-CHACHA20-POLY1305]=chacha20-poly1305
  [TLS_AES_256_GCM_SHA384]=aes-256-gcm
  [TLS_CHACHA20_POLY1305_SHA256]=chacha20-poly1305
)

# expectation SUITE send|receive: a condition for `holds`, once plain has gone that way with its
# full records bound for the device.
expectation() {
  local cipher=${cipher_of[$1]}
  if [[ $front_end == engine && $cipher == *-gcm && ${GPUCRYPT_CIPHERS-} != "$with_gcm" ]]; then
    echo "served(\"$cipher\") == 0"
  elif [[ $1 != TLS_* && ($front_end == provider || $cipher != *-cbc) ]]; then
    echo "cpu(\"$cipher\"; \"tls\") >= size"
  elif [[ $cipher == *-cbc && $2 == send ]]; then
    echo "cpu(\"$cipher\"; \"serial\") >= size"
  else
    echo "served(\"$cipher\") >= size and gpu(\"$cipher\") >= 0.9 * size"
  fi
}

# check_front_ends NAME COMMAND...
check_front_ends() {
  check_both "$@"
  GPUCRYPT_CIPHERS=$with_gcm check_engine "$1, with GCM listed" "${@:2}"
}

# start_server [NAME=VALUE...] COMMAND...: s_server, on this folder's files. Sets $port and $server.
start_server() {
  local line
  rm -f banner
  mkfifo banner
  env "$@" -accept 127.0.0.1:0 -cert cert.pem -key key.pem -WWW >banner &
  server=$!
  exec 3<banner
  while read -r -t 60 -u 3 line && [[ $line != ACCEPT* ]]; do :; done
  port=${line##*:}
  [[ $port =~ ^[0-9]+$ ]]
}
