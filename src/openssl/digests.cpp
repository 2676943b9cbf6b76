#include "src/openssl/digests.h"

#include <array>

namespace gpucrypt {

void add_master_secret(Hasher& hasher, const uint8_t* secret, size_t size) {
  constexpr size_t secret_size = 48;
  if (secret == nullptr || size != secret_size)
    fail(GPUCRYPT_ERROR_LENGTH, "a master secret has {} bytes, not {}", secret_size, size);
  const auto add_secret_and_pad = [&](uint8_t filler) {
    std::array<uint8_t, 40> pad{};
    pad.fill(filler);
    hasher.update({secret, size});
    hasher.update({pad.data(), pad.size()});
  };
  Secret<std::array<uint8_t, 20>> inner;
  add_secret_and_pad(0x36);
  hasher.finish({inner.data(), inner.size()});
  hasher.restart();
  add_secret_and_pad(0x5c);
  hasher.update({inner.data(), inner.size()});
}

}  // namespace gpucrypt
