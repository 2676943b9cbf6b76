# One non-recursive build. Each folder's local.am adds its files to the lists below.
#
# The shared objects are linked without libtool, which would drop -static-libstdc++ and the
# sanitizers' runtimes. Programs find the library by relative paths, so a build can be moved.

## Lists

# .cu files: compiled by nvcc to an embedded fatbin, and by the C++ compiler for the host.
kernel_units =
# Headers and plain C++ under kernels/.
kernel_sources =
library_sources =
# Built with CUDA (they alone see cuda.h), without it, and where OpenSSL has ENGINE.
cuda_sources =
no_cuda_sources =
engine_sources =
# The engine under its other id, cudamrg.
alias_sources =
cli_sources =
test_support_sources =
# Bash scripts that print TAP, and pytest files.
script_tests =
python_tests =

include_HEADERS = include/gpucrypt.h
check_PROGRAMS =
noinst_PROGRAMS =
dist_man_MANS =
nobase_dist_doc_DATA =
EXTRA_DIST = $(script_tests) $(python_tests) .ci .clang-format .clang-tidy \
  .shellcheckrc ruff.toml scripts \
  debian/changelog debian/control debian/copyright debian/rules debian/source/format
CLEANFILES =

# What to link: a program that uses the shared library, a test that does, and a test that reaches
# the library's internals.
public_ldadd = libgpucrypt.so.1 $(CRYPTO_LIBS) $(BUILD_TREE_RPATH)
public_test_ldadd = test/libsupport.a $(public_ldadd) $(GTEST_LIBS)
test_ldadd = test/libsupport.a $(library_objects) $(GTEST_LIBS)

include kernels/local.am
include kernels/ciphers/local.am
include kernels/aead/local.am
include kernels/hashes/local.am
include kernels/signatures/local.am
include src/base/local.am
include src/device/local.am
include src/transfer/local.am
include src/algorithms/local.am
include src/runtime/local.am
include src/crypto/cpu/local.am
include src/crypto/batch/local.am
include src/crypto/cipher/local.am
include src/crypto/aead/local.am
include src/crypto/hash/local.am
include src/crypto/pages/local.am
include src/crypto/signature/local.am
include src/openssl/local.am
include src/openssl/engine/local.am
include src/openssl/provider/local.am
include src/api/local.am
include src/age/local.am
include src/cli/local.am
include examples/local.am
include python/local.am
include docs/local.am
include test/local.am
include test/support/local.am
include test/device/local.am
include test/runtime/local.am
include test/crypto/cipher/local.am
include test/crypto/aead/local.am
include test/crypto/hash/local.am
include test/crypto/pages/local.am
include test/crypto/signature/local.am
include test/process/local.am
include test/age/local.am
include test/cli/local.am
include test/compatibility/local.am
include test/fuzz/local.am
include test/openssl/local.am

## Flags

warnings = -Wall -Wextra
AM_CPPFLAGS = -I. -I$(top_srcdir) -I$(top_srcdir)/include -DOPENSSL_SUPPRESS_DEPRECATED \
  $(CRYPTO_CFLAGS)
AM_CFLAGS = -pthread $(warnings)
AM_CXXFLAGS = -std=c++20 -pthread -fPIC -fvisibility=hidden -fvisibility-inlines-hidden $(warnings)
ARFLAGS = cr

# Unoptimised kernels are too slow to emulate. Flags of their own also let a compiler cache share
# them between builds.
kernels/%.o: override CXXFLAGS = $(KERNEL_CXXFLAGS) -O2 -fno-strict-aliasing
kernels/%.o: AM_CPPFLAGS = -I$(top_srcdir)
$(cuda_sources:.cpp=.o): AM_CPPFLAGS += $(CUDA_CFLAGS)
# Tests take far longer to compile than to run.
test/%.o: override CXXFLAGS += -O0 -g0 -U_FORTIFY_SOURCE
test/%.o: AM_CPPFLAGS += $(GTEST_CFLAGS)

## Kernels

SUFFIXES = .cu
.cu.o:
	$(AM_V_CXX)$(CXXCOMPILE) -MMD -MP -MT $@ -MF $@.d -x c++ -c -o $@ $<

if HAVE_CUDA
fatbins = $(kernel_units:.cu=.fatbin)
endif
if HAVE_NEWER_NVCC
newer_fatbins = $(carryless_units:.cu=.newer.fatbin)
endif

# Where a kernel with spills or a stack frame fails the build.
SPILL_FREE_ARCHS = all

compile_kernel = $(MKDIR_P) $(@D) && $(top_srcdir)/build-aux/compile-kernel '$(SPILL_FREE_ARCHS)' \
  $(1) -I$(top_srcdir) -MMD -MP -MT $@ -MF $@.d -o $@ $<

%.fatbin: %.cu nvcc.flags
	$(AM_V_GEN)$(call compile_kernel,$(nvcc_command))

%.newer.fatbin: %.cu newer_nvcc.flags
	$(AM_V_GEN)$(call compile_kernel,$(newer_nvcc_command))

nvcc_flags = -fatbin -std=c++20 --expt-relaxed-constexpr -Xfatbin=-compress-all
nvcc_command = $(NVCC) $(nvcc_flags) $(NVCC_HOST) $(NVCC_ARCHS) $(NVCCFLAGS)
newer_nvcc_command = $(NEWER_NVCC) $(nvcc_flags) $(NVCC_HOST) $(NEWER_NVCC_ARCHS) $(NVCCFLAGS)

# Each changes only with its command, so that other architectures rebuild the fatbins and nothing
# else does.
nvcc.flags newer_nvcc.flags: FORCE
	@echo '$($(@:.flags=_command))' | cmp -s - $@ || echo '$($(@:.flags=_command))' >$@
.PHONY: FORCE

kernel_images.cpp: build-aux/embed-kernels $(newer_fatbins) $(fatbins) Makefile
	$(AM_V_GEN)$(top_srcdir)/build-aux/embed-kernels $(newer_fatbins) $(fatbins) >$@

kernel_dependencies = $(kernel_units:.cu=.o.d) $(kernel_units:.cu=.fatbin.d) $(newer_fatbins:=.d)
-include $(kernel_dependencies)
.DELETE_ON_ERROR:

EXTRA_DIST += build-aux/compile-kernel build-aux/embed-kernels
CLEANFILES += $(fatbins) $(newer_fatbins) $(kernel_dependencies) kernel_images.cpp
CLEANFILES += nvcc.flags newer_nvcc.flags

## The library

noinst_LIBRARIES = libobjects.a
libobjects_a_SOURCES = $(kernel_units) $(kernel_sources) $(library_sources) src/device/cuda/images.h
nodist_libobjects_a_SOURCES = kernel_images.cpp
if HAVE_CUDA
libobjects_a_SOURCES += $(cuda_sources)
else
libobjects_a_SOURCES += $(no_cuda_sources)
endif
if HAVE_ENGINE
libobjects_a_SOURCES += $(engine_sources)
endif
library_objects = $(WHOLE_ARCHIVE) libobjects.a $(NO_WHOLE_ARCHIVE) $(FIBER_LIBS) $(CRYPTO_LIBS) -ldl

# nodelete: worker threads and exit handlers outlive OpenSSL's unloading of a plugin.
# now: binding a function at its first call would take kilobytes of the caller's stack.
shared_ldflags = -shared -static-libstdc++ -static-libgcc -Wl,-z,defs,-z,nodelete,-z,now,--as-needed \
  -Wl,--version-script=$(top_srcdir)/src/exports.map
EXTRA_DIST += src/exports.map

