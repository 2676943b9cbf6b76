// One whole message of the C API.
#pragma once

#include "src/crypto/aead/openssl_aead.h"
#include "src/runtime/memory/locate.h"

namespace gpucrypt {

struct Item {
  Input key;
  Input nonce;
  Input aad;
  Input in;
  Output out;
  Output tag;
};

// Throws unless the algorithm takes each of the item's sizes.
void check_sizes_of(const Algorithm& algorithm, const gpucrypt_aead_item& item);

// Seals or opens an item in host memory with OpenSSL. Returns false for a wrong tag, and the output
// is then zeros.
bool run_on_openssl(OpenSslAead& cipher, Direction direction, const Item& item);

// The same on the route that suits the item, wherever it is. Blocks.
bool run_alone(const Algorithm& algorithm, Direction direction, const Item& item,
               const Order& order);

// After a failure, clears output that may be unverified, unless it is all that is left of the
// input.
void withdraw_output(const Item& item, const Order& order) noexcept;

}  // namespace gpucrypt
