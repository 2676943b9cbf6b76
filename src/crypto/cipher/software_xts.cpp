// XTS over a cipher's ECB, where this OpenSSL has the cipher but not its XTS.
#include <algorithm>
#include <array>
#include <cstring>

#include "src/base/bytes.h"
#include "src/crypto/cipher/cpu_cipher.h"

namespace gpucrypt {
namespace {

using kernels::Unit;
using kernels::unit_size;

class SoftwareXts final : public CpuCipher {
 public:
  SoftwareXts(const CipherKey& key, const Position& position) : mode_(key.algorithm().mode) {
    rekey(key, position);
  }

  void rekey(const CipherKey& key, const Position& position) override {
    const Algorithm& ecb = *key.algorithm().ecb;
    direction_ = key.direction();
    data_cipher_ = make({ecb, direction_, key.bytes().first(ecb.key_size)}, {});
    tweak_cipher_ = make({ecb, Direction::encrypt, key.bytes().last(ecb.key_size)}, {});
    seek(position);
  }

  void seek(const Position& position) override { iv_ = position.iv; }
  void read_iv(Iv& iv) override { iv = iv_; }

  void crypt(const uint8_t* in, uint8_t* out, size_t size) override {
    const size_t tail = size % unit_size;
    const size_t plain = tail == 0 ? size : size - tail - unit_size;
    Secret<Unit> tweak;
    tweak_cipher_->crypt(iv_.data(), reinterpret_cast<uint8_t*>(tweak.w), unit_size);
    Secret<std::array<Unit, 32>> tweaks;
    for (size_t done = 0; done < plain; done += sizeof tweaks) {
      const size_t length = std::min(sizeof tweaks, plain - done);
      for (size_t i = 0; i < length / unit_size; ++i) {
        tweaks[i] = tweak;
        static_cast<Unit&>(tweak) = mode_.step_tweak(tweak, 1);
      }
      crypt_blocks(tweaks.data(), in + done, out + done, length);
    }
    if (tail != 0) steal(tweak, in + plain, out + plain, tail);
  }

 private:
  void crypt_blocks(const Unit* tweaks, const uint8_t* in, uint8_t* out, size_t size) {
    const auto* masks = reinterpret_cast<const uint8_t*>(tweaks);
    xor_bytes(in, masks, out, size);
    data_cipher_->crypt(out, out, size);
    xor_bytes(out, masks, out, size);
  }

  // The last whole block and the `tail` bytes after it. Decryption swaps the two tweaks.
  void steal(const Unit& tweak, const uint8_t* in, uint8_t* out, size_t tail) {
    const bool encrypting = direction_ == Direction::encrypt;
    const Secret<Unit> first = mode_.step_tweak(tweak, encrypting ? 0 : 1);
    const Secret<Unit> second = mode_.step_tweak(tweak, encrypting ? 1 : 0);
    std::memmove(out, in, unit_size + tail);
    crypt_blocks(&first, out, out, unit_size);
    std::swap_ranges(out, out + tail, out + unit_size);
    crypt_blocks(&second, out, out, unit_size);
  }

  const CipherMode& mode_;
  Direction direction_ = Direction::encrypt;
  std::unique_ptr<CpuCipher> data_cipher_;
  std::unique_ptr<CpuCipher> tweak_cipher_;
  Iv iv_{};
};

}  // namespace

std::unique_ptr<CpuCipher> make_software_xts(const CipherKey& key, const Position& position) {
  return std::make_unique<SoftwareXts>(key, position);
}

}  // namespace gpucrypt
