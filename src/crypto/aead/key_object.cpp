#include "src/crypto/aead/key_object.h"

#include "src/crypto/aead/message_key.h"

namespace gpucrypt {
namespace {

Bytes checked(const Algorithm& algorithm, Bytes secret) {
  check_key_size(algorithm, secret.size());
  return secret;
}

}  // namespace

AeadKey::AeadKey(const Algorithm& algorithm, Bytes secret)
    : algorithm_(algorithm),
      key_(*algorithm.keystream, Direction::encrypt, checked(algorithm, secret)) {}

void AeadKey::expand() const {
  auto made = std::make_unique<Secret<kernels::ResidentKey>>();
  Secret<kernels::DeviceKey> cipher_key;
  key_.expanded().load_on_host(cipher_key);
  made->schedule = cipher_key.schedule;
  // Otherwise the field's key depends on the nonce, and the kernel derives it for each page.
  if (algorithm_.aead->has_gmac) {
    constexpr uint8_t any_nonce[usual_nonce_size] = {};
    const MessageKey message(algorithm_, key_.bytes(), any_nonce);
    const MacField& field = message.field();
    made->powers[0] = made->squares[0] = message.field_key();
    for (unsigned i = 1; i < kernels::warp_size; ++i) {
      made->powers[i] = field.multiply(made->powers[i - 1], message.field_key());
      made->squares[i] = field.multiply(made->squares[i - 1], made->squares[i - 1]);
    }
  }
  expanded_ = std::move(made);
}

const AeadKey::OnDevice& AeadKey::on(const std::shared_ptr<device::Device>& device) const {
  const std::lock_guard lock(lock_);
  if (const auto found = on_devices_.find(device.get()); found != on_devices_.end()) {
    return found->second;
  }
  if (expanded_ == nullptr) expand();
  auto& pool = transfer::ResidentPool::of(device);
  const kernels::BlockCipher* cipher = algorithm_.cipher;
  const void* tables = cipher != nullptr ? pool.constants(cipher->encrypt_tables) : nullptr;
  auto block = pool.upload({reinterpret_cast<const uint8_t*>(expanded_.get()), sizeof *expanded_});
  return on_devices_[device.get()] = {std::move(block), static_cast<const uint32_t*>(tables)};
}

}  // namespace gpucrypt