sharedexecdir = $(libdir)
sharedexec_PROGRAMS = libgpucrypt.so.1
libgpucrypt_so_1_SOURCES =
libgpucrypt_so_1_LDADD = $(library_objects)
libgpucrypt_so_1_LINK = $(CXXLINK) $(shared_ldflags) -Wl,-soname,libgpucrypt.so.1
EXTRA_libgpucrypt_so_1_DEPENDENCIES = src/exports.map

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = gpucrypt.pc

# Links, not copies: a process has one runtime whichever front ends it uses. OPENSSL_ENGINES and
# OPENSSL_MODULES can both name modules/.
noinst_DATA = libgpucrypt.so modules/gpucrypt.so
CLEANFILES += $(noinst_DATA)
libgpucrypt.so modules/gpucrypt.so: libgpucrypt.so.1
	$(AM_V_GEN)$(MKDIR_P) $(@D) && ln -sfr $< $@

if HAVE_ENGINE
aliasexecdir = $(enginesdir)
aliasexec_PROGRAMS = modules/cudamrg.so
endif
modules_cudamrg_so_SOURCES = $(alias_sources)
modules_cudamrg_so_LDADD = libgpucrypt.so.1 $(CRYPTO_LIBS)
modules_cudamrg_so_LINK = $(CXXLINK) $(shared_ldflags) -Wl,-rpath,'$$ORIGIN/..:$(libdir)'

## The command

bin_PROGRAMS = gpucrypt
gpucrypt_SOURCES = $(cli_sources) $(cli_base_sources)
gpucrypt_LDADD = libgpucrypt.so.1 $(CRYPTO_LIBS) -ldl
gpucrypt_LDFLAGS = -Wl,-rpath,'$$ORIGIN:$(libdir)'

## Installation

installed_links = $(libdir)/libgpucrypt.so $(modulesdir)/gpucrypt.so
if HAVE_ENGINE
installed_links += $(enginesdir)/gpucrypt.so
alias_link = $(enginesdir)/libcudamrg.so
endif
refresh_loader = test -n '$(DESTDIR)' || test "$$(id -u)" != 0 || PATH=$$PATH:/sbin ldconfig

install-exec-hook:
	for link in $(installed_links); do \
	  $(MKDIR_P) "$(DESTDIR)$${link%/*}" && \
	  ln -sfr '$(DESTDIR)$(libdir)/libgpucrypt.so.1' "$(DESTDIR)$$link" || exit; \
	done
	$(if $(alias_link),ln -sf cudamrg.so '$(DESTDIR)$(alias_link)')
	$(refresh_loader)

uninstall-hook:
	for link in $(installed_links) $(alias_link); do rm -f "$(DESTDIR)$$link"; done
	$(refresh_loader)

## Tests

check_LIBRARIES = test/libsupport.a
test_libsupport_a_SOURCES = $(test_support_sources)

# Tells test/run what this build holds, so that it needs no make.
noinst_DATA += test/manifest
test/manifest: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
	  echo 'openssl $(OPENSSL)'; \
	  $(foreach test,$(filter test/%_test,$(check_PROGRAMS)),echo 'gtest $(test)';) \
	  $(foreach test,$(script_tests),echo 'tap $(test)';) \
	  $(foreach test,$(python_tests),echo 'pytest $(test)';) } >$@

$(check_PROGRAMS): | test/manifest

# The first is enough for the GoogleTest programs, and leaves out the command.
.PHONY: gtest-programs test-programs
gtest-programs: $(noinst_DATA) $(aliasexec_PROGRAMS) $(filter test/%,$(check_PROGRAMS))
# Not `all`: that starts a second make, which would build the same files at the same time.
test-programs: all-am $(check_PROGRAMS) python-package

check-local: all-am $(check_PROGRAMS) python-package
if !HAVE_GTEST
	@echo 'The tests need GoogleTest (Debian: libgmock-dev); install it and configure again.'; false
endif
	$(top_srcdir)/test/run .
