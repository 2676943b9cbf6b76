#!/usr/bin/env bash
# The library loads wherever libcrypto does, and shows the process nothing but its interface.
. "$GPUCRYPT_SOURCE/test/support/tap.sh"

library=$GPUCRYPT_BUILD/libgpucrypt.so.1

exported() {
  nm --dynamic --defined-only "$library" | awk '$2 != "A" { print $3 }'
}

needs_only_libcrypto_and_libc() {
  readelf --dynamic "$library" | grep NEEDED >needed
  grep libcrypto needed
  fails grep -vE '\[(libcrypto|libc|libm|libdl|libpthread|ld-linux.*)\.so' needed
}

has_no_unresolved_symbol() {
  env -u LD_LIBRARY_PATH ldd -r "$library" >report 2>&1
  fails grep -E 'undefined|not found' report
}

exports_only_its_interface() {
  exported >symbols
  fails grep -vxE '(gpucrypt_\w+|OSSL_provider_init|bind_engine|v_check)@@GPUCRYPT_1' symbols
}

exports_what_the_headers_declare() {
  exported | sed 's/@.*//' | sort >symbols
  grep -hE '^\w' "$GPUCRYPT_SOURCE"/include/*.h | grep -v ^typedef | grep -oE '\bgpucrypt_\w+\(' |
    tr -d '(' | sort -u >declared
  test -s declared
  comm -13 symbols declared | diff /dev/null -
}

stays_loaded_and_keeps_its_stack_unexecutable() {
  readelf --wide --dynamic --program-headers "$library" >headers
  grep NODELETE headers
  grep -E 'GNU_STACK.* RW ' headers
}

# Run against every OpenSSL in the matrix: Debian's has no IDEA, and 4.0 has no ENGINE.
provider_works_with_this_openssl() {
  local cipher=(-aes-128-ctr -K "$(printf '%032x' 1)" -iv "$(printf '%032x' 2)" -in "$library")
  GPUCRYPT_DEVICE=$GPUCRYPT_TEST_DEVICE GPUCRYPT_ROUTE=gpu GPUCRYPT_STATS=stats \
    "$OPENSSL" enc -provider gpucrypt -provider default -propquery provider=gpucrypt \
    "${cipher[@]}" -out ours
  "$OPENSSL" enc "${cipher[@]}" | cmp - ours
  test "$(stats_field stats gpu_bytes)" -gt 0
  "$OPENSSL" list -cipher-algorithms -provider gpucrypt >ciphers
  grep -i 'IDEA-CBC.*@ gpucrypt' ciphers
}

has_an_engine_if_openssl_does() {
  if "$OPENSSL" engine dynamic; then
    has_engine
    "$OPENSSL" engine -t gpucrypt >report
    grep -F '[ available ]' report
  else
    exported >symbols
    fails grep bind_engine symbols
  fi
}

check "needs only libcrypto and libc" needs_only_libcrypto_and_libc
check "has no unresolved symbol" has_no_unresolved_symbol
check "exports only its interface, versioned" exports_only_its_interface
check "exports what the headers declare" exports_what_the_headers_declare
check "stays loaded, with no executable stack" stays_loaded_and_keeps_its_stack_unexecutable
check "the provider works with this OpenSSL" provider_works_with_this_openssl
check "has an engine if OpenSSL does" has_an_engine_if_openssl_does
finish
