# Compiles the extension for one Python, into the folder OUT:
#
#   make -f python/native/extension.mk PYTHON=python3 OUT=folder
#
# It is apart from the Autotools build because it needs none of the library's build packages.
# From Python 3.12 on it uses the stable ABI, so one file serves all later versions.

PYTHON = python3
OUT = gpucrypt
EXTENSION_FLAGS = -O2

here := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
facts := $(shell '$(PYTHON)' -c 'import nanobind, sys, sysconfig as s; \
  print("abi3" if sys.version_info >= (3, 12) else s.get_config_var("SOABI"), \
        s.get_path("include"), nanobind.__path__[0], nanobind.__version__)')
abi := $(word 1,$(facts))
nanobind := $(word 3,$(facts))
ifeq ($(abi),)
$(error $(PYTHON) needs nanobind: pip install nanobind)
endif
ifeq ($(wildcard $(word 2,$(facts))/Python.h),)
$(error Python's headers are needed (Debian: python3-dev))
endif

folder := objects/$(abi)-$(word 4,$(facts))
objects := $(patsubst $(here)/%.cpp,$(folder)/%.o,$(wildcard $(here)/*.cpp)) $(folder)/nanobind.o
flags := -std=c++20 -pthread -fPIC -fvisibility=hidden -fno-strict-aliasing -ffunction-sections \
  -DNDEBUG -DNB_DOMAIN=gpucrypt $(if $(filter abi3,$(abi)),-DPy_LIMITED_API=0x030C0000) \
  -isystem $(word 2,$(facts)) -isystem $(nanobind)/include $(EXTENSION_FLAGS)

# The C++ runtime is linked in and hidden, so that it cannot mix with another extension's. The
# unwinder is not: it must be the one with which Python ends a thread.
$(OUT)/_native.$(abi).so: $(objects) $(here)/exports.map
	@mkdir -p $(@D)
	$(CXX) -shared -pthread -static-libstdc++ -Wl,--gc-sections \
	  -Wl,--version-script=$(here)/exports.map $(LDFLAGS) -o $@ $(objects) -ldl

$(folder)/%.o: $(here)/%.cpp $(wildcard $(here)/*.h $(here)/../../include/*.h)
	@mkdir -p $(@D)
	$(CXX) $(flags) -Wall -Wextra -I$(here)/../../include -c -o $@ $<

$(folder)/nanobind.o:
	@mkdir -p $(@D)
	$(CXX) $(flags) -DNB_COMPACT_ASSERTIONS -isystem $(nanobind)/ext/robin_map/include \
	  -c -o $@ $(nanobind)/src/nb_combined.cpp

.DELETE_ON_ERROR:
