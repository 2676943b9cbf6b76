#!/usr/bin/env bash
# Builds afresh from $GPUCRYPT_TEST_INSTALL (tarball, git or debian), installs system-wide, tries
# the install with the build tree gone and no environment set, and removes it again.
. "$GPUCRYPT_SOURCE/test/support/tap.sh"
. "$GPUCRYPT_SOURCE/test/install/installed.sh"
. "$GPUCRYPT_SOURCE/scripts/lib/setup.sh"

from=$GPUCRYPT_TEST_INSTALL
modules=$(pkg-config --variable=modulesdir libcrypto)
export CC="ccache gcc" CXX="ccache g++"

unpack() {
  mkdir source
  tar -xf "$GPUCRYPT_BUILD"/gpucrypt-*.tar.gz -C source --strip-components=1
}

make_and_install() {
  mkdir source/build
  cd source/build || return
  ../configure CXXFLAGS=-O2 "$@"
  make -j"$cores"
  as_root make install
}

install_tarball() {
  unpack
  choose_cuda
  make_and_install "${cuda_options[@]}"
  [[ ${cuda_options[0]} == --without-cuda ]] || build_has . CUDA
}

install_git() {
  git clone "file://$GPUCRYPT_SOURCE" source
  autoreconf --install source
  make_and_install --without-cuda
}

install_debian() {
  unpack
  (cd source && dpkg-buildpackage --build=binary --no-sign)
  as_root dpkg --install gpucrypt_*.deb
}

remove() {
  if [[ $from == debian ]]; then
    as_root dpkg --purge gpucrypt
  else
    mv hidden source
    as_root make -C source/build uninstall
  fi
  find "$modules/.." "$prefix"/{bin,include,lib} -maxdepth 2 \
    \( -name '*gpucrypt*' -o -name '*cudamrg*' \) | diff /dev/null -
}

if [[ -e $modules/gpucrypt.so ]]; then
  skip "installs from $from" "gpucrypt is installed here, and would be replaced"
elif ! as_root true 2>/dev/null; then
  skip "installs from $from" "this needs root, or sudo without a password"
elif [[ $from == git && ! -e $GPUCRYPT_SOURCE/.git ]]; then
  skip "installs from $from" "this is not a git checkout"
else
  if [[ $from == debian ]]; then prefix=/usr; else prefix=/usr/local; fi
  check "installs from $from" "install_$from"
  mv source hidden
  check_install "$prefix"
  check "is removed without a trace" remove
fi
finish
