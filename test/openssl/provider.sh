#!/usr/bin/env bash
# Every way to load the provider from the openssl command.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

export GPUCRYPT_ROUTE=gpu

loads_with() {
  "$OPENSSL" enc "$@" "${ctr[@]}" -in plain 2>said | cmp - plain.ctr
  is_silent
  on_gpu aes-256-ctr
}

loads_from_a_configuration() {
  OPENSSL_CONF=ours.cnf loads_with "$@"
  holds 'length == 1'
}

describes_itself() {
  ours "$OPENSSL" list -providers -verbose >listing
  sed -n '/^  gpucrypt$/,$p' listing >said
  says 'name: gpucrypt: '
  says 'version: [0-9]+\.[0-9]+\.[0-9]+$'
  says 'status: active'
  says 'build info: .* for OpenSSL [0-9]'
  holds idle
}

# offered_by PROVIDER [COMMAND-PREFIX...]: one line of names for each algorithm.
offered_by() {
  "${@:2}" "$OPENSSL" list -cipher-algorithms -digest-algorithms | sed -n "s/ @ $1\$//p" | sort
}

keeps_the_names_of_openssl() {
  offered_by default >alone
  offered_by default ours >beside
  diff <(wc -l <alone) <(wc -l <beside)
  offered_by gpucrypt ours >said
  for name in AES-128-XTS SM4-CTR IDEA-CBC AES-256-GCM ChaCha20-Poly1305 SHA2-256 BLAKE3; do
    grep -iw "$name" said
  done
  grep -E 'AES|ChaCha|SHA' said | comm -23 - beside | diff /dev/null -
}

offers_what_it_is_told_to() {
  configure 'CIPHERS = sm4-ctr, chacha20' 'DIGESTS = NONE'
  offered_by gpucrypt ours >said
  test "$(wc -l <said)" = 2
  says SM4-CTR
  encrypts
  holds 'served("aes-256-ctr") == 0'
}

shares_a_process_with_the_provider() {
  ours "$OPENSSL" enc "${provider_options[@]}" "${ctr[@]}" -in plain | cmp - plain.ctr
  holds 'length == 1 and gpu("aes-256-ctr") == size'
  rm stats
  "$OPENSSL" enc -engine gpucrypt "${provider_options[@]}" "${ctr[@]}" -in plain | cmp - plain.ctr
  holds 'length == 1 and gpu("aes-256-ctr") == size'
}

node_loads_it() {
  local script='const cipher = require("crypto").createCipheriv("aes-256-ctr",
    ...process.argv.slice(1).map((hex) => Buffer.from(hex, "hex")));
    process.stdout.write(cipher.update(require("fs").readFileSync("plain")));'
  ours node --openssl-shared-config -e "$script" "$key" "$iv" | cmp - plain.ctr
  on_gpu aes-256-ctr
}

check_provider "loads by its name" loads_with "${provider_options[@]}"
check_provider "loads by its path" loads_with \
  -provider "$OPENSSL_MODULES/gpucrypt.so" "${provider_options[@]:2}"
check_provider "is preferred though loaded last" loads_with -provider default \
  -provider gpucrypt -propquery '?provider=gpucrypt'
check_provider "loads from openssl.cnf" loads_from_a_configuration
check_provider "loads from openssl.cnf and -provider at once" loads_from_a_configuration \
  "${provider_options[@]}"
check_provider "describes itself, and starts no device for that" describes_itself
check_provider "names its algorithms as OpenSSL does" keeps_the_names_of_openssl
check_provider "offers what CIPHERS and DIGESTS name" offers_what_it_is_told_to
check_provider "leaves a cipher that it lacks to OpenSSL" leaves_to_openssl "${provider_options[@]}"
check_engine "shares one runtime with the provider" shares_a_process_with_the_provider
if ! command -v node >/dev/null; then
  skip "node loads it" "node is not installed"
elif [[ $("$OPENSSL" version) != "OpenSSL $(node -p 'process.versions.openssl.slice(0, 4)')"* ]]; then
  skip "node loads it" "node has another OpenSSL than this build is for"
else
  check_provider "node loads it" node_loads_it
fi
finish
