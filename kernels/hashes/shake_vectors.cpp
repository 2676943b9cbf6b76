// Every function that takes or gives a vector is inlined, so their calling convention is moot.
#pragma GCC diagnostic ignored "-Wpsabi"

#include "kernels/hashes/shake_vectors.h"

#include "kernels/hashes/lanes.h"
#include "kernels/platform/unroll.h"

namespace gpucrypt::kernels {
namespace {

using States = VectorShake256::States;

template <unsigned Count>
void permute_in(States& states) {
  using Permutation = Keccak<typename VectorOf<uint64_t, Count>::Type>;
  for (unsigned first = 0; first < VectorShake256::width; first += Count) {
    typename Permutation::Lanes lanes;
    GPUCRYPT_UNROLL_EVERYWHERE
    for (unsigned i = 0; i < States::count; ++i) {
      std::memcpy(&lanes[i], &states[i][first], sizeof lanes[i]);
    }
    Permutation::permute_lanes(lanes);
    GPUCRYPT_UNROLL_EVERYWHERE
    for (unsigned i = 0; i < States::count; ++i) {
      std::memcpy(&states[i][first], &lanes[i], sizeof lanes[i]);
    }
  }
}

[[gnu::flatten]] void permute_in_2(States& states) { permute_in<2>(states); }

#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx2")]] void permute_in_4(States& states) { permute_in<4>(states); }

[[gnu::flatten, gnu::target("avx512f")]] void permute_in_8(States& states) {
  permute_in<8>(states);
}
#endif

}  // namespace

void VectorShake256::permute_states(States& states) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return permute_in_8(states);
  if (__builtin_cpu_supports("avx2")) return permute_in_4(states);
#endif
  permute_in_2(states);
}

bool VectorShake256::has_wide_vectors() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

}  // namespace gpucrypt::kernels
