#!/usr/bin/env bash
# TLS on loopback between nginx and curl, of which one uses gpucrypt.
# shellcheck source=test/openssl/tls_suites.sh
. "$GPUCRYPT_SOURCE/test/openssl/tls_suites.sh"

PATH=$PATH:/usr/sbin

need_programs "nginx and curl" nginx curl

# start_nginx OPENSSL-CONFIGURATION: a master and a worker. Sets $port and $server.
start_nginx() {
  port=$(free_port)
  cat >nginx.conf <<END
daemon off;
user $(id -un) $(id -gn);
pid nginx.pid;
error_log nginx.log;
events {}
http {
  access_log off;
  $(printf '%s_temp_path temporary; ' client_body proxy fastcgi scgi uwsgi)
  server {
    listen 127.0.0.1:$port ssl;
    ssl_protocols TLSv1.2 TLSv1.3;
    ssl_certificate cert.pem;
    ssl_certificate_key key.pem;
    root .;
  }
}
END
  rm -f stats nginx.pid nginx.log
  OPENSSL_CONF=$1 nginx -p "$scratch" -c nginx.conf -e stderr &
  server=$!
  until [[ -s nginx.pid ]]; do
    kill -0 "$server"
    sleep 0.05
  done
}

stop_nginx() {
  kill -QUIT "$server"
  wait "$server"
  diff /dev/null nginx.log
}

# fetch SUITE [COMMAND-PREFIX...]
fetch() {
  local options=(--tls-max 1.2 --ciphers "$1")
  [[ $1 != TLS_* ]] || options=(--tlsv1.3 --tls13-ciphers "$1")
  "${@:2}" curl --disable --silent --show-error --fail --max-time 60 --noproxy '*' \
    --cacert cert.pem "${options[@]}" "https://127.0.0.1:$port/plain" | cmp - plain
}

# serves NAME=VALUE...: every suite, from one worker.
serves() {
  export "${@?}"
  start_nginx "$scratch/ours.cnf"
  for suite in "${!cipher_of[@]}"; do fetch "$suite"; done
  stop_nginx
}

# The threshold keeps the master's random generator off the device, and so leaves it to the worker.
serves_on_the_device() {
  serves GPUCRYPT_THRESHOLD=8K
  for suite in "${!cipher_of[@]}"; do holds "$(expectation "$suite" send)"; done
}

serves_after_the_master_took_the_device() {
  serves GPUCRYPT_ROUTE=gpu
  holds 'cpu("chacha20-poly1305"; "forked") >= size'
}

serves_without_a_device() {
  serves GPUCRYPT_ROUTE=auto
  holds 'idle and cpu("chacha20-poly1305") >= 2 * size'
}

fetches() {
  start_nginx /dev/null
  for suite in "${!cipher_of[@]}"; do
    fetch "$suite" ours GPUCRYPT_ROUTE=gpu
    holds "$(expectation "$suite" receive)"
  done
  stop_nginx
}

check_front_ends "nginx serves each suite" serves_on_the_device
check_both "nginx starts no device on ROUTE=auto" serves_without_a_device
check_engine "nginx's worker uses the CPU once its master has the device" \
  serves_after_the_master_took_the_device
check_front_ends "curl fetches with each suite" fetches
finish
