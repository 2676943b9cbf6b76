// A cipher on the CPU: OpenSSL's, or the kernels' algorithm where OpenSSL has none.
#pragma once

#include "src/crypto/cipher/key.h"
#include "src/crypto/cpu/context.h"
#include "src/crypto/cpu/refusal.h"

namespace gpucrypt {

class CpuCipher {
 public:
  static std::unique_ptr<CpuCipher> make(const CipherKey& key, const Position& position);

  virtual ~CpuCipher() = default;

  // For another key of the same algorithm.
  virtual void rekey(const CipherKey& key, const Position& position) = 0;
  virtual void seek(const Position& position) = 0;

  // Whole blocks for ECB and CBC, and one data unit for XTS.
  virtual void crypt(const uint8_t* in, uint8_t* out, size_t size) = 0;

  // For CFB and OFB, whose IV only the cipher knows inside a block.
  virtual void read_iv(Iv& iv) = 0;
};

std::unique_ptr<CpuCipher> make_software_cipher(const CipherKey& key, const Position& position);
std::unique_ptr<CpuCipher> make_software_xts(const CipherKey& key, const Position& position);

// The parameter that chooses between SM4-XTS's standards. OpenSSL 3.0 has no name for it.
inline constexpr const char* xts_standard_parameter = "xts_standard";

// CFB or OFB up to the end of a block whose keystream is in the position. Returns the bytes done.
size_t feed_back(const Algorithm& algorithm, Direction direction, Position& position,
                 const uint8_t* in, uint8_t* out, size_t size);

// One of OpenSSL's ciphers, which can start at any Position.
class OpenSslCipher final : public CpuCipher {
 public:
  explicit OpenSslCipher(const Implementation& implementation) : context_(implementation) {}

  void rekey(const CipherKey& key, const Position& position) override;
  void seek(const Position& position) override { start({}, position); }
  void crypt(const uint8_t* in, uint8_t* out, size_t size) override;
  void read_iv(Iv& iv) override;

  OpenSslContext& context() { return context_; }

 private:
  void start(Bytes key, const Position& position);
  void finish_block_and_crypt(const uint8_t* in, uint8_t* out, size_t size);

  OpenSslContext context_;
  Direction direction_ = Direction::encrypt;

  // Some versions of OpenSSL cannot be put inside a CFB or OFB block, so that is finished here.
  Secret<Position> unfinished_;
};

}  // namespace gpucrypt
