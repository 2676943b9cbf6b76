# shellcheck shell=bash
# Describes the build in $GPUCRYPT_BUILD. record.sh stores what these functions print for a release,
# and release_test.sh requires each of those lines from today's build.

PATH=$GPUCRYPT_BUILD:$PATH
export LC_ALL=C

# The texts that the stored files hold. The long one needs two of age's chunks.
make_plaintexts() {
  seq 30 >short.txt
  seq 13000 >long.txt
  cp short.txt 'odd\name'
}

list_symbols() {
  objdump --private-headers "$GPUCRYPT_BUILD/libgpucrypt.so.1" | awk '$1 == "SONAME" { print $2 }'
  nm --dynamic --defined-only "$GPUCRYPT_BUILD/libgpucrypt.so.1" | awk '$2 != "A" { print $3 }'
}

# flags_of [COMMAND]: each spelling of each flag in the help, and whether it takes a value.
flags_of() {
  gpucrypt "$@" --help | awk -v command="gpucrypt${1:+ $1}" '/^  -/ {
    value = $0 ~ /^  [^ ]+ [A-Z]+(:[A-Z]+)?( |$)/ ? " VALUE" : ""
    count = split($1, names, ",")
    for (i = 1; i <= count; i++) print command, names[i] value
  }'
}

list_flags() {
  local command
  flags_of
  for command in $(gpucrypt --help | sed -n '/^Subcommands/,$s/^  \([a-z]*\) .*/\1/p'); do
    flags_of "$command"
  done
}

list_settings() {
  env -u GPUCRYPT_DEVICE -u GPUCRYPT_EMULATION gpucrypt info --json |
    jq -r '.settings | to_entries[] | "\(.key)=\(.value.value)"'
}

list_algorithms() {
  gpucrypt info --device none --json | jq -r '.algorithms[] | "\(.kind) \(.name)"'
}

# The engine numbers its controls in the order listed, but for DUMP_INFO, which is always last.
list_engine_controls() {
  "$OPENSSL" engine -vvvv gpucrypt | awk '
    /^ +[A-Z_]+:/ { name = $1; place++ }
    /input flags/ { print name, $NF, (name == "DUMP_INFO:" ? "last" : place) }'
}

# list_python PACKAGE-FOLDER
list_python() {
  PYTHONPATH=$1 GPUCRYPT_LIBRARY=$GPUCRYPT_BUILD/libgpucrypt.so.1 \
    python3 -B "$GPUCRYPT_SOURCE/test/compatibility/python_interface.py"
}

# Writes each kind of JSON that the command has, in the current folder.
write_json() {
  local -x GPUCRYPT_DEVICE=emulated
  gpucrypt info --json >info.json
  gpucrypt bench --seconds 0.001 -a aes-256-ctr -s 4K -p ordinary,gpu --routes gpu \
    --save bench.json >/dev/null
  seq 1000 | gpucrypt sum --route gpu --stats statistics.json --trace=trace.json >/dev/null
  seq 1000 | gpucrypt sum --route cpu --stats statistics.json >/dev/null
}

# list_fields FILE: the path of each field, and the same with its type unless it is null.
list_fields() {
  jq -r 'paths as $path | ($path | map(numbers = "[]") | join(".")) as $name
    | $name, (getpath($path) | values | "\($name): \(type)")' "$1"
}
