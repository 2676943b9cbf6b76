#pragma once

#include "src/algorithms/algorithm.h"

namespace gpucrypt {

// What the provider offers, and what the engine lists.
bool provider_offers(const Algorithm& algorithm);
bool engine_lists(const Algorithm& algorithm);

// False if CIPHERS has chosen only some.
bool provider_offers_every_cipher();

}  // namespace gpucrypt
