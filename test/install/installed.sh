# shellcheck shell=bash
# What must hold of any install. Sourced after tap.sh.

# clean COMMAND...: runs it with no environment but $install_environment.
install_environment=()
clean() {
  env -i PATH="$PATH" "${install_environment[@]}" "$@"
}

# encrypts_through OPTION...: once as it comes, and once proving that the device did the work.
encrypts_through() {
  local cipher=(-aes-256-ctr -pbkdf2 -pass pass:secret)
  head -c 300000 /dev/urandom >plain
  rm -f stats
  clean "$OPENSSL" enc "$@" "${cipher[@]}" -in plain 2>errors |
    clean "$OPENSSL" enc -d "${cipher[@]}" | cmp - plain
  fails grep -iE 'error|invalid' errors
  clean GPUCRYPT_DEVICE="$GPUCRYPT_TEST_DEVICE" GPUCRYPT_ROUTE=gpu GPUCRYPT_STATS=stats \
    "$OPENSSL" enc "$@" "${cipher[@]}" -in plain |
    clean "$OPENSSL" enc -d "${cipher[@]}" | cmp - plain
  test "$(stats_field stats algorithms aes-256-ctr gpu_bytes)" -ge 300000
}

resolves_every_symbol() {
  clean ldd -r "$@" >report 2>&1
  fails grep -E "undefined|not found|$GPUCRYPT_BUILD" report
}

a_c_program_builds() {
  local flags
  printf '%s\n' '#include <gpucrypt.h>' '#include <stdio.h>' \
    'int main(void) { return puts(gpucrypt_version()) < 0; }' >version.c
  read -ra flags < <(clean pkg-config --cflags --libs gpucrypt)
  cc -std=c99 -Wall -Wextra -pedantic -Werror -o version version.c "${flags[@]}"
  test "$(clean ./version)" = "$(clean pkg-config --modversion gpucrypt)"
}

has_the_manual() {
  ls "$1"/share/man/man1/gpucrypt.1*
  cd "$1/share/doc/gpucrypt" || return
  ls examples/openssl.cnf
  grep -oP '\]\(\K[^:#)]+(?=[#)])' README.md | xargs ls
}

# check_install PREFIX
check_install() {
  local library
  library=$(clean pkg-config --variable=libdir gpucrypt)/libgpucrypt.so
  check "every symbol resolves" resolves_every_symbol "$library" "$1/bin/gpucrypt"
  if has_engine; then
    check "the engine encrypts" encrypts_through -engine gpucrypt
    check "the engine encrypts as cudamrg" encrypts_through -engine cudamrg
  fi
  check "the provider encrypts" encrypts_through \
    -provider gpucrypt -provider default -propquery '?provider=gpucrypt'
  check "the command runs" clean "$1/bin/gpucrypt" info
  check "a C program builds with pkg-config" a_c_program_builds
  check "the manual is there, with what its README links to" has_the_manual "$1"
}
