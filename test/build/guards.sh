#!/usr/bin/env bash
# The build's own checks catch what they are there for.
. "$GPUCRYPT_SOURCE/test/support/tap.sh"

# includes FILE HEADER: whether the layers allow it.
includes() {
  mkdir -p "${1%/*}"
  echo "#include $2" >"$1"
  python3 "$GPUCRYPT_SOURCE/scripts/lib/layers.py" "$1" "${@:3}"
}

# ptxas_says ARCH STACK SPILLS [STRICT]: whether the build goes on after such a report.
ptxas_says() {
  cat >report <<END
ptxas info    : Compiling entry function '_Z6kernelPi' for 'sm_$1'
ptxas info    : Function properties for _Z6kernelPi
    $2 bytes stack frame, $3 bytes spill stores, $3 bytes spill loads
END
  "$GPUCRYPT_SOURCE/build-aux/compile-kernel" "${4-all}" sh -c 'cat report' 2>said
}

# refuses_cycle WHAT MODULE MODULE
refuses_cycle() {
  includes "$2.cpp" "\"$3.h\""
  fails includes "$3.cpp" "\"$2.h\"" "$2.cpp" 2>said
  grep "these $1 include each other" said
}

only_warns_elsewhere() {
  ptxas_says 75 8 8 90
  grep -F 'warning: on sm_75, kernel(int*) has 8 bytes stack frame' said
}

check "an include may point down" includes src/crypto/hash/a.cpp '"src/device/device.h"'
check "an include may not point up" fails includes src/device/a.h '"src/runtime/job.h"'
check "not in angle brackets either" fails includes kernels/a.cu '<src/device/device.h>'
check "the command keeps to the public API" fails includes src/cli/a.cpp '"src/api/boundary.h"'
check "folders may not include each other" refuses_cycle folders src/runtime/{a/x,b/y}
check "modules may not include each other" refuses_cycle modules src/runtime/{x,y}
check "an include starts from the root" fails includes src/device/a.h '"../runtime/job.h"'
check "a kernel that stays in registers builds" ptxas_says 90 0 0
check "a stack frame fails the build" fails ptxas_says 90 16 0
check "a spill fails the build" fails ptxas_says 90 0 4
check "so does one on any other architecture" fails ptxas_says 120 0 4
check "a spill is a warning on an architecture that is exempt" only_warns_elsewhere
check "nvcc's own failure fails the build" fails "$GPUCRYPT_SOURCE/build-aux/compile-kernel" 90 false
finish
