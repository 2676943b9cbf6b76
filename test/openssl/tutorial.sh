#!/usr/bin/env bash
# The shell commands of docs/tutorial.md, as written. python/tests runs its Python.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

PATH=$GPUCRYPT_BUILD:$(dirname "$(command -v "$OPENSSL")"):$PATH:/usr/sbin

# commands FIRST-HEADING NEXT-HEADING
commands() {
  sed -n "/^## $1/,/^## $2/p" "$GPUCRYPT_SOURCE/docs/tutorial.md" |
    awk '/^```/ { inside = $0 == "```sh"; next } inside'
}

encrypts_a_file() {
  commands Install 'Encrypt a model' >steps
  bash -e -o pipefail steps
  [[ -s data.age && -s data.enc ]]
}

runs_a_server() {
  local port
  port=$(free_port)
  mkdir examples
  cp "$GPUCRYPT_SOURCE/examples/server.cnf" examples
  sed "s/:8443 /:$port /" "$GPUCRYPT_SOURCE/examples/haproxy.cfg" >examples/haproxy.cfg
  { echo "trap 'jobs -p | xargs -r kill' EXIT" && commands 'Run a server' -; } |
    sed "s/:8443/:$port/" >steps
  EXAMPLES=$PWD/examples bash -e -o pipefail steps >shown
  grep -x hello shown
  grep '"light_load": 1' shown
}

check "a file is encrypted and comes back" encrypts_a_file
need_programs "the server" haproxy curl
check "the server answers, and signs on the CPU" runs_a_server
finish
