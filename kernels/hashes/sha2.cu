#include "kernels/hashes/sha2.h"

#include "kernels/hashes/batch.h"
#include "kernels/hashes/catalog.h"
#include "kernels/hashes/on_host.h"

namespace gpucrypt::kernels {

GPUCRYPT_KERNEL(sha256_rows, HashRows<Sha256>);
GPUCRYPT_KERNEL(sha512_rows, HashRows<Sha512>);

#ifndef __CUDACC__
namespace {

// The square roots of eight primes, each as its high word and then its low one.
constexpr Sha512::State wide_start(unsigned first_prime) {
  Sha512::State state{};
  for (unsigned i = 0; i < 8; ++i) {
    const uint64_t root = find_root(nth_prime(first_prime + i), 2).fraction;
    state[2 * i] = high_word(root);
    state[2 * i + 1] = low_word(root);
  }
  return state;
}

constexpr Sha256::State every_other(const Sha512::State& wide, unsigned first) {
  Sha256::State state{};
  for (unsigned i = 0; i < 8; ++i) state[i] = wide[first + 2 * i];
  return state;
}

constexpr Sha512::State sha512_start = wide_start(0);
constexpr Sha512::State sha384_start = wide_start(8);

// FIPS 180-4, section 5.3.6.
constexpr Sha512::State sha512_224_start = {{0x8c3d37c8, 0x19544da2, 0x73e19966, 0x89dcd4d6,
                                             0x1dfab7ae, 0x32ff9c82, 0x679dd514, 0x582f9fcf,
                                             0x0f6d2b69, 0x7bd44da8, 0x77e36f73, 0x04c48942,
                                             0x3f9d85a8, 0x6a1d36c8, 0x1112e6ad, 0x91d692a1}};
constexpr Sha512::State sha512_256_start = {{0x22312194, 0xfc2bf72c, 0x9f555fa3, 0xc84c64c2,
                                             0x2393b86b, 0x6f53b151, 0x96387719, 0x5940eabd,
                                             0x96283ee2, 0xa88effe3, 0xbe5e1e25, 0x53863992,
                                             0x2b0199fc, 0x2c85b8aa, 0x0eb72ddc, 0x81c52ca2}};

}  // namespace

constexpr HashFunction sha224 =
    describe_hash<Sha256>(sha256_rows, 28, every_other(sha384_start, 1));
constexpr HashFunction sha256 =
    describe_hash<Sha256>(sha256_rows, 32, every_other(sha512_start, 0));
constexpr HashFunction sha384 = describe_hash<Sha512>(sha512_rows, 48, sha384_start);
constexpr HashFunction sha512 = describe_hash<Sha512>(sha512_rows, 64, sha512_start);
constexpr HashFunction sha512_224 = describe_hash<Sha512>(sha512_rows, 28, sha512_224_start);
constexpr HashFunction sha512_256 = describe_hash<Sha512>(sha512_rows, 32, sha512_256_start);
#endif

}  // namespace gpucrypt::kernels
