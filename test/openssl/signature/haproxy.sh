#!/usr/bin/env bash
# The set-up of docs/servers.md, with stock HAProxy on loopback.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

PATH=$PATH:/usr/sbin

need_programs HAProxy haproxy

key_type=rsa:2048 make_certificate
cat cert.pem key.pem >site.pem
# So that the statistics can be written by a worker that has dropped its privileges.
chmod a+x "$tap_folder"
chmod a+rwx .

# clients COUNT [leave]: that many handshakes at once, each checked. With `leave`, each client
# goes away once it has said hello.
clients() {
  python3 -S - "$port" "$@" <<'END'
import socket, ssl, sys
from concurrent.futures import ThreadPoolExecutor

port, count, leave = int(sys.argv[1]), int(sys.argv[2]), len(sys.argv) > 3
context = ssl.create_default_context(cafile="cert.pem")

def visit(_):
    plain = socket.create_connection(("127.0.0.1", port), timeout=60)
    with context.wrap_socket(plain, server_hostname="127.0.0.1", do_handshake_on_connect=False) as peer:
        if leave:
            peer.setblocking(False)
            try:
                peer.do_handshake()
            except ssl.SSLWantReadError:
                pass
            return
        peer.do_handshake()
        peer.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert peer.makefile("rb").read().endswith(b"\r\n\r\nhello\n")

with ThreadPoolExecutor(count) as pool:
    list(pool.map(visit, range(count)))
END
}

# until_true COMMAND...: while the server lives.
until_true() {
  for _ in {1..1200}; do
    if "$@" >/dev/null 2>&1; then return; fi
    kill -0 "$server" || break
    sleep 0.05
  done
  cat haproxy.log
  "$@"
}

has_loaded() {
  (($(grep -c 'Loading success' haproxy.log) == $1))
}

# start_haproxy NAME=VALUE...: a master and a worker. Sets $port and $server.
start_haproxy() {
  port=$(free_port)
  sed "s/:8443 /:$port /" "$GPUCRYPT_SOURCE/examples/haproxy.cfg" >haproxy.cfg
  # Only a user other than root is bound by HAProxy's ban on threads.
  if ((EUID == 0)) && [[ $GPUCRYPT_DEVICE == emulated ]]; then
    sed -i 's/^global$/&\n    user nobody/' haproxy.cfg
  fi
  install -m 666 /dev/null stats
  env OPENSSL_CONF="$GPUCRYPT_SOURCE/examples/server.cnf" "$@" \
    haproxy -W -f haproxy.cfg >haproxy.log 2>&1 &
  server=$!
  until_true has_loaded 1
}

stop_haproxy() {
  kill -USR1 "$server"
  wait "$server"
  fails grep -E 'ALERT|gpucrypt:' haproxy.log
}

shares_launches_between_handshakes() {
  start_haproxy GPUCRYPT_ROUTE=gpu
  clients 32
  stop_haproxy
  holds 'gpu_signatures("rsa-2048") == 32 and total(.launches) < 32'
}

outlives_clients_that_leave_and_a_reload() {
  start_haproxy GPUCRYPT_ROUTE=gpu
  clients 1
  clients 8 leave
  clients 8 &
  local busy=$!
  sleep 0.2
  kill -USR2 "$server"
  wait "$busy"
  until_true has_loaded 2
  clients 1
  stop_haproxy
  holds 'gpu_signatures("rsa-2048") >= 10 and (map(select(.launches > 0)) | length == 2)'
}

stays_on_the_cpu_under_light_load() {
  start_haproxy
  for _ in 1 2 3; do clients 1; done
  stop_haproxy
  holds 'idle and cpu_signatures("rsa-2048") == 3'
}

check_provider "handshakes pause, and share launches" shares_launches_between_handshakes
check_provider "clients that leave, and a reload" outlives_clients_that_leave_and_a_reload
check_provider "light load starts no device" stays_on_the_cpu_under_light_load
finish
