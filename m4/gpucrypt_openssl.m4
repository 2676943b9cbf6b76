# GPUCRYPT_OPENSSL
# Finds libcrypto 3.0 or later, its openssl program, and the folders it loads plugins from.
# Substitutes CRYPTO_CFLAGS, CRYPTO_LIBS, OPENSSL, enginesdir and modulesdir; conditional and
# config.h macro HAVE_ENGINE.
AC_DEFUN([GPUCRYPT_OPENSSL], [
  AC_ARG_WITH([openssl],
    [AS_HELP_STRING([--with-openssl=DIR], [use the OpenSSL installed under DIR])],
    [], [with_openssl=yes])
  AC_ARG_VAR([OPENSSL], [the openssl program that the tests run])

  openssl_path=$PATH
  openssl_module=libcrypto
  AS_CASE([$with_openssl],
    [yes], [],
    [no], [AC_MSG_ERROR([gpucrypt cannot be built without OpenSSL])],
    [openssl_module=
     openssl_root=`cd "$with_openssl" 2>/dev/null && pwd` ||
       AC_MSG_ERROR([--with-openssl: $with_openssl is not a folder])
     for file in "$openssl_root"/lib*/pkgconfig/libcrypto.pc \
                 "$openssl_root"/lib/*/pkgconfig/libcrypto.pc; do
       test -f "$file" && openssl_module=$file && break
     done
     test -n "$openssl_module" ||
       AC_MSG_ERROR([--with-openssl: there is no lib/pkgconfig/libcrypto.pc under $with_openssl])
     openssl_path=$openssl_root/bin])

  AC_MSG_CHECKING([for libcrypto])
  openssl_version=`$PKG_CONFIG --modversion "$openssl_module" 2>&AS_MESSAGE_LOG_FD` ||
    AC_MSG_ERROR([OpenSSL's headers are needed (Debian: libssl-dev), or --with-openssl=DIR])
  AC_MSG_RESULT([$openssl_version])
  AS_VERSION_COMPARE([$openssl_version], [3],
    [AC_MSG_ERROR([OpenSSL 3.0 or later is needed, not $openssl_version])])

  AC_SUBST([CRYPTO_CFLAGS], [`$PKG_CONFIG --cflags "$openssl_module" | sed 's/^-I/-isystem /'`])
  AC_SUBST([CRYPTO_LIBS], [`$PKG_CONFIG --libs "$openssl_module"`])
  AS_IF([test "$with_openssl" != yes],
    [CRYPTO_LIBS="$CRYPTO_LIBS -Wl,-rpath,`$PKG_CONFIG --variable=libdir "$openssl_module"`"])
  AC_PATH_PROG([OPENSSL], [openssl], [openssl], [$openssl_path])

  saved_CPPFLAGS=$CPPFLAGS
  saved_LIBS=$LIBS
  CPPFLAGS="$CRYPTO_CFLAGS $CPPFLAGS"
  LIBS="$CRYPTO_LIBS $LIBS"
  AC_MSG_CHECKING([whether libcrypto has the ENGINE interface])
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <openssl/engine.h>
                       #ifdef OPENSSL_NO_ENGINE
                       #error
                       #endif]], [[return ENGINE_free(ENGINE_new());]])],
    [have_engine=yes], [have_engine=no])
  AC_MSG_RESULT([$have_engine])
  CPPFLAGS=$saved_CPPFLAGS
  LIBS=$saved_LIBS
  AM_CONDITIONAL([HAVE_ENGINE], [test "$have_engine" = yes])

  GPUCRYPT_PLUGIN_FOLDER([enginesdir], [engines-3], [engine])
  GPUCRYPT_PLUGIN_FOLDER([modulesdir], [ossl-modules], [provider])
  AS_IF([test "$have_engine" = yes],
    [AC_DEFINE([HAVE_ENGINE], [1], [Define if libcrypto has the ENGINE interface.])
     engine_summary=$enginesdir],
    [engine_summary="none: this OpenSSL has no ENGINE interface"])
])

# GPUCRYPT_PLUGIN_FOLDER(VARIABLE, SUBFOLDER, PLUGIN)
# A system-wide install goes where OpenSSL looks. Any other stays inside its prefix.
AC_DEFUN([GPUCRYPT_PLUGIN_FOLDER], [
  AC_ARG_WITH([$1],
    [AS_HELP_STRING([--with-$1=DIR],
      [install the $3 in DIR (default: OpenSSL's own folder if PREFIX is /usr or /usr/local,
       else LIBDIR/$2)])],
    [AS_CASE([$withval], [/* | '$'*], [$1=$withval],
      [AC_MSG_ERROR([--with-$1 needs an absolute path, not '$withval'])])],
    [$1=
     AS_CASE([$prefix], [NONE | /usr | /usr/local],
       [$1=`$PKG_CONFIG --variable=$1 "$openssl_module"`])
     test -n "$$1" || $1='${libdir}/$2'])
  AC_SUBST([$1])
])
