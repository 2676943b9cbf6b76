// A cipher on the CPU: OpenSSL's, or the kernels' algorithm where OpenSSL has none.
#pragma once

#include <openssl/core_dispatch.h>

#include "src/algorithms/openssl_implementation.h"
#include "src/crypto/cipher/key.h"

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

// CFB or OFB up to the end of a block whose keystream is in the position. Returns the bytes done.
size_t feed_back(const Algorithm& algorithm, Direction direction, Position& position,
                 const uint8_t* in, uint8_t* out, size_t size);

// A context of one of OpenSSL's ciphers.
class OpenSslCipher final : public CpuCipher {
 public:
  OpenSslCipher(const Implementation& implementation, const Algorithm& algorithm);
  OpenSslCipher(const OpenSslCipher&) = delete;
  OpenSslCipher& operator=(const OpenSslCipher&) = delete;
  ~OpenSslCipher() override;

  void rekey(const CipherKey& key, const Position& position) override;
  void seek(const Position& position) override { start({}, position); }
  void crypt(const uint8_t* in, uint8_t* out, size_t size) override;
  void read_iv(Iv& iv) override;

  std::unique_ptr<OpenSslCipher> duplicate() const;

  // OpenSSL's own entry points, which return 1 or leave an error on its queue.
  int get_params(OSSL_PARAM params[]) const;
  int set_params(const OSSL_PARAM params[]);
  int update(const uint8_t* in, size_t size, uint8_t* out, size_t* written, size_t room);

 private:
  void start(Bytes key, const Position& position);
  void finish_block_and_crypt(const uint8_t* in, uint8_t* out, size_t size);
  void check(int result) const;

  const Implementation& implementation_;
  const Algorithm& algorithm_;
  OSSL_FUNC_cipher_cipher_fn* cipher_;
  OSSL_FUNC_cipher_encrypt_init_fn* init_ = nullptr;
  void* context_;
  Direction direction_ = Direction::encrypt;

  // Some versions of OpenSSL cannot be put inside a CFB or OFB block, so that is finished here.
  Secret<Position> unfinished_;
};

}  // namespace gpucrypt
