// GPUCRYPT_UNROLL, for the few loops that are also worth the time that it costs the host's
// compiler.
#pragma once

#include "kernels/platform/platform.h"

#ifdef __CUDACC__
#define GPUCRYPT_UNROLL_EVERYWHERE GPUCRYPT_UNROLL
#else
#define GPUCRYPT_UNROLL_EVERYWHERE _Pragma("GCC unroll 64")
#endif
