#!/usr/bin/env bash
# Installs the build under a scratch prefix, tries it there and removes it. Needs make.
. "$GPUCRYPT_SOURCE/test/support/tap.sh"
. "$GPUCRYPT_SOURCE/test/install/installed.sh"

prefix=$scratch/stage/usr/local
install_environment=(OPENSSL_ENGINES="$prefix/engines" OPENSSL_MODULES="$prefix/modules"
  LD_LIBRARY_PATH="$prefix/lib" PKG_CONFIG_PATH="$prefix/lib/pkgconfig")

make_staged() {
  make -C "$GPUCRYPT_BUILD" "$1" DESTDIR="$scratch/stage" enginesdir=/usr/local/engines \
    modulesdir=/usr/local/modules
}

installs_twice() {
  make_staged install
  make_staged install
  sed -i "s|^prefix=.*|prefix=$prefix|" "$prefix/lib/pkgconfig/gpucrypt.pc"
}

every_front_end_is_one_file() {
  local link
  for link in "$prefix"/*/gpucrypt.so "$prefix/lib/libgpucrypt.so"; do
    test "$link" -ef "$prefix/lib/libgpucrypt.so.1"
  done
  ! has_engine || test "$prefix/engines/libcudamrg.so" -ef "$prefix/engines/cudamrg.so"
}

uninstalls() {
  make_staged uninstall
  find stage ! -type d | diff /dev/null -
}

tarball_holds_every_file() {
  make -C "$GPUCRYPT_BUILD" distdir distdir="$scratch/dist"
  git -C "$GPUCRYPT_SOURCE" ls-files | grep -v '^\.git' | sort >tracked
  find dist ! -type d -printf '%P\n' | sort | comm -13 - tracked | diff /dev/null -
}

check "installs, also over itself" installs_twice
check "every front_end is the same file" every_front_end_is_one_file
check_install "$prefix"
check "uninstall leaves nothing" uninstalls
if [[ -e $GPUCRYPT_SOURCE/.git ]]; then
  check "the tarball holds every tracked file" tarball_holds_every_file
else
  skip "the tarball holds every tracked file" "this is not a git checkout"
fi
finish
