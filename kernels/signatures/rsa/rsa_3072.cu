// The RSA kernels for 3072-bit keys.
#include "kernels/signatures/rsa/check.h"
#include "kernels/signatures/rsa/sign.h"

namespace gpucrypt::kernels::rsa {

// Lanes for a prime, limbs in a lane, window, threads, blocks on an SM, and unrolling.
using Latency = Shape<3072, IntegerLimbs, Tuning{16, 4, 4, 128, 1, true}>;
using Throughput = Shape<3072, IntegerLimbs, Tuning{4, 14, 3, 128, 2}>;
using Doubles = Shape<3072, DoubleLimbs, Tuning{3, 10, 3, 128, 2}>;

GPUCRYPT_KERNEL(rsa_3072_sign_latency, Sign<Latency>);
GPUCRYPT_KERNEL(rsa_3072_check_latency, Check<Latency>);
GPUCRYPT_KERNEL(rsa_3072_sign_throughput, Sign<Throughput>);
GPUCRYPT_KERNEL(rsa_3072_check_throughput, Check<Throughput>);
GPUCRYPT_KERNEL(rsa_3072_sign_doubles, Sign<Doubles>);
GPUCRYPT_KERNEL(rsa_3072_check_doubles, Check<Doubles>);

#ifndef __CUDACC__
constexpr KeySize rsa_3072 = {
    3072,
    Latency::variant(rsa_3072_sign_latency, rsa_3072_check_latency),
    Throughput::variant(rsa_3072_sign_throughput, rsa_3072_check_throughput),
    Doubles::variant(rsa_3072_sign_doubles, rsa_3072_check_doubles),
};
#endif

}  // namespace gpucrypt::kernels::rsa
