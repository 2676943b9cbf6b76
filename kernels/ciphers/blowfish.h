// The parts of Blowfish that bcrypt is built from, on the host.
#pragma once

#include <cstdint>

namespace gpucrypt::kernels {

// A state is the subkeys, and then the four boxes.
inline constexpr unsigned blowfish_subkeys = 18;
inline constexpr unsigned blowfish_state_words = blowfish_subkeys + 4 * 256;

// The state before any key: the digits of pi.
void blowfish_initial_state(uint32_t* state);

// Encrypts two words in place.
void blowfish_encrypt_words(const uint32_t* state, uint32_t* block);

}  // namespace gpucrypt::kernels
