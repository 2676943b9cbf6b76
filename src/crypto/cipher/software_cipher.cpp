// ECB, CBC, CFB and OFB over the kernels' algorithm, for ciphers that this OpenSSL lacks.
#include <optional>

#include "src/base/bytes.h"
#include "src/crypto/cipher/cpu_cipher.h"

namespace gpucrypt {
namespace {

class SoftwareCipher final : public CpuCipher {
 public:
  SoftwareCipher(const CipherKey& key, const Position& position)
      : mode_(key.algorithm().mode), cipher_(*key.algorithm().cipher), block_(cipher_.block_size) {
    rekey(key, position);
  }

  void rekey(const CipherKey& key, const Position& position) override {
    key_.emplace(key);
    key_->expanded().load_on_host(schedule_);
    seek(position);
  }

  void seek(const Position& position) override { position_ = position; }
  void read_iv(Iv& iv) override { iv = position_.iv; }

  void crypt(const uint8_t* in, uint8_t* out, size_t size) override {
    if (!mode_.has_feedback()) return apply(in, out, size);
    if (!mode_.takes_whole_blocks) return crypt_with_feedback(in, out, size);
    encrypting() ? encrypt_cbc(in, out, size) : decrypt_cbc(in, out, size);
  }

 private:
  bool encrypting() const { return key_->direction() == Direction::encrypt; }

  void apply(const uint8_t* in, uint8_t* out, size_t size) const {
    cipher_.crypt_on_host(schedule_, in, out, size / block_);
  }

  void encrypt_cbc(const uint8_t* in, uint8_t* out, size_t size) {
    uint8_t* chain = position_.iv.data();
    for (size_t done = 0; done < size; done += block_) {
      xor_bytes(chain, in + done, chain, block_);
      apply(chain, chain, block_);
      std::memcpy(out + done, chain, block_);
    }
  }

  void decrypt_cbc(const uint8_t* in, uint8_t* out, size_t size) {
    constexpr size_t batch = kib;
    uint8_t ciphertext[sizeof(Iv) + batch];
    for (size_t done = 0; done < size; done += batch) {
      const size_t length = std::min(batch, size - done);
      std::memcpy(ciphertext, position_.iv.data(), block_);
      std::memcpy(ciphertext + block_, in + done, length);
      std::memcpy(position_.iv.data(), ciphertext + length, block_);
      apply(ciphertext + block_, out + done, length);
      xor_bytes(out + done, ciphertext, out + done, length);
    }
  }

  void crypt_with_feedback(const uint8_t* in, uint8_t* out, size_t size) {
    for (size_t done = 0; done < size;) {
      if (position_.used == 0) apply(position_.iv.data(), position_.iv.data(), block_);
      done += feed_back(key_->algorithm(), key_->direction(), position_, in + done, out + done,
                        size - done);
    }
  }

  const CipherMode& mode_;
  const kernels::BlockCipher& cipher_;
  unsigned block_;
  std::optional<CipherKey> key_;
  Secret<kernels::DeviceKey> schedule_;
  Secret<Position> position_;
};

}  // namespace

std::unique_ptr<CpuCipher> make_software_cipher(const CipherKey& key, const Position& position) {
  return std::make_unique<SoftwareCipher>(key, position);
}

}  // namespace gpucrypt
