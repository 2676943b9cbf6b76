#include "src/age/keys/bcrypt_pbkdf.h"

#include <utility>

#include "kernels/ciphers/blowfish.h"
#include "src/age/format/primitives.h"

namespace gpucrypt::age {
namespace {

using Digest = Secret<std::array<uint8_t, 64>>;

// Big-endian words of some bytes, round and round.
uint32_t word_at(ConstBytes bytes, size_t index) {
  uint32_t word = 0;
  for (size_t i = 0; i < 4; ++i) word = word << 8U | bytes[(4 * index + i) % bytes.size()];
  return word;
}

// Blowfish with the key schedule of bcrypt, which may be run again and again, and with a salt.
class Eksblowfish {
 public:
  Eksblowfish() { kernels::blowfish_initial_state(state_.data()); }

  void expand(const Digest& key, const Digest* salt = nullptr) {
    for (size_t i = 0; i < kernels::blowfish_subkeys; ++i) state_[i] ^= word_at(key, i);
    Secret<std::array<uint32_t, 2>> block;
    for (size_t i = 0; i < state_.size(); i += 2) {
      if (salt != nullptr) {
        block[0] ^= word_at(*salt, i);
        block[1] ^= word_at(*salt, i + 1);
      }
      encrypt(block.data());
      state_[i] = block[0];
      state_[i + 1] = block[1];
    }
  }

  void encrypt(uint32_t* block) const { kernels::blowfish_encrypt_words(state_.data(), block); }

 private:
  Secret<std::array<uint32_t, kernels::blowfish_state_words>> state_;
};

Key bcrypt_hash(const Digest& passphrase, const Digest& salt) {
  constexpr unsigned repeats = 64;
  Eksblowfish cipher;
  cipher.expand(passphrase, &salt);
  for (unsigned i = 0; i < repeats; ++i) {
    cipher.expand(salt);
    cipher.expand(passphrase);
  }
  Secret<std::array<uint32_t, 8>> words;
  for (size_t i = 0; i < words.size(); ++i)
    words[i] = word_at(as_bytes("OxychromaticBlowfishSwatDynamite"), i);
  for (size_t i = 0; i < repeats * words.size(); i += 2) cipher.encrypt(&words[i % words.size()]);
  Key out;
  for (size_t i = 0; i < out.size(); ++i) out[i] = words[i / 4] >> (8 * (i % 4));
  return out;
}

}  // namespace

void bcrypt_pbkdf(ConstBytes passphrase, ConstBytes salt, unsigned rounds, Bytes key) {
  Digest hashed_passphrase;
  hash_into("SHA512", {passphrase}, hashed_passphrase);
  // As PBKDF2, but the blocks' bytes are interleaved.
  const size_t blocks = (key.size() + sizeof(Key) - 1) / sizeof(Key);
  for (size_t block = 0; block < blocks; ++block) {
    const std::array<uint8_t, 4> counter = {0, 0, 0, static_cast<uint8_t>(block + 1)};
    Digest hashed_salt;
    hash_into("SHA512", {salt, counter}, hashed_salt);
    Key sum;
    for (unsigned round = 0; round < rounds; ++round) {
      const Key term = bcrypt_hash(hashed_passphrase, hashed_salt);
      for (size_t i = 0; i < sum.size(); ++i) sum[i] ^= term[i];
      hash_into("SHA512", {term}, hashed_salt);
    }
    for (size_t at = block; at < key.size(); at += blocks) key[at] = sum[at / blocks];
  }
}

}  // namespace gpucrypt::age
