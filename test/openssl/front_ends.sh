# shellcheck shell=bash disable=SC2034  # The scripts that source this use its variables.
# Runs stock programs with gpucrypt as their engine or provider: the one that $front end names.
# shellcheck source=test/support/tap.sh
. "$GPUCRYPT_SOURCE/test/support/tap.sh"

# A program that is not given a configuration is the reference: OpenSSL alone.
export OPENSSL_CONF=/dev/null
export GPUCRYPT_DEVICE=$GPUCRYPT_TEST_DEVICE GPUCRYPT_STATS=$scratch/stats

key=000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f
iv=f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff
ctr=(-aes-256-ctr -K "$key" -iv "$iv")
provider_options=(-provider gpucrypt -provider default -propquery '?provider=gpucrypt')

# bytes COUNT: the same noise every time.
bytes() {
  head -c "$1" /dev/zero | "$OPENSSL" enc -chacha20 -K "$key" -iv "$iv"
}

size=100003
bytes $size >plain
"$OPENSSL" enc "${ctr[@]}" -in plain -out plain.ctr

# configuration [LINE...]: an openssl.cnf that makes $front end the default, with these settings.
configuration() {
  printf '%s\n' 'config_diagnostics = 1' 'openssl_conf = init' '[init]'
  if [[ $front_end == engine ]]; then
    printf '%s\n' 'engines = engines' '[engines]' 'gpucrypt = ours' \
      '[ours]' "$@" 'default_algorithms = ALL'
  else
    printf '%s\n' 'providers = providers' 'alg_section = algorithms' \
      '[algorithms]' 'default_properties = ?provider=gpucrypt' \
      '[providers]' 'gpucrypt = ours' 'default = theirs' \
      '[theirs]' 'activate = 1' '[ours]' 'activate = 1' "$@"
  fi
}

# configure [LINE...]: adds settings to the configuration of this case.
configure() {
  configuration "$@" >ours.cnf
}

# ours [NAME=VALUE...] COMMAND...: runs it with that configuration, and with fresh statistics.
ours() {
  rm -f stats
  OPENSSL_CONF=$scratch/ours.cnf env "$@"
}

# check_front_end FRONT_END NAME COMMAND...
check_front_end() {
  local front_end=$1
  if [[ $front_end == engine ]] && ! has_engine; then
    skip "$front_end: $2" "this OpenSSL has no ENGINE"
  else
    rm -f stats
    configuration >ours.cnf
    check "$front_end: $2" "${@:3}"
  fi
}

check_engine() { check_front_end engine "$@"; }
check_provider() { check_front_end provider "$@"; }

check_both() {
  check_engine "$@"
  check_provider "$@"
}

# holds CONDITION: a jq condition on the statistics, which must be there. In it, gpu(NAME) and
# cpu(NAME) are an algorithm's bytes in all processes, and gpu_signatures(NAME) and
# cpu_signatures(NAME) its operations. `idle` says that no process started a device, and `size` is
# that of plain.
holds() {
  cat stats
  echo "expecting: $1"
  jq --slurp --exit-status "def size: $size;"'
    def total(f): map(f) | add // 0;
    def gpu(name): total(.algorithms[name].gpu_bytes);
    def cpu(name): total(.algorithms[name].cpu_bytes);
    def cpu(name; reason): total(.algorithms[name].cpu_reasons[reason]);
    def served(name): gpu(name) + cpu(name);
    def gpu_signatures(name): total(.algorithms[name].gpu_operations);
    def cpu_signatures(name): total(.algorithms[name].cpu_operations);
    def idle: all(.device == "none" and .launches == 0);
    length > 0 and ('"$1"')' stats
}

# on_gpu NAME [BYTES]: the device did at least that much of the algorithm; by default, all of plain.
on_gpu() {
  holds "gpu(\"$1\") >= ${2:-$size}"
}

# signed COUNT [ALGORITHM]: the device made that many signatures, and the CPU none.
signed() {
  holds "gpu_signatures(\"${2-rsa-2048}\") == $1 and cpu_signatures(\"${2-rsa-2048}\") == 0"
}

# matches ARGUMENT...: `openssl` prints the same with us as alone.
matches() {
  "$OPENSSL" "$@" >expected
  ours "$OPENSSL" "$@" | cmp - expected
}

# encrypts [NAME=VALUE...]: `openssl enc` gives the right bytes. Its standard error is in `said`.
# shellcheck disable=SC2120  # It needs no argument.
encrypts() {
  ours "$@" "$OPENSSL" enc "${ctr[@]}" -in plain -out out 2>said || { cat said && false; }
  cmp out plain.ctr
}

# loads_as ID [PATH]: `openssl enc -engine` finds the engine by its id, or at that path.
loads_as() {
  "$OPENSSL" enc -engine "${2-$1}" "${ctr[@]}" -in plain 2>said | cmp - plain.ctr
  diff - said <<<"Engine \"$1\" set."
  on_gpu aes-256-ctr
}

# leaves_to_openssl OPTION...: a cipher that we lack works, whether these options or the
# configuration load us.
leaves_to_openssl() {
  local lacked=(-aes-256-cfb8 -K "$key" -iv "$iv" -in plain)
  "$OPENSSL" enc "${lacked[@]}" -out expected
  "$OPENSSL" enc "$@" "${lacked[@]}" | cmp - expected
  ours "$OPENSSL" enc "${lacked[@]}" | cmp - expected
  holds 'total(.gpu_bytes + .cpu_bytes) == 0'
}

# with_legacy COMMAND OPTION...: OpenSSL alone, with the legacy provider from its own folder.
with_legacy() {
  env -u OPENSSL_MODULES "$OPENSSL" "$1" -provider legacy -provider default "${@:2}"
}

# refuses PATTERN COMMAND...: the command fails, and says why in words that match.
refuses() {
  fails "${@:2}" >/dev/null 2>said
  says "$1"
}

says() {
  grep -qE -e "$1" said || { cat said && echo "expected: $1" && false; }
}

is_silent() {
  diff /dev/null said
}

libcrypto_of() {
  ldd "$(command -v "$1")" | awk '/libcrypto/ { print $3 }' | xargs -r realpath
}

# need_programs NAME PROGRAM...: skips the rest of the script unless each can load this build.
need_programs() {
  local program
  for program in "${@:2}"; do
    if ! command -v "$program" >/dev/null; then
      skip "$1" "$program is not installed"
      finish
    elif [[ $(libcrypto_of "$program") != "$(libcrypto_of "$OPENSSL")" ]]; then
      skip "$1" "$program does not use the OpenSSL that this build is for"
      finish
    fi
  done
}

# Makes key.pem and cert.pem, for localhost. The key is P-256, or what $key_type names.
make_certificate() {
  local kind=(ec -pkeyopt ec_paramgen_curve:P-256)
  [[ -z ${key_type-} ]] || kind=("$key_type")
  "$OPENSSL" req -x509 -newkey "${kind[@]}" -nodes -keyout key.pem \
    -out cert.pem -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 -days 2 2>/dev/null
}

free_port() {
  python3 -Sc 'import socket
print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}
