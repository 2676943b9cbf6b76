#!/usr/bin/env bash
# Usage: record.sh SOURCE BUILD FOLDER
# Records the release in SOURCE, which is built in BUILD against OpenSSL 3.0, in the new FOLDER.
set -euo pipefail

release=$(realpath "$1")
GPUCRYPT_BUILD=$(realpath "$2")
GPUCRYPT_SOURCE=$(realpath "$(dirname "$0")/../..")
OPENSSL=openssl
export OPENSSL_ENGINES=$GPUCRYPT_BUILD/modules GPUCRYPT_DEVICE=emulated
# shellcheck source=test/compatibility/interface.sh
. "$GPUCRYPT_SOURCE/test/compatibility/interface.sh"

record_interface() {
  list_symbols >symbols.txt
  list_flags >flags.txt
  list_settings >settings.txt
  list_algorithms >algorithms.txt
  list_engine_controls >engine-controls.txt
  list_python "$release/python" >python.txt
  cc -I"$release/include" -o program "$GPUCRYPT_SOURCE/test/compatibility/program.c" \
    "$GPUCRYPT_BUILD/libgpucrypt.so.1"
  LD_LIBRARY_PATH=$GPUCRYPT_BUILD ./program host >program.txt
  rm program
}

record_age_files() {
  gpucrypt keygen -o key.txt
  gpucrypt keygen -o other-key.txt
  gpucrypt keygen -y key.txt >public.txt
  echo 'correct horse battery staple' >passphrase.txt
  gpucrypt seal --route gpu -R public.txt -o long.age long.txt
  gpucrypt seal -R public.txt -o empty.age </dev/null
  gpucrypt seal -R public.txt -i other-key.txt -o two-keys.age short.txt
  gpucrypt seal -R public.txt --armor -o armored.age short.txt
  gpucrypt seal --passphrase-file passphrase.txt -o passphrase.age short.txt
}

# encrypted OPTION...: a line with the file that `enc` writes, in Base64, and then the options.
encrypted() {
  gpucrypt enc "$@" -in short.txt 2>/dev/null | base64 -w 0
  echo " $*"
}

record_enc_files() {
  local cipher pass=(-pass file:passphrase.txt) hex=000102030405060708090a0b0c0d0e0f
  for cipher in $(list_algorithms | awk '$1 == "cipher" && !/xts/ { print $2 }'); do
    encrypted "-$cipher" -iter 2 "${pass[@]}"
  done
  encrypted -aes-256-cbc "${pass[@]}"
  encrypted -aes-256-cbc -md md5 "${pass[@]}"
  encrypted -aes-256-cbc -nosalt -k secret
  encrypted -aes-256-cbc -pbkdf2 -kfile passphrase.txt
  encrypted -aes-256-cbc -iter 2 -md sha512 -S 0102030405060708 "${pass[@]}"
  encrypted -aes-256-cbc -iter 2 -saltlen 16 "${pass[@]}"
  encrypted -aes-256-cbc -iter 2 -saltlen 32 "${pass[@]}"
  encrypted -aes-256-cbc -iter 2 -a "${pass[@]}"
  encrypted -aes-256-cbc -iter 2 -a -A "${pass[@]}"
  encrypted -aes-128-ctr -K $hex -iv $hex
}

# summed OPTION...: the same for a list of checksums.
summed() {
  gpucrypt sum "$@" short.txt long.txt 'odd\name' | base64 -w 0
  echo " $*"
}

record_checksum_lists() {
  local hash
  for hash in $(list_algorithms | awk '$1 == "hash" { print $2 }'); do
    summed -a "$hash"
    summed -a "$hash" --tag
  done
  summed
  summed --length 20
  summed --length 20 --tag
  summed -a sha256 --binary
  summed --zero
  summed --no-names
}

mkdir "$3" "$3"/{files,include,interface,json}
cd "$3"
cp "$release"/include/*.h include
(cd interface && record_interface)
(cd json && write_json)
cd files
make_plaintexts
record_age_files
record_enc_files >enc.txt
record_checksum_lists >checksums.txt
rm short.txt long.txt 'odd\name'
