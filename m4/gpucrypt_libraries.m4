# GPUCRYPT_LIBRARIES
# Checks for C++20 and for the libraries that are needed only while building.
# Substitutes FIBER_LIBS, GTEST_CFLAGS and GTEST_LIBS; conditional HAVE_GTEST.
AC_DEFUN([GPUCRYPT_LIBRARIES], [
  saved_CXXFLAGS=$CXXFLAGS
  saved_LIBS=$LIBS
  CXXFLAGS="-std=c++20 $CXXFLAGS"

  AC_MSG_CHECKING([whether $CXX supports C++20])
  AC_COMPILE_IFELSE(
    [AC_LANG_PROGRAM([[#include <bit>]], [[return std::bit_cast<int>(0U);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_FAILURE([a C++20 compiler is needed, such as g++ 11 or later])])

  GPUCRYPT_NEED_HEADER([nlohmann/json.hpp], [nlohmann-json3-dev])
  GPUCRYPT_NEED_HEADER([fmt/format.h], [libfmt-dev])
  GPUCRYPT_NEED_HEADER([CLI/CLI.hpp], [libcli11-dev])

  AC_SUBST([FIBER_LIBS], [-l:libboost_context.a])
  LIBS="$FIBER_LIBS $LIBS"
  AC_MSG_CHECKING([for a static Boost.Context])
  AC_LINK_IFELSE(
    [AC_LANG_PROGRAM([[#include <boost/context/detail/fcontext.hpp>]],
      [[boost::context::detail::jump_fcontext(nullptr, nullptr);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_FAILURE([libboost_context.a is needed (Debian: libboost-context-dev)])])

  CXXFLAGS=$saved_CXXFLAGS
  LIBS=$saved_LIBS

  PKG_CHECK_MODULES([GTEST], [gmock], [have_gtest=yes], [have_gtest=no])
  AM_CONDITIONAL([HAVE_GTEST], [test "$have_gtest" = yes])
])

# GPUCRYPT_NEED_HEADER(HEADER, DEBIAN-PACKAGE)
# Only looks for the file: compiling these large headers would double configure's time.
AC_DEFUN([GPUCRYPT_NEED_HEADER], [
  AC_MSG_CHECKING([for $1])
  AC_COMPILE_IFELSE(
    [AC_LANG_SOURCE([[#if !__has_include(<$1>)
                      #error
                      #endif]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([$1 is needed (Debian: $2)])])
])
