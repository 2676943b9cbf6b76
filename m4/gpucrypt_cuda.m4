# GPUCRYPT_CUDA
# Finds nvcc 12.0 or later and cuda.h. Nothing of CUDA's is linked: nvcc only makes fatbins.
# Substitutes NVCC, NVCC_HOST, NVCC_ARCHS and CUDA_CFLAGS; conditional and config.h macro HAVE_CUDA.
AC_DEFUN([GPUCRYPT_CUDA], [
  AC_ARG_WITH([cuda],
    [AS_HELP_STRING([--with-cuda=DIR], [use the CUDA toolkit under DIR (default: look for nvcc)])
AS_HELP_STRING([--without-cuda], [build with the CPU path and the emulated device only])],
    [], [with_cuda=check])
  AC_ARG_WITH([cuda-archs],
    [AS_HELP_STRING([--with-cuda-archs=LIST],
      [compute capabilities to compile for, such as 80,90 (default: every family from 75 on)])])
  AC_ARG_VAR([NVCC], [the CUDA compiler])
  AC_ARG_VAR([NEWER_NVCC], [a CUDA compiler of 13.3 or later, for a quicker second copy of GCM])
  AC_ARG_VAR([NVCCFLAGS], [more flags for the CUDA compiler])
  AC_ARG_VAR([NVCC_CXX], [the C++ compiler that nvcc preprocesses with (default: nvcc's choice)])

  cuda_problem=
  AS_CASE([$with_cuda],
    [no], [cuda_problem="--without-cuda was given"],
    [yes | check], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])],
    [cuda_root=`cd "$with_cuda" 2>/dev/null && pwd` ||
       AC_MSG_ERROR([--with-cuda: $with_cuda is not a folder])
     AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_root/bin])])
  test -n "$cuda_problem$NVCC" || cuda_problem="nvcc was not found"
  AC_SUBST([NVCC_HOST], [${NVCC_CXX:+-ccbin=$NVCC_CXX}])

  AS_IF([test -z "$cuda_problem"], [GPUCRYPT_CUDA_VERSION])
  AS_IF([test -z "$cuda_problem"], [GPUCRYPT_CUDA_ARCHS])
  AS_IF([test -z "$cuda_problem"], [GPUCRYPT_CUDA_WORKS])

  AS_IF([test -z "$cuda_problem"],
    [AC_DEFINE([HAVE_CUDA], [1], [Define if the kernels are compiled for CUDA devices.])
     cuda_summary="$cuda_version ($NVCC), for $cuda_archs"],
    [cuda_summary="none: $cuda_problem"
     AS_CASE([$with_cuda],
       [no], [],
       [check], [AC_MSG_WARN([building without CUDA, so no GPU can be used: $cuda_problem])],
       [AC_MSG_ERROR([cannot build with CUDA: $cuda_problem])])])
  AM_CONDITIONAL([HAVE_CUDA], [test -z "$cuda_problem"])

  AS_IF([test -z "$cuda_problem" && test -n "$NEWER_NVCC"], [GPUCRYPT_NEWER_NVCC])
  AM_CONDITIONAL([HAVE_NEWER_NVCC], [test -n "$NEWER_NVCC_ARCHS"])
])

AC_DEFUN([GPUCRYPT_CUDA_VERSION], [
  AC_MSG_CHECKING([the version of nvcc])
  cuda_version=`$NVCC --version 2>&1 | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p'`
  AC_MSG_RESULT([${cuda_version:=unknown}])
  AS_CASE([$cuda_version],
    [unknown], [cuda_problem="$NVCC does not run"],
    [AS_VERSION_COMPARE([$cuda_version], [12],
      [cuda_problem="$NVCC is version $cuda_version, and C++20 needs 12.0"])])
])

# Machine code runs on later cards of its own family, and the newest one's PTX on later families.
AC_DEFUN([GPUCRYPT_CUDA_ARCHS], [
  AC_MSG_CHECKING([which GPU architectures to compile for])
  known_archs=`$NVCC --list-gpu-arch | sed 's/^compute_//' | sort -n | awk '$[]1 >= 75' | xargs`
  cuda_archs=
  AS_IF([test -z "$with_cuda_archs"],
    [for arch in 75 80 90 100 110 120; do
       AS_CASE([" $known_archs "], [*" $arch "*], [cuda_archs="$cuda_archs $arch"])
     done],
    [for arch in `echo "$with_cuda_archs" | tr 'A-Z,;' 'a-z  ' | sed 's/sm_//g; s/\.//g'`; do
       AS_CASE([" $known_archs "], [*" $arch "*], [cuda_archs="$cuda_archs $arch"],
         [AC_MSG_ERROR([--with-cuda-archs: '$arch' is not one of $known_archs])])
     done])
  cuda_archs=`printf '%s\n' $cuda_archs | sort -nu | xargs`
  test -n "$cuda_archs" || AC_MSG_ERROR([--with-cuda-archs needs some of $known_archs])
  AC_MSG_RESULT([$cuda_archs])

  NVCC_ARCHS=
  for arch in $cuda_archs; do
    NVCC_ARCHS="$NVCC_ARCHS -gencode=arch=compute_$arch,code=sm_$arch"
  done
  AC_SUBST([NVCC_ARCHS], ["$NVCC_ARCHS -gencode=arch=compute_$arch,code=compute_$arch"])
])

# Only the data-centre cards have a quick carry-less multiply. There is no PTX, so that any other
# card refuses the copy.
AC_DEFUN([GPUCRYPT_NEWER_NVCC], [
  newer_version=`$NEWER_NVCC --version 2>&1 | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p'`
  AS_VERSION_COMPARE([${newer_version:-0}], [13.3],
    [AC_MSG_ERROR([NEWER_NVCC must be nvcc 13.3 or later, and $NEWER_NVCC is not])])
  for arch in $cuda_archs; do
    AS_CASE([$arch], [90 | 100],
      [NEWER_NVCC_ARCHS="$NEWER_NVCC_ARCHS -gencode=arch=compute_$arch,code=sm_$arch"])
  done
  AC_SUBST([NEWER_NVCC_ARCHS])
  test -z "$NEWER_NVCC_ARCHS" || cuda_summary="$cuda_summary; GCM also with $newer_version"
])

# Layouts differ, so nvcc itself is asked which cuda.h it reads.
AC_DEFUN([GPUCRYPT_CUDA_WORKS], [
  AC_MSG_CHECKING([whether nvcc compiles a C++20 kernel])
  printf '%s\n' '#include <cuda.h>' '#include <array>' '__global__ void kernel() {}' >conftest.cu
  AS_IF([$NVCC $NVCC_HOST $NVCCFLAGS -std=c++20 -arch=sm_$arch -fatbin -MD -MF conftest.d \
           -o conftest.fatbin conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
    [AC_MSG_RESULT([yes])
     cuda_include=`tr ' ' '\n' <conftest.d | sed -n 's,/cuda\.h$,,p' | sed 1q`
     AC_SUBST([CUDA_CFLAGS], ["-idirafter $cuda_include"])],
    [AC_MSG_RESULT([no])
     cuda_problem="$NVCC fails (see config.log); NVCC_CXX=g++-12 would give it an older compiler"])
  rm -f conftest.cu conftest.d conftest.fatbin
])
