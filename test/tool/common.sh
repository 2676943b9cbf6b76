# shellcheck shell=bash
# What the tests of the command share.
# shellcheck source=test/support/tap.sh
. "$GPUCRYPT_SOURCE/test/support/tap.sh"

PATH=$GPUCRYPT_BUILD:$PATH
export GPUCRYPT_DEVICE=$GPUCRYPT_TEST_DEVICE

# make_data FILE SIZE: the same bytes on every run, and others for another size.
make_data() {
  head -c "$2" /dev/zero | "$OPENSSL" enc -aes-128-ctr -pbkdf2 -iter 1 -nosalt -k "$2" >"$1"
}

# refuses TEXT COMMAND...: the command fails, and says TEXT.
refuses() {
  local text=$1 message
  shift
  message=$(fails "$@" 2>&1 >/dev/null)
  echo "$message"
  [[ $message == *"$text"* ]]
}

# on_terminal COMMAND-LINE: prints what a terminal would receive. Standard input is what is typed.
on_terminal() {
  SHELL=$BASH script --quiet --return --command "$1" /dev/null
}

# wait_for COMMAND...: until it succeeds, for half a minute at most.
wait_for() {
  local tries=0
  until "$@"; do
    ((++tries < 600))
    sleep 0.05
  done
}
