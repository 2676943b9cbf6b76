#!/usr/bin/env bash
# What users of engine-cuda type still works.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

export GPUCRYPT_ROUTE=gpu

# The name that installing adds. The module looks for the library one folder up.
mkdir engines
module=$scratch/engines/libcudamrg.so
ln -s "$OPENSSL_ENGINES/cudamrg.so" "$module"
ln -s "$GPUCRYPT_BUILD/libgpucrypt.so.1" .

loads_through_the_dynamic_engine() {
  "$OPENSSL" engine dynamic -t -pre "SO_PATH:$module" -pre ID:cudamrg -pre LIST_ADD:1 -pre LOAD \
    -post VERBOSE -post BUFFER_SIZE:2 >said 2>&1
  says '^Loaded: \(cudamrg\)'
  says '\[ available \]'
  says '^Total time: '
  fails grep Failure said
}

keeps_its_commands_in_order() {
  "$OPENSSL" engine -v -pre SO_PATH:/anywhere -pre QUIET cudamrg >said
  says '^ +SO_PATH, VERBOSE, QUIET, BUFFER_SIZE,'
  fails grep Failure said
}

configure_as_before() {
  printf '%s\n' 'openssl_conf = init' '[init]' 'engines = engines' '[engines]' 'cuda = cuda' \
    '[cuda]' 'engine_id = cudamrg' "dynamic_path = $module" 'default_algorithms = ALL' 'init = 1' \
    "$@" >ours.cnf
}

takes_its_configuration() {
  configure_as_before 'BUFFER_SIZE = 2' 'VERBOSE = EMPTY'
  encrypts
  says 'buffer size: 2 KiB$'
  says '^Total time: '
  on_gpu aes-256-ctr
  configure_as_before 'VERBOSE = EMPTY' 'QUIET = EMPTY'
  encrypts
  is_silent
}

shares_a_process_with_gpucrypt() {
  OPENSSL_CONF=ours.cnf loads_as cudamrg
  holds 'length == 1'
}

# has_cipher NAME KEY-DIGITS IV-DIGITS. The reference for IDEA may have to be our own host code.
has_cipher() {
  local reference=(with_legacy enc)
  [[ $1 != idea ]] || reference=(env GPUCRYPT_ROUTE=cpu "$OPENSSL" enc "${provider_options[@]}")
  for mode in ecb cbc; do
    local cipher=("-$1-$mode" -nosalt -v -bufsize 8388608 -K "${key:0:$2}")
    [[ $mode == ecb ]] || cipher+=(-iv "${iv:0:$3}")
    "${reference[@]}" -e "${cipher[@]}" -in plain -out expected
    "$OPENSSL" enc -engine cudamrg -e "${cipher[@]}" -in plain | cmp - expected
    rm stats
    "$OPENSSL" enc -engine cudamrg -d "${cipher[@]}" -in expected | cmp - plain
    on_gpu "$1-$mode"
  done
}

takes_a_password() {
  "$OPENSSL" enc -engine cudamrg -e -aes-128-ecb -k secret -in plain -out out
  "$OPENSSL" enc -d -aes-128-ecb -k secret -in out | cmp - plain
  on_gpu aes-128-ecb
}

# Without the threshold, making a key would start the device, which may use up the whole second.
runs_under_speed() {
  GPUCRYPT_THRESHOLD=8K "$OPENSSL" speed -decrypt -engine cudamrg -evp aes-128-cbc -mr -elapsed \
    -seconds 1 -bytes 8192 >said
  says '^\+F:[0-9]+:AES-128-CBC:[0-9.]+$'
  on_gpu aes-128-cbc 8192
}

check_engine "loads as cudamrg" loads_as cudamrg
check_engine "loads as cudamrg.so" loads_as cudamrg "$OPENSSL_ENGINES/cudamrg.so"
check_engine "loads as libcudamrg.so" loads_as cudamrg "$module"
check_engine "loads through the dynamic engine" loads_through_the_dynamic_engine
check_engine "keeps the four commands, in their order" keeps_its_commands_in_order
check_engine "takes the old openssl.cnf section" takes_its_configuration
check_engine "is one runtime under both ids" shares_a_process_with_gpucrypt
for row in aes-128:32:32 aes-192:48:32 aes-256:64:32 bf:32:16 camellia-128:32:32 cast5:32:16 \
  des:16:16 idea:32:16; do
  IFS=: read -ra cipher <<<"$row"
  check_engine "has ${cipher[0]} in ECB and CBC" has_cipher "${cipher[@]}"
done
check_engine "takes -k" takes_a_password
check_engine "runs under speed" runs_under_speed
finish
