# shellcheck shell=bash disable=SC2154  # setup.sh and scripts/check set the variables.
# The stages of scripts/check. Each adds its cases to $results, as test/run does.

builds=$root/build/check
results=$builds/results.tsv
main=$builds/main

# All builds lie at one depth and give kernels/ the same flags, so ccache compiles it once.
compilers=("CC=ccache ${CC:-gcc}" "CXX=ccache ${CXX:-g++}")

# record OUTCOME NAME [REASON]
record() {
  printf '%s\t%s: %s\t%s\n' "$1" "$stage" "$2" "${3-}" >>"$results"
}

# step NAME COMMAND...: counts the command as one case.
step() {
  local name=$1
  shift
  if "$@"; then record passed "$name"; else record failed "$name" && false; fi
}

# run_tests BUILD [TEST...]: counts each case of each test.
run_tests() {
  test/run --label "$stage" --append "$results" "$@" || record failed "test/run $*"
}

# build FOLDER TARGET OPTION...
build() {
  configure_in "$1" "${compilers[@]}" CXXFLAGS=-O2 "${@:3}" && make_in "$1" V=1 "$2"
}

build_main() {
  build "$main" "$1" "${cuda_options[@]}"
}

# tests_near FILE...: prints a word for test/run for each file: its own name if it is a test, and
# otherwise the folder of test/ that mirrors its own.
tests_near() {
  local file
  for file; do
    case $file in
      test/*_test.cpp) echo "${file%/*}/" ;;
      test/* | python/test*) echo "$file" ;;
      python/*) echo python/ ;;
      kernels/aead/* | src/crypto/aead/* | src/api/aead*) echo test/crypto/aead/ ;;
      kernels/hashes/* | src/crypto/hash/* | src/api/hash*) echo test/crypto/hash/ ;;
      src/crypto/pages/* | src/api/pages*) echo test/crypto/pages/ ;;
      kernels/* | src/crypto/* | src/algorithms/* | src/api/cipher*) echo test/crypto/cipher/ ;;
      src/device/* | src/transfer/*) echo test/device/ test/process/ ;;
      src/base/* | src/api/* | docs/*) echo test/runtime/ ;;
      src/*) cut -d / -f 2 <<<"$file" | sed 's|.*|test/&/|' ;;
    esac
  done | tr ' ' '\n' | sort -u
}

stage_quick() {
  local changed word tests=()
  mapfile -t changed < <(git diff --name-only --diff-filter=d HEAD && git ls-files -o --exclude-standard)
  ((${#changed[@]} > 0)) || die "nothing has changed since the last commit; run scripts/check"
  step "configures" build_main config.h || return
  GPUCRYPT_BUILD=$main step "lints" scripts/lint "${changed[@]}" &
  step "builds" build_main test-programs || return
  for word in $(tests_near "${changed[@]}"); do
    ! grep -qF "$word" "$main/test/manifest" || tests+=("$word")
  done
  ((${#tests[@]} == 0)) || GPUCRYPT_TEST_DEVICE=emulated run_tests "$main" "${tests[@]}"
  wait
}

stage_lint() {
  local linter
  step "configures" build_main config.h || return
  for linter in clang-format clang-tidy shellcheck ruff mypy layers; do
    GPUCRYPT_BUILD=$main step "$linter" scripts/lint "--$linter"
  done
}

stage_emulated() {
  step "builds" build_main test-programs || return
  build_has "$main" CUDA || record skipped "builds the kernels with nvcc" "there is no usable nvcc"
  GPUCRYPT_TEST_DEVICE=emulated run_tests "$main"
}

stage_gpu() {
  if [[ -z $(gpu_archs) ]]; then
    record skipped "every test" "this machine has no NVIDIA GPU of compute capability 7.5 or later"
  elif step "builds" build_main test-programs && build_has "$main" CUDA; then
    GPUCRYPT_TEST_DEVICE=auto run_tests "$main"
  else
    record skipped "every test" "there is no CUDA build"
  fi
}

stage_staged() {
  step "builds" build_main all && run_tests "$main" --script test/install/staged.sh
}

# new_environment PYTHON PIP-ARGUMENT...: sets $environment to one that sees that Python's packages.
new_environment() {
  environment=$builds/$stage-environment
  "$1" -m venv --clear --system-site-packages "$environment" &&
    quietly "$environment/bin/pip" install --disable-pip-version-check "${@:2}"
}

# test_wheel PYTHON WHEEL [PACKAGE...]
test_wheel() {
  step "installs ${2##*/}" new_environment "$@" pytest numpy fsspec &&
    PATH=$environment/bin:$PATH GPUCRYPT_TEST_INSTALLED=1 GPUCRYPT_TEST_DEVICE=emulated \
      run_tests "$main" pytest
}

