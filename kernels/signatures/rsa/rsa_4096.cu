// The RSA kernels for 4096-bit keys.
#include "kernels/signatures/rsa/check.h"
#include "kernels/signatures/rsa/sign.h"

namespace gpucrypt::kernels::rsa {

// Lanes for a prime, limbs in a lane, window, threads, blocks on an SM, and unrolling.
using Latency = Shape<4096, IntegerLimbs, Tuning{16, 5, 4, 128, 1, true}>;
using Throughput = Shape<4096, IntegerLimbs, Tuning{8, 9, 3, 128, 3}>;
using Doubles = Shape<4096, DoubleLimbs, Tuning{4, 10, 3, 128, 2}>;

GPUCRYPT_KERNEL(rsa_4096_sign_latency, Sign<Latency>);
GPUCRYPT_KERNEL(rsa_4096_check_latency, Check<Latency>);
GPUCRYPT_KERNEL(rsa_4096_sign_throughput, Sign<Throughput>);
GPUCRYPT_KERNEL(rsa_4096_check_throughput, Check<Throughput>);
GPUCRYPT_KERNEL(rsa_4096_sign_doubles, Sign<Doubles>);
GPUCRYPT_KERNEL(rsa_4096_check_doubles, Check<Doubles>);

#ifndef __CUDACC__
constexpr KeySize rsa_4096 = {
    4096,
    Latency::variant(rsa_4096_sign_latency, rsa_4096_check_latency),
    Throughput::variant(rsa_4096_sign_throughput, rsa_4096_check_throughput),
    Doubles::variant(rsa_4096_sign_doubles, rsa_4096_check_doubles),
};
#endif

}  // namespace gpucrypt::kernels::rsa
