#!/usr/bin/env bash
# The examples, and the commands in the manual's pages on the engine and the provider.
# shellcheck source=test/openssl/front_ends.sh
. "$GPUCRYPT_SOURCE/test/openssl/front_ends.sh"

ln -s "$GPUCRYPT_SOURCE/examples" examples

# runs EXAMPLE ALGORITHM [NAME=VALUE...]
runs() {
  rm -f stats
  env "${@:3}" "$GPUCRYPT_BUILD/examples/$1" >said
  says ' 1048576 bytes'
  on_gpu "$2" 1048576
}

says_why_it_cannot_run() {
  refuses 'DEVICE is none' env GPUCRYPT_DEVICE=none "$GPUCRYPT_BUILD/examples/gpu_memory"
}

hashes_a_batch() {
  local texts=(abc '' "$key$key$key")
  rm -f stats
  GPUCRYPT_ROUTE=gpu "$GPUCRYPT_BUILD/examples/batch" "${texts[@]}" >digests
  for text in "${texts[@]}"; do printf %s "$text" | sha256sum | cut -c -64; done | diff - digests
  on_gpu sha256 195
}

# takes_the_example [SED-OPTION...]: as it comes but for these edits, then with its settings on.
takes_the_example() {
  sed -e '' "$@" examples/openssl.cnf >ours.cnf
  encrypts
  is_silent
  holds 'idle and cpu("aes-256-ctr") == size'
  sed -i -E 's/^#([A-Z_]+ = )/\1/' ours.cnf
  encrypts
  says 'transfer method: pinned, buffer size: 8 MiB$'
  on_gpu aes-256-ctr
}

notices_a_missing_module() {
  sed -e '' "$@" examples/openssl.cnf >ours.cnf
  refuses 'gpucrypt' ours OPENSSL_ENGINES=. OPENSSL_MODULES=. "$OPENSSL" enc "${ctr[@]}" -in plain
}

runs_the_commands_of() {
  mkdir -p bin
  ln -sf "$(command -v "$OPENSSL")" bin/openssl
  cp plain data
  awk '/^```/ { inside = /sh$/; next } inside' "$GPUCRYPT_SOURCE/docs/$1" >commands
  # On the emulated device, PBKDF2's 40,000 hashes would take many seconds.
  export GPUCRYPT_THRESHOLD=sha256:1K
  PATH=$scratch/bin:$PATH bash -e -o pipefail commands >said 2>&1 || { cat said && false; }
  fails grep -aE ':error:|Failure|Invalid' said
  holds 'total(.gpu_bytes) >= size'
}

with_engine=(-e 's/^#engines/engines/')
engine_only=("${with_engine[@]}" -e '/^\(providers\|alg_section\) =/d')

check_engine "examples/engine.c" runs engine aes-256-ctr
check_provider "examples/provider.c" runs provider aes-256-gcm GPUCRYPT_ROUTE=gpu
check "examples/gpu_memory.c" runs gpu_memory aes-256-gcm
check "examples/gpu_memory.c without a GPU" says_why_it_cannot_run
check "examples/cache_pages.c" runs cache_pages aes-256-gcm
check "examples/batch.c" hashes_a_batch
check_provider "examples/openssl.cnf" takes_the_example
check_engine "examples/openssl.cnf" takes_the_example "${engine_only[@]}" \
  -e 's/^CIPHERS = SYSTEM/CIPHERS = DEFAULT/'
check_engine "examples/openssl.cnf with the provider too" takes_the_example "${with_engine[@]}"
check_engine "examples/openssl.cnf notices a missing module" notices_a_missing_module \
  "${engine_only[@]}"
check_engine "docs/engine.md" runs_the_commands_of engine.md
check_engine "docs/engine-cuda.md" runs_the_commands_of engine-cuda.md
check_provider "docs/provider.md" runs_the_commands_of provider.md
finish