# need_frameworks: sets $python to one with PyTorch for the CPU, or else to any, and $frameworks to
# the other packages for its tests. Puts an S3 server on the PATH, without which its tests skip.
need_frameworks() {
  frameworks=(jax ml_dtypes s3fs safetensors)
  if need_conda seaweedfs seaweedfs; then PATH=$PATH:$tools/seaweedfs/bin; else say "$why_not"; fi
  if need_conda torch python=3.12 pytorch-cpu pip; then
    python=$tools/torch/bin/python
    frameworks+=(accelerate 'transformers>=5.17,<6')
  else
    # PyPI's would bring gigabytes of CUDA.
    record skipped "the tests with PyTorch" "$why_not"
    python=python3
  fi
}

package_alone_works() {
  new_environment "$python" "$root/python" && GPUCRYPT_LIBRARY=$main/libgpucrypt.so.1 \
    "$environment/bin/python" -c 'import gpucrypt; assert gpucrypt.digest(b"").hex()[:4] == "af13"'
}

stage_pip() {
  local python frameworks environment dist=$builds/dist
  step "builds" build_main all || return
  need_frameworks
  rm -rf "$dist"
  GPUCRYPT_BUILD=$main step "builds a wheel" quietly "$python" -m pip wheel -w "$dist" "$root" &&
    test_wheel "$python" "$dist"/*.whl "${frameworks[@]}"
  CXX="ccache ${CXX:-g++}" step "installs python/ alone" package_alone_works
}

stage_manylinux() {
  local python frameworks environment version
  if ! have micromamba; then
    record skipped "builds" "micromamba is needed for the compiler and the Pythons"
    return
  fi
  step "builds" build_main all && step "builds the wheels" scripts/wheels || return
  for version in 10 11; do
    test_wheel "$tools/python-3.$version/bin/python" "$root"/dist/*-cp3"$version"-*.whl
  done
  need_frameworks
  test_wheel "$python" "$root"/dist/*-abi3-*.whl "${frameworks[@]}"
}

# sanitized SANITIZERS
sanitized() {
  step "builds" build "$builds/$stage" gtest-programs --without-cuda \
    "CXXFLAGS=-O1 -g1 -fsanitize=$1 -fno-sanitize-recover=all" "CFLAGS=-O1 -fsanitize=$1" &&
    GPUCRYPT_TEST_DEVICE=emulated run_tests "$builds/$stage" gtest
}

stage_asan() {
  UBSAN_OPTIONS=print_stacktrace=1 sanitized address,undefined
}

stage_tsan() {
  # Forked children start threads of their own, which ThreadSanitizer forbids by default.
  TSAN_OPTIONS=halt_on_error=1:die_after_fork=0 sanitized thread
}

# Optimising takes longer than it saves here.
stage_openssl() {
  if need_conda "$stage" "openssl=$1"; then
    step "builds" build "$builds/$stage" test-programs --without-cuda CXXFLAGS=-O0 \
      "--with-openssl=$tools/$stage" &&
      GPUCRYPT_TEST_DEVICE=emulated run_tests "$builds/$stage"
  else
    record skipped "every test" "$why_not"
  fi
}

stage_distcheck() {
  step "configures" build_main config.h &&
    step "make distcheck" quietly make -j"$cores" -C "$main" distcheck \
      DISTCHECK_CONFIGURE_FLAGS="--without-cuda CXXFLAGS=-O2 ${compilers[*]@Q}"
}

# install_from tarball|git|debian
install_from() {
  step "makes the tarball" quietly build_main dist && make_in "$main" test/manifest &&
    GPUCRYPT_TEST_INSTALL=$1 run_tests "$main" --timeout 7200 --script test/install/system.sh
}

stage_tarball() {
  install_from tarball
}

stage_git() {
  install_from git
}

stage_debian() {
  need_packages debhelper dpkg-dev
  install_from debian
}

# other_nvcc OPTION...: only the fatbins differ from the main build, and nothing here may run them.
other_nvcc() {
  step "builds" build "$builds/$stage" all --with-cuda "$@" &&
    run_tests "$builds/$stage" test/build/
}

stage_cuda_12() {
  if need_conda "$stage" cuda-nvcc=12.0; then
    other_nvcc "NVCC=$tools/$stage/bin/nvcc"
  else
    record skipped "builds" "$why_not"
  fi
}

stage_wheels() {
  if need_cuda_wheels; then
    other_nvcc "NVCC=$nvcc" --with-cuda-archs=90
  else
    record skipped "builds" "NVIDIA's wheels could not be installed"
  fi
}
