AC_PREREQ([2.69])
AC_INIT([gpucrypt], [1.1.0])
AC_CONFIG_SRCDIR([include/gpucrypt.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])

# The build needs GNU make, hence -Wno-portability.
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects nostdinc tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is needed (Debian: pkg-config)])])
AC_LANG([C++])

AC_ARG_VAR([KERNEL_CXXFLAGS],
  [C++ compiler flags for the host build of kernels/, in place of CXXFLAGS; -O2 is always added])

GPUCRYPT_LIBRARIES
GPUCRYPT_OPENSSL
GPUCRYPT_CUDA

# Automake lets linker options into a list of libraries only as substitutions.
AC_SUBST([WHOLE_ARCHIVE], [-Wl,--whole-archive])
AC_SUBST([NO_WHOLE_ARCHIVE], [-Wl,--no-whole-archive])
AC_SUBST([BUILD_TREE_RPATH], ["-Wl,-rpath,'\$\$ORIGIN/..:\$\$ORIGIN/../..'"])

AC_CONFIG_FILES([Makefile gpucrypt.pc])
AC_OUTPUT

AC_MSG_NOTICE([gpucrypt $PACKAGE_VERSION
  OpenSSL   $openssl_version ($OPENSSL)
  CUDA      $cuda_summary
  engine    $engine_summary
  provider  $modulesdir])
