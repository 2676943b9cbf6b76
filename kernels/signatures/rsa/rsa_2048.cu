// The RSA kernels for 2048-bit keys.
#include "kernels/signatures/rsa/check.h"
#include "kernels/signatures/rsa/sign.h"

namespace gpucrypt::kernels::rsa {

// Lanes for a prime, limbs in a lane, window, threads, blocks on an SM, and unrolling.
using Latency = Shape<2048, IntegerLimbs, Tuning{16, 3, 4, 128, 1, true}>;
using Throughput = Shape<2048, IntegerLimbs, Tuning{4, 9, 3, 128, 3}>;
using Doubles = Shape<2048, DoubleLimbs, Tuning{2, 10, 3, 128, 2}>;

GPUCRYPT_KERNEL(rsa_2048_sign_latency, Sign<Latency>);
GPUCRYPT_KERNEL(rsa_2048_check_latency, Check<Latency>);
GPUCRYPT_KERNEL(rsa_2048_sign_throughput, Sign<Throughput>);
GPUCRYPT_KERNEL(rsa_2048_check_throughput, Check<Throughput>);
GPUCRYPT_KERNEL(rsa_2048_sign_doubles, Sign<Doubles>);
GPUCRYPT_KERNEL(rsa_2048_check_doubles, Check<Doubles>);

#ifndef __CUDACC__
constexpr KeySize rsa_2048 = {
    2048,
    Latency::variant(rsa_2048_sign_latency, rsa_2048_check_latency),
    Throughput::variant(rsa_2048_sign_throughput, rsa_2048_check_throughput),
    Doubles::variant(rsa_2048_sign_doubles, rsa_2048_check_doubles),
};
#endif

}  // namespace gpucrypt::kernels::rsa
