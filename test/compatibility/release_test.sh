#!/usr/bin/env bash
# Programs and files from release 1.0.0 still work. README.md says how that release was recorded.
# shellcheck source=test/support/tap.sh
. "$GPUCRYPT_SOURCE/test/support/tap.sh"
# shellcheck source=test/compatibility/interface.sh
. "$GPUCRYPT_SOURCE/test/compatibility/interface.sh"

release=$GPUCRYPT_SOURCE/test/compatibility/1.0.0
programs=$GPUCRYPT_BUILD/test/compatibility
engine_symbols='bind_engine|v_check'
export GPUCRYPT_DEVICE=$GPUCRYPT_TEST_DEVICE
cp "$release"/files/* .
make_plaintexts

# keeps FILE COMMAND...: the command prints every line of the file. Shows those that it has lost.
keeps() {
  test -s "$1"
  "${@:2}" | sort -u >today
  sort -u "$1" | comm -23 - today | diff /dev/null -
}

opens_age_files() {
  gpucrypt keygen -y key.txt | cmp - public.txt
  gpucrypt open -i key.txt long.age | cmp - long.txt
  gpucrypt open -i key.txt empty.age | cmp - /dev/null
  gpucrypt open -i key.txt two-keys.age | cmp - short.txt
  gpucrypt open -i other-key.txt two-keys.age | cmp - short.txt
  gpucrypt open -i key.txt armored.age | cmp - short.txt
  gpucrypt open --passphrase-file passphrase.txt passphrase.age | cmp - short.txt
  gpucrypt seal -R public.txt short.txt | gpucrypt open -i key.txt | cmp - short.txt
}

opens_an_age_file_on_the_device() {
  gpucrypt open --route gpu --stats age-stats -i key.txt long.age | cmp - long.txt
  (($(stats_field age-stats gpu_bytes) >= 65536))
}

# for_each_in TABLE FUNCTION: a line of the table is a file in Base64, which is put in `stored`,
# and the options that made it, which the function is given.
for_each_in() {
  local words
  test -s "$1"
  while read -ra words; do
    echo "${words[*]:1}"
    base64 -d <<<"${words[0]}" >stored
    "$2" "${words[@]:1}" </dev/null
  done <"$1"
}

decrypts() {
  # 1.0.0 used more than 16 bytes of salt where OpenSSL does not. That now needs a flag.
  [[ $* != *'-saltlen 32'* ]] || set -- "$@" -long-salt
  gpucrypt enc -d "$@" -in stored | cmp - short.txt
}

writes_and_checks() {
  gpucrypt sum "$@" short.txt long.txt 'odd\name' | cmp - stored
  case $* in
    --zero | --no-names) return ;;
    *--tag) set -- ;;
    *--binary) set -- "${@:1:2}" ;;
  esac
  gpucrypt sum --check --strict "$@" stored >verdicts
  test "$(grep -c ': OK$' verdicts)" = 3
}

keeps_json_fields() {
  local name
  write_json
  for name in bench info statistics trace; do
    list_fields "$release/json/$name.json" >fields
    keeps fields list_fields "$name.json"
  done
}

plots_a_saved_benchmark() {
  python3 "$GPUCRYPT_SOURCE/scripts/plot" "$release/json/bench.json" -o plots
  grep -q aes-256-ctr plots/algorithms.svg
}

# keeps_symbols GREP-ARGUMENT...: those that grep chooses.
keeps_symbols() {
  grep -E "$@" "$release/interface/symbols.txt" >symbols
  keeps symbols list_symbols
}

list_imports() {
  nm --dynamic --undefined-only "$1" | awk '{ sub(/@+/, "@@"); print $2 }'
}

calls_every_function() {
  grep ^gpucrypt_ "$release/interface/symbols.txt" | grep -vE "$engine_symbols" >symbols
  keeps symbols list_imports "$programs/old_program"
}

# prints_the_same PROGRAM
prints_the_same() {
  GPUCRYPT_ROUTE=cpu "$programs/$1" host | diff "$release/interface/program.txt" -
  GPUCRYPT_STATS=$1-stats "$programs/$1" gpu | diff "$release/interface/program.txt" -
  (($(stats_field "$1-stats" algorithms aes-256-ctr gpu_bytes) == 4096))
}

check "its keys and age files open" opens_age_files
check "its age files open on the device" opens_an_age_file_on_the_device
check "its enc files decrypt, with every cipher" for_each_in enc.txt decrypts
check "its checksum lists are written alike, and check" for_each_in checksums.txt writes_and_checks
check "JSON keeps its fields and their types" keeps_json_fields
if python3 -c 'import importlib.util as u; exit(not u.find_spec("matplotlib"))'; then
  check "its saved benchmark can be plotted" plots_a_saved_benchmark
else
  skip "its saved benchmark can be plotted" "python3 has no matplotlib"
fi

check "the library keeps its name, symbols and versions" keeps_symbols -v "$engine_symbols"
check "the C program calls every one of its functions" calls_every_function
check "that program prints the same with its headers" prints_the_same old_program
check "that program prints the same with today's headers" prints_the_same rebuilt_program
check "the command keeps its flags" keeps "$release/interface/flags.txt" list_flags
check "the settings keep their defaults" keeps "$release/interface/settings.txt" list_settings
check "its algorithms are offered" keeps "$release/interface/algorithms.txt" list_algorithms
if has_engine; then
  check "the engine keeps its symbols" keeps_symbols "$engine_symbols"
  check "the engine keeps its controls" \
    keeps "$release/interface/engine-controls.txt" list_engine_controls
else
  skip "the engine keeps its symbols and controls" "this OpenSSL has no ENGINE"
fi
if [[ -d $GPUCRYPT_BUILD/python/package ]]; then
  check "Python keeps its names and signatures" \
    keeps "$release/interface/python.txt" list_python "$GPUCRYPT_BUILD/python/package"
else
  skip "Python keeps its names and signatures" "the Python extension is built only with nanobind"
fi
finish
