#include "src/crypto/cipher/key.h"

#include <openssl/crypto.h>
#include <openssl/proverr.h>

#include "kernels/ciphers/catalog.h"
#include "src/crypto/cpu/refusal.h"
#include "src/transfer/self_test.h"
#include "src/transfer/work.h"

namespace gpucrypt {

ExpandedKey::ExpandedKey(const kernels::BlockCipher* cipher, Bytes key, Direction direction) {
  if (cipher == nullptr) {
    std::memcpy(schedule_.words, key.data(), key.size());
    return;
  }
  constant_tables_ =
      direction == Direction::encrypt ? cipher->encrypt_tables : cipher->decrypt_tables;
  secret_tables_.resize(cipher->secret_table_words);
  cipher->expand_key(key.data(), key.size(), direction, schedule_, secret_tables_.data());
}

void ExpandedKey::load(transfer::Slot& slot, kernels::DeviceKey& key, bool one_block) const {
  key.schedule = schedule_;
  if (secret_tables_.empty()) {
    key.tables = static_cast<const uint32_t*>(slot.constants(constant_tables_));
    return;
  }
  const size_t words = secret_tables_.size();
  const auto staged = one_block ? slot.stage<uint32_t>(words) : slot.stage_on_gpu<uint32_t>(words);
  std::copy(secret_tables_.begin(), secret_tables_.end(), staged.host);
  key.tables = staged.device;
}

void ExpandedKey::load_on_host(kernels::DeviceKey& key) const {
  key.schedule = schedule_;
  key.tables = secret_tables_.empty() ? static_cast<const uint32_t*>(constant_tables_.data)
                                      : secret_tables_.data();
}

void check_key_size(const Algorithm& algorithm, size_t size) {
  const size_t longest = algorithm.longest_key;
  if (longest == 0 ? size != algorithm.key_size : size == 0 || size > longest) {
    refuse(PROV_R_INVALID_KEY_LENGTH, GPUCRYPT_ERROR_KEY, "{} takes a key of {} bytes, not {}",
           algorithm.name, longest == 0 ? text("{}", algorithm.key_size) : text("1 to {}", longest),
           size);
  }
}

void check_iv_size(const Algorithm& algorithm, size_t size) {
  if (size != algorithm.iv_size) {
    refuse(PROV_R_INVALID_IV_LENGTH, GPUCRYPT_ERROR_IV, "{} takes an IV of {} bytes, not {}",
           algorithm.name, algorithm.iv_size, size);
  }
}

void check_whole_blocks(const Algorithm& algorithm, size_t size) {
  if (size % algorithm.block_size != 0) {
    fail(GPUCRYPT_ERROR_LENGTH, "{} needs whole blocks of {} bytes, not {} bytes", algorithm.name,
         algorithm.block_size, size);
  }
}

CipherKey::CipherKey(const Algorithm& algorithm, Direction direction, Bytes key)
    : algorithm_(algorithm), direction_(direction), size_(key.size()) {
  check_key_size(algorithm, size_);
  if (algorithm.mode.refuses_equal_halves && direction == Direction::encrypt &&
      CRYPTO_memcmp(key.data(), key.data() + size_ / 2, size_ / 2) == 0) {
    refuse(PROV_R_XTS_DUPLICATED_KEYS, GPUCRYPT_ERROR_KEY,
           "the two halves of an XTS key must differ");
  }
  std::memcpy(bytes_.data(), key.data(), size_);
}

const ExpandedKey& CipherKey::expanded() const {
  if (expanded_ == nullptr) {
    const CipherMode& mode = algorithm_.mode;
    expanded_ = std::make_shared<ExpandedKey>(algorithm_.cipher,
                                              bytes().first(mode.has_tweak() ? size_ / 2 : size_),
                                              mode.uses_inverse ? direction_ : Direction::encrypt);
  }
  return *expanded_;
}

const ExpandedKey& CipherKey::expanded_second() const {
  if (expanded_second_ == nullptr) {
    expanded_second_ = std::make_shared<ExpandedKey>(algorithm_.cipher, bytes().last(size_ / 2),
                                                     Direction::encrypt);
  }
  return *expanded_second_;
}

CipherKey CipherKey::sample() const {
  return {algorithm_, direction_, transfer::sample_bytes(size_)};
}

}  // namespace gpucrypt
