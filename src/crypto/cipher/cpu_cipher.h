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

  // For modes with feedback: the IV that the next call would start from.
  virtual void read_iv(Iv& iv) = 0;

  // What does the same as crypt() from here on. Its function is null if OpenSSL has none.
  virtual DirectCall direct() { return {}; }

  // Only if there is a direct call: where OpenSSL keeps the IV that such calls update.
  virtual const uint8_t* running_iv() { return nullptr; }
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
  OpenSslCipher(const OpenSslCipher& other)
      : context_(other.context_), direction_(other.direction_), unfinished_(other.unfinished_) {}
  OpenSslCipher& operator=(const OpenSslCipher&) = delete;

  void rekey(const CipherKey& key, const Position& position) override;
  void seek(const Position& position) override { start({}, position); }
  void crypt(const uint8_t* in, uint8_t* out, size_t size) override;
  void read_iv(Iv& iv) override;
  DirectCall direct() override;
  const uint8_t* running_iv() override;

  OpenSslContext& context() { return context_; }

 private:
  void start(Bytes key, const Position& position);
  void finish_block_and_crypt(const uint8_t* in, uint8_t* out, size_t size);

  OpenSslContext context_;
  Direction direction_ = Direction::encrypt;
  const uint8_t* running_iv_ = nullptr;

  // Some versions of OpenSSL cannot be put inside a CFB or OFB block, so that is finished here.
  Secret<Position> unfinished_;
};

}  // namespace gpucrypt
